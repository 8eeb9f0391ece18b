"""Who may do what, on every route."""

from collections import defaultdict

import pytest
from fastapi import APIRouter

from differ.state.users import ROLES
from differ.web.access import GuardedRoute
from differ.web.app import ROUTERS
from tests.web.dashboard import Dashboard

RULES = {
    None: """
        GET /healthz, HEAD /healthz, GET /login, POST /login, GET /static/{name}, GET /login/sso,
        GET /login/callback
    """,
    "viewer": """
        GET /, GET /attention, GET /jobs, GET /jobs/{name}, GET /jobs/{name}/yaml, GET /job-types, GET /runs,
        GET /runs/{run_id}, GET /runs/{run_id}/records, GET /runs/{run_id}/records.csv, POST /filters,
        POST /filters/remove, GET /holds, GET /jobs/{name}/holds, GET /jobs/{name}/rejected, GET /jobs/{name}/preview,
        GET /record, GET /servers, GET /audit, GET /account, POST /account/email, POST /account/password, POST /logout,
        GET /api-reference, GET /metrics, GET /api/openapi.json, GET /api/me, GET /api/overview, GET /api/activity,
        GET /api/servers, GET /api/audit, GET /api/outbox, GET /api/job-types, POST /api/previews/schedule,
        GET /api/jobs, GET /api/jobs/{name}, GET /api/jobs/{name}/definition, GET /api/jobs/{name}/additions,
        GET /inbox, GET /inbox.csv, GET /search, GET /changes, GET /changes.csv, GET /api/inbox, GET /api/find,
        GET /api/changes, GET /api/jobs/{name}/review,
        GET /api/jobs/{name}/next, GET /api/jobs/{name}/holds, GET /api/jobs/{name}/rejected, GET /api/jobs/{name}/diff,
        GET /api/jobs/{name}/explain, GET /api/jobs/{name}/codes, GET /api/runs, GET /api/runs/counts,
        GET /api/runs/coming, GET /api/runs/{run_id}, GET /api/runs/{run_id}/records, GET /api/filters,
        POST /api/filters, DELETE /api/filters, GET /runs/{run_id}/file, GET /api/runs/{run_id}/file,
        GET /api/jobs/{name}/schedules, GET /audit/{entry}, GET /api/audit/{entry}
    """,
    "operator": """
        POST /jobs/{name}/switch, GET /jobs/{name}/run, POST /jobs/{name}/run, POST /jobs/{name}/preview,
        POST /inbox, GET /inbox/{proposal}, POST /inbox/{proposal}, GET /runs/{run_id}/undo, POST /runs/{run_id}/undo,
        GET /api/runs/{run_id}/undo, POST /api/runs/{run_id}/undo, POST /api/jobs/{name}/decline,
        POST /api/jobs/{name}/review,
        GET /runs/{run_id}/stop, POST /runs/{run_id}/stop, POST /runs/{run_id}/retry, POST /runs/{run_id}/reschedule,
        POST /record/refresh, POST /servers/check, POST /outbox/retry, POST /api/jobs/{name}/enable,
        POST /api/jobs/{name}/disable, POST /api/jobs/{name}/run, POST /api/jobs/{name}/stop,
        POST /api/jobs/{name}/approve, POST /api/jobs/{name}/refresh, POST /api/runs/{run_id}/stop,
        POST /api/runs/{run_id}/retry, POST /api/runs/{run_id}/reschedule, POST /api/check, POST /api/outbox/retry,
        GET /jobs/{name}/schedules, POST /jobs/{name}/schedules, PUT /api/jobs/{name}/schedules
    """,
    "admin": """
        GET /job-types/{kind}, POST /job-types/{kind}, GET /jobs/{name}/edit, POST /jobs/{name}/edit,
        GET /jobs/{name}/delete, POST /jobs/{name}/delete, POST /servers/reload, POST /api/jobs, PUT /api/jobs/{name},
        DELETE /api/jobs/{name}, PUT /api/jobs/{name}/additions, POST /api/reload, GET /api/choices,
        POST /api/previews/criteria, GET /api/tables, GET /jobs/{name}/move, POST /jobs/{name}/move,
        POST /api/jobs/{name}/move, GET /users, POST /users, GET /users/{name}, POST /users/{name},
        POST /users/{name}/password, POST /users/{name}/revoke, GET /users/{name}/remove, POST /users/{name}/remove,
        GET /api/users, POST /api/users, PATCH /api/users/{user}, PUT /api/users/{user}/password,
        DELETE /api/users/{user}, DELETE /api/tokens/{token}
    """,
}
NEEDS = {route.strip(): role for role, routes in RULES.items() for route in routes.split(",")}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    site = Dashboard(tmp_path_factory.mktemp("guarded") / "site").add_users().up()
    yield site
    site.close()


