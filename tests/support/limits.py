"""Try each stated limit just below and just above, plain and gzipped, in processes that get 3 GB.

python tests/support/limits.py [NAME...]
"""

import gzip
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fuzz import MEMORY_CAP, fasttext_model

from oovimpute.core.arrays import MAX_DIM
from oovimpute.corpus.text import MAX_CHARACTERS, MAX_FIELDS
from oovimpute.formats.batches import MAX_ROWS, MAX_WORD_BYTES
from oovimpute.formats.fasttext import LONGEST_NGRAM
from oovimpute.formats.layout import MAX_LINE_BYTES
from oovimpute.search import MAX_RESULTS

LOAD, READ = "oovimpute.load(path)", "oovimpute.read_corpus(path, lowercase=True)"


def words(size, word="Some words "):
    return (word * (size // len(word) + 1))[:size].encode()


def ngrams(size):
    return (model := fasttext_model())[:48] + size.to_bytes(4, "little") + model[52:]


# Each limit's value, a file's suffix and its content for a size (or None), and the call.
CASES = {
    "dimension": (MAX_DIM, ".txt", lambda n: b"a" + b" 1" * n + b"\nb" + b" 2" * n, "oovimpute.impute(path, ['a c'])"),
    "rows": (MAX_ROWS, ".txt", lambda n: b"".join(b"w%d 1 2\n" % row for row in range(n)), LOAD),
    "repeated rows": (MAX_ROWS, ".txt", lambda n: b"a 1 2\n" * n, LOAD),
    "binary rows": (
        MAX_ROWS,
        ".bin",
        lambda n: b"%d 1\n" % n + b"".join(b"w%d \0\0\0@" % row for row in range(n)),
        LOAD,
    ),
    "vector line": (MAX_LINE_BYTES, ".txt", lambda n: b"a 1 2\nb" + b" " * (n - 4) + b"3 4\n", LOAD),
    "word": (MAX_WORD_BYTES, ".vec", lambda n: b"1 2\n" + b"a" * n + b" 1 2\n", LOAD),
    "binary word": (MAX_WORD_BYTES, ".bin", lambda n: b"1 1\n" + b"a" * n + b" \0\0\0@", LOAD),
    "n-grams": (LONGEST_NGRAM, ".bin", ngrams, LOAD),
    "line": (MAX_CHARACTERS, ".txt", lambda n: words(n, "a ") + b"\n", "oovimpute.impute({'a': [1]}, path)"),
    "wide line": (MAX_CHARACTERS, ".txt", lambda n: words(n, "Some 😀 words "), READ),
    "one word": (MAX_CHARACTERS, ".txt", lambda n: b"a" * n, READ),
    "row": (MAX_CHARACTERS, ".csv", lambda n: b'id,text\n1,"' + words(n - 4, "Some 😀 words ") + b'"\n', READ),
    "row of lines": (MAX_CHARACTERS, ".csv", lambda n: b'id,text\n1,"' + words(n - 4, "word " * 9 + "\n") + b'"', READ),
    "fields": (MAX_FIELDS, ".csv", lambda n: b"text\n" + b"ab," * n + b"ab\n", READ),
    "record": (MAX_CHARACTERS, ".jsonl", lambda n: b'{"text":"' + words(n - 11, "Some 😀 words ") + b'"}\n', READ),
    "values": (MAX_FIELDS, ".jsonl", lambda n: b'{"text":[' + b'"ab",' * (n - 2) + b'"ab"]}\n', READ),
    "id": (10**8, "", None, "oovimpute.load({'a': [1, 2]}).matrix({'a': size})"),
    "results": (MAX_RESULTS, "", None, "oovimpute.nearest(rows(-(-size // 128)), rows(128), k=128)"),
}
PROGRAM = """
import logging, sys, warnings, numpy, oovimpute
path, size, rows = sys.argv[1], int(sys.argv[2]), lambda count: numpy.random.default_rng(0).random((count, 8))
logging.disable(), warnings.simplefilter("ignore")
try:
    {}
except oovimpute.OovImputeError as error:
    sys.exit(str(error))
"""


def attempts(name, above, folder):
    """Yield the error message, or "" if there was none, and the seconds, for the plain and the gzipped file."""
    limit, suffix, make, call = CASES[name]
    paths = [folder / f"case{suffix}", folder / f"case{suffix}.gz"] if make else ["none"]
    if make:
        paths[0].write_bytes(make(limit + above))
        with paths[0].open("rb") as plain, gzip.open(paths[1], "wb", 1) as packed:
            shutil.copyfileobj(plain, packed)
    for path in paths:
        start, command = time.monotonic(), [sys.executable, "-c", PROGRAM.format(call), path, str(limit + above)]
        done = subprocess.run(command, preexec_fn=cap_memory, capture_output=True, text=True)
        yield done.returncode and (done.stderr.strip().rpartition("\n")[2] or "it crashed"), time.monotonic() - start


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def holds(name, above, error):
    return f"limit of {CASES[name][0]:,}" in (error or "") if above else not error


if __name__ == "__main__":
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or CASES:
            for above in (False, True):
                for error, seconds in attempts(name, above, Path(folder)):
                    is_right = holds(name, above, error) and (seconds < 10 or not above)
                    failures += not is_right
                    print(
                        "ok  " if is_right else "FAIL",
                        f"{name:13} {seconds:5.1f} s",
                        (error or "works")[-110:],
                        flush=True,
                    )
    sys.exit(failures)
