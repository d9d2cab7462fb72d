"""Time every feature from Python and from the command line, on a whole corpus and on its first texts.

python benchmarks/bench_features.py glove.txt train.csv --column title --column body

Each runs in a fresh process, with its imports counted. The table is read from an `.oov` file.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd
from measure import add_corpus_options, print_table, read_texts
from xopen import xopen

import oovimpute

SMALL, COPIES = 100, 10
IMPUTE, TEXTS = "o.impute('table.oov', '{size}.txt'", "open('{size}.txt').readlines()"
DASK = "from distributed import Client; c = Client(n_workers=2, threads_per_worker=1, dashboard_address=None)"
# Each feature's Python, and its command line if it has one.
FEATURES = {
    "`impute`, to `.oov`": (f"{IMPUTE}).save('out.oov')", "impute table.oov {size}.txt -o out.oov"),
    "`nearest`, to `.oov`": (
        f"{IMPUTE}, method='nearest').save('out.oov')",
        "impute table.oov {size}.txt --method nearest -o out.oov",
    ),
    "`impute`, to a compact file": (
        f"{IMPUTE}).save('out.oov', compact=True)",
        "impute table.oov {size}.txt --compact -o out.oov",
    ),
    "`impute` on Dask, with its start": (f"{DASK}; {IMPUTE}, client=c); c.close()", None),
    "`evaluate`": ("o.evaluate('table.oov', '{size}.txt')", "evaluate table.oov {size}.txt"),
    "`report`": (f"o.report({IMPUTE}), 'out.html')", "report table.oov {size}.txt -o out.html"),
    "`TextVectorizer`": (f"import oovimpute.sklearn as s; s.TextVectorizer('table.oov').fit_transform({TEXTS})", None),
    "`train_local`": ("o.train_local('{size}.txt')", None),
    **{
        f"read `{suffix}`, {COPIES} times the texts": (f"o.read_corpus('{{size}}.copies{suffix}')", None)
        for suffix in (".txt", ".txt.gz", ".txt.xz", ".txt.zst", ".csv", ".jsonl", ".parquet")
    },
    **{
        f"write the rows as `{suffix}`": (
            f"o.load('{{size}}.oov').save('out{suffix}')",
            f"convert {{size}}.oov out{suffix}",
        )
        for suffix in (".vec", ".bin", ".vec.gz", ".vec.xz")
    },
    **{f"read them from `{suffix}`": (f"o.load('{{size}}{suffix}')", None) for suffix in (".vec.gz", ".vec.xz")},
}


def write_inputs(folder: Path, size: str, texts: list[str]) -> None:
    lines = [" ".join(text.split()) for text in texts]
    (folder / f"{size}.txt").write_text("\n".join(lines), encoding="utf-8")
    for suffix in (".txt", ".txt.gz", ".txt.xz", ".txt.zst"):
        with xopen(folder / f"{size}.copies{suffix}", "w", compresslevel=1) as file:
            file.write("\n".join(lines * COPIES))
    frame = pd.DataFrame({"text": lines * COPIES})
    frame.to_csv(folder / f"{size}.copies.csv", index=False)
    frame.to_parquet(folder / f"{size}.copies.parquet")
    (folder / f"{size}.copies.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in frame["text"]))
    result = oovimpute.impute(folder / "table.oov", lines)
    for suffix in (".oov", ".vec.gz", ".vec.xz"):
        oovimpute.Vectors(result.words, result.array).save(folder / f"{size}{suffix}")


def seconds(arguments: list[str], folder: Path) -> float:
    start = perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vectors", type=Path)
    add_corpus_options(parser)
    parser.add_argument("--only", default="", help="the features whose names match this pattern")
    arguments = parser.parse_args()
    texts, rows = read_texts(arguments.corpus, arguments.column), []
    with TemporaryDirectory() as name:
        oovimpute.load(arguments.vectors).save((folder := Path(name)) / "table.oov")
        sizes = {"small": texts[:SMALL], "large": texts}
        for size, own in sizes.items():
            write_inputs(folder, size, own)
        for feature, (code, command) in FEATURES.items():
            if re.search(arguments.only, feature):
                calls = [["-c", f"import oovimpute as o; {code.format(size=size)}"] for size in sizes]
                calls += [["-m", "oovimpute", *command.format(size=size).split()] for size in sizes if command]
                seconds(calls[0], folder)  # Compiles, if it must.
                rows.append([feature, *(f"{seconds(call, folder):.1f}" for call in calls)])
    print_table(["seconds", f"Python, {SMALL} texts", f"{len(texts):,} texts", "command line, small", "large"], rows)


if __name__ == "__main__":
    main()
