"""Vectors as they are downloaded, and as other libraries hold them."""

import bz2
import gzip
import json
import lzma
import os
import pickle
import subprocess
import sys
import warnings

import fuzz
import numpy as np
import pytest
from fuzz import fasttext_model, zipped
from safetensors.numpy import save_file
from tokenizers import Tokenizer

from oovimpute import OovImputeError, Vectors, impute, load

TEXT, TABLE = b"a 1 2\nb 3 4\n", {"a": [1, 2], "b": [3, 4]}
PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": lambda data: zipped({"d/v.txt": data})}


@pytest.mark.parametrize("packing", PACKERS)
@pytest.mark.parametrize("suffix", [".txt", ".vec", ".bin", ".oov", "fasttext"])
def test_packed_files_whole_and_cut(tmp_path, language, packing, suffix):
    plain, packed = tmp_path / f"table{suffix}", tmp_path / "no telling name"
    if suffix == "fasttext":
        plain.write_bytes(fasttext_model())
    else:
        load(language.table, limit=300).save(plain)
    packed.write_bytes(content := PACKERS[packing](plain.read_bytes()))
    assert load(packed) == load(plain)
    for size in (len(content) // 2, len(content) - 3):
        packed.write_bytes(content[:size])
        with pytest.raises(OovImputeError, match=r"no telling name.*repeat it"):
            load(packed, words=["apple"])


def test_a_zips_members(tmp_path):
    (path := tmp_path / "all.zip").write_bytes(
        zipped({"50d.txt": TEXT, "100d.txt": "a 1 2 3", "__MACOSX/._50d.txt": "x"})
    )
    assert load(path / "50d.txt") == impute(f"{path}/50d.txt", words=["a", "b"]) == TABLE
    with pytest.raises(OovImputeError, match=r"several files: '100d\.txt', '50d\.txt'; name one"):
        load(path)
    with pytest.raises(OovImputeError, match=r"no member '9d\.txt', only '100d\.txt'"):
        load(path / "9d.txt")
    path.write_text("<!DOCTYPE html><html>Sign in")
    with pytest.raises(OovImputeError, match=r"all\.zip: it is a web page.*download the file again"):
        load(path)


def test_a_file_that_the_browser_already_unpacked(tmp_path):
    (tmp_path / "v.txt.gz").write_bytes(TEXT)
    assert load(tmp_path / "v.txt.gz") == TABLE


@pytest.mark.parametrize("name", ["v.txt.gz", "v.vec.bz2", "v.bin.XZ", "v.vec.zst"])
def test_saving_compressed(tmp_path, name):
    load(TABLE).save(tmp_path / name)
    assert load(tmp_path / name) == TABLE
    assert not (tmp_path / name).read_bytes().startswith((b"a", b"2"))


@pytest.mark.parametrize(
    "word", ["<html>", "BZh91AY", "PK\x03\x04", "a\0", "x" * (2**23 + 1)], ids=lambda word: word[:9]
)
def test_a_word_that_would_spoil_the_file_is_refused(tmp_path, word):
    with pytest.raises(OovImputeError, match="can't hold the word"):
        Vectors([word], [[1, 2]]).save(tmp_path / "v.txt")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".txt", ".vec", ".bin"])
def test_a_very_long_first_word(tmp_path, suffix):
    (table := Vectors(["x" * 5_000_000, "b"], [[1, 2], [3, 4]])).save(tmp_path / f"v{suffix}")
    assert load(tmp_path / f"v{suffix}") == table


def test_an_archive_with_one_table_and_some_notes(tmp_path):
    load(TABLE).save(tmp_path / "model.bin")
    notes = {"README": "Hello", "meta.json": "{}", "LICENSE.txt": "MIT", "model.txt": TEXT}
    for more in ({}, {"model.bin": (tmp_path / "model.bin").read_bytes()}):
        (tmp_path / "200.zip").write_bytes(zipped(notes | more))
        assert load(tmp_path / "200.zip") == TABLE


