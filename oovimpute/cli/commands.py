"""What each command does."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from time import perf_counter
from typing import Any

import oovimpute
from oovimpute import OovImputeError
from oovimpute.cli import demo
from oovimpute.core.outputs import check_output
from oovimpute.corpus.numbering import Reading
from oovimpute.corpus.opening import opened
from oovimpute.formats.writing import check_words, suffix_of
from oovimpute.methods import NEED_LOCAL
from oovimpute.pipeline import prepared
from oovimpute.result.pretrained import Pretrained


def impute(arguments: argparse.Namespace) -> None:
    """Give every word of a corpus a vector, and save them."""
    start = perf_counter()
    suffix_of(arguments.output, arguments.compact)
    check_output(arguments.output, [arguments.vectors, *arguments.corpus])
    source = Pretrained(arguments.vectors)
    reading = source.reading(Reading(**_reading(arguments)), is_sent=arguments.scheduler is not None)
    in_memory = arguments.method in NEED_LOCAL
    with (
        prepared(source, arguments.method),
        _client(arguments.scheduler) as client,
        opened(arguments.corpus, reading, in_memory, client) as text,
    ):
        check_words(text.words if text else [], arguments.output)
        options = {"method": arguments.method, "keep_table": arguments.keep_table, **_options(arguments)}
        result = oovimpute.impute(source, text, client=client, **options)
    result.save(arguments.output, compact=arguments.compact)
    print(f"{_summary(result)}\nSaved {arguments.output} in {perf_counter() - start:.1f} s")


def _client(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    from oovimpute.core.cluster import connect

    return connect(address)


def convert(arguments: argparse.Namespace) -> None:
    """Write vectors in another format."""
    if (arguments.output is None) == (arguments.target is None):
        raise OovImputeError("name one output file: oovimpute convert VECTORS OUT")
    suffix_of(output := arguments.output or arguments.target, arguments.compact)
    check_output(output, [arguments.vectors])
    table = oovimpute.load(
        arguments.vectors, limit=arguments.limit, normalize=arguments.normalize, encoding=arguments.encoding
    )
    table.save(output, compact=arguments.compact)
    print(f"Saved {len(table):,} words x {table.dim} to {output}")


def extend(arguments: argparse.Namespace) -> None:
    """Add a corpus's words to a transformer, or give it another tokenizer."""
    check_output(arguments.output, folder=True)
    from oovimpute.cli.extending import extend_saved

    change = (arguments.token or arguments.tokens, arguments.tokenizer, arguments.device)
    options = {"columns": arguments.column, "encoding": arguments.encoding, "seed": arguments.seed}
    print(
        extend_saved(arguments.model, arguments.output, arguments.corpus, *change, refine=arguments.refine, **options)
    )
    print(f"Saved {arguments.output}")


def evaluate(arguments: argparse.Namespace) -> None:
    """Compare the methods on your own data."""
    options = {
        "methods": arguments.method,
        "corrections": arguments.corrections,
        "hidden": arguments.hidden,
        **_options(arguments),
    }
    print(oovimpute.evaluate(arguments.vectors, arguments.corpus or None, **options, **_reading(arguments)))


def report(arguments: argparse.Namespace) -> None:
    """Write an HTML page about the missing words."""
    check_output(arguments.output, [arguments.vectors, *arguments.corpus])
    job = (oovimpute.load(arguments.vectors), oovimpute.read_corpus(arguments.corpus, **_reading(arguments)))
    result = oovimpute.impute(*job, method=arguments.method, **_options(arguments))
    evaluation = oovimpute.evaluate(*job, **_options(arguments)) if arguments.evaluate else None
    oovimpute.report(result, arguments.output, evaluation=evaluation)
    print(f"{_summary(result)}\nSaved {arguments.output}")


def show_demo(arguments: argparse.Namespace) -> None:
    """Show what becomes of typos, disguises and run-together words, or of your own words."""
    demo.show(arguments.model, arguments.words, arguments.method)


def _reading(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"columns": arguments.column, "lowercase": arguments.lowercase, "encoding": arguments.encoding}


def _options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"backend": arguments.backend, "seed": arguments.seed}


def _summary(result: oovimpute.Imputed) -> str:
    return (
        f"{len(result._asked):,} words, {len(result.missing):,} missing and imputed by {result.method}\n"
        f"Pretrained coverage: {result.word_coverage:.1%} of words, {result.token_coverage:.1%} of tokens"
        + _conventions(result)
    )


def _conventions(result: oovimpute.Imputed) -> str:
    found = f"\nThe table's conventions: {', '.join(result.conventions)}."
    return f"{found} With them, it has {result.matched_coverage:.1%} of the tokens" if result.conventions else ""
