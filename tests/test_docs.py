import csv
import re
import runpy
import shlex
from pathlib import Path

import pytest
from tiny_models import write_bert, write_gpt2

from oovimpute.cli import main

ROOT = Path(__file__).parents[1]
EXTRAS = {
    "README.md": [],
    "docs/usage.md": ["gensim", "sklearn", "spacy", "torch"],
    "docs/text.md": [],
    "docs/serving.md": ["gensim", "model2vec", "sentence_transformers", "spacy"],
    "docs/large.md": ["distributed"],
    "docs/transformers.md": ["pandas", "torch", "transformers"],
}


@pytest.mark.parametrize("page", EXTRAS)
def test_the_examples_run(page, language, tmp_path, monkeypatch, capsys):
    for module in EXTRAS[page]:
        pytest.importorskip(module)
    monkeypatch.chdir(tmp_path)
    language.table.save("glove.txt")
    with Path("train.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["comment_text"], ["a stoopid idea"], *([" ".join(d)] for d in language.documents[:200])]
        )
    expected = "stoopid <- stupid"
    if "transformers" in EXTRAS[page]:  # Tiny models in folders of the real ones' names.
        write_bert("bert-base-uncased"), write_gpt2("gpt2")
        expected = "100 new tokens"
    text = (ROOT / page).read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    assert expected in capsys.readouterr().out
    for command in re.findall(r"^oovimpute (\w+ (?:glove|gpt2).*)", text, re.MULTILINE):
        assert main(shlex.split(command)) == 0


def test_the_chart_shows_the_manuals_figures():
    drawn = runpy.run_path(str(ROOT / "benchmarks" / "chart.py"))["draw"]()
    assert drawn == (ROOT / "docs" / "chart.svg").read_text(encoding="utf-8")