def test_a_model_that_is_not_cached_says_that_we_are_offline(tmp_path):
    command = [sys.executable, "-m", "oovimpute", "convert", "hf://some/model", tmp_path / "a.vec"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    assert "is offline" in subprocess.run(command, env=offline, capture_output=True, text=True).stderr


def test_a_saved_spacy_pipeline(tmp_path):
    load(TABLE).to_spacy(pytest.importorskip("spacy").blank("en")).to_disk(tmp_path / "pipeline")
    assert load(tmp_path / "pipeline") == load(tmp_path) == TABLE


def tiny_tokenizer(kind):
    """Tokens 1 and 2 are the words "a" and "ab". The others are special, or parts of words."""
    spaces = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    as_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}

    def bpe(space):
        vocabulary = {"[UNK]": 0, f"{space}a": 1, f"{space}ab": 2, "a": 3, "b": 4, space: 5}
        return {"type": "BPE", "vocab": vocabulary, "merges": [[space, "a"], [f"{space}a", "b"]], "unk_token": "[UNK]"}

    def replace(old, new):
        return {"type": "Replace", "pattern": {"String": old}, "content": new}

    parts = {
        "wordpiece": {
            "model": {
                "type": "WordPiece",
                "vocab": {"[UNK]": 0, "a": 1, "ab": 2, "##b": 3, "[unused0]": 4},
                "unk_token": "[UNK]",
                "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100,
            },
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        },
        "bpe": {"model": bpe("Ġ"), "pre_tokenizer": as_bytes, "decoder": as_bytes},
        "llama2": {
            "model": bpe("▁"),
            "normalizer": {"type": "Sequence", "normalizers": [{"type": "Prepend", "prepend": "▁"}, replace(" ", "▁")]},
            "decoder": replace("▁", " "),
        },
        "unigram": {
            "model": {"type": "Unigram", "vocab": [[p, -1.0] for p in ["[UNK]", "▁a", "▁ab", "b", "▁"]], "unk_id": 0},
            "pre_tokenizer": spaces,
            "decoder": spaces,
        },
    }[kind]
    if kind == "bpe":  # Byte-level vocabularies hold every byte.
        for code in [*range(33, 127), *range(161, 173), *range(174, 324)]:
            parts["model"]["vocab"].setdefault(chr(code), len(parts["model"]["vocab"]))
    tokenizer = Tokenizer.from_str(json.dumps({"version": "1.0", "added_tokens": [], **parts}))
    tokenizer.add_special_tokens(["[UNK]"])
    return tokenizer


ROWS = np.arange(10, dtype=np.float32).reshape(5, 2)


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("wordpiece", "bert.embeddings.word_embeddings.weight"),
        ("bpe", "wte.weight"),
        ("unigram", "shared.weight"),
        ("llama2", "model.embed_tokens.weight"),
        ("bpe", "model.shared.weight"),
    ],
)
def test_a_models_folder(tmp_path, kind, name):
    tiny_tokenizer(kind).save(str(tmp_path / "tokenizer.json"))
    save_file({name: ROWS.astype(np.float16), "wpe.weight": -ROWS}, tmp_path / "model.safetensors")
    assert load(tmp_path) == {"a": [2, 3], "ab": [4, 5]}
    (tmp_path / "model.safetensors").rename(tmp_path / "part-2.safetensors")
    with pytest.raises(OovImputeError, match=r"no model\.safetensors"):
        load(tmp_path)
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {name: "part-2.safetensors"}}))
    assert load(tmp_path, words=["ab"]) == {"ab": [4, 5]}


def test_a_transformer_in_memory_and_in_bfloat16(tmp_path):
    hf, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    model = hf.GPT2Model(hf.GPT2Config(vocab_size=6, n_embd=4, n_layer=1, n_head=1)).to(torch.bfloat16)
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=tiny_tokenizer("bpe"))
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    assert load(tmp_path) == load((model, tokenizer)) == Vectors(["a", "ab"], model.wte.weight[1:3].float().detach())


def test_model2vec(tmp_path):
    static = pytest.importorskip("model2vec").StaticModel
    weights, mapping = np.array([1, 2, 3, 4, 5], np.float32), np.array([0, 2, 2, 1, 0])
    model = static(ROWS[:3], tiny_tokenizer("wordpiece"), weights=weights, token_mapping=mapping, normalize=False)
    model.save_pretrained(tmp_path)
    assert load(model) == load(tmp_path) == Vectors(["a", "ab"], model.encode(["a", "ab"]))


def test_spacy_both_ways():
    nlp = load(TABLE).to_spacy(pytest.importorskip("spacy").blank("en"))
    assert nlp("a b").vector.tolist() == [2, 3]
    nlp.vocab.vectors.add(nlp.vocab.strings.add("A"), row=0)
    assert load(nlp) == load(nlp.vocab) == load(nlp.vocab.vectors) == TABLE | {"A": [1, 2]}
    with pytest.raises(OovImputeError, match="no table of word vectors"):
        load(pytest.importorskip("spacy").blank("en"))


def test_gensims_and_fasttexts_models_bring_their_ngrams(tmp_path):
    fasttext, gensim = pytest.importorskip("fasttext"), pytest.importorskip("gensim.models.fasttext")
    trained, words = gensim.FastText([["głos", "word"]] * 9, vector_size=8, bucket=99), ["word", "głowa"]
    gensim.save_facebook_model(trained, path := str(tmp_path / "model.bin"))
    for source in (trained, trained.wv, fasttext.load_model(path), pickle.loads(pickle.dumps(load(path)))):
        np.testing.assert_allclose(impute(source, words=words, method="subword").array, trained.wv[words], atol=1e-6)


