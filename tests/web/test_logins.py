"""Passwords, sessions and tokens, and the server that holds them."""

import json
import socket

import pytest

from tests.support.proxy import Proxy
from tests.support.servers import free_port
from tests.support.site import wait_until
from tests.web.dashboard import PASSWORD


def test_users_and_tokens_from_the_command_line(new_dashboard):
    site = new_dashboard().up()
    assert "differ users add" in site.person().open("/").text
    assert "from 8" in site.call("users", "add", "Ada", input="short\n", status=2).stderr
    site.call("users", "add", "Ada", "--role", "admin", input=" pässword with spaces \n")
    assert "already" in site.call("users", "add", "ADA", "--generate", status=1).stderr
    ada = site.person()
    ada.log_in(" ADA ", " pa\u0308ssword with spaces ")
    made = site.json("users", "token", "ada", "--role", "operator", "--label", "cron")
    api = site.script(token=made["token"])
    assert api.read("/me")["role"] == "operator"

    stored = json.dumps(site.state.rows("select * from users") + site.state.rows("select * from credentials"))
    assert "$argon2id$" in stored
    assert not any(secret in stored for secret in ("ssword with", made["token"], ada.cookies["differ_session"]))

    site.call("users", "set", "ada", "--role", "viewer")
    assert api.read("/me")["role"] == ada.get("/api/me").json()["role"] == "viewer"
    new = site.call("users", "password", "ada", "--generate").stdout.split()[-1]
    assert ada.get("/api/me").status_code == 401
    ada.log_in("ada", new)
    assert [token["id"] for token in site.json("users", "tokens")] == [made["id"]]
    site.call("users", "revoke", made["id"])
    assert api.get("/api/me").status_code == 401
    actions = [each["action"] for each in ada.get("/api/audit").json()][::-1]
    assert actions == ["add user", "log in", "add token", "edit user", "set password", "log in", "revoke token"]
    site.call("users", "remove", "ada")
    assert ada.get("/api/me").status_code == 401
    assert site.json("users", "list") == []


def test_sessions_end_and_logins_are_throttled(new_dashboard):
    site = new_dashboard().add_users(["viewer", "admin"]).up()
    vera, elsewhere = site.person("viewer"), site.person("viewer")
    new = {"new": "another password", "again": "another password", "back": "/account"}
    assert "is wrong" in vera.submit("/account/password", current="guess", **new).text
    assert "password is changed" in vera.submit("/account/password", current=PASSWORD, **new).text
    assert elsewhere.get("/api/me").status_code == 401
    copied = site.person(cookies={"differ_session": vera.cookies["differ_session"]})
    vera.submit("/logout")
    assert copied.get("/api/me").status_code == 401

    ada = site.person("admin")
    site.state.run("update credentials set expires_at = '2020-01-01 00:00:00.000000'")
    assert ada.get("/runs?status=failed").headers["Location"] == "/login?next=%2Fruns%3Fstatus%3Dfailed"
    assert site.script().get("/api/me").status_code == 401

    for _ in range(5):
        assert "name or the password is wrong" in ada.log_in("ada", "forgotten", 401).text
    assert 0 < int(ada.log_in("ada", PASSWORD, 429).headers["Retry-After"]) <= 900
    assert "name or the password is wrong" in ada.log_in("typed-my-password-here", "x", 401).text
    assert "typed-my-password" not in json.dumps(site.log())
    site.person(headers={"X-Forwarded-For": "192.0.2.7"}).log_in("ada")
    site.state.run("update login_attempts set at = '2020-01-01 00:00:00.000000'")
    ada.log_in("ada")


@pytest.mark.parametrize("wanted", ["//example.org/", "https://example.org/", "/\\example.org", "/\t/example.org"])
def test_a_login_leads_only_to_the_dashboard(full, wanted):
    assert full.script().get("/login", params={"next": wanted}).headers["Location"] == "/"


def test_two_servers_share_sessions_and_jobs(new_dashboard, postgres):
    state = postgres.new_database()
    one, two = (new_dashboard(name, state=state, example=True) for name in ("one", "two"))
    two.configure(connections={"sis": one.sis.url, "scheduling": one.target.url})
    ada = one.add_users(["admin"]).up().person("admin")
    ada.base_url = two.up().url
    ada.submit("/job-types/batch", action="save", name="shared", active="yes", config="sections.yaml")
    api = one.script()
    assert api.run("shared")["counts"]["inserted"] == 600
    assert len(api.read("/servers")) == 2
    assert api.read("/overview")["syncs"][0]["freshness"] == "current"
    assert sum(hour["changes"] for hour in api.read("/activity")["hours"]) == 600
    for path in ("/", "/jobs", "/jobs/shared", "/runs?name=sh&by=ad", "/servers", "/metrics"):
        ada.open(path)


def test_a_taken_port_stops_no_job(new_dashboard):
    site = new_dashboard()
    site.define(tidy={"type": "cleanup", "schedules": {"often": {"every": "1s"}}})
    with socket.create_server(("127.0.0.1", int(site.url.rpartition(":")[2]))):
        service = site.serve().wait_for("cannot listen on")
        site.wait_for_runs("tidy", status="success")
    service.wait_for("dashboard.started")
    assert site.person().get("/healthz").status_code == 200

    moved = f"127.0.0.1:{free_port()}"
    site.configure(dashboard={"enabled": True, "listen": moved})
    wait_until(lambda: site.log(event="dashboard.started", url=f"http://{moved}"), "the dashboard to move")
    assert site.person().get(f"http://{moved}/healthz").status_code == 200
    assert service.stop() == 0
    assert "Traceback" not in service.console


def test_health_follows_the_state(new_dashboard, postgres):
    with Proxy(postgres.new_database()) as proxy:
        site = new_dashboard(state=proxy.url).up()
        client = site.person()
        assert client.get("/healthz").status_code == 200
        proxy.silent = True
        proxy.cut()
        response = client.get("/healthz")
        assert (response.status_code, response.json()) == (503, {"status": "unavailable"})
        site.service.kill()
