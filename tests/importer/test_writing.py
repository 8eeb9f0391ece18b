"""Records that the target refuses or alters, and runs that are cut short."""

import asyncio
import re

import pytest

from importer import Journal
from importer.errors import ImporterError, UnavailableError
from tests.support.syncing import Sync


@pytest.mark.parametrize(
    "constraint", ["check (room <> 'bad')", "references room", "references room deferrable initially deferred"]
)
async def test_one_bad_row_in_a_thousand_is_set_aside_until_mended(sync, constraint):
    sync.target.run("create table room (code text primary key); insert into room values ('good')")
    sync.tables("id integer, room text", f"id integer primary key, room text {constraint}")
    sync.source.insert("section", [(n, "bad" if n == 613 else "good") for n in range(1000)])
    sync.define()
    assert await sync.tick() == {"inserted": 999, "rejected": 1}
    assert "constraint" in sync.notes.reasons()["613"].lower()
    assert await sync.tick() == {"rejected": 1}
    if "references" in constraint:
        sync.target.run("insert into room values ('bad')")
    else:
        sync.source.run("update section set room = 'good'")
    assert await sync.tick() == {"inserted": 1}
    sync.assert_equal()


@pytest.mark.not_on("generic")  # A thousand attempts, which MariaDB makes through the same code.
async def test_a_new_change_is_not_starved_by_many_bad_rows(sync):
    sync.tables("id integer, room text", "id integer primary key, room text unique")
    sync.source.insert("section", [(n, "same") for n in range(401)])
    sync.define()
    assert await sync.tick() == {"inserted": 1, "rejected": 400}
    sync.source.run("update section set room = 'own' where id = 333")
    assert await sync.tick() == {"inserted": 1, "rejected": 399}


async def test_unique_values_may_pass_along_but_a_swap_is_rejected(sync):
    sync.tables("id integer, room text", "id integer primary key, room text unique")
    sync.target.insert("section", [(1, "a"), (2, "b"), (3, "c"), (8, "x"), (9, "y")])
    sync.source.insert("section", [(1, "b"), (2, "c"), (3, "d"), (8, "y"), (9, "x")])
    sync.define()
    assert await sync.run() == {"updated": 3, "rejected": 2}
    assert re.search("unique|duplicate entry", sync.notes.reasons()["8"].lower())


async def test_a_referenced_row_is_not_deleted_but_the_rest_are(sync):
    sync.tables("id integer primary key")
    sync.target.run(
        "insert into section values (1), (2), (3); create table booking (s integer references section); "
        "insert into booking values (2)"
    )
    sync.source.insert("section", [(3,)])
    sync.define(on_missing="delete")
    assert await sync.tick() == {"removed": 1, "rejected": 1, "missing": 2}
    assert await sync.tick() == {"rejected": 1, "missing": 1}
    sync.target.run("delete from booking")
    assert await sync.tick() == {"removed": 1, "missing": 1}
    assert await sync.tick() == {}


@pytest.mark.not_on("mssql", "oracle")
async def test_what_a_trigger_changes_is_reported_and_not_rewritten(sync):
    sync.tables("id integer primary key, title text")
    if sync.target.engine == "sqlite":
        for event in ("insert", "update"):
            sync.target.run(
                f"create trigger on_{event} after {event} on section begin update section set title = upper(title); end"
            )
    elif sync.target.engine == "mysql":
        for event in ("insert", "update"):
            sync.target.run(
                f"create trigger on_{event} before {event} on section for each row set new.title = upper(new.title)"
            )
    else:
        sync.target.run(
            "create function shout() returns trigger language plpgsql as 'begin new.title = upper(new.title); "
            "return new; end';"
            "create trigger shout before insert or update on section for each row execute function shout()"
        )
    sync.source.insert("section", [(1, "art")])
    sync.define()
    assert await sync.tick() == {"inserted": 1}
    assert sync.notes.keys("altered") == ["1"] and "trigger" in sync.outcome.messages[0]
    assert [await sync.tick(), await sync.run()] == [{}, {}]
    sync.source.run("update section set title = 'law'")
    assert [await sync.tick(), await sync.tick()] == [{"updated": 1}, {}]
    sync.target.run("update section set title = 'EDITED'")
    assert await sync.tick() == {"updated": 1}
    assert sync.rows() == [(1, "LAW")]


async def test_a_run_stopped_in_mid_write_leaves_the_old_rows(sync):
    class Stall(Journal):
        reached = asyncio.Event()

        async def record(self, entries):
            self.reached.set()
            await asyncio.Future()

    sync.tables("id integer primary key, title text")
    sync.target.insert("section", [(1, "old"), (2, "old")])
    sync.source.insert("section", [(1, "new"), (3, "new")])
    sync.define(on_missing="delete")
    running = asyncio.create_task(sync.updater().run(journal=Stall()))
    await Stall.reached.wait()
    waiting = asyncio.create_task(sync.run())
    done, _ = await asyncio.wait([waiting], timeout=0.3)
    assert not done, "a second updater did not wait for the lock"
    assert sync.rows() == [(1, "old"), (2, "old")]
    running.cancel()
    assert await waiting == {"inserted": 1, "updated": 1, "removed": 1, "missing": 1}
    sync.assert_equal()


@pytest.mark.parametrize("filled", [True, False])
async def test_a_connection_that_drops_in_mid_read_removes_nothing(pg_sync, filled):
    pg_sync.tables("id integer primary key")
    pg_sync.source.run(
        "insert into section select generate_series(1, 30000); create table fault as select true as armed;"
        "create function read(n integer) returns integer language plpgsql as "
        "'begin if n = 25000 and (select armed from fault) then perform "
        "pg_terminate_backend(pg_backend_pid()), pg_sleep(5); end if; return n; end'"
    )
    pg_sync.target.run(f"insert into section select generate_series(1, {30000 * filled})")
    pg_sync.define(query="select read(id) as id from section", on_missing="delete", guard="off")
    with pytest.raises(UnavailableError, match="sis"):
        await pg_sync.tick()
    assert len(pg_sync.rows()) == 30000 * filled
    pg_sync.source.run("update fault set armed = false")
    assert await pg_sync.tick() == ({} if filled else {"inserted": 30000})


async def test_the_source_is_only_ever_read(pg_sync):
    pg_sync.tables("id integer")
    pg_sync.source.run(
        "insert into section values (1); create function wipe() returns integer language sql as 'delete from "
        "section returning id'"
    )
    pg_sync.define(query="select wipe() as id")
    with pytest.raises(ImporterError, match="read-only"):
        await pg_sync.run()
    assert pg_sync.source.rows("select * from section") == [(1,)]


@pytest.mark.parametrize("highest", [7, 2**63 - 1], ids=["in order", "at random"])
async def test_children_reach_their_own_parents_however_sqlite_numbers_those(new_database, highest):
    sync = Sync(new_database("sqlite"), new_database("sqlite"))
    sync.tables("crn text", "id integer primary key, crn text unique")
    sync.tables("crn text, room text", "section_id integer, room text", name="meeting")
    sync.target.insert("section", [(highest, "old")])
    sync.source.insert("section", [(str(n),) for n in range(30)])
    sync.source.insert("meeting", [(str(n), str(n)) for n in range(30)])
    meetings = {"table": "meeting", "query": "select * from meeting", "link": {"section_id": "id"}}
    sync.define(key=["crn"], children={"meetings": meetings})
    assert await sync.run() == {"inserted": 30, "missing": 1}
    assert sync.target.value("select count(*) from section join meeting on section_id = id and room = crn") == 30
    await sync.close()