def test_ngrams_are_evidence_for_the_blend(tmp_path):
    (path := tmp_path / "model.bin").write_bytes(fasttext_model(["apple", "pear", "plum"], dim=20, buckets=50))
    words = ["Apple", "ქართული"]
    with_ngrams, without = impute(path, words=words), impute(dict(load(path)), words=words)
    ngrams = impute(path, words=words, method="subword")["ქართული"]
    assert [own.explain("ქართული").evidence for own in (with_ngrams, without)] == ["subwords", "none"]
    assert np.corrcoef(with_ngrams["ქართული"], ngrams)[0, 1] > 0.99
    assert impute(path, words=words, method="subword").explain("ქართული").evidence == "subwords"
    assert with_ngrams["Apple"].tobytes() == load(path)["apple"].tobytes()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_table_larger_than_memory(tmp_path):
    """9 GB of fastText, of which only the header is on the disk."""
    words, buckets = [f"word{number}" for number in range(1000)], 7_500_000
    small = fasttext_model(words, dim=300, buckets=0)
    start = len(small) - 4 * 300 * len(words)
    header = bytearray(small[:start])
    header[40:44], header[-16:-8] = buckets.to_bytes(4, "little"), (len(words) + buckets).to_bytes(8, "little")
    (path := tmp_path / "huge.bin").write_bytes(header + small[start:])
    os.truncate(path, start + 4 * 300 * (len(words) + buckets))
    (tmp_path / "small.bin").write_bytes(small)
    code = """if True:
        import oovimpute, re, sys
        def peak(path):
            assert len(oovimpute.load(path, words=[f"word{number}" for number in range(100)])) == 100
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024
        print(-peak(sys.argv[1]) + peak(sys.argv[2]))"""
    assert int(subprocess.check_output([sys.executable, "-c", code, tmp_path / "small.bin", path])) < 50


@pytest.mark.parametrize("parser", fuzz.PARSERS)
def test_a_short_fuzzing(tmp_path, parser):
    assert set(fuzz.fuzz(parser, tmp_path, lambda done: done < 150)) == {"read", "refused"}


def peer_reading(path, words):
    """Return what gensim or fasttext makes of a file."""
    keyed, models = (pytest.importorskip(name) for name in ("gensim.models.keyedvectors", "gensim.models.fasttext"))
    content = path.read_bytes()
    if content.startswith(b"\xba\x16\x4f\x2f"):
        model = pytest.importorskip("fasttext").load_model(str(path))
        raw = [word.encode(errors="surrogateescape") for word in model.get_words(on_unicode_error="surrogateescape")]
        rows = {}
        for word in [*raw, *(word.encode() for word in words)]:
            rows.setdefault(word.decode(errors="replace"), model.get_word_vector(word))
        return rows
    if "fasttext" in path.name and path.suffix == ".bin":
        encoding = "cp852" if "cp852" in path.name else "utf-8"
        model = models.load_facebook_vectors(str(path), encoding=encoding)
        # gensim hashes the UTF-8 of what it decoded, and gives n-grams to "</s>". fastText does neither.
        return {
            word: model[word]
            for word in [*model.index_to_key, *words]
            if word != "</s>" and (encoding == "utf-8" or word.isascii())
        }
    options = {"binary": path.suffix == ".bin", "no_header": len(content.partition(b"\n")[0].split()) != 2}
    return dict(load(keyed.KeyedVectors.load_word2vec_format(path, unicode_errors="replace", **options)))


def test_every_file_of_other_tools(shared_data):
    paths = sorted(path for path in (shared_data / "formats").rglob("*") if path.is_file())
    assert len(paths) > 25
    for path in paths:
        if path.name in ("pretrained.vec", "crime-and-punishment.txt"):
            with pytest.raises(OovImputeError, match=r"declares 3 rows, but the file has 1|expected a word and then"):
                load(path)
            continue
        with warnings.catch_warnings(action="ignore"):
            table = load(path)
            expected = peer_reading(path, ["unseen", "głowa", "東京"] if table.has_subwords else [])
        found = impute(table, words=expected, method="subword" if table.has_subwords else "zeros")
        np.testing.assert_allclose(found.array, list(expected.values()), atol=2e-6, rtol=1e-5, err_msg=path.name)
        assert {word for word in table if "\ufffd" not in word} - set(expected) <= {"</s>"} or "cp852" in path.name
