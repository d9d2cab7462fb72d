"""Well-known names and URLs, downloaded once into a cache."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlsplit
from zipfile import is_zipfile

from oovimpute.errors import DamagedFileError, OovImputeError
from oovimpute.runtime import progress_bar

# From the publishers' pages: the READMEs of stanfordnlp/GloVe and alexandres/lexvec, and fastText's docs.
_GLOVE = "https://huggingface.co/stanfordnlp/glove/resolve/main"
_FASTTEXT = "https://dl.fbaipublicfiles.com/fasttext"
_LEXVEC = "https://www.dropbox.com/s"
# No name is a file's: a wrong working folder must not start a download of gigabytes.
WELL_KNOWN = {
    **{f"glove.6B.{dim}d": f"{_GLOVE}/glove.6B.zip#glove.6B.{dim}d.txt" for dim in (50, 100, 200, 300)},
    **{f"glove.{size}.300d": f"{_GLOVE}/glove.{size}.300d.zip" for size in ("42B", "840B")},
    **{
        f"glove.twitter.27B.{dim}d": f"{_GLOVE}/glove.twitter.27B.zip#glove.twitter.27B.{dim}d.txt"
        for dim in (25, 50, 100, 200)
    },
    "wiki-news-300d-1M": f"{_FASTTEXT}/vectors-english/wiki-news-300d-1M.vec.zip",
    "crawl-300d-2M": f"{_FASTTEXT}/vectors-english/crawl-300d-2M.vec.zip",
    "wiki.en": f"{_FASTTEXT}/vectors-wiki/wiki.en.vec",
    "wiki.en-subword": f"{_FASTTEXT}/vectors-wiki/wiki.en.zip#wiki.en.bin",
    "cc.en.300": f"{_FASTTEXT}/vectors-crawl/cc.en.300.vec.gz",
    "cc.en.300-subword": f"{_FASTTEXT}/vectors-crawl/cc.en.300.bin.gz",
    "lexvec.commoncrawl.300d": f"{_LEXVEC}/flh1fjynqvdsj4p/lexvec.commoncrawl.300d.W.pos.vectors.gz?dl=1",
    "lexvec.enwiki+newscrawl.300d": f"{_LEXVEC}/kguufyc2xcdi8yk/lexvec.enwiki%2Bnewscrawl.300d.W.pos.vectors.gz?dl=1",
}
_BY_LOWER_CASE = {name.lower(): url for name, url in WELL_KNOWN.items()}


def url_of(source: str) -> str | None:
    """Return the address that `source` is or names. A file of that name comes first."""
    if re.match("(?i)https?://", source):
        return source
    url = _BY_LOWER_CASE.get(source.lower())
    return None if url is None or Path(source).is_file() else url


@contextmanager
def downloaded(url: str) -> Iterator[Path]:
    """Yield the cached copy, with any `#member` of a zip. A copy that proves damaged is dropped from the cache."""
    import pooch
    import requests

    folder = Path(os.environ.get("OOVIMPUTE_CACHE") or pooch.os_cache("oovimpute")).expanduser()
    logger = pooch.get_logger()
    level = logger.level
    try:
        address, member = urldefrag(url)
        parts = urlsplit(address)
        name = re.sub(r"[^\w.+-]", "_", unquote(parts.path.rpartition("/")[2]))[-100:]
        path = folder / f"{hashlib.sha256(address.encode()).hexdigest()[:16]}-{name}"
        logger.setLevel("WARNING")
        with progress_bar(f"Downloading {name}", 1, "B") as bar:
            # pooch writes to a draft, and requests fails on fewer bytes than the server promised.
            downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16)
            pooch.retrieve(address, None, path.name, folder, downloader=downloader)
    except (requests.RequestException, OSError, ValueError) as error:
        shown = re.sub(r"//[^/]*@|\?.*", lambda secret: "//" * secret[0].startswith("/"), url)
        answer = getattr(error, "response", None)
        cause = getattr(error, "strerror", None) or type(error).__name__
        cause = cause if answer is None else f"HTTP {answer.status_code} {answer.reason}"
        raise OovImputeError(f"{shown}: the download failed ({cause}), and nothing was kept; try again") from error
    finally:
        logger.setLevel(level)
    try:
        yield path / unquote(member).lstrip("/")
    except OovImputeError as error:
        # A small file that can't be read may well be a server's error message, sent as if it were the file.
        if isinstance(error, DamagedFileError) or (not is_zipfile(path) and path.stat().st_size < 2**20):
            path.unlink(missing_ok=True)
        raise
