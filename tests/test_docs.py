import csv
import re
import shlex
from pathlib import Path

import pytest

from oovimpute.cli import main

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/usage.md"])
def test_the_examples_run(page, language, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    language.table.save("glove.txt")
    with Path("train.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["comment_text"], ["a stoopid idea"], *([" ".join(d)] for d in language.documents[:200])]
        )
    text = (ROOT / page).read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    assert "stoopid <- stupid" in capsys.readouterr().out
    for command in re.findall(r"^oovimpute (\w+ glove.*)", text, re.MULTILINE):
        assert main(shlex.split(command)) == 0
