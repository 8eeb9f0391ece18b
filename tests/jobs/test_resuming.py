"""Query and workflow jobs that are killed, stopped or fail, and go on from where they were."""

import signal
import threading
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import uuid4

import pytest

from differ.engine import foreground
from differ.jobs.workflow.progress import pack, unpack
from differ.operations import queueing
from differ.state import pruning, runs
from tests.support.jobs import outcomes, run, state, within, workflow
from tests.support.site import wait_until


def retry(site, run_id, status="success", at=timedelta()):
    """`differ retry`, run here instead of by a service."""

    async def work(runtime):
        return await foreground.execute(runtime, await queueing.retry(runtime, run_id, by="tester"))

    ended = within(site, work, at)
    assert ended.status == status, ended.message
    return ended


def paths(web):
    return [request.path.lstrip("/") for request in web.requests]


def refuse(web, *refused):
    web.answer = lambda request: (500 if request.path.lstrip("/") in refused else 200, "{}")


def hold_at(web, path):
    """Leave the first request for a path unanswered until the returned event is set."""
    release = threading.Event()

    def answer(request):
        if request.path == f"/{path}" and paths(web).count(path) == 1:
            release.wait(60)
        return 200, "{}"

    web.answer = answer
    return release


def people(site, db, web, count, *steps, query="select id from person order by id", **keys):
    values = ", ".join(f"({number}, 'fall', 0)" for number in range(1, count + 1))
    db.run(f"create table person (id int, term text, told int); insert into person values {values}")
    workflow(site, *(steps or [{"http": web.url + "/{{ id }}"}]), connection="db")
    job = {"type": "query", "connection": "db", "query": query, "workflow": "flow", "trigger_interval": "0s"}
    site.define(job=job | keys)


def test_a_killed_query_job_repeats_only_the_step_that_was_under_way(site, lite, web, smtp):
    mail = {"mail": {"to": "p{{ id }}@example.edu", "subject": "Hello"}}
    people(site, lite, web, 20, mail, {"http": web.url + "/{{ id }}"}, on_crash="rerun")
    service = site.serve()
    release = hold_at(web, "7")
    submitted = site.json("submit", "job")
    wait_until(lambda: "7" in paths(web))
    service.kill()
    release.set()
    site.serve()
    (ended,) = site.wait_for_runs("job", status="success")
    assert [message.recipients for message in smtp.messages] == [[f"p{n}@example.edu"] for n in range(1, 21)]
    assert Counter(paths(web)) == Counter(map(str, [7, *range(1, 21)]))
    assert ended["counts"] == {"selected": 20, "succeeded": 20, "failed": 0}
    assert site.json("show", submitted["id"])["outcomes"] == {"success": 20}
    assert site.state.value("select count(*) from steps") == 0


def test_a_stop_lets_the_record_finish_and_a_retry_does_the_rest(site, lite, web):
    people(site, lite, web, 5, {"http": web.url + "/a{{ id }}"}, {"http": web.url + "/b{{ id }}"})
    release, command = hold_at(web, "a2"), site.start("run", "job")
    wait_until(lambda: "a2" in paths(web))
    command.signal(signal.SIGTERM)
    threading.Timer(0.5, release.set).start()
    assert command.wait() == 1
    (stopped,) = site.json("history", "job")
    assert (stopped["status"], stopped["message"]) == ("stopped", "interrupted by tester; 2 of 5 records stay done")
    assert paths(web) == ["a1", "b1", "a2", "b2"]
    resumed = retry(site, stopped["id"])
    assert resumed.message == "Left out 2 records that an earlier run had done."
    assert resumed.counts == {"selected": 3, "succeeded": 3, "failed": 0}
    assert retry(site, stopped["id"]).counts["succeeded"] == 0
    assert paths(web) == [f"{step}{n}" for n in range(1, 6) for step in "ab"]
    assert retry(site, resumed.id).counts["succeeded"] == 5


def test_a_record_that_has_left_the_selection_half_done_is_finished(site, db, web):
    steps = {"sql": "update person set told = told + 1 where id = :id"}, {"http": web.url + "/{{ id }}"}
    people(site, db, web, 3, *steps, query="select id from person where told = 0 order by id")
    refuse(web, "2")
    first = run(site, "job", "completed_with_errors")
    refuse(web)
    assert outcomes(site, retry(site, first.id)) == [("2", "success", None)]
    assert paths(web) == ["1", "2", "3", "2"]
    assert db.rows("select distinct told from person") == [(1,)]


def test_records_that_share_a_key_are_told_apart_and_the_limit_holds_for_the_whole_work(site, lite, web):
    steps = {"http": web.url + "/{{ id }}"}, {"sql": "update person set told = 1 where id = :id"}
    people(site, lite, web, 6, *steps, query="select term, id from person where told = 0 order by id", limit=4)
    refuse(web, "2", "4")
    first = run(site, "job", "completed_with_errors")
    refuse(web)
    retry(site, first.id)
    assert paths(web) == ["1", "2", "3", "4", "2", "4"]


def test_a_retry_sees_mended_data_and_the_dates_of_the_first_run(site, lite, web):
    lite.run("create table fee (id int, due date, code text)")
    lite.run("insert into fee values (1, '2027-03-31', 'ok'), (2, '2027-03-31', 'bad'), (3, '2027-04-01', 'next')")
    criteria = {"column": "due", "when": "today"}
    people(site, lite, web, 1, {"http": web.url + "/{{ code }}"}, query="select * from fee", criteria=criteria)
    refuse(web, "bad")
    first = run(site, "job", "completed_with_errors", at=datetime(2027, 3, 31, 23, tzinfo=UTC))
    lite.run("update fee set code = 'mended'")
    retry(site, first.id, at=datetime(2027, 4, 1, 9, tzinfo=UTC))
    assert paths(web) == ["ok", "bad", "mended"]


