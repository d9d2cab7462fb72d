"""The command line."""

import io
import sys
import warnings
from collections.abc import Sequence

from oovimpute.cli.parser import make_parser
from oovimpute.core.errors import OovImputeError, OovImputeWarning
from oovimpute.core.runtime import configured


def main(argv: Sequence[str] | None = None) -> int:
    arguments = make_parser().parse_args(argv)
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
