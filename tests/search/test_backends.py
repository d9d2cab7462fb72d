"""Every exact backend against float64 brute force."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oovimpute import OovImputeError, available_backends, nearest
from oovimpute.search import BACKENDS, check_backend, choose_backend, ranks

EXACT = ["auto", *(name for name in BACKENDS if name != "faiss-approx")]


def need(name):
    try:
        check_backend(name)
    except OovImputeError as error:
        pytest.skip(str(error))
    return name


@pytest.fixture(scope="module", params=EXACT)
def backend(request):
    return need(request.param)


def true_cosines(queries, donors):
    def unit(rows):
        rows = np.asarray(rows, np.float64)
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)

    return unit(queries) @ unit(donors).T


def assert_exact(queries, donors, k, backend):
    indices, cosines = nearest(queries, donors, k=k, backend=backend)
    truth = true_cosines(queries, donors)
    expected = -np.sort(-truth, axis=1)[:, :k]
    assert (indices.shape, indices.dtype, cosines.dtype) == (expected.shape, np.int64, np.float32)
    np.testing.assert_allclose(np.take_along_axis(truth, indices, axis=1), expected, atol=1e-6, rtol=0)
    np.testing.assert_allclose(cosines, expected, atol=1e-6, rtol=0)
    assert (np.diff(np.sort(indices, axis=1), axis=1) > 0).all()
    return indices


def clustered(clusters, spread, queries=600, donors=5000, dim=300, offset=0.0):
    random = np.random.default_rng(clusters)
    centres = random.standard_normal((clusters, dim)) + offset
    return [
        (centres[random.integers(clusters, size=n)] + spread * random.standard_normal((n, dim))).astype(np.float32)
        for n in (queries, donors)
    ]


def test_worked_by_hand(backend):
    indices, cosines = nearest([[1, 0], [0, -2]], [[0, 1], [3, 4], [5, 0]], k=2, backend=backend)
    assert indices.tolist() == [[2, 1], [2, 1]]
    np.testing.assert_allclose(cosines, [[1, 0.6], [0, -0.8]], atol=1e-7)


@pytest.mark.parametrize("k", [1, 10])
@pytest.mark.parametrize(
    ("clusters", "spread", "offset"),
    [(1, 100, 0), (50, 0.7, 0), (50, 0.7, 5), (3, 3e-3, 0), (3, 3e-2, 0), (1, 1e-4, 0), (2, 1e-6, 0)],
)
def test_clusters_and_near_ties(backend, clusters, spread, offset, k):
    assert_exact(*clustered(clusters, spread, offset=offset), k, backend)


@pytest.mark.parametrize("k", [1, 7])
def test_duplicates_go_to_the_lower_index(backend, k):
    queries, distinct = clustered(5, 1.0, queries=400, donors=40)
    kinds = np.random.default_rng(0).integers(40, size=3000)
    expected = np.argsort(-true_cosines(queries, distinct)[:, kinds], axis=1, kind="stable")[:, :k]
    np.testing.assert_array_equal(assert_exact(queries, distinct[kinds], k, backend), expected)


@pytest.mark.parametrize("k", [1, 3])
def test_ties_between_distinct_rows_go_to_the_lower_index(backend, k):
    donors = np.hstack([np.ones((700, 1)), np.eye(700)])
    assert nearest(np.eye(701)[:1], donors, k=k, backend=backend)[0].tolist() == [list(range(k))]


def test_zero_rows(backend):
    indices, cosines = nearest([[-1, 0], [0, 0], [1, 0]], [[0, 0], [1, 0]], k=2, backend=backend)
    assert indices.tolist() == [[0, 1], [0, 1], [1, 0]]
    assert cosines.tolist() == [[0, -1], [0, 0], [1, 0]]
    queries, donors = clustered(2, 0.01, offset=3)
    queries[::5], queries[1::5], donors[::7] = 0, -queries[1::5], 0
    indices = assert_exact(queries, donors, 3, backend)
    assert indices[:2].tolist() == [[0, 1, 2], [0, 7, 14]]


def test_k_above_the_donor_count_and_large_k(backend):
    assert nearest(np.ones((3, 8))[:, ::2], np.ones((3, 4)), k=5, backend=backend)[0].tolist() == [[0, 1, 2]] * 3
    assert_exact(*clustered(4, 1.0, queries=400, donors=1500, dim=20), 1200, backend)


def test_empty_input(backend):
    assert [part.shape for part in nearest(np.ones((0, 4)), np.ones((3, 4)), k=2, backend=backend)] == [(0, 2)] * 2
    assert [part.shape for part in nearest(np.ones((3, 4)), np.ones((0, 4)), k=2, backend=backend)] == [(3, 0)] * 2


@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.int16, ">f4"])
@pytest.mark.parametrize("dim", [1, 3, 65, 301])
def test_types_strides_and_odd_dimensions(backend, dtype, dim):
    queries, donors = ((10 * rows).astype(dtype) for rows in clustered(9, 1.0, queries=70, donors=900, dim=2 * dim))
    queries, donors = queries[::-1, ::2], np.asfortranarray(donors)[:, :dim]
    queries.flags.writeable = donors.flags.writeable = False
    assert_exact(queries, donors, 4, backend)


def test_inputs_are_unchanged_and_their_scale_is_irrelevant(backend):
    queries, donors = (rows.astype(np.float64) for rows in clustered(9, 1.0, queries=30, donors=300, dim=16))
    expected = assert_exact(queries, donors, 2, backend)
    huge, tiny = queries * 1e200, donors * 1e-200
    np.testing.assert_array_equal(nearest(huge, tiny, k=2, backend=backend)[0], expected)
    np.testing.assert_array_equal(huge, queries * 1e200)
    np.testing.assert_array_equal(tiny, donors * 1e-200)


def test_skewed_rows_that_the_screen_must_clip(backend):
    random = np.random.default_rng(1)
    queries, donors = (random.standard_cauchy((n, 24)) * np.geomspace(1, 0.01, 24) for n in (500, 4000))
    assert_exact(queries, donors, 5, backend)
    wide = random.standard_normal((4000, 120)) * np.geomspace(1, 0.01, 120) * random.lognormal(0, 2, (4000, 1)) + 1
    assert_exact(wide[:2000], wide[2000:], 2, backend)  # Enough rows for the tuned search to turn them.


@given(st.integers(0, 2**32), st.integers(1, 9), st.integers(1, 300), st.integers(1, 12))
def test_small_integer_rows(backend, seed, dim, count, k):
    random = np.random.default_rng(seed)
    assert_exact(random.integers(-2, 3, (9, dim)), random.integers(-2, 3, (count, dim)), k, backend)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_values_that_are_not_finite(backend, value):
    with pytest.raises(OovImputeError, match="row 1 of donors"):
        nearest([[1.0, 0]], [[1, 0], [value, 1]], backend=backend)


@pytest.mark.parametrize(
    ("queries", "options", "message"),
    [
        ([[1, 2, 3]], {}, "3 dimensions, but donors have 2"),
        ([1, 2], {}, "shape"),
        ([["a", "b"]], {}, "real numbers"),
        ([[1, 2]], {"k": 0}, "k must be"),
        ([[1, 2]], {"backend": "gpu"}, "choose one of auto, naive"),
    ],
)
def test_bad_arguments(queries, options, message):
    with pytest.raises(OovImputeError, match=message):
        nearest(queries, [[1, 2]], **options)


def test_numpy_blocks_of_any_size(monkeypatch):
    monkeypatch.setattr(ranks, "BLOCK_VALUES", 100)
    for k in (1, 5):
        assert_exact(*clustered(3, 1e-3, queries=50, donors=201, dim=8), k, "batched")
        assert_exact(*clustered(3, 1.0, queries=50, donors=201, dim=8), k, "batched")


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda"])
@pytest.mark.parametrize("k", [1, 3, 700])
def test_torch_chunks_data_larger_than_its_memory(monkeypatch, name, k):
    need(name)
    monkeypatch.setattr("oovimpute.search.torch_tiles.memory_budget", lambda device: 200_000)
    assert_exact(*clustered(9, 0.5, queries=40, donors=1700, dim=16), k, name)


@pytest.mark.parametrize("spread", [0.7, 0.05])
def test_the_float16_bound_holds_on_the_cpu(monkeypatch, spread):
    need("torch-cpu")
    import torch

    monkeypatch.setattr("oovimpute.search.torch_tiles.Donors._precision", lambda self: torch.float16)
    assert_exact(*clustered(100, spread), 3, "torch-cpu")


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda"])
def test_torch_ignores_and_keeps_the_users_precision_settings(name):
    need(name)
    import torch

    torch.set_float32_matmul_precision("medium")
    try:
        with torch.autocast(name.removeprefix("torch-")):
            assert_exact(*clustered(100, 0.05), 3, name)
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda"])
def test_a_search_leaves_no_trace_in_torchs_precision(name):
    need(name)
    code = f"""import torch, oovimpute
