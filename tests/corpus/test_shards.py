"""Corpora in shards: on disk, and on a cluster of separate processes."""

import gzip
import json
import os
import signal
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from oovimpute import OovImputeError, impute, load, read_corpus
from oovimpute.blend import imputing
from oovimpute.blend.context import occurrences, regression
from oovimpute.cli import main
from oovimpute.corpus import numbering, shards
from oovimpute.corpus.numbering import Reading


@pytest.fixture(scope="module")
def texts(language):
    """Every fifth word is missing, and two words are frequent enough to be sampled."""
    return [" ".join(w + "s" * (i % 5 == 0) for i, w in enumerate(d)) + " apple stoopid" for d in language.documents]


@pytest.fixture(scope="module")
def alone(language, texts):
    return impute(language.table, read_corpus(texts))


def assert_same(found, expected):
    assert (found.words, found.counts.tolist()) == (expected.words, expected.counts.tolist())
    np.testing.assert_allclose(found.array, expected.array, atol=1e-4)


def test_shards_and_passes_change_nothing(monkeypatch, language, texts, alone):
    monkeypatch.setattr(numbering, "BATCH_SIZE", 9000)
    monkeypatch.setattr(shards, "KEPT_IN_MEMORY", 1)
    monkeypatch.setattr(occurrences, "WINDOWS_AT_A_TIME", 100)
    monkeypatch.setattr(imputing, "WORDS_PER_PASS", 700)
    assert_same(impute(language.table, iter(texts)), alone)


def test_memory_follows_the_vocabulary(monkeypatch):
    monkeypatch.setattr(numbering, "BATCH_SIZE", 2**16)
    monkeypatch.setattr(shards, "KEPT_IN_MEMORY", 1)

    def peak(lines):
        tracemalloc.start()
        assert impute({"a": [1, 0], "b": [0, 1]}, ("a b c " * 500 for _ in range(lines))).counts[0] == 500 * lines
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(4000) - peak(400) < 4_000_000  # The ids alone would add 22 MB.


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(processes=True, **options) as local,
        distributed.Client(local, set_as_default=False) as own,
    ):
        yield own


@pytest.fixture(autouse=True)
def enough_words_for_workers(monkeypatch):
    monkeypatch.setattr(imputing, "WORDS_PER_PASS", 700)


@pytest.fixture
def files(tmp_path, texts):
    (folder := tmp_path / "corpus").mkdir()
    for start in range(0, len(texts), 250):
        lines = (json.dumps({"text": text}) + "\n" for text in texts[start : start + 250])
        (folder / f"{start:05}.jsonl").write_text("".join(lines))
    (folder / "99999.jsonl").touch()
    return folder


def test_files_through_the_command_line(client, files, language, alone, tmp_path):
    language.table.save(table := str(tmp_path / "table.oov"))
    assert (
        main(["impute", table, str(files), "-o", str(tmp_path / "out.oov"), "--scheduler", client.scheduler.address])
        == 0
    )
    assert_same(load(tmp_path / "out.oov"), alone)
    assert not any(
        client.run(lambda dask_worker: [name for name in dask_worker.plugins if "oovimpute" in name]).values()
    )


@pytest.mark.parametrize("kind", ["bag", "dataframe", "list"])
def test_dask_collections(client, language, texts, alone, kind):
    if kind == "dataframe":
        frame = pytest.importorskip("pandas").DataFrame({"n": range(len(texts)), "text": texts})
        corpus = pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=3)
    else:
        corpus = (
            pytest.importorskip("dask.bag").from_sequence(texts, npartitions=5).map(str.strip)
            if kind == "bag"
            else texts
        )
    assert_same(impute(language.table, corpus, client=client), alone)


@pytest.mark.parametrize(
    "stage", [(occurrences.Occurrences, "windows"), (regression.ContextModel, "predict")], ids=["contexts", "imputing"]
)
def test_a_worker_is_killed_midway(monkeypatch, client, files, language, alone, stage):
    client.wait_for_workers(2)
    original, calls, killed = getattr(*stage), [], []

    def kill_on_third_call(*arguments):
        calls.append(None)
        if len(calls) == 3:
            busiest = max(client.has_what().items(), key=lambda item: len(item[1]))[0]
            killed.append(client.run(os.getpid, workers=[busiest])[busiest])
            os.kill(killed[0], signal.SIGKILL)
        return original(*arguments)

    monkeypatch.setattr(*stage, kill_on_third_call)
    assert_same(impute(language.table, files, client=client), alone)
    assert killed


def test_workers_read_the_files_and_report_their_faults(client, files, language, tmp_path):
    def tokenizer(text):
        (tmp_path / f"read by {os.getpid()}").touch()
        return text.split()

    (files / "zz.jsonl").write_text('{"text": "a b"}\n{')
    with pytest.raises(OovImputeError, match=r"zz\.jsonl, line 2"):
        impute(language.table, files, client=client, tokenizer=tokenizer)
    assert list(tmp_path.glob("read by *"))
    assert not Path(tmp_path, f"read by {os.getpid()}").exists()
    with pytest.raises(OovImputeError, match="runs only"):
        impute(language.table, files, client=client, method="nearest")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_one_large_file_is_split_among_the_workers(monkeypatch, client, language, texts, alone, tmp_path, ending):
    from oovimpute.corpus import cluster

    monkeypatch.setattr(cluster, "SHARD_BYTES", 9973)
    (file := tmp_path / "all [1].txt").write_bytes(ending.join(texts).encode())
    assert len(cluster.parts_of(file, Reading(), client)) > 5
    assert_same(impute(language.table, file, client=client), alone)


def test_rows_that_may_span_lines_are_never_split(monkeypatch, client, tmp_path):
    from oovimpute.corpus import cluster

    monkeypatch.setattr(cluster, "SHARD_BYTES", 10)
    contents = {"a.csv": b'text\n"a\nb"\n' * 9, "b.txt": b'{"text": "a"}\n' * 9, "c.txt": gzip.compress(b"a b\n" * 99)}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    assert cluster.parts_of(tmp_path, Reading(), client) == [[tmp_path / name] for name in contents]