def test_a_workflow_goes_on_with_what_it_had_saved_and_logs_in_again(site, pg, web):
    pg.run("create table fee (amount numeric, due date)")
    insert = {"sql": "insert into fee values (1.50, '2027-01-05') returning *", "save": "fee"}
    login = {"http": f"{web.url}/login", "save": "login"}

    def define(*last):
        workflow(site, insert, login, {"http": f"{web.url}/once"}, *last, connection="db")
        site.define(job={"type": "workflow", "workflow": "flow"})

    web.answer = lambda request: (500 if "typo" in request.path else 200, '{"access_token": "t0ken"}')
    define({"http": f"{web.url}/typo"})
    failed = run(site, "job", "failed")
    assert "t0ken" not in str(site.state.rows("select * from steps"))
    define({"http": f"{web.url}/new"}, {"http": web.url + "/{{ fee.row.amount * 2 }}/{{ fee.row.due.day }}"})
    ended = retry(site, failed.id)
    assert paths(web) == ["login", "once", "typo", "login", "new", "3.00/5"]
    assert [step["step"] for step in ended.result if step.get("earlier")] == [1, 3]
    assert pg.value("select count(*) from fee") == 1

    def prune(db, run_id):
        runs.delete(db, [run_id])
        pruning.remove_leftovers(db, failed.scheduled_for, failed.scheduled_for)

    for run_id, kept in ((failed.id, True), (ended.id, False)):
        state(site, prune, run_id)
        assert bool(site.state.value("select count(*) from steps")) == kept


def test_a_server_that_has_lost_its_run_handles_no_further_record(site, lite, web):
    people(site, lite, web, 3)

    def take_over(_request):
        site.state.run("update runs set server = 'another'")
        return 200, "{}"

    web.answer = take_over
    assert "taken from it" in run(site, "job", "failed").message
    assert paths(web) == ["1"]


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**70, 0.1, float("inf"), "a\0b", Decimal("1.50"), b"\xff", uuid4(), timedelta(1, 2, 3)],
        {"date": date(2027, 1, 5), "int": [{"mapping": time(9, 30)}], "at": datetime(2027, 1, 5, tzinfo=UTC)},
    ],
)
def test_stored_values_keep_their_types(value):
    assert repr(unpack(pack(value))) == repr(value)


@pytest.mark.parametrize("on_crash", ["rerun", "fail"])
def test_a_killed_foreground_run_is_resumed_with_no_service_to_notice(site, lite, web, on_crash):
    people(site, lite, web, 4, on_crash=on_crash)
    release, command = hold_at(web, "3"), site.start("run", "job")
    wait_until(lambda: "3" in paths(web))
    command.kill()
    release.set()
    if on_crash == "rerun":
        run(site, "job")
    else:
        retry(site, site.state.value("select id from runs"))
    assert paths(web) == ["1", "2", "3", "3", "4"]


@pytest.mark.parametrize("ending", ["shutdown", "kill"])
def test_a_run_by_hand_takes_the_place_of_the_repeat_that_waits_for_a_service(site, lite, web, ending):
    site.configure(shutdown_deadline="0s")
    people(site, lite, web, 4, on_crash="rerun", stop_deadline="0s")
    release, service = hold_at(web, "3"), site.serve()
    site.call("submit", "job")
    wait_until(lambda: "3" in paths(web))
    service.stop() if ending == "shutdown" else service.kill()
    release.set()
    within(site, lambda runtime: foreground.recover_lost_run(runtime, "job"))
    (repeat,) = state(site, runs.queued)
    ended = run(site, "job")
    assert paths(web) == ["1", "2", "3", "3", "4"]
    assert state(site, runs.get, repeat.id).message == f"run {ended.id} has done its work"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_record_whose_first_step_was_cut_short_is_finished_though_it_left_the_selection(site, lite, web, ending):
    steps = {"http": web.url + "/a{{ id }}"}, {"http": web.url + "/b{{ id }}"}
    people(site, lite, web, 2, *steps, query="select id from person where told = 0 order by id", stop_deadline="0s")
    release, command = hold_at(web, "a2"), site.start("run", "job")
    wait_until(lambda: "a2" in paths(web))
    lite.run("update person set told = 1")
    command.signal(ending)
    command.wait()
    release.set()
    retry(site, site.state.value("select id from runs"))
    assert paths(web) == ["a1", "b1", "a2", "a2", "b2"]


def test_a_half_done_record_that_could_not_be_kept_is_named(site, lite, web):
    steps = {"sql": "update person set told = 1"}, {"http": web.url + "/{{ reset_token }}"}
    people(site, lite, web, 1, *steps, query="select id, 's3cret' as reset_token from person where told = 0")
    refuse(web, "s3cret")
    ended = run(site, "job", "completed_with_errors")
    for _ in range(2):
        ended = retry(site, ended.id, "completed_with_errors")
        ((key, outcome, message),) = outcomes(site, ended)
        assert (key, outcome, "no longer selected" in message) == ("1", "failed", True)
    assert "s3cret" not in str(site.state.rows("select * from steps"))
