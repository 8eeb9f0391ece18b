"""A long scan or read of several tables is shared with a second connection, on the same snapshot."""

import math
import threading
import time

import pytest

from importer import connect
from importer.databases.postgresql import scanner, second
from importer.databases.postgresql.plans import Plan
from importer.read import records
from importer.schema import queries
from tests.support.foreign import link_tables
from tests.support.syncing import Sync

SOURCE = """
create table section (id integer primary key, title text);
create table meeting (id integer, days text);
insert into section values (1, 'Algebra'), (2, 'Biology');
insert into meeting values (1, 'MW'), (2, 'TR');
"""
TARGET = "create table section (id integer primary key, title text); create table meeting (section integer, days text)"
MEETINGS = {"table": "meeting", "query": "select * from meeting", "join": ["id"], "link": {"section": "id"}}
CHANGE = "update section set title = 'Calculus' where id = 1; update meeting set days = 'F' where id = 2"


@pytest.fixture
async def school(pg_sync, monkeypatch):
    monkeypatch.setattr(second, "_LONG", 0)
    pg_sync.source.run(SOURCE)
    pg_sync.target.run(TARGET)
    pg_sync.define(children={"meetings": MEETINGS})
    assert await pg_sync.tick() == {"inserted": 2}
    return pg_sync


def connections(sync: Sync):
    ours = "datname = current_database() and application_name = 'differ'"
    return sync.source.value(f"select count(*) from pg_stat_activity where {ours}")


async def test_changes_to_either_table_are_found(school):
    school.source.run(CHANGE)

    assert await school.tick() == {"updated": 2} and connections(school) == 2
    assert await school.tick() == {} and school.outcome.compared == 0


async def test_it_sees_nothing_that_was_committed_after_the_first_began(school, monkeypatch):
    opened = second.SecondConnection.open
    with monkeypatch.context() as patch:
        patch.setattr(second.SecondConnection, "open", lambda *given: school.source.run(CHANGE) or opened(*given))
        assert await school.tick() == {} and school.outcome.compared == 0

    assert await school.tick() == {"updated": 2}


@pytest.mark.parametrize("query", [None, "select id, title from section"], ids=["import's query", "own query"])
async def test_foreign_tables_are_read_in_one_snapshot_of_their_server(school, new_database, monkeypatch, query):
    monkeypatch.setattr(scanner, "share", lambda *_: [1])
    (sis := new_database("postgresql")).run(SOURCE)
    school.source.run("drop table section, meeting")
    link_tables(school.source, sis)
    school.watch(query=query)
    assert await school.tick() == {}
    prepare = second.SecondConnection.prepare

    async def change_after_the_first_has_read(connection):
        await connection._first.run("select from section")
        sis.run(CHANGE)
        return await prepare(connection)

    with monkeypatch.context() as patch:
        patch.setattr(second.SecondConnection, "prepare", change_after_the_first_has_read)
        assert await school.tick() == {} and school.outcome.compared == 0

    assert await school.tick() == {"updated": 2}
    assert school.rows(table="meeting") == [(1, "MW"), (2, "F")]


async def test_an_account_that_may_not_list_the_foreign_tables_gets_one_connection(school):
    role = f"{school.source.value('select current_database()')}_no_catalog"
    school.source.run(f"""
        create role {role} login password 'secret'; grant select on section, meeting to {role};
        revoke select on pg_foreign_table from public; {CHANGE}""")
    await school.databases[0].close()
    school.databases[0] = connect(school.source.url.replace("differ@", f"{role}:secret@"), name="sis")
    school.define(children={"meetings": MEETINGS})
    await school.tick()
    school.source.run("update meeting set days = 'S' where id = 1")

    assert await school.tick() == {"updated": 1} and connections(school) == 1


async def test_a_server_that_has_no_connection_to_spare_is_scanned_on_one(school, new_database):
    name = school.source.value("select current_database()")
    with school.source.connect() as connection:
        new_database("postgresql").run(f"alter database {name} allow_connections false")
        connection.execute(CHANGE)
        connection.commit()

    assert await school.tick() == {"updated": 2}


async def test_a_server_with_parallel_queries_turned_off_gets_one_connection(school):
    name = school.source.value("select current_database()")
    school.source.run(f"alter database {name} set max_parallel_workers_per_gather = 0; {CHANGE}")
    await school.databases[0].close()

    assert await school.tick() == {"updated": 2} and connections(school) == 1


