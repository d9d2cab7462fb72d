"""Mutate valid files and read them. Anything but a result or an `OovImputeError` is a fault.

NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=/tmp/checked python tests/support/fuzz.py PARSER [CPU_SECONDS]
"""

import bz2
import gzip
import io
import logging
import lzma
import re
import resource
import struct
import sys
import tempfile
import time
import warnings
import zipfile
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np

from oovimpute import Imputed, OovImputeError, impute, load, read_corpus

MEMORY_CAP = 3 * 2**30
NUMBERS = [0, 1, 2, 255, 65_536, 10**9, 2**31 - 1, 2**32, 2**62, -1]
PIECES = [
    *(bytes([byte]) for byte in b'\0\n\r\t ,;|"\\{}[]:.-+e9'),
    *(
        b"\xef\xbb\xbf",
        b"\xff\xfe",
        b"\xd0",
        b"nan",
        b"1e999",
        b"null",
        b"\\ud800",
        b"sep=;\n",
        b"[" * 2000,
        b"9" * 5000,
    ),
    *(str(number).encode() for number in NUMBERS),
    *(struct.pack("<q", number)[:size] for number in NUMBERS for size in (4, 8)),
]


def fasttext_model(words=("a", "głos", "</s>"), dim=3, buckets=5, old=False):
    header = struct.pack("<12id3iq", dim, 5, 5, 1, 5, 1, 2, 2, buckets, 2, 4, 100, 1e-4, len(words), len(words), 0, 9)
    header = header if old else struct.pack("<2i", 793712314, 12) + header + struct.pack("<q", -1)
    entries = b"".join(word.encode() + b"\0" + struct.pack("<qb", 9, 0) for word in words)
    rows = np.random.default_rng(0).standard_normal((len(words) + buckets, dim), np.float32)
    return header + entries + b"\0" * (not old) + struct.pack("<2q", *rows.shape) + rows.tobytes()


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def read_vectors(path, dice):
    table = load(path, **dice.choice([{}, {}, {"words": ["a", "zz"]}, {"limit": 1}, {"normalize": True}]))
    assert table.array.shape == (len(table), table.dim)
    if table.has_subwords:
        impute(table, words=["unseen", "é"], method="subword")
    if isinstance(table, Imputed):
        return [table.explain(word) for word in table.words[:30]], table.embed(["flowerz"])
    assert path.suffix == ".oov" or np.isfinite(table.array).all()


def read_texts(path, dice):
    corpus = read_corpus(path, columns=dice.choice([None, ["text"], ["text", "id"]]))
    assert corpus.bounds[-1] == len(corpus.ids) == corpus.counts.sum()


def seeds(parser, folder):
    if parser == "native":
        load({"a": [1, 2], "é": [3, 4]}).save(folder / "plain.oov")
        impute({"a": [1, 2]}, local={"a": [1], "b": [2]}).save(folder / "result.oov")
        impute({"flower": [1, 2], "b": [2, 1]}, ["a flower"]).save(folder / "blend.oov")
        return [
            path.read_bytes()
            for path in [*folder.glob("*.oov"), Path(__file__).parents[1] / "result/stored/version1.oov"]
        ]
    floats = struct.pack("<2f", 1, -2.5)
    return {
        "text": [
            b"a 1 2.5\n. . . -3e-2 4\n\xc5\x82 5 6\n",
            b"2 3\r\na\t1\t2\t3\r\nb 4 5 6 \n",
            "a 1 2\r\n".encode("utf-16"),
        ],
        "binary": [b"2 2\na " + floats + b"\nb " + floats + b"\n", b"2 2\na " + floats + b"\xc5\x82 " + floats],
        "fasttext": [fasttext_model(), fasttext_model(old=True)],
        "csv": [
            b'id,text\n1,"a ""b""\nc"\n2,d e\n',
            "Title\n\nid;text\n1;don't f*ck 👍🏽\n".encode(),
            b"text\tid\na b\t1\r",
        ],
        "json": [
            b'{"id": 1, "text": "a b"}\n{"id": 2, "text": ["c", "d"]}\n',
            b'[\n{"text": "a b", "id": null}\n]',
            b'"a"\n',
        ],
    }[parser]


PARSERS = {
    "text": (".txt", read_vectors),
    "binary": (".bin", read_vectors),
    "fasttext": (".bin", read_vectors),
    "native": (".oov", read_vectors),
    "csv": (".csv", read_texts),
    "json": (".jsonl", read_texts),
}


def mutated(content, dice):
    for _ in range(dice.choice([1, 1, 1, 2, 3, 8])):
        at = dice.randint(0, min(len(content), dice.choice([40, 2000, 10**9])))
        piece = dice.choice([dice.choice(PIECES), dice.randbytes(1), content[at : at + 9] * dice.randint(0, 40)])
        if dice.random() < 0.2 and (digits := re.compile(rb"\d").search(content, at)):
            at, piece = digits.start(), b"%d" % dice.randrange(10)
        content = content[:at] + piece + content[at + dice.choice([0, 1, len(piece), len(piece), len(piece), 10**9]) :]
    return content


def fuzz(parser, folder, keep_going, seed=0):
    """Return how many files were read, and how many refused."""
    (suffix, read), dice, outcomes = PARSERS[parser], Random(seed), Counter()
    originals, path = seeds(parser, folder), folder / f"case{suffix}"
    while keep_going(outcomes.total()):
        content = mutated(dice.choice(originals), dice)
        if dice.random() < 0.15:
            pack = dice.choice(
                [gzip.compress, bz2.compress, lambda c: lzma.compress(c, preset=0), lambda c: zipped({path.name: c})]
            )
            content = dice.choice([pack(content), mutated(pack(dice.choice(originals)), dice)])
        path.unlink(missing_ok=True)
        path.write_bytes(content)
        start = time.process_time()
        try:
            with warnings.catch_warnings(action="ignore"):
                read(path, dice)
            outcomes["read"] += 1
        except OovImputeError:
            outcomes["refused"] += 1
        assert time.process_time() - start < 60, f"{path} is slow"
    return outcomes


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    logging.disable()
    seconds, folder = float(sys.argv[2]) if sys.argv[2:] else 600, Path(tempfile.mkdtemp())
    print(f"A failing case stays in {folder}", flush=True)
    print(sys.argv[1], dict(fuzz(sys.argv[1], folder, lambda _: time.process_time() < seconds, time.time_ns())))
