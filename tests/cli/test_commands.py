import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

import oovimpute
from oovimpute import Vectors, impute, load, report
from oovimpute.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def files(tmp_path, monkeypatch, language):
    monkeypatch.chdir(tmp_path)
    language.table.save("table.txt")
    with Path("data.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["id", "text"], *enumerate(map(" ".join, language.documents)), [0, "STOOPID apple"]]
        )
    return ["table.txt", "data.csv", "--column", "text"]


def test_impute(files, capsys, language):
    assert main(["impute", *files, "-o", "out.vec", "--lowercase"]) == 0
    assert load("out.vec") == impute(language.table, "data.csv", lowercase=True)
    out, err = capsys.readouterr()
    assert re.search(
        r"1 missing and imputed by blend\n.*: 100.0% of words.*\n.*conventions: lower case.*\nSaved out.vec in",
        out,
    )
    assert err == ""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (["-o", "out.csv"], "must end in"),
        (["-o", "no/out.vec"], "folder doesn't exist"),
        (["-o", "table.txt"], "one of the inputs"),
        (["-o", "out.vec", "--column", "body"], "no columns are named 'body'"),
    ],
)
def test_errors_are_one_line_and_change_nothing(files, capsys, change, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(["impute", *files, *change]) == 1
    assert re.fullmatch(f"oovimpute: error: .*{message}.*\n", capsys.readouterr().err)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_convert_through_every_format(files, language):
    names = ["table.txt", "a.vec.gz", "b.bin", "c.oov", "d.txt"]
    assert [main(["convert", source, target]) for source, target in pairwise(names)] == [0] * 4
    assert Path("d.txt").read_bytes() == Path("table.txt").read_bytes()
    assert main(["convert", "c.oov", "-o", "e.vec", "--limit", "2"]) == 0
    assert (load("e.vec").words, main(["convert", "c.oov", "c.oov"])) == (language.table.words[:2], 1)


@pytest.mark.parametrize("name", ["out.vec", "out.oov", "out.bin.gz"])
def test_a_full_disk_leaves_the_old_output(files, name):
    resource = pytest.importorskip("resource")
    Path(name).write_text("old")
    done = subprocess.run(
        [sys.executable, "-m", "oovimpute", "convert", "table.txt", name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (250_000, 250_000)),
        capture_output=True,
        text=True,
    )
    assert re.fullmatch(f"oovimpute: error: {name}: can't write it: .*\n", done.stderr)
    assert (Path(name).read_text(), len(list(Path().iterdir()))) == ("old", 3)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_save_leaves_the_old_output(tmp_path, stop):
    Vectors(map(str, range(20_000)), np.random.default_rng(0).random((20_000, 300))).save(tmp_path / "in.oov")
    (out := tmp_path / "out.txt.xz").write_text("old")
    command = [sys.executable, "-m", "oovimpute", "convert", tmp_path / "in.oov", out]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while not any(path.stat().st_size for path in tmp_path.glob(".*.part")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(stop)
    assert (process.returncode, out.read_text()) == (130 if stop == signal.SIGINT else -stop, "old")
    assert stop == signal.SIGKILL or not list(tmp_path.glob(".*.part"))


def test_ctrl_c_ends_a_program_that_swallows_it():
    code = """if True:
        import signal, time, oovimpute.__main__, oovimpute.cli
        def deaf():
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                time.sleep(30)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        oovimpute.cli.main = deaf
        oovimpute.__main__.run()"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 130


def test_evaluate_and_report(files, capsys):
    assert main(["evaluate", *files, "--method", "zeros", "--method", "spelling", "--hidden", "50"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["method", "spelling", "zeros", "50"]
    assert main(["report", *files, "-o", "page.html", "--evaluate"]) == 0
    assert re.search("Recall@10.*STOOPID.*stupid", Path("page.html").read_text(encoding="utf-8"), re.DOTALL)


def test_words_in_a_report_stay_text(tmp_path):
    words = ["<script>alert(1)</script>", '"><img src=x>', "&lt;"]
    report(impute({"<script>alert(1)": [1, 0], "b": [0, 1]}, words=[*words, "\ud800"]), tmp_path / "page.html")
    parser, tags, texts = HTMLParser(), [], []
    parser.handle_starttag, parser.handle_data = lambda name, _: tags.append(name), texts.append
    parser.feed((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert not {"script", "img", "link", "a"} & set(tags)
    assert {*words, "<script>alert(1)"} <= set(texts)


def test_demo_on_a_model_in_a_folder(tmp_path, capsys, language):
    words = ["[UNK]", "##s", "the", *language.table.words[:20]]
    tokenizer = Tokenizer(models.WordPiece({word: number for number, word in enumerate(words)}))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    save_file({"embeddings.word_embeddings.weight": language.table.array[:23]}, tmp_path / "model.safetensors")
    assert main(["demo", "--model", str(tmp_path)]) == 0
    assert re.search("the 21 whole-word rows.*1d10t <- idiot.*confidence", capsys.readouterr().out, re.DOTALL)
    assert main(["demo", "--model", str(tmp_path), "flowr", "apple"]) == 0
    assert re.search("flowr <- flower.*\n.*apple <- apple", capsys.readouterr().out)
    (tmp_path / "model.safetensors").unlink()
    assert main(["demo", "--model", str(tmp_path)]) == 1


def test_importing_loads_nothing_heavy():
    modules = subprocess.check_output([sys.executable, "-c", "import oovimpute, sys; print(*sys.modules)"], text=True)
    assert not {"numba", "numpy", "scipy"} & set(modules.split())


def test_kernels_are_cached_when_the_package_is_read_only(tmp_path):
    package = shutil.copytree(
        Path(oovimpute.__file__).parent, tmp_path / "oovimpute", ignore=lambda *_: ["__pycache__"]
    )
    (package / "corpus" / "__pycache__").touch()  # Blocks the folder, for root too.
    code = "from oovimpute.corpus.tokens import *; tokenize('a'); print(len(kernels.find_tokens.stats.cache_hits))"
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    hits = [
        subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | home) for _ in range(2)
    ]
    assert [int(count) for count in hits] == [0, 1]


def benchmark(name, *arguments):
    return subprocess.check_output([sys.executable, ROOT / "benchmarks" / f"bench_{name}.py", *arguments], text=True)


def test_the_benchmarks_run(files):
    pytest.importorskip("tabulate")
    assert "oovimpute, blend" in benchmark("pipeline", *files, "--peers")
    assert "stretching" in benchmark("quality", "table.txt", "disguises")
    benchmark("impute", "--backend", "batched", "--queries", "300", "--donors", "500", "--json", "out.json")
    results = {row["name"]: row for row in json.loads(Path("out.json").read_text())["results"]}
    assert (results["batched"]["agreement"], results["naive"]["label"]) == (1, "naive (scaled from 200 queries)")