async def test_a_child_that_is_read_beside_the_top_rows_joins_its_records(school, monkeypatch):
    monkeypatch.setattr(queries, "_MOST_LISTED_FOR_DIRECT", 0)
    readers = []
    read_child = records.SourceRecords._read_child
    monkeypatch.setattr(
        records.SourceRecords, "_read_child", lambda *given: readers.append(given[3:]) or read_child(*given)
    )
    school.source.run(f"{CHANGE}; insert into section values (3, 'Art'); insert into meeting values (3, 'S'), (9, 'U')")

    assert await school.tick() == {"inserted": 1, "updated": 2}
    assert [len(scanners) for scanners in readers] == [1]
    assert school.rows(table="meeting") == [(1, "MW"), (2, "F"), (3, "S")]
    assert await school.tick() == {} and school.outcome.compared == 0


async def test_a_partition_that_is_refilled_before_it_alone_reads_it_loses_no_rows(school, monkeypatch):
    monkeypatch.setattr(queries, "_MOST_LISTED_FOR_DIRECT", 0)
    monkeypatch.setattr(scanner, "share", lambda *_: [1])
    school.source.run("""
        drop table meeting; create table meeting (id integer, days text) partition by list (id);
        create table first partition of meeting for values in (1); create table rest partition of meeting default;
        insert into meeting values (1, 'MW'), (2, 'TR')""")
    assert await school.tick() == {}
    school.source.run("update meeting set days = 'F' where id = 2")
    refills, opened = ["truncate first; insert into meeting values (1, 'MW')"], second.SecondConnection.open

    def refill_and_open(connection):
        while refills:
            school.source.run(refills.pop())
        return opened(connection)

    monkeypatch.setattr(second.SecondConnection, "open", refill_and_open)

    assert await school.tick() == {"updated": 1}
    assert school.rows(table="meeting") == [(1, "MW"), (2, "F")]


async def test_a_large_batch_shares_its_children_and_counts_the_rows_that_have_no_parent(pg_sync, monkeypatch):
    monkeypatch.setattr(scanner, "MANY_RECORDS", 1)
    monkeypatch.setattr(scanner, "NEAR", 60)
    pg_sync.source.run(f"{SOURCE}; insert into meeting values (9, 'U'), (null, 'U')")
    pg_sync.target.run(f"{TARGET}; create table exam (like meeting)")
    pg_sync.define(children={"meetings": MEETINGS, "exams": MEETINGS | {"table": "exam"}})

    assert await pg_sync.run() == {"inserted": 2} and connections(pg_sync) == 2
    assert pg_sync.rows(table="meeting") == pg_sync.rows(table="exam") == [(1, "MW"), (2, "TR")]
    assert pg_sync.outcome.messages == [
        f"Left out 2 rows of {child} with no parent that has the same id." for child in ("meetings", "exams")
    ]


async def test_a_run_that_gave_way_to_a_waiting_lock_is_repeated_on_one_connection(school, monkeypatch):
    monkeypatch.setattr(scanner, "MANY_RECORDS", 1)
    monkeypatch.setattr(scanner, "NEAR", 60)
    school.source.run(CHANGE)
    school.define(children={"meetings": MEETINGS | {"query": "select meeting.* from meeting join section using (id)"}})
    waiting, opened = [], second.SecondConnection.open

    def queue_a_lock_and_open(connection):
        waiting.append(threading.Thread(target=school.source.run, args=["begin; lock section; commit"]))
        waiting[-1].start()
        time.sleep(0.2)
        return opened(connection)

    monkeypatch.setattr(second.SecondConnection, "open", queue_a_lock_and_open)

    assert await school.run() == {"updated": 2} and len(waiting) == 1
    waiting[0].join()


@pytest.mark.parametrize(
    ("costs", "is_parallel", "round_trip", "shared"),
    [
        ([20_000, 50_000, 25_000], True, 0.001, [2, 0]),
        ([20_000, 50_000, 25_000], True, 0.02, []),
        ([90_000, 5_000], True, 0.001, []),
        ([90_000, 5_000], False, 0.02, [1]),
        ([90_000], False, 0.001, []),
        ([300, 300], False, 0.001, []),
    ],
)
def test_it_gets_the_lighter_half_unless_the_servers_workers_would_do_better(costs, is_parallel, round_trip, shared):
    assert (
        second.share([Plan(1, cost, frozenset(), is_parallel, math.inf, False, 0) for cost in costs], round_trip)
        == shared
    )
