"""Notifications, as the people and systems that receive them see them."""

import asyncio
import socket
from collections import Counter

import pytest

from differ.engine.runtime import Runtime
from differ.notify.courier import Courier
from differ.notify.delivery import deliver
from differ.operations import outbox as operations
from differ.state import outbox
from differ.state.outbox import Item
from tests.support.jobs import findings, run, waiting, within
from tests.support.receivers import MailServer
from tests.support.site import wait_until
from tests.support.tls import certify


@pytest.fixture
def db(site, new_database):
    """The job fails until this has a table called room."""
    database = new_database("sqlite")
    site.configure(connections={"db": database.url}, timezone="America/Chicago")
    return database


def define(site, notify="ops@example.edu", sql="delete from room", **keys):
    site.define(rooms={"type": "sql", "connection": "db", "sql": sql, "notify": notify, **keys})


def try_again(site):
    async def work(runtime):
        await operations.retry(runtime, by="tester")
        await deliver(runtime.resources())

    within(site, work)


def test_an_outage_gives_one_alert_and_one_recovery_across_servers_and_a_dead_mail_server(
    site, db, smtp, web, new_database
):
    site.configure(state=new_database("postgresql").url)
    define(
        site,
        {"to": ["ops@example.edu", "Dana <dba@example.edu>"], "webhook": web.url},
        schedules={"s": {"every": "1s"}},
    )
    smtp.stop()
    first, _ = site.serve(), site.serve()
    site.wait_for_runs("rooms", 3, status="failed")
    db.run("create table room (id int)")
    site.wait_for_runs("rooms", 2, status="success")
    wait_until(lambda: len(web.requests) >= 2)
    assert first.stop() == 0
    assert "refused the connection" in site.call("outbox", "list").stdout
    smtp.start()
    site.call("outbox", "retry")
    wait_until(lambda: len(smtp.messages) >= 2)
    site.wait_for_fresh_run("rooms")
    assert smtp.subjects == ["[Differ] rooms failed", "[Differ] rooms has recovered"]
    assert smtp.messages[0].recipients == ["ops@example.edu", "dba@example.edu"]
    assert "no such table: room" in smtp.messages[0].get_content()
    assert [request.json["event"] for request in web.requests] == ["failure", "recovery"]


def test_a_stuck_job_is_overdue(site, new_database, smtp):
    database = new_database("postgresql")
    site.configure(connections={"db": database.url})
    notify = {"to": "ops@example.edu", "overdue_after": "2s"}
    define(site, notify, "select pg_advisory_xact_lock(1)", schedules={"s": {"every": "1s"}})
    with database.connect() as holder:
        holder.execute("select pg_advisory_xact_lock(1)")
        site.serve()
        wait_until(lambda: smtp.messages)
    wait_until(lambda: len(smtp.messages) >= 2)
    assert smtp.subjects[:2] == ["[Differ] rooms is overdue", "[Differ] rooms has recovered"]


def test_a_foreground_run_sends_start_and_success_with_no_service(site, db, smtp, web):
    site.configure(endpoints={"chat": {"url": f"{web.url}/hook", "headers": {"X-Token": "t0ken"}}})
    define(site, {"to": "ops@example.edu", "webhook": "chat", "when": ["start", "success"]}, "select 'private'")
    ended = site.json("run", "rooms")
    assert smtp.subjects == ["[Differ] rooms has started", "[Differ] rooms succeeded"]
    assert f"differ show {ended['id']}" in smtp.messages[1].get_content()
    request = web.requests[1]
    assert (request.path, request.headers["X-Token"]) == ("/hook", "t0ken")
    assert (request.json["text"], request.json["run"]["id"]) == ("[Differ] rooms succeeded", ended["id"])
    assert b"private" not in request.body


