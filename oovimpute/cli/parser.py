"""The commands' options."""

import argparse
from collections.abc import Callable
from pathlib import Path

import oovimpute
from oovimpute.cli import commands, demo
from oovimpute.methods import COMPARABLE, METHODS, RIVALS
from oovimpute.search import BACKENDS

_VECTORS_HELP = "a GloVe, word2vec or fastText file, a URL, a name such as glove.6B.50d, or hf://MODEL"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="oovimpute", description=oovimpute.__doc__, suggest_on_error=True)
    parser.add_argument("--version", action="version", version=oovimpute.__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, run: Callable[[argparse.Namespace], None], reads_files: bool = True
    ) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(name, help=run.__doc__, description=run.__doc__)
        sub.set_defaults(run=run)
        if reads_files:
            sub.add_argument("vectors", metavar="VECTORS", help=_VECTORS_HELP)
            _add_corpus(sub, "*" if name == "evaluate" else "+")
            sub.add_argument("--lowercase", action="store_true", help="lower-case the corpus")
            sub.add_argument("--backend", default="auto", choices=["auto", *BACKENDS], help="for neighbour search")
            sub.add_argument("--seed", type=int, default=0)
        sub.add_argument("--threads", type=int, help="default: all cores")
        return sub

    impute, evaluate, report = (
        command("impute", commands.impute),
        command("evaluate", commands.evaluate),
        command("report", commands.report),
    )
    extend = command("extend", commands.extend, reads_files=False)
    extend.add_argument("model", metavar="MODEL", help="a Hugging Face name or folder")
    _add_corpus(extend)
    extend.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder")
    change = extend.add_mutually_exclusive_group()
    change.add_argument("--tokens", type=int, default=1000, metavar="N", help="pick this many words (default: 1000)")
    change.add_argument("--token", action="append", metavar="WORD", help="add this word; repeatable")
    change.add_argument("--tokenizer", metavar="NAME", help="move the model to this tokenizer")
    extend.add_argument("--refine", type=float, default=1.0, metavar="X", help="times the usual work; 0 for none")
    extend.add_argument("--device", default="cpu", help="such as cuda (default: cpu)")
    extend.add_argument("--seed", type=int, default=0)
    show = command("demo", commands.show_demo, reads_files=False)
    convert = command("convert", commands.convert, reads_files=False)
    convert.add_argument("vectors", metavar="VECTORS", help=_VECTORS_HELP)
    convert.add_argument("target", type=Path, nargs="?", metavar="OUT", help="the same as -o")
    convert.add_argument("--limit", type=int, metavar="N", help="keep the first N rows")
    convert.add_argument("--normalize", action="store_true", help="scale each row to length 1")
    convert.add_argument("--encoding", default="utf-8", help="of the table's words (default: utf-8)")
    for sub in (impute, convert):
        formats = ".txt, .vec or .bin, perhaps with .gz; or .oov"
        sub.add_argument("-o", "--output", type=Path, required=sub is impute, metavar="OUT", help=formats)
        sub.add_argument("--compact", action="store_true", help="a small .oov for serving, with rounded rows")
    impute.add_argument("--keep-table", action="store_true", help="also write every pretrained word")
    impute.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    report.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="the HTML page")
    report.add_argument("--evaluate", action="store_true", help="also compare all methods")
    evaluate.add_argument("--method", action="append", choices=[*COMPARABLE, *RIVALS], help="repeatable; default: all")
    evaluate.add_argument("--corrections", type=Path, metavar="FILE", help="score its pairs: written, then meant")
    evaluate.add_argument("--hidden", type=int, default=2000, help="words to hide (default: 2000)")
    show.add_argument("words", nargs="*", metavar="WORD", help="words of your own to try")
    show.add_argument("--model", default=demo.MODEL, help="a model's Hugging Face name or folder")
    for sub in (impute, report, show):
        sub.add_argument("--method", default="auto", choices=["auto", *METHODS], help="default: blend")
    return parser


def _add_corpus(sub: argparse.ArgumentParser, count: str = "+") -> None:
    kinds = "text, CSV, JSON Lines or Parquet files, folders, or - for standard input"
    sub.add_argument("corpus", type=Path, nargs=count, metavar="CORPUS", help=kinds)
    sub.add_argument("--column", action="append", metavar="NAME", help="a column with text; repeatable")
    sub.add_argument("--encoding", default="utf-8", help="of the corpus (default: utf-8)")
