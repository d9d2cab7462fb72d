"""URLs, downloaded once into a cache."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any
from urllib.parse import unquote
from zipfile import is_zipfile

from oovimpute.core.errors import DamagedFileError, OovImputeError, naming_file
from oovimpute.core.outputs import replacing
from oovimpute.core.runtime import progress_bar

RETRIES, FIRST_WAIT_SECONDS = 6, 0.25


@contextmanager
def downloaded(url: str) -> Iterator[Path]:
    """Yield the cached copy, with any `#member` of a zip. A copy that proves damaged is dropped from the cache."""
    from platformdirs import user_cache_dir

    folder = Path(os.environ.get("OOVIMPUTE_CACHE") or user_cache_dir("oovimpute")).expanduser()
    address, _, member = url.partition("#")
    name = re.sub(r"[^\w.+-]", "_", unquote(address.partition("?")[0].rpartition("/")[2]))[-100:]
    path = folder / f"{hashlib.sha256(address.encode(errors='replace')).hexdigest()[:16]}-{name}"
    if not path.exists():
        with naming_file(folder, "write"):
            folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("wb") as file:
            _download(address, name, file)
    try:
        yield path / unquote(member).lstrip("/")
    except OovImputeError as error:
        # A small file that can't be read may well be a server's error message, sent as if it were the file.
        if isinstance(error, DamagedFileError) or (not is_zipfile(path) and path.stat().st_size < 2**12):
            path.unlink(missing_ok=True)
        raise


def _download(address: str, name: str, file: IO[bytes]) -> None:
    """The library retries after a 429, a 5xx or a dropped connection, and asks only for the bytes still missing."""
    import requests
    import urllib3
    from google.resumable_media import InvalidResponse, RetryStrategy
    from google.resumable_media.requests import RawDownload

    versions, advance = set(), None

    def check(response: Any, **_: object) -> None:
        nonlocal advance
        if response.status_code not in (200, 206):
            return
        size = response.headers.get("Content-Range", "").rpartition("/")[2] or response.headers.get("Content-Length")
        versions.add((size, response.headers.get("ETag")))
        if len(versions) > 1:
            raise OovImputeError("the file changed on the server meanwhile")
        total = int(size) if size and size.isdecimal() else None
        advance = advance or stack.enter_context(progress_bar(f"Downloading {name}", total, "B"))
        known = file.tell() if response.status_code == 200 else 0  # A server that can't resume sends them again.
        while known and (skipped := response.raw.read(min(known, 2**20))):
            known -= len(skipped)

    def write(chunk: bytes) -> None:
        file.write(chunk)
        advance(len(chunk))  # type: ignore[misc]

    try:
        with requests.Session() as session, ExitStack() as stack:
            session.hooks["response"].append(check)
            sink = SimpleNamespace(write=write)
            download = RawDownload(address, sink, headers={"Accept-Encoding": "identity"}, checksum=None)
            download._retry_strategy = RetryStrategy(8, max_retries=RETRIES, initial_delay=FIRST_WAIT_SECONDS)
            download.consume(session)
    except (InvalidResponse, requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
        shown = re.sub(r"//[^/]*@|\?.*", lambda secret: "//" * secret[0].startswith("/"), address)
        cause = str(error) if isinstance(error, OovImputeError) else type(error).__name__
        if isinstance(error, InvalidResponse):
            cause = f"HTTP {error.response.status_code} {error.response.reason}"
        raise OovImputeError(f"{shown}: the download failed ({cause}), and nothing was kept") from error
