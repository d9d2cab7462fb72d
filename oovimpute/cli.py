"""The command line."""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from time import perf_counter
from typing import Any

import oovimpute
from oovimpute import OovImputeError, OovImputeWarning, demo
from oovimpute.corpus.numbering import Reading
from oovimpute.formats import local_path
from oovimpute.formats.writing import check_words, suffix_of
from oovimpute.methods import COMPARABLE, METHODS
from oovimpute.outputs import check_output
from oovimpute.pipeline import Opened, opened
from oovimpute.runtime import configured
from oovimpute.search import BACKENDS

_VECTORS_HELP = "a GloVe, word2vec or fastText file, a URL, a name such as glove.6B.50d, or hf://MODEL"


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
    except MemoryError:
        _complain("error", "out of memory")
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
            sub.add_argument("vectors", metavar="VECTORS", help=_VECTORS_HELP)
            _add_corpus(sub)
            sub.add_argument("--lowercase", action="store_true", help="lower-case the corpus")
            sub.add_argument("--backend", default="auto", choices=["auto", *BACKENDS], help="for neighbour search")
            sub.add_argument("--seed", type=int, default=0)
        sub.add_argument("--threads", type=int, help="default: all cores")
        return sub

    impute, evaluate, report = command("impute", _impute), command("evaluate", _evaluate), command("report", _report)
    extend = command("extend", _extend, reads_files=False)
    extend.add_argument("model", metavar="MODEL", help="a Hugging Face name or folder")
    _add_corpus(extend)
    extend.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder")
    change = extend.add_mutually_exclusive_group()
    change.add_argument("--tokens", type=int, default=1000, metavar="N", help="pick this many words (default: 1000)")
    change.add_argument("--token", action="append", metavar="WORD", help="add this word; repeatable")
    change.add_argument("--tokenizer", metavar="NAME", help="move the model to this tokenizer")
    extend.add_argument("--seed", type=int, default=0)
    show = command("demo", _demo, reads_files=False)
    convert = command("convert", _convert, reads_files=False)
    convert.add_argument("vectors", metavar="VECTORS", help=_VECTORS_HELP)
    convert.add_argument("target", type=Path, nargs="?", metavar="OUT", help="the same as -o")
    convert.add_argument("--limit", type=int, metavar="N", help="keep the first N rows")
    convert.add_argument("--normalize", action="store_true", help="scale each row to length 1")
    convert.add_argument("--encoding", default="utf-8", help="of the table's words (default: utf-8)")
    for sub in (impute, convert):
        formats = ".txt, .vec or .bin, perhaps with .gz; or .oov"
        sub.add_argument("-o", "--output", type=Path, required=sub is impute, metavar="OUT", help=formats)
    impute.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    report.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="the HTML page")
    report.add_argument("--evaluate", action="store_true", help="also compare all methods")
    evaluate.add_argument("--method", action="append", choices=COMPARABLE, help="repeatable; default: all")
    evaluate.add_argument("--hidden", type=int, default=2000, help="words to hide (default: 2000)")
    show.add_argument("words", nargs="*", metavar="WORD", help="words of your own to try")
    show.add_argument("--model", default=demo.MODEL, help="a model's Hugging Face name or folder")
    for sub in (impute, report, show):
        sub.add_argument("--method", default="auto", choices=["auto", *METHODS], help="default: blend")
    return parser


def _add_corpus(sub: argparse.ArgumentParser) -> None:
    kinds = "text, CSV, JSON Lines or Parquet files, folders, or - for standard input"
    sub.add_argument("corpus", type=Path, nargs="+", metavar="CORPUS", help=kinds)
    sub.add_argument("--column", action="append", metavar="NAME", help="a column with text; repeatable")
    sub.add_argument("--encoding", default="utf-8", help="of the corpus (default: utf-8)")


def _impute(arguments: argparse.Namespace) -> None:
    """Give every word of a corpus a vector, and save them."""
    start = perf_counter()
    suffix_of(arguments.output)
    check_output(arguments.output, [arguments.vectors, *arguments.corpus])
    local_path(arguments.vectors)
    in_memory = arguments.method != "auto" and METHODS[arguments.method].needs_local
    reading = Reading(**_reading(arguments))
    with _client(arguments.scheduler) as client, opened(arguments.corpus, reading, in_memory, client) as text:
        check_words(text.words if text else [], arguments.output)
        result = oovimpute.impute(
            arguments.vectors, Opened(text), method=arguments.method, client=client, **_options(arguments)
        )
    result.save(arguments.output)
    print(f"{_summary(result)}\nSaved {arguments.output} in {perf_counter() - start:.1f} s")


def _client(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    from oovimpute.toolkit import connect

    return connect(address)


def _convert(arguments: argparse.Namespace) -> None:
    """Write vectors in another format."""
    if (arguments.output is None) == (arguments.target is None):
        raise OovImputeError("name one output file: oovimpute convert VECTORS OUT")
    suffix_of(output := arguments.output or arguments.target)
    check_output(output, [arguments.vectors])
    table = oovimpute.load(
        arguments.vectors, limit=arguments.limit, normalize=arguments.normalize, encoding=arguments.encoding
    )
    table.save(output)
    print(f"Saved {len(table):,} words x {table.dim} to {output}")


def _extend(arguments: argparse.Namespace) -> None:
    """Add a corpus's words to a transformer, or give it another tokenizer."""
    check_output(arguments.output, folder=True)
    from oovimpute.transformers.command import extend_saved

    change = (arguments.token or arguments.tokens, arguments.tokenizer)
    options = {"columns": arguments.column, "encoding": arguments.encoding, "seed": arguments.seed}
    print(extend_saved(arguments.model, arguments.output, arguments.corpus, *change, **options))
    print(f"Saved {arguments.output}")


def _evaluate(arguments: argparse.Namespace) -> None:
    """Compare the methods on your own data."""
    options = {"methods": arguments.method or COMPARABLE, "hidden": arguments.hidden, **_options(arguments)}
    print(oovimpute.evaluate(arguments.vectors, arguments.corpus, **options, **_reading(arguments)))


def _report(arguments: argparse.Namespace) -> None:
    """Write an HTML page about the missing words."""
    check_output(arguments.output, [arguments.vectors, *arguments.corpus])
    job = (oovimpute.load(arguments.vectors), oovimpute.read_corpus(arguments.corpus, **_reading(arguments)))
    result = oovimpute.impute(*job, method=arguments.method, **_options(arguments))
    evaluation = oovimpute.evaluate(*job, **_options(arguments)) if arguments.evaluate else None
    oovimpute.report(result, arguments.output, evaluation=evaluation)
    print(f"{_summary(result)}\nSaved {arguments.output}")


def _demo(arguments: argparse.Namespace) -> None:
    """Show what becomes of typos, disguises and run-together words, or of your own words."""
    demo.show(arguments.model, arguments.words, arguments.method)


def _reading(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"columns": arguments.column, "lowercase": arguments.lowercase, "encoding": arguments.encoding}


def _options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"backend": arguments.backend, "seed": arguments.seed}


def _summary(result: "oovimpute.Imputed") -> str:
    return (
        f"{len(result):,} words, {len(result.missing):,} missing and imputed by {result.method}\n"
        f"Pretrained coverage: {result.word_coverage:.1%} of words, {result.token_coverage:.1%} of tokens"
    )
