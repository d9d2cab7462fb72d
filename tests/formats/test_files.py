import gzip
import os
import pickle
import struct
import threading
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from oovimpute import OovImputeError, OovImputeWarning, Vectors, load
from oovimpute.core.errors import DamagedFileError
from oovimpute.formats import binary, layout, text, writing


def f32(*values):
    return struct.pack(f"<{len(values)}f", *values)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "vectors"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return {word: row.tolist() for word, row in load(path, **options).items()}

    return read


@pytest.mark.parametrize(
    "content",
    [
        "out 1 2\nbout 3 4\n",
        "2 2\nout 1 2 \nbout 3 4 \n",
        "out 1 2\nbout 3 4",
        "out 1 2\rbout 3 4\r",
        "2 2\r\nout 1 2\r\nbout 3 4\r\n".encode("utf-16"),
        "\ufeff2 2\r\nout\t1\t2\r\nbout\t3.0\t+4e0\r\n\r\n\r\n",
        "\n\n  out  1  2\n\n \nbout 30E-1 .4e+1\n",
        b"2 2\nout " + f32(1, 2) + b"bout " + f32(3, 4),
        b"2 2\nout " + f32(1, 2) + b"\nbout " + f32(3, 4) + b"\n",
    ],
)
def test_every_spelling_of_one_table(read, content):
    assert read(content) == {"out": [1, 2], "bout": [3, 4]}
    assert read(content, words=["bout", "absent"]) == {"bout": [3, 4]}
    assert read(content, limit=1) == {"out": [1, 2]}
    assert read(content, limit=1, words=["bout"]) == read(content, limit=0) == read(content, words=[]) == {}
    assert read(content, normalize=True)["bout"] == pytest.approx([0.6, 0.8])


def test_words_with_spaces(read):
    content = "a 1 2\n.\u00a0.\u00a0. 3 4\n. . . 5 6\n\u00a0 7 8\nroute 66 0.5 1.5\n. 9 9\n"
    expected = {"a": [1, 2], ".\u00a0.\u00a0.": [3, 4], ". . .": [5, 6], "\u00a0": [7, 8], "route 66": [0.5, 1.5]}
    assert read(content) == expected | {".": [9, 9]}
    assert read(content, words=[". . ."]) == {". . .": [5, 6]}


def test_the_first_of_repeated_words_wins(read):
    with pytest.warns(OovImputeWarning, match="1 of its rows repeat") as caught:
        assert read("a 1 2\nb 3 4\na 5 6\nc 7 8\n") == {"a": [1, 2], "b": [3, 4], "c": [7, 8]}
    assert len(caught) == 1


@pytest.mark.parametrize("content", [b"2 2\nab\xd0 " + f32(1, 2) + b"\nok " + f32(3, 4), b"2 2\nab\xd0 1 2\nok 3 4"])
def test_a_word_cut_inside_a_character(read, content):
    with pytest.warns(OovImputeWarning, match="UTF-8"):
        assert read(content) == {"ab\ufffd": [1, 2], "ok": [3, 4]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("3 2\na 1 2\nb 3 4\n", "declares 3 rows, but the file has 2"),
        ("1 2\na 1 2\nb 3 4\n", "declares 1 rows, but the file has 2"),
        ("1000000000 300\na 1 2\n", "declares 1,000,000,000 rows, above the limit"),
        ("9999999 300\na 1 2\n", "line 2: expected 300 values"),
        ("1 1000000000\na 1 2\n", "above the limit"),
        ("a 1 2\nb inf 4\n", "line 2: the value 'inf' isn't finite"),
        ("a 1 2\nb 1e39 4\n", "line 2: the value '1e39' isn't finite"),
        ("a 1 2\nb 3 4\nc 1_0 4\n", "line 3: '1_0' isn't a number"),
        ("2 2\na 1 x\nb 3 4\n", "line 2: 'x' isn't a number"),
        ("a 1 2\n\nb 3", "line 3: expected 2 values after 'b', but found 1"),
        ("a 1\nb 3 4\nc 5 6\n", "line 1: expected 2 values"),
        ("a 1 2\nb 3 4 5\n", "line 2: expected 2 values after 'b', but found 3"),
        ("a 0,5 1,5\n", "decimal points"),
        ("1 2\na 0,5 1,5\n", "line 2: '0,5' isn't a number"),
        ("It was a dark night.\n", "line 1: expected a word and then its numbers"),
        (b"2 2\na " + f32(1, 2) + b"b " + f32(3), "row 2 of the 2 declared"),
        (b"1 2\na " + f32(1, np.nan), "row 1, 'a', holds a value that isn't finite"),
        ("<!DOCTYPE html><html>", "web page"),
        ("a 1 2\n".encode("utf-16-le"), "UTF-16"),
        ("0.1\t0.2\t0.3\n-0.4\t0.5\t0.6\n", "have no words.*metadata.tsv"),
        ("0.1,0.2,0.3\n-0.4,0.5,0.6\n", "have no words"),
        ("word,count,d0,d1\nsun,7,0.5,0.25\n", "only their values beside it.*'count'"),
        ("word,0,1\nsun,0.5,\n", "row 1, 'sun', lacks a value"),
        (gzip.compress(gzip.compress(b"a 1 2\n")), "compressed twice"),
        (pickle.dumps({"a": [1]}), "pickle"),
    ],
)
def test_bad_files_are_named_with_their_cause(read, content, message):
    with pytest.raises(OovImputeError, match=f"vectors.*{message}"):
        read(content)


