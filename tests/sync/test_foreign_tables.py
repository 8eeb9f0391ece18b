"""The SIS reloads a table that Differ reads through postgres_fdw."""

import asyncio

import pytest

from importer import Import, Scope, connect
from importer.databases.postgresql.database import PostgreSQL
from importer.errors import BusyError, UnavailableError
from importer.write.other_imports import OtherImport
from tests.support.foreign import link_tables
from tests.support.holding import transaction, waiters
from tests.sync.college import write_marks
from tests.sync.test_neighbours import PATIENCE, SOURCE, TARGET, definition, reload, until

TABLES = ("section", "course", "meeting")
VIEWS = "create schema shown;" + "".join(f"create view shown.{table} as table {table};" for table in TABLES)


@pytest.fixture
async def linked(pg_sync, new_database):
    (sis := new_database("postgresql")).run(SOURCE)
    link_tables(pg_sync.source, sis)
    pg_sync.target.run(TARGET)
    pg_sync.sis = sis
    return pg_sync


async def read_as(sync, grants):
    """Go on under an account that has only these grants, and no login of its own on the other server."""
    role = f"{sync.source.value('select current_database()')}_reader"
    sync.source.run(f"""
        create role {role} login password 'secret'; alter role {role} set search_path = shown, public; {VIEWS}
        grant usage on schema shown to {role}; {grants.format(role=role)}""")
    await sync.databases[0].close()
    sync.databases[0] = connect(sync.source.url.replace("differ@", f"{role}:secret@"), name="sis")


@pytest.mark.parametrize("by_views", [False, True], ids=["tables", "views only"])
@pytest.mark.parametrize("kind", ["tick", "run"])
@pytest.mark.parametrize("table", TABLES)
async def test_a_table_that_is_reloaded_during_a_run_is_not_read_as_empty(linked, table, kind, by_views):
    if by_views:
        await read_as(linked, "grant select on all tables in schema shown to {role}")
    linked.define(**definition())
    assert [await linked.tick(), await linked.tick()] == [{"inserted": 100}, {}]
    await assert_outlasts_a_reload(linked, table, kind)


async def test_nor_is_one_that_a_view_joins_on_the_other_server(linked):
    linked.sis.run("create view titled as select id, capacity, title from section left join course using (course)")
    linked.source.run("import foreign schema public limit to (titled) from server sis into public")
    linked.define(**definition() | {"query": "select * from titled"})
    await linked.tick()
    await assert_outlasts_a_reload(linked, "course", "tick")


async def assert_outlasts_a_reload(linked, table, kind):
    marks = [write_marks(linked.target, each) for each in ("section", "meeting")]
    with transaction(linked.sis, reload(table)):
        running = asyncio.create_task(getattr(linked, kind)())
        await until(lambda: waiters(linked.sis), "the run to meet the SIS's lock")

    assert await running == {}
    assert [write_marks(linked.target, each) for each in ("section", "meeting")] == marks


async def test_a_tick_gives_way_if_the_other_server_has_the_documented_lock_timeout(linked):
    linked.source.run("ALTER SERVER sis OPTIONS (ADD options '-c lock_timeout=100ms')")
    linked.define(**definition())

    with transaction(linked.sis, reload("meeting")), pytest.raises(BusyError):
        await asyncio.wait_for(linked.tick(), PATIENCE)
    assert await linked.tick() == {"inserted": 100}


async def test_a_table_that_stays_empty_is_followed(linked):
    linked.define(**definition())
    await linked.tick()
    linked.sis.run("truncate meeting")

    assert await linked.tick() == {"updated": 100}
    assert linked.target.value("select count(*) from meeting") == 0


async def test_a_table_that_can_only_be_reached_by_its_view_does_not_fail_the_run(linked):
    await read_as(linked, "grant select on all tables in schema shown, public to {role}")
    linked.define(**definition())

    assert await linked.tick() == {"inserted": 100}


def before_readings(monkeypatch, linked, changes):
    """Run each of the SQL `changes` in the SIS before one reading. Gives the list of the readings."""
    snapshot, readings, due = PostgreSQL.import_snapshot, [], iter(changes)

    def changed_first(self):
        readings.append(change := next(due, "select"))
        if change is None:
            raise UnavailableError("the source is down")
        linked.sis.run(change)
        return snapshot(self)

    monkeypatch.setattr(PostgreSQL, "import_snapshot", changed_first)
    return readings


EMPTY = "create table old_{0} as table {0}; truncate {0};"
REFILL = "insert into {0} table old_{0}; drop table old_{0};"


async def test_steady_deletes_hold_up_only_the_newest(linked, monkeypatch):
    linked.define(**definition())
    await linked.tick()
    before_readings(monkeypatch, linked, [f"delete from meeting where id = {n}" for n in (1, 2, 3)])

    assert await linked.tick() == {"updated": 2} and "next run has to confirm" in linked.outcome.messages[0]
    assert await linked.tick() == {"updated": 1}


async def test_tables_that_are_read_as_empty_in_turn_do_not_confirm_each_other(linked, monkeypatch):
    linked.define(**definition())
    await linked.tick()
    turns = [EMPTY.format("section"), REFILL.format("section") + EMPTY.format("meeting"), REFILL.format("meeting")]
    before_readings(monkeypatch, linked, turns)

    assert await linked.tick() == {}


async def test_the_reading_of_a_run_that_failed_confirms_nothing(linked, monkeypatch):
    linked.define(**definition())
    await linked.tick()
    before_readings(monkeypatch, linked, [EMPTY.format("meeting"), None, "select", REFILL.format("meeting")])
    with pytest.raises(UnavailableError):
        await linked.tick()

    assert await linked.tick() == {}


async def test_changes_that_are_held_are_not_read_twice(linked, monkeypatch):
    linked.define(**{name: value for name, value in definition().items() if name != "guard"})
    await linked.tick()
    linked.sis.run("truncate meeting")
    assert await linked.tick() == {"held": 100}
    readings = before_readings(monkeypatch, linked, [])

    assert await linked.tick() == {"held": 100} and len(readings) == 1


async def test_another_imports_foreign_table_is_asked_twice_before_a_record_is_removed(linked, monkeypatch):
    linked.source.run("create table own as select id from section")
    linked.define(query="select * from own", on_missing="delete")
    theirs = Import(table="section", key=["id"], query="select id from section")
    linked.differencer.updater.other_imports = lambda: [OtherImport("all", theirs, linked.databases[0], Scope())]
    await linked.tick()
    linked.source.run("delete from own where id = 1")
    before_readings(monkeypatch, linked, ["select", EMPTY.format("section"), REFILL.format("section")])

    assert await linked.tick() == {} and "Left 1 record" in linked.outcome.messages[0]
