"""The Stack Exchange client, against a loopback server that behaves as api.stackexchange.com/docs says."""

import gzip
import json
import re
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

pd = pytest.importorskip("pandas")

from competitions.quest import data, extras, features, generated, stackexchange
from oovimpute import OovImputeError

METHODS = {"users": "user_id", "questions/answers": "question_id", "answers/comments": "post_id"}


class Api(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.items, self.quota, self.backoff, self.barred, self.log = (
            {method: [] for method in METHODS},
            300,
            {},
            {},
            [],
        )
        self.faults = []
        self.url = f"http://127.0.0.1:{self.server_port}/2.3"

    def answer(self, path, query):
        kind, ids, rest = re.fullmatch(r"/2\.3/(\w+)/([-\d;]+)(/\w+)?", path).groups("")
        method, ids = kind + rest, set(map(int, ids.split(";")))
        page, size = int(query.get("page", 1)), int(query.get("pagesize", 30))
        self.log.append((method, len(ids), page))
        if self.faults:
            return self.faults.pop(0)
        message = "too many requests from this IP, more requests available in 80000 seconds"
        if self.quota == 0 or time.time() < self.barred.get(method, 0):
            return {"error_id": 502, "error_name": "throttle_violation", "error_message": message}
        if "closed" in query["site"]:
            return {"error_id": 400, "error_name": "bad_parameter", "error_message": "No site found for name"}
        if len(ids) > 100 or size > 100:
            return {"error_id": 400, "error_name": "bad_parameter", "error_message": "ids"}
        if page > 25 and "key" not in query:
            return {"error_id": 403, "error_name": "access_denied", "error_message": "page above 25 requires a key"}
        self.quota -= 1
        hidden = () if query.get("filter") == "withbody" else ("body",)
        found = [
            {k: v for k, v in item.items() if k not in hidden}
            for item in self.items[method]
            if item[METHODS[method]] in ids
        ]
        wrapper = {
            "items": found[(page - 1) * size : page * size],
            "has_more": len(found) > page * size,
            "quota_remaining": self.quota,
        }
        if seconds := self.backoff.pop(method, 0):
            wrapper["backoff"], self.barred[method] = seconds, time.time() + seconds
        return wrapper


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        wrapper = self.server.answer(unquote(url.path), dict(parse_qsl(url.query)))
        if wrapper is None:
            self.send_error(502)
            return
        self.send_response(400 if "error_id" in wrapper else 200)
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(gzip.compress(json.dumps(wrapper).encode()))

    def log_message(self, *_):
        pass


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("STACK_EXCHANGE_KEY", raising=False)
    with Api() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def user(number):
    return {"user_id": number, "reputation": 10 * number, "badge_counts": {"gold": 1, "silver": 2, "bronze": number}}


def answer(number, question, score, body, owner=None):
    who = {"user_type": "does_not_exist"} if owner is None else {"user_type": "registered", "user_id": owner}
    return {"answer_id": number, "question_id": question, "score": score, "body": f"<p>{body}</p>", "owner": who}


def test_batches_and_pages(api, tmp_path):
    api.items["users"] = [user(number) for number in range(250)]
    api.items["answers/comments"] = [{"post_id": number % 4, "n": number} for number in range(2600)]
    client = stackexchange.Client(tmp_path, address=api.url)
    assert client.items("users/{ids}", "a", range(260)) == api.items["users"]
    assert api.log == [("users", 100, 1), ("users", 100, 1), ("users", 60, 1)]
    # Past the 25 pages that a caller without a key may read.
    assert sorted(item["n"] for item in client.items("answers/{ids}/comments", "a", range(4))) == list(range(2600))


def test_backoff_binds_its_method_and_the_next_run(api, tmp_path):
    api.backoff["users"] = 1
    stackexchange.Client(tmp_path, address=api.url).items("users/{ids}", "a", [1])
    assert stackexchange.Client(tmp_path, address=api.url).items("users/{ids}", "a", [2]) == []
    assert (len(api.log), api.quota) == (2, 298)


def test_a_spent_quota_stops_it_and_the_next_run_resumes(api, tmp_path):
    api.items["users"], api.quota = [user(number) for number in range(300)], 2

    def fetch():
        return stackexchange.Client(tmp_path, "secret", api.url).items("users/{ids}", "a", range(300))

    with pytest.raises(OovImputeError, match="quota"):
        fetch()
    assert len(api.log) == 2
    with pytest.raises(OovImputeError, match="throttle_violation"):
        fetch()
    api.quota = 9
    assert fetch() == fetch() == api.items["users"]
    assert (api.quota, any("secret" in path.read_text() for path in tmp_path.iterdir())) == (8, False)


def test_it_waits_out_a_throttle_and_a_fault_of_the_server(api, tmp_path, monkeypatch):
    waits, api.items["users"] = [], [user(1)]
    monkeypatch.setattr(stackexchange.time, "sleep", waits.append)
    throttle = {
        "error_id": 502,
        "error_name": "throttle_violation",
        "error_message": "more requests available in 41 seconds",
    }
    api.faults = [None, throttle, {"error_id": 503, "error_name": "temporarily_unavailable", "error_message": ""}]
    client = stackexchange.Client(tmp_path, "secret", api.url)
    assert client.items("users/{ids}", "a", [1]) == api.items["users"]
    assert [wait for wait in waits if wait > 1] == [5, 42, 120]
    api.faults = [None] * 9
    with pytest.raises(OovImputeError, match="nothing usable"):
        client.items("users/{ids}", "a", [2])
    assert len(api.faults) == 4


def test_each_feature_and_what_is_gone(api, tmp_path):
    api.items["users"] = [user(1), user(2)]
    api.items["questions/answers"] = [
        answer(10, 7, 3, "since edited", owner=2),
        answer(11, 7, 9, "x &lt; y", owner=5),
        answer(12, 7, -1, "by one who left"),
        *(answer(number, 7, -number, "poor") for number in (13, 14)),
    ]
    comments = [(10, 0, "first"), (10, 4, "best"), (11, 1, "meh"), (11, 2, "top")]
    api.items["answers/comments"] = [{"post_id": post, "score": score, "body": body} for post, score, body in comments]
    rows = [("a", 7, 2, "as it was"), ("a", 7, 3, "by one who left"), ("a", 8, 2, "deleted"), ("closed", 7, 2, "any")]
    frame = pd.DataFrame(
        {"qa_id": str(n), "host": host, "url": f"http://{host}/questions/{question}/slug", "answer": text}
        | {"question_user_page": f"https://{host}/users/1", "answer_user_page": f"https://{host}/users/{author}"}
        for n, (host, question, author, text) in enumerate(rows)
    )
    found = extras.fetch_extras(frame.set_index("qa_id"), stackexchange.Client(tmp_path, address=api.url))
    edited, left, deleted, closed = (
        row.dropna().to_dict() for _, row in found.drop(columns=["qa_id", "url"]).iterrows()
    )
    asker = {
        "question_user_reputation": 10,
        "question_user_gold": 1,
        "question_user_silver": 2,
        "question_user_bronze": 1,
    }
    assert deleted == asker | {
        "answer_user_reputation": 20,
        "answer_user_gold": 1,
        "answer_user_silver": 2,
        "answer_user_bronze": 2,
    }
    assert edited == deleted | {
        "upvotes": 3,
        "comments_0": "best\nfirst",
        "answer_1": "x < y",
        "comment_1": "top",
        "answer_2": "by one who left",
        "answer_3": "poor",
    }
    assert (left["upvotes"], left["answer_2"], "answer_user_gold" in left, closed) == (-1, "since edited", False, {})
    assert list(map(extras.site_of, ["meta.math.stackexchange.com", "meta.stackexchange.com"])) == [
        "math.meta.stackexchange.com",
        "meta.stackexchange.com",
    ]


def test_the_script_writes_what_the_models_read(api, tmp_path):
    generated.write_generated(tmp_path)
    frame = data.read_data(tmp_path, 2).frame
    api.items["users"], api.items["questions/answers"] = (
        [user(n) for n in range(50)],
        [answer(1, 0, 5, frame["answer"].iloc[0])],
    )
    api.items["answers/comments"] = [{"post_id": 1, "score": 0, "body": "=1+1"}]
    script = Path(stackexchange.__file__).with_stem("fetch")
    subprocess.run([sys.executable, script, "--data", tmp_path, "--out", tmp_path, "--api", api.url], check=True)
    fetched = features.read_extras(tmp_path / "extras.csv", frame)
    assert (list(fetched["upvotes"][:2]), fetched["comments_0"].iloc[0]) == (["5", ""], "'=1+1")
    plain, richer = features.describe_rows(frame, None), features.describe_rows(frame, fetched)
    assert (richer.std(axis=0) > 0).sum() > (plain.std(axis=0) > 0).sum() + 10
