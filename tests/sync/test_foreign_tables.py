"""The SIS reloads a table that Differ reads through postgres_fdw."""

import asyncio

import pytest

from importer.errors import BusyError
from tests.support.foreign import link_tables
from tests.support.holding import transaction, waiters
from tests.sync.college import write_marks
from tests.sync.test_neighbours import PATIENCE, SOURCE, TARGET, definition, reload, until


@pytest.fixture
async def linked(pg_sync, new_database):
    (sis := new_database("postgresql")).run(SOURCE)
    link_tables(pg_sync.source, sis)
    pg_sync.target.run(TARGET)
    pg_sync.sis = sis
    return pg_sync


@pytest.mark.parametrize(("table", "kind"), [("section", "tick"), ("course", "tick"), ("meeting", "run")])
async def test_a_table_that_is_reloaded_during_a_run_is_not_read_as_empty(linked, table, kind):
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