def test_a_mail_server_that_hangs_fails_no_job_and_loses_no_alert(site, db, smtp):
    define(site, {"to": "ops@example.edu", "when": "success"}, "select 1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        site.configure(email=smtp.settings | {"port": silent.getsockname()[1], "timeout": "200ms"})
        run(site, "rooms")
    site.configure(email=smtp.settings)
    assert "1 mail of rooms did not go" in findings(site, "warning")[0]
    try_again(site)
    assert (smtp.subjects, waiting(site)) == (["[Differ] rooms succeeded"], [])


def test_only_the_recipients_who_were_missed_are_tried_again(site, db, smtp):
    define(site, {"to": ["ops@example.edu", "grey@example.edu"]})
    smtp.refused["grey@example.edu"] = "450 try later"
    run(site, "rooms", "failed")
    smtp.refused.clear()
    try_again(site)
    assert [message.recipients for message in smtp.messages] == [["ops@example.edu"], ["grey@example.edu"]]


def test_a_refusal_for_good_is_kept_in_view_and_holds_up_nothing(site, db, smtp):
    define(site, {"to": ["ops@example.edu", "left@example.edu"]})
    smtp.refused["left@example.edu"] = "550 no such user"
    run(site, "rooms", "failed")
    db.run("create table room (id int)")
    run(site, "rooms")
    assert smtp.subjects == ["[Differ] rooms failed", "[Differ] rooms has recovered"]
    first, second = site.json("outbox", "list")
    assert (first["status"], first["to"]) == ("refused", "left@example.edu")
    site.call("outbox", "drop", first["id"])
    assert [item.id for item in waiting(site)] == [second["id"]]


def test_a_webhook_is_repeated_under_the_same_id(site, db, web):
    define(site, {"webhook": web.url})
    web.answer = lambda request: (503, "")
    run(site, "rooms", "failed")
    web.answer = lambda request: (200, "")
    try_again(site)
    assert len(web.requests) >= 2
    assert len({request.json["id"] for request in web.requests} | {web.requests[0].headers["Idempotency-Key"]}) == 1
    assert not waiting(site)


def test_a_site_can_replace_or_extend_a_template_and_a_broken_one_costs_no_alert(site, db, smtp):
    define(
        site, {"to": "ops@example.edu", "when": ["start", "failure", "recovery"]}, description="a\nBcc: x@example.edu"
    )
    site.write(
        "configs/templates/start.txt", "\ufeffSubject: Go {{ job }} {{ description }}\r\n\r\nAt {{ at | local }}\r\n"
    )
    site.write("configs/templates/failure.txt", "Subject: {{ jbo }}")
    site.write(
        "configs/templates/recovery.txt", '{% extends "built-in/recovery.txt" %}{% block next %}Bye{% endblock %}'
    )
    assert findings(site, "error") == ["config: the mail template failure.txt cannot be used: 'jbo' is undefined"]
    run(site, "rooms", "failed")
    db.run("create table room (id int)")
    run(site, "rooms")
    start, failure, _, recovery = smtp.messages
    assert (start["Subject"], start["Bcc"]) == ("Go rooms a Bcc: x@example.edu", None)
    assert start.get_content().split()[-1] in ("CST", "CDT")
    assert failure["Subject"] == "[Differ] rooms failed"
    assert "'jbo' is undefined" in failure.get_content()
    assert recovery.get_content().split()[-1] == "Bye"


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_encrypted_mail_with_a_login(site, security):
    context = certify(site.folder)
    options = (
        {"tls_context": context} if security == "starttls" else {"ssl_context": context, "auth_require_tls": False}
    )
    with MailServer(login=("differ", "hunter2"), **options) as server:
        email = server.settings | {"security": security, "user": "differ", "password": "hunter2"}
        site.configure(email=email)
        assert "has a certificate that is not trusted" in findings(site, "error")[0]
        site.configure(email=email | {"ca_file": "ca.pem", "password": "mistyped"})
        assert findings(site, "error")[0].endswith("refused the login of differ (535)")
        site.configure(email=email | {"ca_file": "ca.pem"})
        assert findings(site, "error", mail_to=["me@example.edu"]) == []
    assert server.subjects == ["[Differ] Test mail"]


def test_mail_is_never_sent_in_the_clear_unless_the_site_says_so(site, smtp):
    site.configure(email={name: value for name, value in smtp.settings.items() if name != "security"})
    assert "does not offer STARTTLS" in findings(site, "error", mail_to=["me@example.edu"])[0]
    assert not smtp.messages


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
async def test_servers_share_the_outbox_and_keep_each_lane_in_order(site, new_database, engine):
    site.configure(state=new_database(engine).url)
    items = [
        Item(channel="mail", job="a", destination="x", lane=str(n % 7), payload={"event": n + 1}) for n in range(70)
    ]
    sent, busy = [], Counter()

    async def send(item):
        busy[item.lane] += 1
        await asyncio.sleep(0.001)
        sent.append((item.lane, item.payload["event"], busy.pop(item.lane)))

    async with Runtime.open(site.folder) as one, Runtime.open(site.folder) as two:
        await one.state.write(outbox.add, items)
        await asyncio.gather(*(Courier(runtime.resources(), "mail", send).run() for runtime in (one, two, one)))
    in_lanes = sorted(sent, key=lambda each: each[0])
    assert in_lanes == sorted((item.lane, item.payload["event"], 1) for item in items)
