import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from differ.jobs.changes.delivery import deliver
from differ.jobs.contract import JobError
from differ.jobs.sync.memory import StoredMemory
from differ.notify import delivery
from differ.operations import outbox
from tests.jobs.dying import interrupted
from tests.support.jobs import findings, problem, run, waiting, within, workflow
from tests.support.site import wait_until

NAMES = ("event_id", "action", "key", "term", "crn", "field", "old", "new", "changes")
TABLES = """
    create table section (term text, crn text, status text, seats int, primary key (term, crn));
    create table meeting (term text, crn text, room text);
"""


class Campus:
    """A source, a target that has been loaded from it, and a web server that hears of changes."""

    def __init__(self, site, source, target, web):
        self.site, self.source, self.target, self.web = site, source, target, web
        source.run(TABLES)
        source.insert("section", [("202710", str(crn), "A", 30) for crn in (1, 2, 3)])
        source.insert("meeting", [("202710", "1", "B12"), ("202710", "1", "C7")])
        target.run(TABLES.replace("meeting (", "meeting (id serial primary key, "))
        site.configure(connections={"sis": source.url, "db": target.url})
        workflow(site, {"http": {"url": web.url, "json": {name: f"{{{{ {name} }}}}" for name in NAMES}}})

    def watch(self, trigger, on_missing="delete", **keys):
        meetings = {"table": "meeting", "query": "select * from meeting"}
        mapping = {
            "table": "section",
            "key": ["term", "crn"],
            "query": "select * from section",
            "on_missing": on_missing,
        }
        definition = {"source": "sis", "target": "db", "children": {"meetings": meetings}, **mapping}
        self.site.write("configs/sections.yaml", {"import": definition})
        job = {"type": "batch", "config": "sections.yaml", "on_change": [{"workflow": "flow", **trigger}]}
        self.site.define(job=job | keys)

    def load(self, trigger, on_missing="delete", **keys):
        self.watch(trigger, on_missing, **keys)
        run(self.site, "job")

    def heard(self, *names):
        return [tuple(request.json[name] for name in names) for request in self.web.requests]

    def crash(self, moment):
        command = [
            sys.executable,
            "-P",
            Path(__file__).with_name("dying.py"),
            moment,
            "-C",
            self.site.folder,
            "run",
            "job",
        ]
        assert subprocess.run(command, env=self.site.environment(), check=False).returncode == -signal.SIGKILL


@pytest.fixture
def campus(site, new_database, web):
    return Campus(site, new_database("sqlite"), new_database("sqlite"), web)


@pytest.fixture
def campuses(site, new_database, target, web):
    """With a target on each engine."""
    return Campus(site, new_database("sqlite"), target, web)


def test_it_fires_once_for_each_record_whose_field_changed_as_given(campuses):
    campuses.load({"field": "status", "from": "A", "to": ["X", ""]})
    campuses.source.run("""
        update section set status = 'X', seats = 0 where crn = '1'; update section set status = 'I' where crn = '2';
        update section set seats = 9 where crn = '3'; insert into section values ('202710', '4', 'X', 1);
    """)
    campuses.site.call("diff", "job", status=3)
    assert not campuses.heard()
    run(campuses.site, "job")
    run(campuses.site, "job")
    assert campuses.heard("key", "term", "crn", "field", "old", "new") == [
        ("202710,1", "202710", "1", "status", "A", "X")
    ]
    campuses.source.run(
        "update section set status = 'X' where crn = '2'; update section set status = null where crn = '3'"
    )
    run(campuses.site, "job")
    assert campuses.heard("crn", "new")[1:] == [("3", None)]


def test_a_childs_field(campus):
    campus.load({"field": "meetings.room"})
    campus.source.run("update meeting set room = 'D1' where room = 'C7'; update section set seats = 1")
    run(campus.site, "job")
    assert campus.heard("crn", "field", "old", "new") == [("1", "meetings.room", "C7", "D1")]


def test_inserts_and_removals_fire_only_when_asked_for(campus):
    campus.load({"when": ["inserted", "removed"]})
    campus.source.run("delete from section where crn = '2'; update section set seats = 1")
    run(campus.site, "job")
    expected = [("inserted", "1"), ("inserted", "2"), ("inserted", "3"), ("removed", "2")]
    assert sorted(campus.heard("action", "crn")) == expected


def test_a_mark_is_a_change_of_its_field(campus):
    campus.load({"field": "status", "to": "X"}, {"set": {"status": "X"}})
    campus.source.run("delete from section where crn = '2'")
    run(campus.site, "job")
    assert campus.heard("action", "crn", "old", "new") == [("removed", "2", "A", "X")]


