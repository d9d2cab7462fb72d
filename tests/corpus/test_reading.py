import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import oovimpute.corpus.numbering
from oovimpute import Corpus, OovImputeError, read_corpus, tokenize

CELLS = [["Hello", "big", "world"], ["two", "lines", "here"], [], ["say", "it", "again"]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")

    def read(content, name="data.csv", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_corpus(folder / name, **options))

    return read


def test_any_iterable_in_any_batches(monkeypatch):
    monkeypatch.setattr(oovimpute.corpus.numbering, "BATCH_SIZE", 1)
    corpus = read_corpus(iter(["b a", ("New York", "a", ""), None, float("nan"), "", "a, B"]))
    assert list(corpus) == [["b", "a"], ["New York", "a"], [], [], [], ["a", "B"]]
    assert (corpus.words, corpus.counts.tolist()) == (["a", "b", "New York", "B"], [3, 1, 1, 1])
    assert list(read_corpus(["A,b C"], tokenizer=str.split, lowercase=True)) == [["a,b", "c"]]
    assert list(read_corpus({"x": ["a", "b"], "y": ["c", "d"]}, columns="y")) == [["c"], ["d"]]


def test_files_and_folders(tmp_path):
    (tmp_path / "sub").mkdir()
    for name, content in {"b.txt": "\ufefftwo\r\nthree", "a": "one", ".hidden": "no", "sub/c.txt": "four"}.items():
        (tmp_path / name).write_bytes(content.encode())
    assert list(read_corpus(str(tmp_path))) == [["one"], ["two"], ["three"], ["four"]]
    assert list(read_corpus([tmp_path / "sub", tmp_path / "a"])) == [["four"], ["one"]]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "before", ["", "\ufeff", "Export of today\n\n", "Comment text report,,\n,,\n", "Details,,Values\n", "sep={}\n"]
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_csv_as_people_save_it(read, separator, before, ending):
    out = io.StringIO()
    rows = [
        [1, "Hello, big; world", 0],
        [],
        [2, "two\r\nlines here", 1],
        ["", "", ""],
        [3, "", 1],
        [4, 'say "it" again', 0],
    ]
    csv.writer(out, delimiter=separator, lineterminator="\r\n").writerows([["id", "Comment Text", "label"], *rows])
    content = before.replace(",", separator).format(separator) + out.getvalue().replace("\r\n", ending)
    assert read(content, columns=["comment_text"]) == read(content) == CELLS


@given(st.lists(st.tuples(*[st.text('ab,;"\n\t |', max_size=8)] * 2), max_size=6), st.sampled_from(",;\t|"))
def test_any_cells_come_back(read, rows, separator):
    out = io.StringIO()
    table = [(number, *row) for number, row in enumerate([("last", "row"), *rows])]
    csv.writer(out, delimiter=separator).writerows([("id", "x", "y"), *table])
    assert read(out.getvalue(), columns=["y", "x"]) == [tokenize(cell) for _, x, y in table for cell in (y, x)]


def test_one_column_and_huge_cells(read):
    assert read('text\nyes, really\n"no"\n', columns="text") == [["yes", "really"], ["no"]]
    assert read(f'id,text\n1,"{"word " * 1_000_000}{"x" * 5000}"\n', columns="text")[0][-2:] == ["word", "x" * 5000]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("id;text\n1;a\n", ["body"], "no columns are named 'body'; its columns are 'id', 'text'"),
        ("text,text\na,b\n", ["text"], "2 columns are named"),
        ("title,body\na b,c d\n", None, "name the text columns.*'title', 'body'"),
        ("1,no header at all\n2,in this file\n", None, "name the text columns"),
        ('id,text\n1,a\n2,"open\n3,b\n', ["text"], "line 3: a quote isn't closed"),
        ("id,text\n1,a\n2,b, c\n", ["text"], "line 3: 3 fields, but the header has 2"),
        ("id,text\n1,a\nb\n", ["text"], "line 3: 1 fields"),
        ("id,text\n1,a\n2,café\n".encode("cp1252"), ["text"], "line 3: this isn't utf-8"),
        ("id,text\n".encode("utf-16-le"), ["text"], "line 1: this isn't utf-8"),
        ("", ["text"], "empty"),
        ("1,hello world\n2,a second row\n", None, "name the text columns"),
        ("y\ttext\n" + "a\tb c\n" * 1000 + 'a\t"it starts\nb\tthe end"\n', None, "line 1002: a quote"),
        ("id,text\n1,\n", ["text"], "no words"),
    ],
)
def test_bad_tables(read, content, columns, message):
    with pytest.raises(OovImputeError, match=f"data.csv.*{message}"):
        read(content, columns=columns)


