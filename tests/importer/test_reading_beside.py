"""The parts of a run that are still unread when the source is released are read beside the writes."""

import asyncio

import pytest

from importer.databases.postgresql import database
from importer.read import records
from importer.read.target_parts import TargetParts
from tests.support.syncing import Sync

SOURCE = """
create table section (id text, title text);
create table meeting (id text, days text, room text);
insert into section select n, 'Old' from generate_series(1, 12) n;
insert into meeting select n, 'MW', 'A' || n from generate_series(1, 12) n;
"""
TARGET = """
create table section (id integer primary key, title text);
create table meeting (number serial primary key, section integer references section, days text, room text);
"""
MEETINGS = {
    "table": "meeting",
    "query": "select * from meeting",
    "join": ["id"],
    "link": {"section": "id"},
    "protect": ["room"],
}
CHANGE = "update section set title = 'New'; update meeting set days = 'F'"


@pytest.fixture
async def school(pg_sync, monkeypatch):
    """A part has two records, and the source is so quick that none is read meanwhile."""

    async def no_reading(parts):
        while await parts._waiting.get() >= 0:
            pass

    monkeypatch.setattr(records, "_VALUES_A_PART", 20)
    monkeypatch.setattr(TargetParts, "read", no_reading)
    pg_sync.source.run(SOURCE)
    pg_sync.target.run(TARGET)
    pg_sync.define(children={"meetings": MEETINGS})
    assert await pg_sync.tick() == {"inserted": 12}
    await pg_sync.databases[1].close()
    pg_sync.source.run(CHANGE)
    return pg_sync


async def connections(sync: Sync):
    await asyncio.sleep(0.05)  # A closed connection's process takes a moment to end.
    ours = "datname = current_database() and application_name = 'differ'"
    return sync.target.value(f"select count(*) from pg_stat_activity where {ours}")


def before_the_last_part(monkeypatch, action):
    read = TargetParts._records

    async def reading(parts, target, place):
        if place == len(parts._keys) - 1:
            action()
        return await read(parts, target, place)

    monkeypatch.setattr(TargetParts, "_records", reading)


async def test_every_part_is_written_and_is_then_known_to_be_in_sync(school):
    school.target.run("update meeting set room = 'Mine' where section = 12")

    assert await school.tick() == {"updated": 12} and await connections(school) == 2
    assert school.rows("distinct title") == [("New",)]
    assert school.rows("days, room", "meeting where section > 10") == [("F", "A11"), ("F", "Mine")]
    assert await school.tick() == {} and school.outcome.compared == 0


async def test_a_room_that_is_set_while_earlier_parts_are_written_stays(school, monkeypatch):
    with monkeypatch.context() as patch:
        before_the_last_part(patch, lambda: school.target.run("update meeting set room = 'Mine' where section = 12"))
        assert await school.tick() == {"updated": 12}

    assert school.rows("days, room", "meeting where section = 12") == [("F", "Mine")]


async def test_a_failure_of_the_second_connection_leaves_nothing_written(school, monkeypatch):
    end = """select pg_terminate_backend(pid) from (
        select pid from pg_stat_activity where datname = current_database() and application_name = 'differ'
        order by backend_start desc limit 1) newest"""
    with monkeypatch.context() as patch, pytest.raises(Exception, match="lost the connection to scheduling"):
        before_the_last_part(patch, lambda: school.target.run(end))
        await school.tick()

    assert school.rows("distinct title") == [("Old",)]
    assert await school.tick() == {"updated": 12}


async def test_a_second_key_for_a_record_that_is_in_sync_is_found_in_the_last_part(school):
    await school.tick()
    school.source.run("update section set title = 'Newer' where id <> '7'; insert into section values ('07', 'Other')")

    assert await school.tick() == {"updated": 11, "rejected": 1}
    assert school.rows("title", "section where id = 7") == [("New",)]


async def test_a_trigger_that_locks_a_table_does_not_wait_for_it(school):
    school.target.run("""
        create function locking() returns trigger language plpgsql as 'begin lock meeting; return new; end';
        create trigger locking before update on section for each row execute function locking()""")

    assert await school.tick() == {"updated": 12} and await connections(school) == 1


async def test_a_server_with_parallel_queries_turned_off_gets_one_connection(school):
    name = school.target.value("select current_database()")
    school.target.run(f"alter database {name} set max_parallel_workers_per_gather = 0")

    assert await school.tick() == {"updated": 12} and await connections(school) == 1


async def test_a_connection_that_reaches_another_server_reads_nothing(school, monkeypatch):
    monkeypatch.setattr(database, "_SERVER", "SELECT pg_backend_pid()")
    readers, read = set(), TargetParts._records
    monkeypatch.setattr(
        TargetParts, "_records", lambda *given: readers.add(given[1] is given[0]._target) or read(*given)
    )

    assert await school.tick() == {"updated": 12} and readers == {True}


async def test_a_row_outside_the_scope_with_the_same_key_is_seen_when_records_are_read_by_hash(pg_sync):
    pg_sync.tables("id integer, title text", "id integer, title text, origin text default 'SIS'")
    pg_sync.source.run("insert into section values (1, 'Old'), (2, 'Old')")
    pg_sync.define(target_where="origin = 'SIS'")
    await pg_sync.tick()
    pg_sync.target.run("insert into section values (1, 'Mine', 'local')")
    pg_sync.source.run("update section set title = 'New'")

    assert await pg_sync.tick() == {"updated": 1, "rejected": 1}
    assert pg_sync.rows() == [(1, "Mine", "local"), (1, "Old", "SIS"), (2, "New", "SIS")]
