"""The command line."""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

import oovimpute
from oovimpute import OovImputeError, OovImputeWarning, demo
from oovimpute.errors import naming_file
from oovimpute.formats.writing import suffix_of
from oovimpute.methods import COMPARABLE, METHODS
from oovimpute.runtime import configured
from oovimpute.search import BACKENDS


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(action="always", category=OovImputeWarning):
            warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
            with configured(arguments.threads, progress=True):
                arguments.run(arguments)
    except OovImputeError as error:
        _complain("error", error)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _complain(kind: str, message: object) -> None:
    print(f"oovimpute: {kind}:", *str(message).splitlines(), file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="oovimpute", description=oovimpute.__doc__)
    parser.add_argument("--version", action="version", version=oovimpute.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Any, reads_files: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        sub.set_defaults(run=run)
        if reads_files:
            sub.add_argument("vectors", type=Path, metavar="VECTORS", help="a GloVe, word2vec or fastText file")
            sub.add_argument("corpus", type=Path, nargs="+", metavar="CORPUS", help="text or CSV files, or folders")
            sub.add_argument("--column", action="append", metavar="NAME", help="a CSV column with text; repeatable")
            sub.add_argument("--lowercase", action="store_true", help="lower-case the corpus")
            sub.add_argument("--encoding", default="utf-8", help="of the corpus (default: utf-8)")
            sub.add_argument("--backend", default="auto", choices=["auto", *BACKENDS], help="for neighbour search")
            sub.add_argument("--seed", type=int, default=0)
        sub.add_argument("--threads", type=int, help="default: all cores")
        return sub

    impute, evaluate, report = command("impute", _impute), command("evaluate", _evaluate), command("report", _report)
    show = command("demo", _demo, reads_files=False)
    impute.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help=".txt, .vec, .bin or .oov")
    report.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="the HTML page")
    report.add_argument("--evaluate", action="store_true", help="also compare all methods")
    evaluate.add_argument("--method", action="append", choices=COMPARABLE, help="repeatable; default: all")
    evaluate.add_argument("--hidden", type=int, default=2000, help="words to hide (default: 2000)")
    show.add_argument("--model", default=demo.MODEL, help="a WordPiece model's Hugging Face name or folder")
    for sub in (impute, report, show):
        sub.add_argument("--method", default="auto", choices=["auto", *METHODS], help="default: blend")
    return parser


def _impute(arguments: argparse.Namespace) -> None:
    """Give every word of a corpus a vector, and save them."""
    start = perf_counter()
    suffix_of(arguments.output)
    _check_output(arguments)
    result = oovimpute.impute(arguments.vectors, _corpus(arguments), method=arguments.method, **_options(arguments))
    result.save(arguments.output)
    print(f"{_summary(result)}\nSaved {arguments.output} in {perf_counter() - start:.1f} s")


def _evaluate(arguments: argparse.Namespace) -> None:
    """Compare the methods on your own data."""
    options = {"methods": arguments.method or COMPARABLE, "hidden": arguments.hidden, **_options(arguments)}
    print(oovimpute.evaluate(arguments.vectors, _corpus(arguments), **options))


def _report(arguments: argparse.Namespace) -> None:
    """Write an HTML page about the missing words."""
    _check_output(arguments)
    job = (oovimpute.load(arguments.vectors), _corpus(arguments))
    result = oovimpute.impute(*job, method=arguments.method, **_options(arguments))
    evaluation = oovimpute.evaluate(*job, **_options(arguments)) if arguments.evaluate else None
    oovimpute.report(result, arguments.output, evaluation=evaluation)
    print(f"{_summary(result)}\nSaved {arguments.output}")


def _demo(arguments: argparse.Namespace) -> None:
    """Impute the vocabulary of Python's documentation into a small Hugging Face model."""
    table, start = demo.whole_word_rows(arguments.model), perf_counter()
    print(f"Python's documentation, in the {len(table):,} whole-word rows of {arguments.model}")
    print("(The first run also compiles for this CPU, which takes about 20 s.)", flush=True)
    result = oovimpute.impute(table, demo.documentation(), method=arguments.method, lowercase=True)
    print(f"{_summary(result)}\nImputed in {perf_counter() - start:.1f} s\n\nThe most frequent long missing words:")
    for word in [word for word in result.missing if len(word) > 7][:12]:
        print(" ", result.explain(word))
    if result.method == "blend":
        print("\nWords that it has never met:")
        for word in ["recieve", "1d10t", "sloooow", "getElementById", "Café"]:
            print(" ", result.explain(word))


def _corpus(arguments: argparse.Namespace) -> "oovimpute.Corpus":
    with naming_file(arguments.vectors, "read"):  # A wrong path shows before the corpus is read.
        arguments.vectors.stat()
    options = {"columns": arguments.column, "lowercase": arguments.lowercase, "encoding": arguments.encoding}
    return oovimpute.read_corpus(arguments.corpus, **options)


def _options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"backend": arguments.backend, "seed": arguments.seed}


def _check_output(arguments: argparse.Namespace) -> None:
    output = arguments.output
    if not output.resolve().parent.is_dir():
        raise OovImputeError(f"{output}: its folder doesn't exist")
    for path in (arguments.vectors, *arguments.corpus):
        if output.exists() and path.exists() and (output.samefile(path) or path.resolve() in output.resolve().parents):
            raise OovImputeError(f"{output}: it is one of the inputs; choose another name")


def _summary(result: "oovimpute.Imputed") -> str:
    return (
        f"{len(result):,} words, {len(result.missing):,} missing and imputed by {result.method}\n"
        f"Pretrained coverage: {result.word_coverage:.1%} of words, {result.token_coverage:.1%} of tokens"
    )