def test_a_named_encoding(read):
    assert read("café".encode("utf-16"), "a.txt", encoding="utf-16") == [["café"]]
    with pytest.raises(OovImputeError, match="can't read it as klingon"):
        read("a", "a.txt", encoding="klingon")


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ("some text, not a path", "put texts in a list"),
        ([], "no words"),
        ([3], "document 0 must be"),
        ([["a", 1]], "tokens of document 0"),
        ({"x": ["a"], "y": ["b"]}, "name the text columns"),
        (3, "not int"),
    ],
)
def test_bad_corpora(corpus, message):
    with pytest.raises(OovImputeError, match=message):
        read_corpus(corpus)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",text\n0,hello world\n1,the second comment\n", ["hello world", "the second comment"]),
        (",,body\n0,a,hello world\n1,b,the second comment\n", ["hello world", "the second comment"]),
        (",0\n0,hello world\n1,the second comment\n", ["hello world", "the second comment"]),
        (",Export\nid,text\n1,good one\n2,bad one\n", ["good one", "bad one"]),
        ('text\ngood one\n""\nbad one\n', ["good one", "", "bad one"]),
        ('text\n""\ngood one\n""\n', ["", "good one", ""]),
        ('y\ttext\na\t"it starts\nb\tit goes on\nc\tthe end"\n', ["it starts", "it goes on", "the end"]),
        ('text\ty\n"So" he said\t1\nwho is 5" tall\t0\n', ["So he said", "who is 5 tall"]),
        ('id\ttext\n1\t"if a:\n\treturn b"\n2\t"two\nlines"\n', ["if a return b", "two lines"]),
        ("id,author,text\n1,Li Wei,今天天气\n2,Anna Smith,好\n", ["今天天气", "好"]),
        ("id,author,comment\n1,李伟,今天天气\n2,王芳,我们走吧\n", ["今天天气", "我们走吧"]),
    ],
)
def test_documents_line_up_with_rows(read, content, expected):
    assert read(content) == [text.split() for text in expected]


def test_a_row_of_empty_texts_keeps_its_place(read):
    assert read("q,a\nx,y\n,\nz,\n", columns=["q", "a"]) == [["x"], ["y"], [], [], ["z"], []]


def test_names_of_files_are_not_texts(tmp_path):
    (tmp_path / "a").write_text("one")
    for names in ([str(tmp_path / "a")], iter([str(tmp_path / "a")]), ["elsewhere.txt", "b.csv.gz"]):
        with pytest.raises(OovImputeError, match=r"names of files.*pathlib\.Path"):
            read_corpus(names)
    assert len(read_corpus([str(tmp_path / "a"), "and a text"])) == 2


@pytest.mark.parametrize(
    ("words", "ids", "bounds"),
    [
        ("ab", [0, 1], [0, 9]),
        ("ab", [0, 1], [0, 2, 1, 2]),
        ("ab", [0, 1], [1, 2]),
        ("ab", [0, 1], []),
        ("ab", [0, 2], [0, 2]),
        ("ab", [0, -1], [0, 2]),
        ("ab", [0.5, 1], [0, 2]),
        ("ab", [[0, 1]], [0, 1]),
        ("aa", [0, 1], [0, 2]),
    ],
)
def test_a_corpus_checks_its_arrays(words, ids, bounds):
    with pytest.raises(OovImputeError, match="corpus"):
        Corpus(list(words), ids, bounds)


def test_a_long_text_is_read_in_parts(monkeypatch):
    texts = ["a b", "Don't cut well-known words, " * 50, "c", "x" * 100]
    monkeypatch.setattr(oovimpute.corpus.numbering, "BATCH_SIZE", 20)
    assert list(read_corpus(texts, lowercase=True)) == [tokenize(text.lower()) for text in texts]
