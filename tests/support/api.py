"""An API on loopback that pages, throttles and expires its tokens, as an SIS in the cloud does."""

import json
import threading
from base64 import b64encode
from collections import Counter
from hashlib import sha256
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.support.receivers import WebServer

SECRET = "s3cret-of-the-api"


class PagedApi(WebServer):
    """Serves each of `lists`, by path: records, or a function from the request's parameters to records.

    `/auth` exchanges the key for a token, and `/token` does so for the client `differ` under OAuth 2.
    """

    def __init__(self):
        super().__init__()
        self.answer = self._answer
        self.lists = {}
        self.wrap = lambda path, records, cursor: records
        """Makes an answer's body of its records."""
        self.cap = 10
        self.paging = "offset"
        self.total = len
        """Gives X-Total-Count from the list, or is None to leave the header out."""
        self.etags = False
        self.token_uses = None
        """How many requests a token is good for. None lets every request in."""
        self.throttle_every = None
        self.before = lambda path, parameters: None
        """Called for each page. It may change the lists, or give an answer to send instead."""
        self.statuses = Counter()
        self.tokens = {}
        self._turn = threading.Lock()

    def _answer(self, request):
        with self._turn:
            answer = self._token(request) if request.method == "POST" else self._refusal(request) or self._page(request)
            self.statuses[answer[0]] += 1
            return answer

    def _token(self, request):
        form = dict(parse_qsl(request.body.decode()))
        token = f"token-{len(self.tokens)}-of-the-api"
        if request.path == "/auth":
            known, body = request.headers["Authorization"] == f"Bearer {SECRET}", token
        else:
            basic = request.headers["Authorization"] == f"Basic {b64encode(f'differ:{SECRET}'.encode()).decode()}"
            known = form.get("grant_type") == "client_credentials" and (basic or form.get("client_secret") == SECRET)
            body = json.dumps({"access_token": token, "token_type": "bearer", "expires_in": 3600})
        if not known:
            return 401, f"{request.headers['Authorization']} is wrong"
        self.tokens[f"Bearer {token}"] = self.token_uses
        return 200, body

    def _refusal(self, request):
        if self.throttle_every and self.statuses.total() % self.throttle_every == 0:
            return 429, "slow down", ("Retry-After", "0.02")
        if self.token_uses:
            if not self.tokens.get(request.headers["Authorization"]):
                return 401, "expired"
            self.tokens[request.headers["Authorization"]] -= 1
        return None

    def _page(self, request):
        address = urlsplit(request.path)
        path, parameters = address.path, dict(parse_qsl(address.query))
        if instead := self.before(path, parameters):
            return instead
        if path not in self.lists:
            return 404, "no such list"
        whole = self.lists[path](parameters) if callable(self.lists[path]) else self.lists[path]
        position = {"offset": "offset", "link": "from", "cursor": "cursor"}[self.paging]
        start = int(parameters.get(position, 0))
        end = start + min(int(parameters.get("limit", self.cap)), self.cap)
        following = str(end) if end < len(whole) else None
        body = json.dumps(self.wrap(path, whole[start:end], following))
        headers = [("ETag", f'"{sha256(body.encode()).hexdigest()}"')] if self.etags else []
        if self.etags and request.headers["If-None-Match"] == headers[0][1]:
            return 304, "", *headers
        if self.total:
            headers.append(("X-Total-Count", self.total(whole)))
        if following and self.paging == "link":
            headers.append(("Link", f'<{path}?{urlencode(parameters | {position: following})}>; rel="next"'))
        return 200, body, *headers


@pytest.fixture
def api():
    with PagedApi() as server:
        yield server
