"""Logging in to an API, keeping to its pace, and keeping its credentials to itself."""

import asyncio
import time
from email.utils import formatdate

import pytest

from importer.databases.api import sending
from importer.databases.api.definition import Api
from importer.errors import DatabaseError, UnavailableError
from tests.databases.engines import read
from tests.support.api import SECRET
from tests.support.receivers import WebServer

COUNT = "select count(*) from things"
BEARER = {"type": "bearer", "token": SECRET}


@pytest.fixture
def source(api, reach, monkeypatch):
    monkeypatch.setattr(sending, "_FIRST_PAUSE", 0.01)
    api.lists["/things"] = [{"id": number} for number in range(95)]

    def make(paging="offset", **connection):
        tables = {"things": {"path": "/things", "paging": paging}}
        return reach(Api.model_validate({"url": api.url, "tables": tables, **connection}).as_url())

    return make


def with_tokens(api, kind, secret=SECRET):
    oauth2 = {"type": "oauth2", "token_url": f"{api.url}/token", "client_id": "differ", "client_secret": secret}
    return {
        "key": {"type": "key_exchange", "path": "/auth", "key": secret},
        "oauth2": oauth2,
        "oauth2 in the body": oauth2 | {"credentials_in": "body"},
    }[kind]


@pytest.mark.parametrize(
    ("auth", "header"),
    [(BEARER, f"Bearer {SECRET}"), ({"type": "basic", "user": "é", "password": "p:w"}, "Basic w6k6cDp3")],
)
async def test_a_fixed_login_is_sent_and_not_repeated_once_refused(api, source, auth, header):
    database = source(auth=auth, headers={"X-Campus": "north"})
    assert await read(database, COUNT) == [(95,)]
    assert {(each.headers["Authorization"], each.headers["X-Campus"]) for each in api.requests} == {(header, "north")}
    api.answer, api.requests = lambda request: (401, ""), []
    for _ in range(2):
        with pytest.raises(UnavailableError, match=r"sis refused the login \(401 Unauthorized\)"):
            await read(database, COUNT)
    assert len(api.requests) == 1


@pytest.mark.parametrize("kind", ["key", "oauth2", "oauth2 in the body"])
async def test_a_token_is_shared_and_renewed_when_it_expires(api, source, kind):
    api.token_uses, api.throttle_every = 7, 5
    database = source(auth=with_tokens(api, kind))
    assert await asyncio.gather(read(database, COUNT), read(database, COUNT)) == [[(95,)]] * 2
    assert len(api.tokens) == 4  # for 24 pages
    with pytest.raises(UnavailableError, match=r"sis refused the (key|client_id).* \(401 Unauthorized\)") as refusal:
        await read(source(auth=with_tokens(api, kind, "mistyped")), COUNT)
    assert "mistyped" not in str(refusal.value)


async def test_a_token_is_renewed_before_its_stated_life_ends(api, source):
    grant = (200, '{"access_token": "brief", "expires_in": "0.000001"}')
    api.answer = lambda request: grant if request.method == "POST" else (200, "[]")
    database = source(auth=with_tokens(api, "oauth2"))
    assert await read(database, COUNT) == await read(database, COUNT) == [(0,)]
    assert [request.method for request in api.requests] == ["POST", "GET"] * 2


async def test_tokens_that_never_work_are_not_fetched_for_ever(api, source):
    api.before = lambda path, given: (401, "")
    with pytest.raises(DatabaseError, match="401 Unauthorized; it refuses even a new token"):
        await read(source(auth=with_tokens(api, "key")), COUNT)
    assert len(api.tokens) == 4


async def test_nothing_is_asked_until_retry_after_has_passed(api, source):
    times = []

    def throttle_once(path, given):
        times.append(time.monotonic())
        return (429, "", ("Retry-After", "0.3")) if len(times) == 1 else None

    api.before = throttle_once
    assert await read(source(), COUNT) == [(95,)]
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize("as_date", [False, True])
async def test_a_wait_past_the_timeout_fails_and_still_holds_for_the_next_run(api, source, as_date):
    api.answer = lambda request: (
        429,
        "",
        ("Retry-After", formatdate(time.time() + 3600, usegmt=True) if as_date else 3600),
    )
    database = source()
    for _ in range(2):
        with pytest.raises(UnavailableError, match=r"is limiting requests and allows the next in 3,[56]\d\d s"):
            await read(database, COUNT)
    assert len(api.requests) == 1


async def test_a_passing_fault_is_retried_and_a_lasting_one_fails(api, source):
    faults = [(503, ""), (502, "")]
    api.before = lambda path, given: faults.pop() if given["offset"] == "18" and faults else None
    database = source()
    assert await read(database, COUNT) == [(95,)]
    faults += [(500, "")] * 4
    with pytest.raises(UnavailableError, match="the table things answered 500 Internal Server Error"):
        await read(database, COUNT)
    api.before = lambda path, given: 1 / 0  # the server hangs up
    with pytest.raises(UnavailableError, match="did not give a whole answer"):
        await read(database, COUNT)


async def test_a_server_that_says_nothing_times_out(api, source):
    api.before = lambda path, given: time.sleep(0.5)
    with pytest.raises(UnavailableError, match=r"did not answer in 0\.1 s"):
        await read(source(timeout="100ms"), COUNT)


@pytest.mark.parametrize("way", ["redirect", "link", "cursor", "token"])
async def test_credentials_go_to_no_other_host(api, source, reach, way):
    with WebServer() as other:
        there = f"{other.url}/things?a=1"
        api.answer = lambda request: {
            "link": (200, '{"data": []}', ("Link", f'<{there}>; rel="next"')),
            "cursor": (200, f'{{"data": [], "next_cursor": "{there}"}}'),
        }.get(way, (307, "", ("Location", there)))
        table = {"path": "/things", "records": "data", "paging": "cursor" if way == "cursor" else "link"}
        auth = with_tokens(api, "oauth2 in the body") if way == "token" else BEARER
        database = reach(Api(url=api.url, auth=auth, tables={"things": table}).as_url())
        with pytest.raises(DatabaseError, match=f"307|points to {other.url}, and credentials go only to {api.url}"):
            await read(database, COUNT)
        assert other.requests == []


async def test_a_redirect_within_the_host_is_followed(api, source):
    api.lists["/moved"] = [{"id": 1}]
    api.before = lambda path, given: (301, "", ("Location", "/moved")) if path == "/things" else None
    assert await read(source("none", auth=BEARER), COUNT) == [(1,)]
    assert api.requests[-1].headers["Authorization"] == f"Bearer {SECRET}"
