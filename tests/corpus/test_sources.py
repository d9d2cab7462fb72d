import gzip
import io
import json
import lzma
import sys
from pathlib import Path

import pyarrow
import pytest
from fuzz import zipped
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from oovimpute import OovImputeError, read_corpus, tokenize
from oovimpute.corpus import json_values, text

COLUMNS = {"id": [1, 2, 3], "Comment Text": ["héllo big world", None, "two\nlines here"], "label": ["x", "y", "x"]}
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]
DOCUMENTS = [["héllo", "big", "world"], [], ["two", "lines", "here"]]
CSV = 'id,Comment Text,label\n1,héllo big world,x\n2,,y\n3,"two\nlines here",x\n'
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def as_parquet():
    parquet.write_table(pyarrow.table(COLUMNS), buffer := io.BytesIO(), row_group_size=2)
    return buffer.getvalue()


FILES = {
    "a.csv": CSV.encode(),
    "a.CSV.gz": gzip.compress(CSV.encode()),
    "excel.tsv": CSV.replace(",", "\t").encode("utf-16"),
    "a.zip": zipped({"in/a.csv": CSV, "__MACOSX/in/._a.csv": "\0"}),
    "a.jsonl": LINES.encode(),
    "windows.ndjson": ("\n" + LINES + "\n").replace("\n", "\r\n").encode("utf-8-sig"),
    "a.jsonl.xz": lzma.compress(LINES.encode()),
    "json lines.txt": LINES.encode(),
    "array.json": json.dumps(RECORDS).encode(),
    "pretty.json": json.dumps(RECORDS, indent=2).encode(),
    "uneven.jsonl": LINES.replace('"Comment Text": null, ', "")
    .replace('"Comment Text": "two', '"comment_text": "two')
    .encode(),
    "a.parquet": as_parquet(),
    "part-0": as_parquet(),
    "a.parquet.gz": gzip.compress(as_parquet()),
}


@pytest.mark.parametrize("name", FILES)
def test_one_corpus_in_every_file(tmp_path, name, caplog):
    (tmp_path / name).write_bytes(FILES[name])
    (tmp_path / "_SUCCESS").write_text("no")
    assert list(read_corpus(tmp_path / name, columns="comment_text")) == DOCUMENTS
    assert not caplog.text
    assert list(read_corpus(tmp_path)) == DOCUMENTS
    assert "reading its text column 'Comment Text'" in caplog.text
    with pytest.raises(
        OovImputeError, match="no columns are named 'body'; its columns are 'id', 'Comment Text', 'label'"
    ):
        read_corpus(tmp_path, columns="body")


@pytest.mark.parametrize("name", ["a.CSV.gz", "a.zip", "a.jsonl", "a.parquet"])
def test_standard_input(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FILES[name])))
    assert list(read_corpus("-", columns="comment_text")) == DOCUMENTS
    assert list(read_corpus(io.BytesIO(FILES[name]), columns="comment_text")) == DOCUMENTS


@pytest.mark.parametrize(
    ("module", "make"),
    [
        ("json", lambda _: COLUMNS),
        ("json", lambda _: iter(RECORDS)),
        ("pandas", lambda pandas: pandas.DataFrame(COLUMNS)),
        ("pandas", lambda pandas: pandas.DataFrame(COLUMNS).convert_dtypes()["Comment Text"]),
        ("polars", lambda polars: polars.DataFrame(COLUMNS)),
        ("polars", lambda polars: polars.DataFrame(COLUMNS).lazy()),
        ("polars", lambda polars: polars.DataFrame(COLUMNS)["Comment Text"]),
        ("pyarrow", lambda _: pyarrow.table(COLUMNS)),
        ("pyarrow", lambda _: pyarrow.table(COLUMNS)["Comment Text"]),
        ("datasets", lambda datasets: datasets.Dataset.from_dict(COLUMNS)),
        ("datasets", lambda datasets: datasets.Dataset.from_dict(COLUMNS)["Comment Text"]),
        ("datasets", lambda datasets: datasets.Dataset.from_dict(COLUMNS).to_iterable_dataset()),
        ("datasets", lambda datasets: datasets.DatasetDict(train=datasets.Dataset.from_dict(COLUMNS))),
        ("dask.bag", lambda bag: bag.from_sequence(RECORDS, npartitions=1)),
    ],
)
def test_one_corpus_in_every_object(module, make):
    library = pytest.importorskip(module)
    assert list(read_corpus(make(library))) == list(read_corpus(make(library), columns="comment_text")) == DOCUMENTS


