"""The SIS reloads a table that Differ reads through postgres_fdw."""

import asyncio

import pytest

from importer import connect
from importer.errors import BusyError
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
