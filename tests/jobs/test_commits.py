"""SQL that is stopped, killed or cut off: it never overlaps itself, and its run says what was committed."""

import signal
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from differ.jobs import transactions
from importer.databases.postgresql import commits
from tests.support.jobs import run, within, workflow
from tests.support.proxy import Proxy
from tests.support.site import wait_until

WAITING = "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'advisory'"
WRITE, WAIT = "insert into room values (1)", "select pg_advisory_xact_lock_shared(1)"


@pytest.fixture
def gate(pg):
    """Holds up WAIT, and the commit of any transaction that has written to `slow`, until it is closed."""
    pg.run("""
        create table room (seats int);
        create table slow (seats int);
        create function wait() returns trigger language plpgsql as
            $$ begin perform pg_advisory_xact_lock_shared(1); return null; end $$;
        create constraint trigger wait after insert on slow initially deferred for each row execute function wait();
    """)
    with psycopg.connect(pg.url, autocommit=True) as holder:
        holder.execute("select pg_advisory_lock(1)")
        yield holder


def define(site, sql, **keys):
    site.define(job={"type": "sql", "connection": "db", "sql": sql, **keys})


def held(site, pg):
    """A `differ run` that has come to the gate."""
    command = site.start("run", "job")
    wait_until(lambda: pg.value(WAITING))
    return command


def kill_once_traced(site, command):
    wait_until(lambda: site.state.value("select count(*) from steps"))
    command.kill()


def first(site):
    found = site.json("history", "job")[-1]
    return found["status"], found["message"]


@pytest.mark.parametrize("kind", ["sql", "workflow"])
def test_a_stop_lets_a_commit_finish_and_says_that_it_came_too_late(site, pg, gate, kind):
    workflow(site, {"sql": "insert into slow values (1)"}, connection="db")
    define(site, "insert into slow values (1)")
    if kind == "workflow":
        site.define(job={"type": "workflow", "workflow": "flow"})
    command = held(site, pg)
    command.signal(signal.SIGTERM)
    assert site.json("history", "job")[0]["status"] == "processing"
    gate.close()
    assert command.wait() == 0
    assert first(site) == ("success", "The stop came too late (interrupted by tester), and the run's work was done.")
    assert pg.value("select count(*) from slow") == 1


def test_without_a_transaction_the_steps_that_stay_are_named(site, pg, gate):
    define(site, [WRITE, {"name": "more", "sql": WRITE}, WAIT, WRITE], transaction=False, timeout="1s")
    assert run(site, "job", "failed").message == (
        "timed out after 1 second; steps 1 and more stay done; "
        "step 3 was cut short, and keeps whatever it had committed"
    )
    assert pg.value("select count(*) from room") == 2


def test_a_run_that_is_killed_as_it_commits_is_recorded_as_the_database_says(site, pg, gate):
    define(site, "insert into slow values (1)")
    kill_once_traced(site, held(site, pg))
    gate.close()
    run(site, "job")
    status, message = first(site)
    assert (status, message.partition("; ")[2]) == ("success", "the database says that its work was committed")
    assert pg.value("select count(*) from slow") == 2


def test_the_transaction_of_a_killed_run_is_ended_before_the_next_begins(site, pg, gate):
    define(site, [WRITE, WAIT])
    kill_once_traced(site, held(site, pg))
    define(site, WRITE)
    run(site, "job")
    assert first(site)[1].endswith("the database says that nothing was committed")
    assert (pg.value(WAITING), pg.value("select count(*) from room")) == (0, 1)


@pytest.mark.parametrize("kind", ["sql", "workflow"])
def test_a_statement_that_outlives_its_server_is_waited_for(site, pg, gate, kind):
    define(site, [WRITE, WAIT], transaction=False)
    if kind == "workflow":
        workflow(site, {"sql": WAIT}, connection="db")
        site.define(job={"type": "workflow", "workflow": "flow"})
    held(site, pg).kill()
    second = site.start("run", "job")
    wait_until(lambda: site.state.value("select count(*) from runs where progress like '%left running in db%'"))
    assert pg.value(WAITING) == 1
    gate.close()
    assert second.wait() == 0


@pytest.mark.parametrize("reachable", [True, False])
def test_when_the_reply_to_a_commit_is_lost_the_database_is_asked(site, pg, gate, reachable, monkeypatch):
    define(site, "insert into slow values (1)")
    with Proxy(pg.url) as relay, ThreadPoolExecutor() as threads:
        site.configure(connections={"db": relay.url})
        ending = threads.submit(run, site, "job", "success" if reachable else "failed")
        wait_until(lambda: pg.value(WAITING))
        if not reachable:
            monkeypatch.setattr(transactions, "TIME_TO_ASK", 0.3)
            relay.silent = True
        relay.cut()
        gate.close()
        message = ending.result().message
    assert pg.value("select count(*) from slow") == 1
    if not reachable:
        assert "it is unknown whether its work was committed" in message
        assert pg.value(message.partition("run: ")[2]) == "committed"


def test_a_run_leaves_its_trace_as_soon_as_it_has_begun(site, pg, gate, monkeypatch):
    monkeypatch.setattr("differ.jobs.sql._TRACE_EVERY", 3600)
    define(site, [WRITE, WAIT])
    with ThreadPoolExecutor() as threads, gate:
        ending = threads.submit(run, site, "job")
        wait_until(lambda: pg.value(WAITING))
        wait_until(lambda: site.state.value("select count(*) from steps"))
    ending.result()


@pytest.mark.parametrize(("reused", "committed"), [(False, True), (True, None)])
def test_a_commit_under_an_id_that_may_have_been_given_out_again_proves_nothing(site, pg, reused, committed):
    (ticket,) = pg.rows(f"select {commits.TICKET}")
    if reused:
        pg.run("select pg_stat_reset_shared('bgwriter')")  # As recovery from a crash does, without a restart.

    def ask(ticket):
        return within(site, lambda runtime: transactions.was_committed(runtime.resources().databases["db"], ticket, 30))

    assert ask(commits.Ticket(*ticket)) is committed
    assert ask(commits.Ticket(ticket[0] + 10**6, ticket[1])) is False


def test_a_job_may_still_choose_its_isolation_level(site, pg):
    define(site, ["set transaction isolation level serializable", "show transaction_isolation"])
    assert run(site, "job").result[1]["value"] == "serializable"


def test_a_fence_that_the_database_refuses_stops_no_job(site, pg):
    pg.run("alter function pg_try_advisory_xact_lock(int, int) rename to hidden")
    define(site, "select 1")
    run(site, "job")
    assert "cannot lock out an earlier one" in site.log(event="fence.refused")[0]["message"]