def send(client, route, **options):
    """The job and the run do not exist, so a request that is let in changes nothing."""
    method, path = route.split()
    return client.request(method, path.format_map(defaultdict(lambda: "absent", kind="batch")), **options)


def verdict(response):
    to_login = response.status_code == 303 and response.headers["Location"].startswith("/login")
    assert response.status_code < 500, response.text
    return (
        "log in" if to_login or response.status_code == 401 else "refused" if response.status_code == 403 else "let in"
    )


def test_every_route_has_a_rule():
    routes = {f"{method} {route.path}" for router in ROUTERS for route in router.routes for method in route.methods}
    assert routes == set(NEEDS)


def test_a_route_that_names_no_role_cannot_be_made():
    with pytest.raises(KeyError, match="context"):
        APIRouter(route_class=GuardedRoute).get("/open")(lambda: None)


@pytest.mark.parametrize("way", ["session", "token"])
@pytest.mark.parametrize("role", ROLES)
def test_each_role_on_each_route(guarded, role, way):
    client = guarded.person(role) if way == "session" else guarded.script(role)
    headers = {"X-CSRF-Token": client.csrf} if way == "session" else {}
    routes = [route for route, needed in NEEDS.items() if needed and route != "POST /logout"]
    found = {route: verdict(send(client, route, headers=headers)) for route in routes}
    assert found == {
        route: "let in" if ROLES.index(role) >= ROLES.index(NEEDS[route]) else "refused" for route in routes
    }


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Cookie": "differ_session=wrong"}])
def test_no_login_on_each_route(guarded, headers):
    client = guarded.person(headers=headers)
    for route in [route for route, needed in NEEDS.items() if needed] + ["GET /api/unknown", "GET /unknown"]:
        response = send(client, route)
        assert verdict(response) == "log in", route
        assert response.status_code == (401 if " /api/" in route or route == "GET /metrics" else 303), route


def test_what_is_open_tells_nothing(guarded):
    client = guarded.person()
    assert client.get("/healthz").json() == {"status": "ok"}
    assert client.head("/healthz").status_code == client.get("/static/base.css").status_code == 200
    assert "cleanup" not in client.open("/login").text
    assert client.get("/static/..%2Fapp.py", follow_redirects=True).url.path == "/login"


def test_every_change_needs_the_csrf_token_of_its_own_session(guarded):
    client, other = guarded.person("admin"), guarded.person("admin")
    for route in (route for route in NEEDS if route.split()[0] not in ("GET", "HEAD")):
        assert send(client, route).status_code == 403, route
        assert send(client, route, data={"csrf": other.csrf}).status_code == 403, route
        elsewhere = {"Sec-Fetch-Site": "cross-site"}
        assert send(client, route, data={"csrf": client.csrf}, headers=elsewhere).status_code == 403, route


def test_a_session_is_no_token_and_a_token_no_session(guarded):
    session = guarded.person("viewer").cookies["differ_session"]
    assert guarded.script(token=session).get("/api/me").status_code == 401
    assert guarded.person(cookies={"differ_session": guarded.tokens["admin"]}).get("/api/me").status_code == 401


def test_headers_and_cookies(guarded):
    client = guarded.person()
    for response in (client.get("/login"), client.get("/api/jobs"), guarded.script().get("/unknown")):
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert "unsafe" not in response.headers["Content-Security-Policy"]
        assert response.headers["Cache-Control"] == "no-store"
    before = client.cookies["differ_session"]
    cookie = client.log_in("vera").history[0].headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and before not in cookie


def test_oversized_and_malformed_requests_are_refused(guarded):
    api = guarded.script()
    assert api.post("/api/jobs", content=b" " * (2**20 + 1)).status_code == 413
    assert api.post("/api/jobs", content=iter([b" " * 2**19] * 3)).status_code == 413
    assert api.post("/api/jobs", content=b"{", headers={"Content-Type": "application/json"}).status_code == 422
    assert "untill" in api.call("POST", "/jobs/cleanup/disable", {"untill": "2099-01-01T00:00Z"}, 422)["error"]
    for path in ("/runs?name=%00", "/runs?page=0", "/runs?since=0001-01-01", "/api/runs?since=0001-01-01T00:00Z"):
        assert api.get(path).status_code in (400, 422), path
    assert api.read("/jobs/cleanup")["active"]
