"""A client of the Stack Exchange API, version 2.3, that keeps every answer it gets."""

import json
import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import requests

from competitions.common.cache import key_of
from competitions.common.options import say
from oovimpute import OovImputeError
from oovimpute.core.outputs import replacing

API = "https://api.stackexchange.com/2.3"
BATCH = 100  # The most ids in a request, and items in a page.
LAST_PAGE_WITHOUT_KEY = 25
PAUSE = 0.05  # More than 30 requests a second get an address banned.
WAITS, LONGEST_WAIT = (5, 30, 120, 300), 900  # Seconds. A longer ban is that of the day's quota.
_RESUME = "Run the same command later: nothing is asked twice"


class UnknownSiteError(OovImputeError):
    pass


class Client:
    def __init__(self, folder: Path, key: str | None = None, address: str = API) -> None:
        self.folder, self.key, self.address = folder, key, address.rstrip("/")
        self._session, self._quota = requests.Session(), 1
        folder.mkdir(parents=True, exist_ok=True)

    def items(self, method: str, site: str, ids: Iterable[int], **options: str) -> list[dict[str, Any]]:
        """Call a method such as "users/{ids}" for all the ids. Deleted users and posts are simply absent."""
        listed = sorted(set(ids))
        try:
            batches = (listed[start : start + BATCH] for start in range(0, len(listed), BATCH))
            return [item for batch in batches for item in self._pages(method, batch, {"site": site, **options})]
        except UnknownSiteError:
            say(f"The API doesn't know {site}; its features will be missing")
            return []

    def _pages(self, method: str, ids: list[int], options: dict[str, str]) -> list[dict[str, Any]]:
        # Oldest first, so that what is posted between two pages shifts nothing.
        items, options = [], {**options, "sort": "creation", "order": "asc", "pagesize": str(BATCH)}
        for page in range(1, 10**6 if self.key else LAST_PAGE_WITHOUT_KEY + 1):
            wrapper = self._kept(method, ids, {**options, "page": str(page)})
            items += wrapper["items"]
            if not wrapper["has_more"]:
                return items
        if len(ids) == 1:
            raise OovImputeError(f"{method} has too many pages to read without a key; set STACK_EXCHANGE_KEY")
        return [item for half in (ids[::2], ids[1::2]) for item in self._pages(method, half, options)]

    def _kept(self, method: str, ids: list[int], options: dict[str, str]) -> dict[str, Any]:
        url = f"{self.address}/{method.format(ids=';'.join(map(str, ids)))}"
        path = self.folder / f"{key_of(url, options)}.json"
        if not path.exists():
            _write(path, self._request(method, url, options))
        return json.loads(path.read_bytes())

    def _request(self, method: str, url: str, options: dict[str, str]) -> dict[str, Any]:
        if self._quota <= 0:
            more = "" if self.key else ", and a free key in STACK_EXCHANGE_KEY raises it from 300 to 10,000"
            raise OovImputeError(f"Today's quota of requests is spent{more}. {_RESUME}")
        wrapper = self._patiently(method, url, options)
        if wrapper.get("error_name") == "bad_parameter" and "site" in wrapper.get("error_message", ""):
            raise UnknownSiteError
        if "items" not in wrapper:
            raise OovImputeError(f"The API says {wrapper.get('error_name')}: {wrapper.get('error_message')}. {_RESUME}")
        self._quota = wrapper.get("quota_remaining", 1)
        return {"items": wrapper["items"], "has_more": wrapper.get("has_more", False)}

    def _patiently(self, method: str, url: str, options: dict[str, str]) -> dict[str, Any]:
        """Ask again after a throttle or a fault of the server. The API sends both as HTTP 400, with an id inside."""
        for wait in WAITS:
            wrapper = self._ask(method, url, options)
            told = re.search(r"available in (\d+) seconds", wrapper.get("error_message", ""))
            if wrapper.get("error_id", 0) < 500 or (seconds := int(told[1]) + 1 if told else wait) > LONGEST_WAIT:
                return wrapper
            say(f"The API says {wrapper['error_name']}; asking again in {seconds} s")
            time.sleep(seconds)
        return self._ask(method, url, options)

    def _ask(self, method: str, url: str, options: dict[str, str]) -> dict[str, Any]:
        # A method's `backoff` is kept on disk: it also binds the next run.
        pause = self.folder / f"backoff-{key_of(method)}.json"
        time.sleep(max(PAUSE, json.loads(pause.read_bytes()) - time.time() if pause.exists() else 0))
        try:
            wrapper = self._session.get(url, params={**options, "key": self.key}, timeout=60).json()
        except requests.RequestException as error:  # Its text holds the key.
            return {"error_id": 503, "error_name": "nothing usable", "error_message": type(error).__name__}
        if "backoff" in wrapper:
            _write(pause, time.time() + wrapper["backoff"])
        return wrapper


def _write(path: Path, value: object) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value), encoding="ascii")
