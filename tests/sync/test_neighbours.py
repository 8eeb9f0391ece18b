"""Differ gives way to the SIS and to the application, which never have to give way to it."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import pytest

from importer import ImporterError
from tests.support.holding import Gate, transaction, waiters
from tests.support.jobs import web  # noqa: F401
from tests.support.site import instant, wait_until
from tests.sync.college import write_marks

PATIENCE = 15
"""Seconds after which a run is taken to be waiting for a lock that the test will not release."""

SOURCE = """
create table section (id int primary key, capacity int, course int);
create table course (course int primary key, title text);
create table meeting (id int, days text);
insert into section select n, 30, n from generate_series(1, 100) n;
insert into course select n, 'Title ' || n from generate_series(1, 100) n;
insert into meeting select n, 'MW' from generate_series(1, 100) n;
"""
TARGET = """
create table section (id int primary key, capacity int, title text);
create table meeting (id int references section, days text);
"""


def definition(condition="true"):
    """The guard is off, so that it hides no wrong change."""
    return {
        "table": "section",
        "key": ["id"],
        "query": f"select id, capacity, title from section left join course using (course) where {condition}",
        "children": {"meetings": {"table": "meeting", "query": "select * from meeting"}},
        "on_missing": "delete",
        "guard": "off",
    }


def reload(table):
    """The SIS's way of refreshing a table, to be run in one transaction."""
    return f"create temp table old_{table} as table {table}; truncate {table}; insert into {table} table old_{table}"


async def until(condition, what):
    """Wait while the test's other tasks go on."""
    await asyncio.to_thread(wait_until, condition, what)


@pytest.fixture
async def loaded(pg_sync):
    """The import is in sync, and its query of sections pauses while `gate` is shut."""
    pg_sync.source.run(SOURCE)
    pg_sync.target.run(TARGET)
    pg_sync.gate = Gate(pg_sync.source)
    pg_sync.define(**definition("(select pause())"))
    assert [await pg_sync.tick(), await pg_sync.tick()] == [{"inserted": 100}, {}]
    return pg_sync


@pytest.fixture
def scheduled(site, new_database, web):  # noqa: F811
    """Gives the source and the target of a job `live` that ticks at an interval, and sends its alerts to `web`."""

    def make(every):
        source, target = new_database("postgresql"), new_database("postgresql")
        source.run(SOURCE)
        target.run(TARGET)
        site.configure(connections={"sis": source.url, "scheduling": target.url})
        site.write("configs/sections.yaml", {"import": {"source": "sis", "target": "scheduling", **definition()}})
        job = {"type": "realtime", "config": "sections.yaml", "notify": {"webhook": web.url}}
        site.define(live=job | {"schedules": {"always": {"every": every}}})
        return source, target

    return make


def ticks(site):
    """The finished runs that had started, unlike those that are skipped because the last is still going."""
    return [line for line in site.finished("live") if line["seconds"] is not None]


def test_a_tick_gives_way_to_an_sis_that_reloads_its_tables(site, scheduled, web):  # noqa: F811
    source, target = scheduled("1s")
    site.serve()
    site.wait_for_runs("live", status="success")

    def gave_way():
        return any(tick["status"] == "skipped" for tick in ticks(site))

    with transaction(source, reload("meeting")) as sis:
        # PostgreSQL looks for a deadlock once, a second into a wait. After that it is the SIS that would find one.
        wait_until(lambda: gave_way() or waiters(source, longer_than="1.5s"), "a tick to meet the SIS's lock")
        sis.execute(f"{reload('section')}; update section set capacity = 31")

    wait_until(lambda: target.value("select min(capacity) from section") == 31, "the reloaded sections")
    site.wait_for_fresh_run("live", status="success")
    assert {tick["status"] for tick in ticks(site)} == {"success", "skipped"}
    assert target.value("select count(*) from meeting") == 100
    assert [request.json for request in web.requests] == []