def test_a_cut_file_shows_even_when_its_last_word_is_not_wanted(read):
    with pytest.raises(OovImputeError, match="line 3"):
        read("a 1 2\nb 3 4\nc 5", words=["a"])


def test_an_endless_line_is_refused(read):
    with pytest.raises(OovImputeError, match="longer than the limit"):
        read("a 1 2\n" * 9 + "b" * 20_000_000)


def test_missing_files_and_bad_sources(tmp_path):
    for source, message in [(tmp_path / "no", "No such file"), (tmp_path, "directory"), (3, "not int"), ({}, "empty")]:
        with pytest.raises(OovImputeError, match=message):
            load(source)
    with pytest.raises(OovImputeError, match="all of one length"):
        load({"a": [1], "b": [1, 2]})
    with pytest.raises(OovImputeError, match="list of words"):
        load({"a": [1]}, words="a")


@pytest.mark.parametrize("suffix", [".txt", ".vec", ".bin"])
def test_rows_across_blocks(monkeypatch, tmp_path, language, suffix):
    for module in (layout, text, binary):
        monkeypatch.setattr(module, "BLOCK_BYTES", 5001)
    table, path = language.table, tmp_path / f"table{suffix}"
    table.save(path)
    assert load(path) == table
    assert load(path, words=table.words[::7], limit=1000).words == table.words[:1000:7]
    if suffix != ".bin":
        path.write_bytes(path.read_bytes() + b"short 1\n")
        with pytest.raises(OovImputeError, match=f"line {len(table) + 1 + (suffix == '.vec')}:"):
            load(path)


def test_a_pipe(tmp_path, language):
    language.table.save(tmp_path / "table.txt")
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[(tmp_path / "table.txt").read_bytes()]).start()
    assert load(tmp_path / "pipe") == language.table


@given(st.lists(st.floats(-3e38, 3e38), min_size=1, max_size=20), st.sampled_from(["%r", "%.5g", "%.3f", "%.20E"]))
def test_numbers_are_read_as_python_reads_them(read, values, pattern):
    fields = [pattern % value for value in values]
    assert read("word " + " ".join(fields))["word"] == np.array(fields, np.float32).tolist()


@pytest.mark.parametrize("suffix", writing.SUFFIXES)
@given(st.lists(st.text() | st.text("ab1. \t"), min_size=1, max_size=5, unique=True), st.data())
def test_any_table_comes_back_bit_for_bit_or_is_refused(tmp_path_factory, suffix, words, data):
    values = st.floats(width=32, allow_nan=False, allow_infinity=False)
    table = Vectors(words, data.draw(arrays(np.float32, (len(words), data.draw(st.integers(1, 5))), elements=values)))
    path = tmp_path_factory.mktemp("round") / f"table{suffix}"
    try:
        table.save(path)
    except OovImputeError:
        assert suffix != ".oov"
        assert not all(word.isalnum() for word in words)
        assert not list(path.parent.iterdir())
    else:
        again = load(path)
        assert (again.words, again.array.tobytes()) == (words, table.array.tobytes())


