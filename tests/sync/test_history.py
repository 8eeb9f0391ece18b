"""What is stored about records, on both kinds of state database."""

import asyncio

import pytest

from differ.engine.runtime import Runtime
from differ.jobs.sync.memory import StoredMemory
from differ.operations import problems, running, sync
from differ.operations.history import search
from differ.state import records as stored
from differ.state import runs
from differ.state.history import Filter
from importer.memory import Commit
from importer.problems import Change, DisplacedRows, DisplacedValue, Group, Problem, Update
from importer.report import FieldChange
from importer.results import tally
from tests.conftest import ENGINES
from tests.sync.college import College, counts


@pytest.fixture(params=ENGINES)
def college(request, site, new_database):
    state = {"state": new_database("postgresql").url} if request.param == "postgresql" else {}
    return College(site, new_database("sqlite"), new_database(request.param), **state)


@pytest.fixture
async def runtime(college):
    async with Runtime.open(college.site.folder) as opened:
        yield opened


async def run(runtime, job="seed", **options):
    return await running.run_now(runtime, job, by="tester", options=options)


async def history(runtime, key):
    """What has happened to a record since it was inserted."""
    story = await sync.explain(runtime, "seed", key)
    return [(each.action, [*each.fields]) for each in story.history if each.action != "inserted"]


async def test_a_record_has_one_history_across_jobs_and_repeats_stay_out_of_it(college, runtime):
    college.describe(on_missing="keep")
    await run(runtime)
    college.source.run("update class set capacity = 31 where crn = '10001'; delete from class where crn = '10002'")
    await run(runtime, "live")
    college.source.run("update class set capacity = -1 where crn = '10001'")
    for _ in range(3):
        last = await run(runtime)
    assert last.counts == counts(rejected=1, missing=1)

    assert [action for action, _ in await history(runtime, "202710,10001")] == ["rejected", "updated"]
    assert (await history(runtime, "202710,10001"))[1][1] == [FieldChange("capacity", "30", "31")]
    assert await history(runtime, "202710,10002") == [("missing", [])]
    pages = [await runtime.state.read(stored.of_run, last.id, limit=1, offset=offset) for offset in range(3)]
    assert [[record.outcome for record in page] for page in pages] == [["missing"], ["rejected"], []]

    college.source.run("update class set capacity = 31 where crn = '10001'")
    assert (await run(runtime)).status == "success"
    assert (await problems.find(runtime, "seed", "rejected")).records == []
    assert [each.key for each in (await problems.find(runtime, "seed", "rejected", last.id)).records] == [
        "202710,10001"
    ]

    college.source.run("update class set capacity = -1 where crn = '10001'")
    first = await run(runtime)
    assert [action for action, _ in await history(runtime, "202710,10001")] == ["rejected", "rejected", "updated"]

    await run(runtime)
    await runtime.state.write(runs.delete, [each.id for each in await search(runtime, Filter()) if each.id <= first.id])
    assert (await sync.explain(runtime, "seed", "202710,10001")).now.status == "rejected"
    assert len((await problems.find(runtime, "seed", "rejected")).records) == 1


async def test_a_run_that_is_stopped_at_its_commit_claims_only_what_the_target_has(site, new_database):
    college = College(site, new_database("sqlite"), new_database("postgresql"))
    async with Runtime.open(site.folder) as runtime:
        await run(runtime)
        college.target.run(
            "create function stall() returns trigger language plpgsql"
            " as 'begin perform pg_sleep(60); return null; end';"
            "create constraint trigger stall after update on section initially deferred"
            " for each row execute function stall()"
        )
        college.source.run("update class set capacity = 31 where crn = '10001'")
        work = asyncio.create_task(run(runtime))
        sleeping = "select 1 from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()"
        while not (work.done() or college.target.rows(sleeping)):
            await asyncio.sleep(0.02)
        work.cancel()
        stopped = await work

        assert stopped.status == "stopped"
        assert college.stored(10001, "capacity") == 30
        assert await runtime.state.read(stored.count, stopped.id) == {}
        assert not site.log("Importer", "record", action="updated")


async def test_more_changes_than_fit_in_memory_all_reach_the_history(site, new_database):
    college = College(site, new_database("sqlite"), new_database("sqlite"))
    college.source.insert("class (term, crn, capacity)", [("202710", f"n{n}", 1) for n in range(31_000)])
    async with Runtime.open(site.folder) as runtime:
        await run(runtime)
        college.source.run("update class set capacity = 2")
        done = await run(runtime)
        assert await runtime.state.read(stored.count, done.id) == {"updated": 31_100}
        assert await history(runtime, "202710,n30999") == [("updated", [FieldChange("capacity", "1", "2")])]


async def test_memory_is_shared_and_keeps_only_what_is_confirmed(runtime):
    one, other = StoredMemory(runtime.resources()), StoredMemory(runtime.resources())
    fields, counted = [FieldChange("room", 'a"b', None, "2")], [(Group("removed", "1", "", ""), 2)]
    hold = Problem("held", "1,İ\0", "1", None, "gone", fields, digest="digest", subjects=[""], counted=counted)
    declined = Problem("declined", "3", None, None, "why", fields, changes=[Change("update", "room", "1", "\0cA")])
    work = {"values": [DisplacedValue("room", "1", "", [None], "A", 1.5, fields)]}
    work["rows"] = [DisplacedRows("rooms", "", ["A"], [{"room": "B"}], 2.5, fields)]
    displaced = Problem("review", "4", None, None, "why", fields, "displaced", **work)
    assert await other.holds("t") == {}
    await one.update_problems("t", Update([hold, hold._replace(key="2"), declined, displaced]))
    found = await other.problems("t")
    assert (found.declined, found.displaced) == ({"3": declined}, {"4": displaced})
    assert (await other.holds("t"))[hold.key] == hold
    assert await StoredMemory(runtime.resources()).problems("t") is found, "an unchanged list was read again"
    await one.update_problems("t", Update([hold._replace(digest="later")], [hold._replace(key="2").id]))
    assert await other.holds("t") == {hold.key: hold._replace(digest="later")}
    assert await other.holds("another") == {}

    for name, replaces, committed in (("a", False, True), ("b", True, True), ("c", True, False), ("d", False, True)):
        await one.store("t", Commit(name, "receipt", {}, [name.encode(), b"\0"], replaces))
        assert await other.unconfirmed("t") == {name: "receipt"}
        assert name not in await other.baseline_commits("t")
        await other.confirm("t", name, committed=committed)
        await one.confirm("t", name, committed=not committed)
    assert await other.baseline_commits("t") == ["b", "d"]
    assert await other.baselines("t", ["b", "d"]) == [b"b", b"\0", b"d", b"\0"]
    assert [await other.baseline_commits("another"), await other.unconfirmed("t")] == [[], {}]


@pytest.mark.parametrize("capacity", [31, -1])
async def test_updates_that_were_encoded_ahead_are_stored_as_they_turned_out(college, runtime, monkeypatch, capacity):
    monkeypatch.setattr(tally, "_MANY", 1)
    await run(runtime)
    college.source.run(f"update class set capacity = case crn when '10001' then {capacity} else 77 end")
    ended = await run(runtime, "live")

    first, second = [[action for action, _ in await history(runtime, f"202710,{crn}")] for crn in (10001, 10002)]
    assert (first, second) == (["updated" if capacity > 0 else "rejected"], ["updated"])
    logged = [line["keys"] for line in college.site.log("Importer") if line["event"] == "written"]
    assert sum(map(len, logged)) == ended.counts["updated"] and ("202710,10001" in logged[0]) == (capacity > 0)