def test_ticks_fail_once_they_have_given_way_for_five_minutes(site, scheduled, web):  # noqa: F811
    source, _ = scheduled("1m")
    ahead = site.write("ahead", "0")
    wrapper = [sys.executable, "-m", "tests.support.fast_forward", ahead]

    def next_tick():
        """Put the clock forward by a minute, and give the status of the tick that this brings."""
        seen = len(ticks(site))
        site.write("ahead", str(int(ahead.read_text()) + 60))
        return wait_until(lambda: ticks(site)[seen:], "a tick to end", timeout=PATIENCE)[-1]["status"]

    with transaction(source, reload("meeting")):
        site.start("serve", under=wrapper, env={"PYTHONPATH": str(Path(__file__).parents[2])}).wait_for(
            "service.started"
        )
        assert "failed" in (next_tick() for _ in range(7))
        wait_until(lambda: web.requests, "an alert")

    runs = sorted((instant(run["scheduled_for"]), run["status"]) for run in site.json("history", "live"))
    failed_at = next(at for at, status in runs if status == "failed")
    assert {status for at, status in runs if at < failed_at} == {"skipped"}
    assert timedelta(minutes=5) <= failed_at - runs[0][0] <= timedelta(minutes=6)
    assert "success" in (next_tick() for _ in range(2))
    assert wait_until(lambda: web.requests[1:], "word of the recovery")
    assert [request.json["event"] for request in web.requests] == ["failure", "recovery"]


async def assert_nothing_is_written(sync, tick, marks):
    """The tick may give way or read again, and the next finds nothing to do."""
    with suppress(ImporterError):
        assert await tick == {}
    assert await sync.tick() == {}
    assert [write_marks(sync.target, table) for table in ("section", "meeting")] == marks


@pytest.mark.parametrize("table", ["course", "meeting"])
async def test_a_table_that_is_reloaded_while_a_tick_waits_for_it_is_not_read_as_empty(loaded, table):
    marks = [write_marks(loaded.target, each) for each in ("section", "meeting")]
    with transaction(loaded.source, reload(table)):
        tick = asyncio.create_task(loaded.tick())
        await until(lambda: waiters(loaded.source) or tick.done(), "the tick to meet the SIS's lock")
    await assert_nothing_is_written(loaded, tick, marks)


async def test_a_table_that_is_reloaded_between_two_queries_is_not_read_as_empty(loaded):
    """The tick never waits for the SIS here, so no limit on such a wait protects it."""
    marks = [write_marks(loaded.target, each) for each in ("section", "meeting")]
    loaded.source.run("update section set capacity = capacity")  # So that the tick cannot pass over the sections.
    with ThreadPoolExecutor() as threads:
        with loaded.gate.shut():
            tick = asyncio.create_task(loaded.tick())
            await until(loaded.gate.reached, "the tick to query the sections")
            sis = threads.submit(loaded.source.run, reload("meeting"))
            # If the tick has the meetings already, the SIS waits for it, as it would for any reader.
            await until(lambda: sis.done() or len(waiters(loaded.source)) > 1, "the SIS to reload the meetings")
        await asyncio.wrap_future(sis)
    await assert_nothing_is_written(loaded, tick, marks)


@pytest.mark.parametrize("table", ["section", "meeting"])
async def test_a_record_with_a_locked_row_is_left_whole_for_the_next_tick_and_the_rest_are_applied(loaded, table):
    loaded.source.run("update section set capacity = 31; update meeting set days = 'TR'")
    behind = "select id, capacity, days from section join meeting using (id) where capacity = 30 or days = 'MW'"
    with transaction(loaded.target, f"select from {table} where id = 50 for update"):
        assert await asyncio.wait_for(loaded.tick(), PATIENCE) == {"updated": 99}
        assert loaded.target.rows(behind) == [(50, 30, "MW")]
        assert await asyncio.wait_for(loaded.tick(), PATIENCE) == {}
    assert await loaded.tick() == {"updated": 1}
    assert loaded.target.rows(behind) == []


@pytest.mark.parametrize("kind", ["tick", "run"])
async def test_the_application_can_add_a_column_during_every_query_of_the_source(loaded, kind):
    loaded.source.run("update section set capacity = 31 where id <= 10; delete from section where id = 100")
    migration = "; ".join(f"alter table {table} add column if not exists note text" for table in ("section", "meeting"))
    queries = 0
    with loaded.gate.shut():
        running = asyncio.create_task(getattr(loaded, kind)())
        try:
            while True:
                await until(lambda: loaded.gate.reached() or running.done(), "a query of the source")
                if running.done():
                    break
                # A query of the target may be under way, and is waited for. One lock that stays is too many.
                await asyncio.to_thread(loaded.target.run, f"set lock_timeout = '3s'; {migration}")
                await asyncio.to_thread(loaded.gate.let_one_through)
                queries += 1
        finally:
            running.cancel()
    assert queries > 0
    assert await running == {"updated": 10, "removed": 1, "missing": 1}
