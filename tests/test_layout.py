"""Imports point down, lazy and type-only ones too."""

import ast
import inspect
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import oovimpute

PACKAGE = Path(oovimpute.__file__).parent
LEVELS = (
    "core formats vectors corpus search local blend job baselines methods result "
    "pipeline evaluation sklearn transformers reporting __init__ cli __main__"
)
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from (full if (full := f"{node.module}.{a.name}") in MODULES else node.module for a in node.names)


GRAPH = {name: set(imports(path)) & MODULES.keys() for name, path in MODULES.items()}


def test_there_is_no_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(MODULES) > 50


def test_imports_point_down():
    level = {name: LEVELS.split().index([*name.split("."), "__init__"][1]) for name in MODULES}
    assert [(name, other) for name, others in GRAPH.items() for other in others if level[other] > level[name]] == []
    assert len(list(PACKAGE.glob("*.py"))) <= 8


def test_the_library_and_its_tests_do_without_the_competitions():
    paths = [*MODULES.values(), *Path(__file__).parent.rglob("*.py")]
    assert [path for path in paths if any(name.startswith("competitions") for name in imports(path))] == []


@pytest.mark.parametrize("name", [name for name in oovimpute.__all__ if inspect.isfunction(getattr(oovimpute, name))])
def test_a_public_function_documents_its_parameters(name):
    function = getattr(oovimpute, name)
    assert [
        word for word in [*inspect.signature(function).parameters, "Examples"] if word not in function.__doc__
    ] == []


def test_every_public_signature_can_be_inspected():
    """Annotations are evaluated on inspection, and some names are imported only for type checkers."""
    public = [getattr(oovimpute, name) for name in oovimpute.__all__]
    members = [member for own in public for name, member in inspect.getmembers(own) if not name.startswith("_")]
    signatures = {own.__name__: str(inspect.signature(own)) for own in public + members if inspect.isfunction(own)}
    assert "KeyedVectors" in signatures["to_gensim"]


def test_the_transformer_functions_signatures_can_be_inspected():
    module = pytest.importorskip("oovimpute.transformers", exc_type=ImportError)
    signatures = {name: str(inspect.signature(getattr(module, name))) for name in module.__all__}
    assert "PreTrainedTokenizerBase" in signatures["extend"]
