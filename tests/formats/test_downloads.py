"""Downloads, from a server on loopback."""

import gzip
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from fuzz import zipped

from oovimpute import OovImputeError, impute, load
from oovimpute.formats import downloads, names

TEXT, TABLE = b"a 1 2\nb 3 4\n", {"a": [1, 2], "b": [3, 4]}
LONG = b"".join(b"w%d %d 2\n" % (number, number) for number in range(20_000))


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves `files[path]`. The next requests each meet one of the `mishaps`: a status, or a drop."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked = int(re.sub(r"\D", "", self.headers.get("Range", "0")))
            web.requests.append((self.path, asked))
            mishap, start = web.mishaps.pop(0) if web.mishaps else {}, asked * web.resumes
            content = mishap.get("content") or web.files.get(self.path.partition("?")[0])
            self.send_response(mishap.get("status") or (404 if content is None else 206 if start else 200))
            content = content or b""
            if start:
                self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            if web.says_length:
                self.send_header("Content-Length", str(len(content) - start))
            self.end_headers()
            self.wfile.write(content[start : mishap.get("drop")])

        def log_message(self, *_):
            pass

    monkeypatch.setenv("OOVIMPUTE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda _: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        web.files, web.requests, web.mishaps, web.resumes, web.says_length = {}, [], [], True, True
        web.url = f"http://127.0.0.1:{web.server_port}"
        threading.Thread(target=web.serve_forever, args=[0.01]).start()
        yield web
        web.shutdown()


def test_a_url_and_a_well_known_name_are_fetched_once(server, monkeypatch, capsys):
    server.files["/glove.6B.zip"] = zipped({"glove.6B.50d.txt": TEXT, "glove.6B.100d.txt": "a 1 2 3"})
    local = {name: f"{server.url}/{url.rpartition('/')[2]}" for name, url in names.ADDRESSES.items()}
    monkeypatch.setattr(names, "ADDRESSES", local)
    with pytest.raises(OovImputeError, match="several files"):
        load(f"{server.url}/glove.6B.zip")
    assert load(f"{server.url}/glove.6B.zip#glove.6B.50d.txt") == load("glove.6B.50d") == TABLE
    assert impute("GloVe.6b.100d", ["a"]) == {"a": [1, 2, 3]}
    assert (server.requests, capsys.readouterr().err) == ([("/glove.6B.zip", 0)], "")
    with pytest.raises(OovImputeError, match=r"well-known names are such as glove\.6B\.50d"):
        load("glove.6B.51d")


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("cc.de.300", "fasttext/vectors-crawl/cc.de.300.vec.gz"),
        ("cc.ceb.300-subword", "/cc.ceb.300.bin.gz"),
        ("wiki.de", "fasttext/vectors-wiki/wiki.de.vec"),
        ("wiki.zh_min_nan-subword", "/wiki.zh_min_nan.zip#wiki.zh_min_nan.bin"),
        ("word2vec-google-news-300", "/download/word2vec-google-news-300/word2vec-google-news-300.gz"),
        ("glove.2024.dolma.300d", "nlp.stanford.edu/data/wordvecs/glove.2024.dolma.300d.zip"),
        ("glove.840B.300d", "/glove.840B.300d.zip"),
        ("crawl-300d-2M-subword", "/crawl-300d-2M-subword.zip#crawl-300d-2M-subword.bin"),
        ("wiki-news-300d-1M", "/wiki-news-300d-1M.vec.zip"),
    ],
)
def test_well_known_names(name, ending):
    assert names.url_of(name).endswith(ending)


def test_a_files_name_starts_no_download():
    assert [names.url_of(name) for name in ("wiki.txt", "wiki.vec", "wiki.de.vec", "glove.6B.50d.txt")] == [None] * 4


@pytest.mark.parametrize("resumes", [True, False])
def test_a_download_retries_and_resumes(server, resumes):
    server.files["/v"], server.resumes = LONG, resumes
    server.mishaps = [{"status": 503}, {"drop": 50_000}, {"status": 429}, {"drop": 120_000}]
    assert load(f"{server.url}/v").array[:, 0].tolist() == list(range(20_000))
    starts = [start for _, start in server.requests]
    assert 0 == starts[1] < starts[2] == starts[3] <= 50_000 < starts[4] <= 120_000


def test_two_versions_of_a_file_are_never_joined(server):
    server.files["/v"], server.mishaps = LONG, [{"drop": 50_000, "content": LONG + b"z 1 2\n"}]
    with pytest.raises(OovImputeError, match="changed on the server"):
        load(f"{server.url}/v")


def test_a_short_row_leaves_the_download_in_the_cache(server):
    server.files["/v"] = LONG + b"short 1\n" + TEXT
    with pytest.raises(OovImputeError, match="line 20001"):
        load(f"{server.url}/v")
    assert (len(load(f"{server.url}/v", limit=100)), len(server.requests)) == (100, 1)


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        ({"drop": 6}, "download failed"),  # Cut between two rows, which the file itself wouldn't show.
        ({"content": gzip.compress(TEXT)[:-6]}, "repeat it"),
        ({"content": b"<html>Log in to the Wi-Fi"}, "web page"),
        ({"content": b'{"error": "try later"}'}, "expected a word"),
        ({"status": 404}, "HTTP 404"),
        ({"status": 503}, "HTTP 503"),
    ],
)
def test_a_failed_download_is_not_kept(server, tmp_path, mishap, message):
    server.files["/v"], server.mishaps = TEXT, [mishap] * (1 + downloads.RETRIES)
    with pytest.raises(OovImputeError, match=message) as caught:
        load(f"{server.url}/v?token=secret")
    assert (list((tmp_path / "cache").iterdir()), "secret" in str(caught.value)) == ([], False)
    server.mishaps, server.says_length = [], False
    assert load(f"{server.url}/v?token=secret") == TABLE
