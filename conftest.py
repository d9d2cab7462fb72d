import pytest

import oovimpute


@pytest.fixture(autouse=True)
def public_names(doctest_namespace):
    """The docstrings' examples use the public names without importing them."""
    doctest_namespace.update({name: getattr(oovimpute, name) for name in oovimpute.__all__})