def test_every_kind_of_float_survives_text(tmp_path):
    random = np.random.default_rng(0)
    anything = np.nan_to_num(random.integers(0, 2**32, 100_000, np.uint32).view(np.float32))
    powers = (10.0 ** np.arange(-45, 39)).astype(np.float32)
    edges = np.concatenate([powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf), -0 * powers])
    values = np.concatenate([anything, edges, random.standard_normal(100_000, np.float32)]).reshape(-1, 4)
    Vectors(map(str, range(len(values))), values).save(tmp_path / "all.txt")
    assert load(tmp_path / "all.txt").array.tobytes() == values.tobytes()
    assert np.loadtxt(tmp_path / "all.txt", np.float32)[:, 1:].tobytes() == values.tobytes()


@given(st.sampled_from([b"", b"2 2\n"]), st.binary(max_size=40) | st.text("a 1.e-\n\t", max_size=30).map(str.encode))
def test_any_bytes_give_a_table_or_our_error(read, header, body):
    try:
        with warnings.catch_warnings(action="ignore", category=OovImputeWarning):
            table = read(header + body)
    except OovImputeError as error:
        assert "vectors" in str(error)
    else:
        assert np.isfinite(list(table.values())).all()


def test_written_files_are_plain(tmp_path):
    table = Vectors(["a", "é"], [[0.25, -1], [0.1, 1e-7]])
    table.save(tmp_path / "t.VEC")
    assert (tmp_path / "t.VEC").read_text(encoding="utf-8") == "2 2\na 0.25 -1.0\né 0.1 1.00000001e-07\n"
    with pytest.raises(OovImputeError, match=r"must end in one of \.txt"):
        table.save(tmp_path / "t.csv")
    with pytest.raises(OovImputeError, match="can't write"):
        table.save(tmp_path / "no" / "t.txt")


