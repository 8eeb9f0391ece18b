import threading
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree import ElementTree

import pytest

from tests.support.jobs import findings, problem, run, workflow

AWKWARD = [
    "a/b?c=d&e#f %41+",
    "..",
    'x", "admin": true, "y": "',
    "x\r\nBcc: other@example.edu\r\n\r\nbody",
    "=?utf-8?q?x=0D=0ABcc:_other@example.edu?=",
    "{{ 7 * 7 }} {% if %}",
    "'); drop table seen; --",
    "</v><v>Çağ 教室",
    "0123",
    "true",
]


def define(site, **parameters):
    site.define(job={"type": "workflow", "workflow": "flow", "parameters": parameters})


def test_under_the_service_it_sees_its_schedule_and_runs_every_kind_of_step(site, db, smtp, web, handlers):
    db.run("create table room (code text); create table seen (what text); insert into room values ('B12')")
    web.answer = lambda request: (201, '{"ticket": 42}')
    site.configure(endpoints={"desk": {"url": f"{web.url}/api/?key=k", "user": "me", "password": "pass"}})
    workflow(
        site,
        {"sql": "select code from room", "save": "room"},
        {
            "http": {"endpoint": "desk", "path": "/rooms/{{ room.row.code }}", "json": {"why": "{{ schedule }}"}},
            "save": "desk",
        },
        {"service": "echo", "parameters": {"text": "{{ desk.json.ticket }}"}, "save": "echoed"},
        {"sql": "insert into seen values (:schedule), (:ticket)", "parameters": {"ticket": "#{{ echoed.text }}"}},
        {"sql": "delete from seen", "if": "schedule == 'other'"},
        {
            "mail": {
                "to": "ops@example.edu",
                "subject": "{{ job }} at {{ schedule }}",
                "body": "{% for r in room.rows %}{{ r.code }}{% endfor %}",
            }
        },
        connection="db",
    )
    site.define(job={"type": "workflow", "workflow": "flow", "schedules": {"morning": {"every": "1s"}}})
    site.serve()
    site.wait_for_runs("job", status="success")
    request, mail = web.requests[0], smtp.messages[0]
    assert (request.method, request.path, request.json) == ("POST", "/api/rooms/B12?key=k", {"why": "morning"})
    assert request.headers["Authorization"] == "Basic bWU6cGFzcw=="
    assert set(db.rows("select what from seen")) == {("morning",), ("#42",)}
    assert (mail["Subject"], mail.get_content().strip()) == ("job at morning", "B12")


def test_a_records_values_stay_text_wherever_they_go(site, db, smtp, web):
    db.run("create table given (id int, v text); create table seen (id int, v text)")
    db.insert("given", enumerate(AWKWARD))
    xml = {"url": web.url, "headers": {"Content-Type": "application/xml"}, "body": "<v>{{ v }}</v>"}
    workflow(
        site,
        {"sql": "insert into seen values (:id, :v)"},
        {
            "http": {
                "url": web.url + "/a/{{ v }}/b?x={{ v }}",
                "query": {"y": "{{ v }}"},
                "headers": {"X-V": "{{ v }}"},
                "json": {"v": "{{ v }}", "w": ["<{{ v }}>"]},
            }
        },
        {"http": {"url": web.url, "form": {"v": "{{ v }}"}}},
        {"http": xml},
        {"mail": {"to": "ops@example.edu", "subject": "{{ v }}", "body": "{{ v }}"}},
        connection="db",
    )
    query = {"connection": "db", "query": "select * from given order by id", "trigger_interval": "0s"}
    site.define(job={"type": "query", "workflow": "flow", **query})
    run(site, "job")
    assert db.rows("select * from seen order by id") == list(enumerate(AWKWARD))
    for index, value in enumerate(AWKWARD):
        first, form, markup = web.requests[index * 3 : index * 3 + 3]
        address, mail = urlsplit(first.path), smtp.messages[index]
        assert [unquote(part) for part in address.path.split("/")] == ["", "a", value, "b"]
        assert parse_qs(address.query) == {"x": [value], "y": [value]}
        assert first.headers["X-V"].encode("latin-1").decode().split() == value.split()
        assert first.json == {"v": value, "w": [f"<{value}>"]}
        assert parse_qs(form.body.decode()) == {"v": [value]}
        assert ElementTree.fromstring(markup.body).text.split() == value.split()
        assert mail["Subject"].split() == mail.get_content().split() == value.split()
        assert mail.recipients == ["ops@example.edu"]
        assert "Bcc" not in mail
        assert "Bcc" not in first.headers