def test_a_rejected_change_is_not_announced(campus):
    campus.load({"field": "status"})
    campus.source.run("update section set status = 'X'; update section set seats = 'many' where crn <> '3'")
    run(campus.site, "job", "completed_with_errors")
    assert campus.heard("crn") == [("3",)]


def fail():
    raise JobError("interrupted")


CHANGES = {
    "field": ({"field": "status"}, "delete", "update section set status = 'X' where crn = '1'"),
    "child": ({"field": "meetings"}, "delete", "update meeting set room = 'B12'"),
    "new child": ({"field": "meetings.room"}, "delete", "insert into meeting values ('202710', '1', 'D1')"),
    "lost child": ({"field": "meetings.room"}, "delete", "delete from meeting where room = 'C7'"),
    "delete": ({"when": "removed"}, "delete", "delete from section where crn = '2'"),
    "mark": ({"field": "status"}, {"set": {"status": "X"}}, "delete from section where crn = '2'"),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(("moment", "events"), [("after", 1), ("before", 0)])
def test_a_run_that_ends_in_doubt_announces_what_it_committed_and_no_more(campus, monkeypatch, change, moment, events):
    trigger, on_missing, edit = CHANGES[change]
    campus.load(trigger, on_missing)
    saved = {table: campus.source.rows(f"select * from {table}") for table in ("section", "meeting")}
    campus.source.run(edit)
    with monkeypatch.context() as patch:
        for failing in (moment, "after"):  # so that nothing is confirmed until the next run
            patch.setattr(StoredMemory, *interrupted(failing, fail))
        run(campus.site, "job", "failed")
    (staged,) = waiting(campus.site)
    assert not campus.heard()
    if moment == "before":
        for table, rows in saved.items():
            campus.source.insert(table, rows, replace=True)
    run(campus.site, "job")
    assert campus.heard("event_id") == [(staged.id,)] * events
    assert not waiting(campus.site)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_the_service_takes_over_after_kill_9_and_announces_each_change_once(site, new_database, web, moment):
    campus = Campus(site, new_database("postgresql"), new_database("postgresql"), web)
    campus.load({"field": "seats"})
    campus.source.run("update section set seats = 31")
    campus.crash(moment)
    site.serve()
    site.wait_for_runs("job", 2, status="success")
    wait_until(lambda: not waiting(site))
    assert sorted(campus.heard("crn", "old", "new")) == [(crn, "30", "31") for crn in "123"]


def test_kill_9_during_delivery_repeats_the_event_under_its_id(campus):
    release = threading.Event()
    campus.site.configure(heartbeat_timeout="3s")
    campus.load({"field": "status"}, type="realtime", schedules={"s": {"every": "1s"}})
    campus.web.answer = lambda request: release.wait(60) and (200, "")
    service = campus.site.serve()
    campus.source.run("update section set status = 'X' where crn = '1'")
    wait_until(campus.heard)
    service.kill()
    release.set()
    campus.site.serve()
    wait_until(lambda: campus.site.log(event="change.delivered"))
    assert len(campus.heard()) >= 2
    assert len(set(campus.heard("event_id", "crn", "new"))) == 1


def test_a_failing_event_holds_up_only_its_record_and_raises_one_alert(campus, smtp):
    async def try_again(runtime):
        await outbox.retry(runtime, by="tester")
        await deliver(runtime.resources())
        await delivery.deliver(runtime.resources())

    campus.load({"field": "seats"}, notify="ops@example.edu")
    campus.web.answer = lambda request: (500 if request.json["crn"] == "1" else 200, "")
    for seats in (31, 32):
        campus.source.run(f"update section set seats = {seats}")
        run(campus.site, "job")
    for _ in range(6):
        within(campus.site, try_again)
    assert set(campus.heard("crn", "new")) == {("1", "31"), ("2", "31"), ("2", "32"), ("3", "31"), ("3", "32")}
    assert "answered 500" in smtp.messages[0].get_content()
    campus.web.answer = lambda request: (200, "")
    within(campus.site, try_again)
    assert campus.heard("crn", "new")[-2:] == [("1", "31"), ("1", "32")]
    assert smtp.subjects == ["[Differ] job has errors", "[Differ] job has recovered"]


def test_mistakes_are_found_before_any_change(campus):
    campus.watch({"field": ["meetings.room", "Seats", "state"]})
    assert findings(campus.site, "error") == ["job job: on_change: section has no field state; did you mean 'status'?"]
    campus.watch({"to": "X"})
    assert "this needs the field" in problem(campus.site)
    campus.watch({})
    workflow(campus.site, {"sql": "select :title", "connection": "db"})
    assert "uses title in step 1" in problem(campus.site)