@pytest.mark.parametrize(
    ("failure", "seen"), [(OSError(28, "No space"), OovImputeError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_failed_save_leaves_the_old_file(monkeypatch, tmp_path, failure, seen):
    def fail(_):
        raise failure

    (path := tmp_path / "t.vec").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(seen):
        Vectors(["a"], [[1]]).save(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.parametrize("suffix", [".txt", ".oov"])
def test_a_save_keeps_the_mode_and_the_link(tmp_path, suffix):
    (target := tmp_path / "real").touch(mode=0o640)
    (link := tmp_path / f"link{suffix}").symlink_to(target)
    Vectors(["a"], [[1]]).save(link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777, load(target).words) == (True, 0o640, ["a"])


@pytest.mark.parametrize("suffix", [".txt", ".vec", ".bin"])
def test_gensim_reads_what_we_write(tmp_path, language, suffix):
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    language.table.save(path := tmp_path / f"table{suffix}")
    assert load(keyed.load_word2vec_format(path, binary=suffix == ".bin", no_header=suffix == ".txt")) == language.table


SUN = {"sun": [0.5, 0.25], "null": [1, -2]}


@pytest.mark.parametrize(
    "content",
    [
        *(f"{head}\nsun\t0.5\t0.25\nnull\t1\t-2\n" for head in ["word\t0\t1", "\t0\t1", "Token\t1\t2", "w\tV1\tV2"]),
        "word 0 1\nsun 0.5 0.25\nnull 1 -2\n",
        *(f"{head}sun,0.5,0.25\nnull,1,-2\n" for head in ["", ",0,1\n", "word,1,2\n", "\ufeffterm,x,y\r\n"]),
        '"";"V1";"V2"\n"sun";0.5;0.25\n"null";1;-2\n',
        "x;word;y\n0,5;sun;0,25\n \n;;\n1;null;-2\n",
        ",word,0,1\n0,sun,0.5,0.25\n1,null,1,-2\n",
        *(
            b"2 2\nsun " + np.array(SUN["sun"], kind).tobytes() + end + b"null " + np.array([1, -2], kind).tobytes()
            for kind in ("<f8", "<f2")
            for end in (b"", b"\n")
        ),
    ],
)
def test_tables_as_other_programs_save_them(read, content):
    assert read(content) == SUN
    assert read(content, words=["null"]) == {"null": [1, -2]}
    assert read(content, limit=1) == {"sun": [0.5, 0.25]}


def test_words_that_only_look_like_another_layout(read):
    assert read(", 0.5 1\n1,000 2 3\n") == {",": [0.5, 1], "1,000": [2, 3]}
    assert read("a,b 0.5 1\n1,5 2 3\n") == {"a,b": [0.5, 1], "1,5": [2, 3]}
    assert read("word 0 1\nb 2 3\n") == {"word": [0, 1], "b": [2, 3]}
    assert read("7 0.5 1\n12 2 3\n") == {"7": [0.5, 1], "12": [2, 3]}


@pytest.mark.parametrize("header", ["", "2 2\n"])
def test_a_tab_ends_the_key(read, header):
    rows, expected = ["sun\t0.1 0.25\n", "ENTITY/Web 2.0\t0.5 0.25\n"], {"ENTITY/Web 2.0": [0.5, 0.25]}
    for content in (header + "".join(rows), header + "".join(rows[::-1])):
        assert read(content) == expected | {"sun": [np.float32(0.1), 0.25]}
        assert read(content, words=expected) == expected


@pytest.mark.parametrize("blank", ["  0.4 0.5", " 4 -5", "\t4.0\t5"])
@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize("place", range(3))
def test_a_row_with_no_word_spares_the_others(read, blank, header, place):
    rows = ["sun 0.5 0.25", "null 1 -2"]
    with pytest.warns(OovImputeWarning, match="1 of its rows have no word"):
        assert read(header + "\n".join([*rows[:place], blank, *rows[place:], ""])) == SUN


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le", "utf-32"])
def test_a_named_encoding(read, encoding):
    content = "2 2\ncafé 1 2\ncafè 3 4\n".encode(encoding)
    assert read(content, encoding=encoding) == {"café": [1, 2], "cafè": [3, 4]}
    assert read(content, encoding=encoding, words=["cafè", "東京"]) == {"cafè": [3, 4]}
    assert read(b"1 2\n\xe9t\xe9 " + f32(1, 2), encoding="cp1252", words=["été"]) == {"été": [1, 2]}
    with pytest.raises(OovImputeError, match="'klingon' isn't a text encoding"):
        read(content, encoding="klingon")


@pytest.mark.parametrize(
    ("content", "is_cut"),
    [
        ("a 1 2\nb 3\nc 5 6\n", False),
        ("a 1 2\nb 3 4\nc 5\n", False),
        ("a 1 2\nb 3 4\nc 5", True),
        ("1 2\na 1 2\nb 3 4\n", False),
        ("3 2\na 1 2\nb 3 4\n", True),
        (b"1 2\na " + f32(1, 2) + b"\nnotes", False),
        (b"2 2\na " + f32(1, 2) + b"\nb " + f32(1), True),
    ],
)
def test_only_a_cut_file_is_blamed_on_its_download(read, content, is_cut):
    with pytest.raises(OovImputeError) as caught:
        read(content)
    assert isinstance(caught.value, DamagedFileError) == ("download" in str(caught.value)) == is_cut


def test_data_frames_and_their_files(tmp_path):
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    words = ["sun", "null", "NA", '"', "a,b", "new york", "12"]
    table = Vectors(words, np.random.default_rng(0).standard_normal((len(words), 3)))
    frame = pandas.DataFrame(table.array, words)
    listed = polars.DataFrame({"id": range(len(words)), "word": words, "vector": table.array.tolist()})
    frame.to_csv(tmp_path / "a.csv.gz")
    frame.to_csv(tmp_path / "b.csv", header=False, sep=";")
    frame.to_parquet(tmp_path / "c.parquet")
    listed.write_parquet(tmp_path / "d.parquet")
    for source in [frame, frame.reset_index(names="word").rename(columns=str), listed, *tmp_path.iterdir()]:
        assert load(source) == table