def test_an_open_text_file_with_columns():
    for content in (CSV, LINES):
        assert list(read_corpus(io.StringIO(content), columns="comment_text")) == DOCUMENTS


def test_lists_of_tokens_and_numbers_in_cells(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"t": ["New York", "a"]}\n{"t": 42}\n')
    assert list(read_corpus(path)) == [["New York", "a"], ["42"]]
    path.write_text('"a text"\n["two", "tokens"]\n')
    assert list(read_corpus(path)) == [["a", "text"], ["two", "tokens"]]


@given(st.lists(st.text(), max_size=5), st.booleans(), st.sampled_from([None, 1]))
def test_any_texts_come_back_from_json(tmp_path_factory, texts, escaped, indent):
    path, texts = tmp_path_factory.mktemp("json") / "a.jsonl", ["first", *texts]
    path.write_bytes("\n".join(json.dumps({"t": t}, ensure_ascii=escaped, indent=indent) for t in texts).encode())
    assert list(read_corpus(path, columns="t")) == list(map(tokenize, texts))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"t": "a b"}\n\n{"t": "c', "line 3: this isn't JSON"),
        ("a.json", b'[\n{"t": "a b"},\n{"t": }]', "line 3: this isn't JSON"),
        ("a.jsonl", b'{"t": "a b"}\n3\n', "record 2 is int"),
        ("a.jsonl", b'{"title": "a b", "body": "c d"}\n', "name the text columns.*'title', 'body'"),
        ("a.json", b'{"t": {"0": "a b"}}', "document 0 must be a text"),
        ("a.parquet", as_parquet()[:-20], "damaged or cut short"),
        ("a.txt.gz", gzip.compress(b"a b\n" * 99)[:-9], "cut short"),
        ("a.csv.zip", b"<!doctype html>Sign in", "web page"),
        ("a.xlsx", zipped({"[Content_Types].xml": "<a/>", "xl/sheet1.xml": "<b/>"}), "save it as CSV"),
        ("a.pdf", b"%PDF-1.7 words", "plain text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(OovImputeError, match=f"{name}.*{message}"):
        read_corpus(tmp_path / name)


@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_array_is_streamed(tmp_path, monkeypatch, indent):
    """It may be far longer than a line may."""
    for module in (text, json_values):
        monkeypatch.setattr(module, "MAX_CHARACTERS", 1000)
    monkeypatch.setattr(text, "_PART", 37)
    (path := tmp_path / "a.json").write_text(json.dumps(RECORDS * 300, indent=indent))
    assert list(read_corpus(path)) == DOCUMENTS * 300


@given(
    st.lists(
        st.tuples(st.text("ab}{,\n", max_size=6), st.sampled_from(["\n", "\r\n", "\n\n", " "]), st.booleans()),
        max_size=12,
    )
)
def test_json_lines_parse_alike_in_bulk_and_one_by_one(records):
    """A raw line break in a string, or a record over several lines, must not pass for the end of one."""
    written = "".join(json.dumps({"t": value}, indent=None if is_flat else 1) + end for value, end, is_flat in records)
    file = text.Text(Path("records.jsonl"), io.StringIO(written.replace("\\n", "\n"), newline=""))
    assert list(json_values.json_values(file, False)) == [{"t": value} for value, _, _ in records]
