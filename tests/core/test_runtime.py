"""Forks, threads, and the compiler's settings."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from oovimpute import read_corpus
from oovimpute.core.runtime import configured, thread_count

FORKING = """if True:
    import faulthandler, multiprocessing, os, sys, threading, time, oovimpute
    faulthandler.dump_traceback_later(400, exit=True)
    path, rounds = sys.argv[1], int(sys.argv[2])
    words = [f"flowerz{number}" for number in range(300)]
"""


def run(code, *arguments, **variables):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=500)


@pytest.fixture(scope="module")
def stored(fitted, tmp_path_factory):
    fitted.save(path := tmp_path_factory.mktemp("forks") / "fitted.oov")
    return path, os.environ.get("FORK_ROUNDS", 20)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_leaving_a_pool_whose_workers_embed(stored):
    code = """
    result = oovimpute.load(path)
    expected = result.embed(words)
    def work(_):
        while True:
            result.embed(words[:3])
    for round in range(rounds):
        with multiprocessing.get_context("fork").Pool(2) as pool:
            pool.map_async(work, range(2))
            time.sleep(0.01 + round % 10 / 500)
        assert (result.embed(words) == expected).all()
    print("done")"""
    assert (done := run(FORKING + code, *stored)).stdout == "done\n", done.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forking_while_another_thread_embeds(stored):
    """The first forks come while that thread imports numba, loads kernels and builds the index."""
    code = """
    result = oovimpute.load(path)
    def work():
        global result
        while True:
            result.embed(words)
            result = oovimpute.load(path) if time.time_ns() % 3 == 0 else result
    threading.Thread(target=work, daemon=True).start()
    for round in range(rounds):
        time.sleep(round % 10 / 300)
        if (child := os.fork()) == 0:
            import signal
            signal.alarm(100)
            os._exit(result.explain("stoopid1").donors[0] != "stupid")
        assert os.waitpid(child, 0)[1] == 0
    print("done", flush=True)
    os._exit(0)"""
    assert (done := run(FORKING + code, *stored)).stdout == "done\n", done.stderr


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_overlapping_calls_leave_blas_as_it_was():
    entered, may_leave = threading.Event(), threading.Event()

    def first():
        with configured(threads=1):
            entered.set()
            may_leave.wait()

    before = threadpool_info()
    with ThreadPoolExecutor(1) as pool:  # Its thread lives on, as a server's does.
        call = pool.submit(first)
        entered.wait()
        with configured(threads=7):
            may_leave.set()
            call.result()
            assert blas_threads() == {7}
        assert threadpool_info() == before


def test_a_container_gets_its_quota(monkeypatch):
    from unittest.mock import mock_open

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with monkeypatch.context() as host:
        host.setattr(os, "cpu_count", lambda: 64)
        host.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
        host.setattr(os.path, "exists", lambda path: path == "/sys/fs/cgroup/cpu.max")
        host.setattr("builtins.open", mock_open(read_data="300000 100000"))
        assert thread_count() == 3
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count() == 1
    with configured(threads=5):
        assert thread_count() == 5


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_compile_cache_is_compiled_again(tmp_path, suffix):
    code = "import oovimpute; print(oovimpute.tokenize('a b'))"
    run(code, NUMBA_CACHE_DIR=str(tmp_path))
    assert len([path.write_bytes(b"") for path in tmp_path.rglob(f"*.{suffix}")]) > 0
    assert run(code, NUMBA_CACHE_DIR=str(tmp_path)).stdout == "['a', 'b']\n"
    assert all(path.stat().st_size for path in tmp_path.rglob(f"*.{suffix}"))


def test_a_disabled_compiler_is_refused_by_name():
    done = run("import oovimpute; oovimpute.impute({'a': [1]}, ['a b'])", NUMBA_DISABLE_JIT="1")
    assert "OovImputeError: NUMBA_DISABLE_JIT is set" in done.stderr


@pytest.mark.parametrize(
    ("module", "use"),
    [
        ("sklearn", "import oovimpute.sklearn"),
        ("torch", "import oovimpute.transformers"),
        ("gensim", "oovimpute.load({'a': [1]}).to_gensim()"),
    ],
)
def test_a_missing_extra_is_an_import_error_with_the_command(module, use):
    code = f"""if True:
        import oovimpute, sys
        sys.modules["{module}"] = None
        try:
            {use}
        except ImportError as error:
            print(isinstance(error, oovimpute.OovImputeError), error)"""
    assert run(code).stdout.startswith("True")
    assert "pip install" in run(code).stdout


def test_a_bar_is_drawn_on_a_terminal_only(monkeypatch, capsys):
    read_corpus(["a b"], progress=True)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    read_corpus(["a b"], progress=True)
    assert "Reading corpus" in capsys.readouterr().err


def test_cached_kernels_hash_as_fresh_ones_do_on_any_cpu(tmp_path):
    """The cached code is optimised once more, and so shows any signed overflow."""
    code = """if True:
        import numpy as np
        from oovimpute.blend.spelling.index import SpellingIndex
        index = SpellingIndex.of(["1234", "n3xt", "g0", "word", "22nd"], np.arange(5))
        print([array[array != 0][:99].tolist() + [int(array.sum())] for array in index.arrays])"""
    fresh, cached = (run(code, NUMBA_CACHE_DIR=str(tmp_path), NUMBA_CPU_NAME="generic").stdout for _ in range(2))
    assert fresh == cached != ""


def test_only_a_first_run_says_that_it_compiles(tmp_path):
    code = "import oovimpute, sys; sys.stderr.isatty = lambda: True; oovimpute.read_corpus(['a b'], progress=True)"
    assert [run(code, NUMBA_CACHE_DIR=str(tmp_path)).stderr.count("Compiling") for _ in range(2)] == [1, 0]


def test_a_first_run_leaves_the_blends_kernels_to_other_processes(tmp_path):
    code = """if True:
        import gc, numba, numpy as np, oovimpute
        from oovimpute.blend.warm_up import SCRIPTS
        rng = np.random.default_rng(0)
        words = list({"".join(rng.choice(list("abcdefg"), 6)) for _ in range(600)})
        oovimpute.impute(dict(zip(words, rng.random((len(words), 8)))), [[*words, "xyz", "a**b"]], threads=2)
        theirs = tuple(module for modules in SCRIPTS.values() for module in modules)
        kernels = [k for k in gc.get_objects() if type(k) is numba.core.registry.CPUDispatcher]
        kernels = [k for k in kernels if k.overloads and k.__module__.endswith(theirs)]
        print(len(kernels) > 15, [k.__name__ for k in kernels if k.stats.cache_misses])"""
    assert run(code, NUMBA_CACHE_DIR=str(tmp_path)).stdout == "True []\n"


def test_a_helper_that_fails_leaves_the_compiling_to_us(tmp_path):
    code = """if True:
        import oovimpute
        from oovimpute.core.precompiling import precompiling
        with precompiling({"import time; time.sleep(1); 1 / 0": ["_kernels"]}):
            print(oovimpute.tokenize("a b"))"""
    done = run(code, NUMBA_CACHE_DIR=str(tmp_path), OMP_NUM_THREADS="2")
    assert (done.stdout, done.stderr) == ("['a', 'b']\n", "")
