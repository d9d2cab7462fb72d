"""Extended models on disk, and through the command line."""

import numpy as np
import pytest
import tiny_models

torch, hf = pytest.importorskip("torch"), pytest.importorskip("transformers")

from extension_cases import BRIEF, CORPUS, assert_survives_saving, make_model
from tokenizers import normalizers

from oovimpute import OovImputeError
from oovimpute.cli import main
from oovimpute.transformers import extend, save


def test_the_command_line(make_tokenizer, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for part in (tokenizer := make_tokenizer("bytelevel"), make_model("untied, with a bias", len(tokenizer))):
        part.save_pretrained("old")
    (tmp_path / "text.txt").write_text("\n".join(CORPUS), encoding="utf-8")
    assert main(["extend", "old", "text.txt", "-o", "new", "--tokens", "2", "--refine", "0"]) == 0
    assert "2 new tokens occur 20 times" in capsys.readouterr().out
    assert main(["extend", "old", "text.txt", "-o", "new"]) == 1
    assert main(["extend", "old", "text.txt", "-o", "swapped", "--tokenizer", "new", "--refine", "0.1"]) == 0
    for folder in ("new", "swapped"):
        assert hf.AutoTokenizer.from_pretrained(folder).tokenize(" kubectl") == ["Ġkubectl"]
        assert len(hf.AutoModelForCausalLM.from_pretrained(folder).lm_head.bias) == len(
            hf.AutoTokenizer.from_pretrained("new")
        )


def test_a_models_own_tokenizer_class_survives_saving(tmp_path):
    for write in (tiny_models.write_bert, tiny_models.write_roberta, tiny_models.write_xlnet):
        folder = write(tmp_path / write.__name__)
        model, old, tokenizer = (
            hf.AutoModel.from_pretrained(folder),
            *(hf.AutoTokenizer.from_pretrained(folder) for _ in range(2)),
        )
        assert (
            extend(model, tokenizer, CORPUS, tokens=["jquery", "c.d"], **BRIEF).ids[0]
            in tokenizer("jquery é")["input_ids"]
        )
        assert_survives_saving(model.eval(), tokenizer, folder, "bal jquery, jquerys")
        pairs = (["bal", "ban bar"], ["dal", "dan"])
        assert dict(hf.AutoTokenizer.from_pretrained(folder)(*pairs, padding=True)) == dict(old(*pairs, padding=True))


def test_a_tokenizer_that_would_load_differently_isnt_saved(tmp_path):
    folder = tiny_models.write_gpt2(tmp_path / "old")
    model, tokenizer = hf.AutoModel.from_pretrained(folder), hf.AutoTokenizer.from_pretrained(folder)
    tokenizer.backend_tokenizer.normalizer = normalizers.Lowercase()  # Its class builds it anew without that.
    with pytest.raises(OovImputeError, match="not saved"):
        save(model, tokenizer, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_sentence_transformer_comes_out_whole(tmp_path, monkeypatch):
    library = pytest.importorskip("sentence_transformers")
    monkeypatch.chdir(tmp_path)
    model = library.SentenceTransformer(tiny_models.write_bert(tmp_path / "bert"), device="cpu")
    model.max_seq_length = 77
    model.save("old")
    (tmp_path / "text.txt").write_text("\n".join(CORPUS), encoding="utf-8")
    assert main(["extend", "old", "text.txt", "-o", "new", "--token", "jquery", "--refine", "0.1"]) == 0
    assert main(["extend", "old", "text.txt", "-o", "swapped", "--tokenizer", "new", "--refine", "0.1"]) == 0
    extend(model, model.tokenizer, "text.txt", ["jquery"], refine=0.1)
    for folder in ("new", "swapped"):
        again = library.SentenceTransformer(folder, device="cpu")
        assert (tmp_path / folder / "1_Pooling" / "config.json").exists()
        assert (again.tokenizer.tokenize("jquery"), again.max_seq_length) == (["jquery"], 77)
        np.testing.assert_allclose(again.encode("a jquery"), model.encode("a jquery"), atol=1e-5)