def test_json_keeps_types(site, pg, web):
    row = "select 5 as n, 2.50 as price, null as gone, date '2027-01-04' as day, '7' as code, 1 as items"
    body = {name: f"{{{{ found.row.{name} }}}}" for name in ("n", "price", "gone", "day", "code", "items")}
    literals = {"count": 5, "on": True, "zip": "0123", "text": "5", "none": None}
    workflow(site, {"sql": row, "save": "found"}, {"http": {"url": web.url, "json": body | literals}}, connection="db")
    define(site)
    run(site, "job")
    typed = {"n": 5, "price": 2.5, "gone": None, "day": "2027-01-04", "code": "7", "items": 1}
    assert web.requests[0].json == typed | literals


@pytest.mark.parametrize("to", ["a@example.edu, b@example.edu", "a@example.edu\nBcc: b@example.edu", "nobody"])
def test_a_value_gives_at_most_one_recipient(site, smtp, to):
    workflow(site, {"mail": {"to": "{{ to }}", "subject": "s"}})
    define(site, to="")
    assert "is not one mail address" in run(site, "job", "failed", parameters={"to": to}).message
    assert not smtp.messages


def test_a_failed_step_ends_the_workflow_and_undoes_the_sql_just_before_it(site, db, web):
    db.run("create table seen (n int)")
    steps = [{"sql": "insert into seen values (1)"}, {"http": web.url}, {"sql": "insert into seen values (2)"}]
    workflow(site, *steps, {"name": "typo", "sql": "delete from sean"}, {"http": web.url}, connection="db")
    define(site)
    assert run(site, "job", "failed").message.startswith("step typo of flow failed: ")
    assert (db.rows("select n from seen"), len(web.requests)) == ([(1,)], 1)


def test_how_requests_fail(site, web):
    release = threading.Event()
    answers = {"/404": (404, ""), "/302": (302, "", ("Location", "/elsewhere"))}
    web.answer = lambda request: answers.get(request.path) or (release.wait(60) and (200, ""))
    define(site)
    for path, ending in [("/404", "answered 404 Not Found"), ("/302", "answered 302 Found")]:
        workflow(site, {"http": web.url + path})
        assert run(site, "job", "failed").message.endswith(ending)
    workflow(site, {"http": {"url": f"{web.url}/404", "accept": 404}}, {"http": {"url": web.url, "timeout": "200ms"}})
    assert run(site, "job", "failed").message.endswith("did not answer within 200ms")
    release.set()
    assert "/elsewhere" not in [request.path for request in web.requests]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"name": "idle"}, "a step needs one of sql, http, mail, service"),
        ({"sql": "select 1"}, "this needs a connection"),
        ({"sql": "select 1", "connection": "bd"}, "differ.yaml has no connection 'bd'"),
        ({"sql": "select '{{ crn }}'", "connection": "db"}, "write :crn, without quotes"),
        ({"sql": "select :crn", "connection": "db"}, "the workflow flow uses crn in step 1"),
        ({"http": "http://{{ host }}/a"}, "a fixed host"),
        ({"http": {"endpoint": "desk"}}, "differ.yaml has no endpoint 'desk'"),
        ({"http": {"endpoint": "d", "headers": {"Content-Type": "application/json"}, "body": "{{ job }}"}}, "use json"),
        ({"mail": {"to": "a@example.edu", "subject": "{{ job "}}, "this is not a valid template"),
        ({"mail": {"to": "a@example.edu", "subject": "{{ job | loud }}"}}, "No filter named 'loud'"),
        ({"service": "nobody"}, "no package registers a handler 'nobody'"),
    ],
)
def test_mistakes_in_a_workflow_are_config_errors(site, lite, step, message):
    workflow(site, step)
    define(site)
    assert message in problem(site)


def test_check_finds_steps_that_could_not_run(site, handlers):
    workflow(site, {"mail": {"to": "a@example.edu", "subject": "s"}}, {"service": "echo"})
    define(site)
    assert findings(site, "error") == [
        "job job: workflow flow: step 1 sends mail, but differ.yaml has no email",
        "job job: workflow flow: step 2: the handler echo needs the parameter text",
    ]


def test_saved_rows_are_never_silently_cut_short(site, pg):
    workflow(site, {"sql": "select generate_series(1, 10001)", "save": "many"}, connection="db")
    define(site)
    assert "it gave 10,001 rows, and save holds 10,000" in run(site, "job", "failed").message


def test_an_answer_may_have_a_byte_order_mark_and_one_that_is_not_json_is_named(site, web):
    workflow(site, {"http": {"url": web.url}, "save": "desk"}, {"http": {"url": f"{web.url}/{{{{ desk.json.id }}}}"}})
    site.define(job={"type": "workflow", "workflow": "flow"})
    web.answer = lambda request: (200, '\ufeff{"id": 42}')
    run(site, "job")
    assert web.requests[-1].path == "/42"
    web.answer = lambda request: (200, "<html>Log in</html>")
    assert run(site, "job", "failed").message.endswith("; the answer saved as desk is not JSON")
