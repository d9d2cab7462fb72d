"""The limits that are quick to try. `python tests/support/limits.py` tries them all."""

import pytest

pytest.importorskip("resource")

from limits import attempts, holds


@pytest.mark.parametrize(
    ("name", "above"),
    [
        *((name, above) for name in ("vector line", "word", "n-grams") for above in (False, True)),
        *((name, True) for name in ("dimension", "repeated rows", "line", "row", "fields", "id", "results")),
    ],
)
def test_a_limit_holds_and_is_named(tmp_path, name, above):
    for error, _ in attempts(name, above, tmp_path):
        assert holds(name, above, error), error