torch.backends.fp32_precision = "tf32"
oovimpute.nearest([[1]], [[1]], backend="{name}")
torch.backends.fp32_precision = "ieee"
print(torch.backends.cuda.matmul.fp32_precision, torch.backends.mkldnn.matmul.fp32_precision)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["ieee", "ieee"]


@pytest.mark.parametrize("precision", ["ieee", "tf32"])
def test_gpus_without_triton(monkeypatch, precision):
    need("torch-cuda")
    monkeypatch.setattr("oovimpute.search.torch_tiles.is_fused", lambda device, dim: False)
    monkeypatch.setattr("torch.backends.cuda.matmul.fp32_precision", precision)
    for spread in (0.7, 0.05):
        assert_exact(*clustered(100, spread), 3, "torch-cuda")


def test_triton_without_a_c_compiler(tmp_path):
    need("torch-cuda")
    code = """import oovimpute, torch
from oovimpute.search.torch_tiles import is_fused
found = oovimpute.nearest([[0, 2]], [[1, 0], [0, 5]], backend="torch-cuda")[0]
print(found.item(), is_fused(torch.device("cuda", 0), 2))"""
    bare = {name: value for name, value in os.environ.items() if name != "CC"}
    bare |= {"PATH": str(tmp_path), "TRITON_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=bare, text=True).split() == ["1", "False"]


def test_a_gpu_that_torch_has_no_kernels_for(monkeypatch):
    need("torch-cpu")

    def fail(*arguments, **options):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore advice")

    monkeypatch.setattr("torch.version.cuda", "13.0")
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.ones", fail)
    assert choose_backend(150_000, 150_000, 300, 1) in ("tuned", "batched")
    with pytest.raises(OovImputeError, match=r"can't use the GPU .* no kernel image .* device$"):
        nearest([[1]], [[1]], backend="torch-cuda")


def test_gpu_kernels_match_their_twins():
    need("torch-cuda")
    import torch

    from oovimpute.search import torch_tiles, triton_kernels

    assert torch_tiles.is_fused(torch.device("cuda", 0), 192)
    torch.manual_seed(0)
    queries, donors, biases = (torch.randn(shape, device="cuda") for shape in [(333, 192), (640, 192), (640,)])
    fused = triton_kernels.tile_tops(queries.half(), donors.half(), biases)
    plain = torch_tiles.plain_tile_tops(queries.half(), donors.half(), biases)
    for found, expected in zip(fused, plain, strict=True):
        torch.testing.assert_close(found.float(), expected.float(), atol=1e-3, rtol=1e-4)
    pairs = (queries, torch.randint(333, (999,), device="cuda"), donors, torch.randint(640, (999,), device="cuda"))
    torch.testing.assert_close(triton_kernels.pair_dots(*pairs), torch_tiles.plain_pair_dots(*pairs))


@pytest.mark.parametrize(("clusters", "k"), [(1, 1), (60, 1), (60, 10), (60, 900)])
def test_approximate_search_reaches_its_recall(clusters, k):
    queries, donors = clustered(clusters, 0.7, queries=3000, donors=4000, dim=32)
    indices, _ = nearest(queries, donors, k=k, backend=need("faiss-approx"))
    truth = true_cosines(queries, donors)
    assert np.mean(np.take_along_axis(truth, indices, axis=1) >= np.sort(truth, axis=1)[:, [-k]]) >= 0.99


def test_approximate_search_with_few_donors():
    assert nearest([[1, 0]], [[0, 1], [1, 1]], k=5, backend=need("faiss-approx"))[0].tolist() == [[1, 0]]


@pytest.mark.parametrize(("name", "module"), [("faiss", "faiss"), ("faiss-gpu", "faiss"), ("torch-cuda", "torch")])
def test_a_missing_package_is_named(monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(OovImputeError, match=f"pip install {module}"):
        nearest([[1]], [[1]], backend=name)


def test_no_silent_fallback_without_a_gpu():
    need("torch-cpu")
    if "torch-cuda" in available_backends():
        pytest.skip("there is a GPU")
    with pytest.raises(OovImputeError, match="found no GPU"):
        nearest([[1]], [[1]], backend="torch-cuda")


def test_auto_picks_a_tuned_backend_for_large_jobs():
    need("tuned")
    assert choose_backend(150_000, 150_000, 300, 1) in ("tuned", "torch-cuda")


def test_auto_imports_nothing_heavy_for_small_jobs():
    code = "import oovimpute, sys; oovimpute.nearest([[1]] * 999, [[1]] * 999); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "torch", "faiss"} & set(modules)


def test_tuned_search_without_vnni(tmp_path):
    need("tuned")
    from oovimpute.core.simd import HAS_VNNI

    if not HAS_VNNI:
        pytest.skip("this CPU has no VNNI, so the other tests cover it")
    haswell = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "tuned and not vnni"]
    subprocess.run(command, env=os.environ | haswell, check=True)
