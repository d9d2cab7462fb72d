"""Time a saved result at serving, exact and compact, beside model2vec and SymSpell. Each runs in a fresh process.

python benchmarks/bench_serving.py VECTORS train.csv test.csv --column comment_text
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
from measure import add_corpus_options, in_fresh_process, print_table, read_texts

import oovimpute

FIRST_ANSWER = "import sys, oovimpute; oovimpute.load(sys.argv[1]).encode(['a stooopidd idea'])"


def seconds(function: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = perf_counter()
    function(*arguments, **options)
    return perf_counter() - start


def opened(path: Path) -> Any:
    """Return a model that has started its kernels, and has met none of the texts."""
    if path.is_dir():
        from model2vec import StaticModel

        model: Any = StaticModel.from_pretrained(path, max_length=None)
    else:
        model = oovimpute.load(path)
    model.encode(["a stooopidd idea in 東京"])
    return model


def one_at_a_time(path: Path, texts: list[str]) -> np.ndarray:
    model = opened(path)
    return 1000 * np.percentile([seconds(model.encode, [text]) for text in texts], [50, 99])


def in_a_batch(path: Path, texts: list[str], options: dict[str, int]) -> float:
    return seconds(opened(path).encode, texts, **options)


def new_words(path: Path, words: list[str]) -> float:
    return seconds(opened(path).embed, words)


def with_symspell(vectors: Path, words: list[str]) -> tuple[float, float]:
    """Return the seconds to build its dictionary, and to look the words up."""
    from symspellpy import SymSpell, Verbosity

    known, corrector = oovimpute.load(vectors).words, SymSpell(max_dictionary_edit_distance=2)
    building = seconds(lambda: [corrector.create_dictionary_entry(w, len(known) - at) for at, w in enumerate(known)])
    return building, seconds(lambda: [corrector.lookup(word, Verbosity.TOP) for word in words])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vectors", type=Path)
    add_corpus_options(parser)
    parser.add_argument("unseen", type=Path)
    arguments = parser.parse_args()
    table, texts = oovimpute.load(arguments.vectors), read_texts(arguments.unseen, arguments.column)
    result = oovimpute.impute(table, arguments.corpus, columns=arguments.column or None)
    tokens = [token for text in texts for token in result.tokenize(text)]
    words = [word for word in dict.fromkeys(map(str.lower, tokens)) if word not in table and word not in result]
    print(f"{len(texts):,} texts, {len(tokens):,} tokens, {len(words):,} new words")

    rows = []
    with TemporaryDirectory() as name:
        exact, compact, static = (Path(name) / part for part in ("exact.oov", "compact.oov", "model2vec"))
        result.save(exact)
        result.save(compact, compact=True)
        result.to_model2vec().save_pretrained(static)
        for path in (exact, compact, static):
            latency, _, peak = in_fresh_process(one_at_a_time, path, texts)
            batches = [
                min(in_fresh_process(in_a_batch, path, texts, options)[0] for _ in range(3))
                for options in ([{}] if path == static else [{}, {"threads": 1}])
            ]
            cells = [*(f"{value:.2f}" for value in latency), *(f"{len(tokens) / time:,.0f}" for time in batches)]
            if path != static:
                command = [sys.executable, "-c", FIRST_ANSWER, path]
                first = min(seconds(subprocess.check_call, command) for _ in range(3))
                rate = len(words) / in_fresh_process(new_words, path, words)[0]
                cells += [f"{rate:,.0f}", f"{first:.2f}", f"{peak:.0f}", f"{path.stat().st_size / 1e6:.0f}"]
            rows.append([path.stem, *cells])
    building, looking = in_fresh_process(with_symspell, arguments.vectors, words)[0]
    rows.append(["SymSpell", "", "", "", "", f"{len(words) / looking:,.0f}", f"{building:.1f}"])
    header = ["ms a text", "p99", "tokens a second", "on one thread", "new words a second", "first answer, s"]
    print_table(["", *header, "peak MB", "file MB"], rows)


if __name__ == "__main__":
    main()
