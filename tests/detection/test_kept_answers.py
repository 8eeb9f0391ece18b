"""A slow PostgreSQL query is not run again while its tables stay the same, unless it can change by itself."""

import pytest

from importer import connect
from importer.databases.postgresql import answers
from importer.databases.postgresql.link import Link
from importer.databases.postgresql.scanner import PostgresScanner
from tests.support.foreign import link_tables

SOURCE = """
    create type kind as enum ('Lecture', 'Lab');
    create table section (id integer primary key, room text, spare text, kind kind);
    insert into section values (1, 'A1', 'S1', 'Lecture'), (2, 'A2', 'S2', 'Lab');
    create table room (code text, name text);
    insert into room values ('A1', 'Hall'), ('A2', 'Annex');
    create table other (n integer);
    create view offered as
    select id, coalesce((select max(name) from room where code = room), room) || ' ' || kind as room from section
    order by id limit 1;
"""


@pytest.fixture
def summed(monkeypatch):
    """The times that the source's query is run for its total. Every query passes for a slow one."""
    runs, fetch = [], Link.fetch_binary

    async def watched(link, sql):
        runs.extend([sql] if link.name == "sis" and "sum(h)" in sql else [])
        return await fetch(link, sql)

    async def as_on_a_standby(*_):
        """The server's statistics would otherwise give most changes away."""

    monkeypatch.setattr(Link, "fetch_binary", watched)
    monkeypatch.setattr(PostgresScanner, "rows_written", as_on_a_standby)
    monkeypatch.setattr(answers, "_MOST_OF_THE_TIME", 1e6)
    return runs


@pytest.fixture
def rooms(pg_sync, summed):
    pg_sync.source.run(SOURCE)
    pg_sync.target.run("create table section (id integer primary key, room text)")
    return pg_sync


async def settle(sync, query="select * from offered"):
    sync.define(query=query, on_missing="delete", guard=False)
    for _ in range(4):
        await sync.tick()


async def as_a_reader(sync, grants):
    role = f"{sync.source.value('select current_database()')}_reader"
    sync.source.run(f"create role {role} login password 'secret'; {grants.format(role=role)}")
    await sync.databases[0].close()
    sync.databases[0] = connect(sync.source.url.replace("differ@", f"{role}:secret@"), name="sis")


async def test_it_is_run_again_only_after_a_write_to_its_tables(rooms, summed):
    await settle(rooms)
    summed.clear()
    rooms.source.run("insert into other values (1); select from section for update")
    rooms.target.run("update section set room = 'edited'")

    assert await rooms.tick() == {"updated": 1} and not summed
    assert rooms.rows() == [(1, "Hall Lecture")]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("update room set name = 'Great Hall' where code = 'A1'", ["Great Hall Lecture"]),
        ("insert into room values ('A1', 'West')", ["West Lecture"]),
        ("delete from room where code = 'A1'", ["A1 Lecture"]),
        ("truncate room", ["A1 Lecture"]),
        ("alter type kind rename value 'Lecture' to 'Talk'", ["Hall Talk"]),
        ("create table wing () inherits (room); insert into wing values ('A1', 'Wing')", ["Wing Lecture"]),
        (
            "create or replace view offered as select id, coalesce((select max(name) from room where code = room), "
            "room) || ' ' || kind as room from section order by id limit 2",
            ["Hall Lecture", "Annex Lab"],
        ),
    ],
    ids=["update", "insert", "delete", "truncate", "enum label", "child table", "a view's limit"],
)
async def test_the_next_tick_sees_a_change(rooms, summed, change, expected):
    await settle(rooms)
    summed.clear()
    assert await rooms.tick() == {} and not summed
    rooms.source.run(change)
    await rooms.tick()

    assert [room for _, room in rooms.rows()] == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("alter table section drop room; alter table section add room text default 'B'", ["B", "B"]),
        ("alter table section rename room to was; alter table section rename spare to room", ["S1", "S2"]),
        ("alter table section alter room type text using lower(room)", ["a1", "a2"]),
        ("alter table section rename to was; alter table twin rename to section", ["T1", "T2"]),
    ],
    ids=["added anew", "renamed", "rewritten", "swapped for a table of the same age"],
)
async def test_the_next_tick_sees_another_column_under_the_same_name(rooms, change, expected):
    # With a dropped column, the plan lists only the columns that are used, and so stays the same.
    rooms.source.run("""
        drop view offered; alter table section drop kind; update section set id = id;
        create table twin as select id, 'T' || id as room, 0 as gone from section; alter table twin drop gone""")
    await settle(rooms, "select id, room from section")
    rooms.source.run(change)
    await rooms.tick()

    assert [room for _, room in rooms.rows()] == expected


async def test_a_write_that_was_open_when_the_answer_was_kept_is_seen(rooms):
    with rooms.source.connect() as early:
        early.execute("savepoint s; update room set name = 'Late' where code = 'A1'")
        rooms.source.run("update room set name = 'Meanwhile' where code = 'A2'")
        await settle(rooms)
        early.commit()

    assert await rooms.tick() == {"updated": 1}


LATEST = "as 'select max(n) from other' language sql immutable"
LOOKED_UP = "returns text as 'begin return (select max(n)::text from other); end' language plpgsql immutable"


@pytest.mark.parametrize(
    ("setup", "value"),
    [
        ("", "random()"),
        ("", "now()"),
        ("", "localtimestamp"),
        ("", "('now'::text)::timestamp"),
        ("", "(select max(t) from (values (now()), (null)) v(t))"),
        ("create sequence counter", "(select last_value from counter)"),
        (f"create function latest() returns integer {LATEST}", "latest()"),
        (f"create function latest(integer) {LOOKED_UP}", "latest(id)"),
        (f"create function lower(integer) {LOOKED_UP}", "lower(id)"),
        (f"create function f(integer) {LOOKED_UP}; create operator !! (function = f, rightarg = integer)", "!! id"),
        (f"create function f(kind) {LOOKED_UP}; create cast (kind as text) with function f", "kind::text"),
        (f"create function f(integer) {LOOKED_UP}", """'"' || f(id) || '" ('"""),
        (f"create function f(integer) {LOOKED_UP}", "f(id) not in (select '0' from room)"),
        (f'create function "Is it"(integer) {LOOKED_UP}', """"Is it"(id) < all (select '1' from room)"""),
        (f"create function f(integer) {LOOKED_UP}", "select count(*) from (table room limit f(id)::int) r"),
    ],
)
async def test_a_query_that_can_change_with_no_write_to_its_tables_is_always_followed(rooms, setup, value):
    rooms.source.run(f"{setup}; create view lively as select id, ({value})::text as room from section")
    await settle(rooms, "select * from lively")

    for n in range(2):
        rooms.source.run(f"insert into other values ({n}); select setval(to_regclass('counter'), {n} + 5)")
        assert await rooms.tick() == {"updated": 2}


async def test_a_call_that_the_plan_leaves_out_is_seen_in_the_query_itself(rooms):
    rooms.source.run(f"insert into other values (1); create function f(integer) {LOOKED_UP}")
    await settle(rooms, "select id, room from section where f(id) not in (select id::text from section where id > 1)")
    rooms.source.run("update other set n = 2")

    assert await rooms.tick() == {"removed": 2, "missing": 2}


@pytest.mark.parametrize("extension", ["citext", "pg_trgm"])
async def test_an_extensions_operators_and_functions_are_believed(rooms, summed, extension):
    rooms.source.run(f"create extension {extension}")
    await settle(rooms)
    summed.clear()

    assert await rooms.tick() == {} and not summed


async def test_a_foreign_table_is_always_read(rooms, new_database):
    (sis := new_database("postgresql")).run("create table far (id integer, room text); insert into far values (1, 'A')")
    link_tables(rooms.source, sis)
    await settle(rooms, "select far.* from far join section using (id)")
    sis.run("update far set room = 'B'")

    assert await rooms.tick() == {"updated": 1}


@pytest.mark.parametrize(
    "grants",
    [
        "",
        "grant select (id, room, kind) on section to {role}; grant select on room to {role}",
        "grant select on section, room to {role}; alter table room enable row level security",
        "grant select on section, room to {role}; revoke select on pg_proc from public",
        "create schema hidden; alter table room set schema hidden; grant select on section, hidden.room to {role}",
    ],
    ids=["the view alone", "some columns", "row security", "no catalogue", "no schema"],
)
async def test_an_account_that_cannot_see_all_behind_a_view_runs_the_query(rooms, grants):
    await as_a_reader(rooms, f"grant select on offered to {{role}}; {grants}")
    await settle(rooms)
    rooms.source.run(f"update {'hidden.' * ('hidden' in grants)}room set name = 'Gym'")

    assert await rooms.tick() == {"updated": 1}


async def test_an_answer_is_not_kept_for_ever(rooms, summed, monkeypatch):
    await settle(rooms)
    summed.clear()
    monkeypatch.setattr(answers, "_SECONDS_KEPT", 0)

    assert await rooms.tick() == {} and len(summed) == 1


async def test_tables_that_are_large_beside_the_query_are_not_gone_through(rooms, summed, monkeypatch):
    monkeypatch.setattr(answers, "_PAGES_A_SECOND", 1e-7)
    await settle(rooms)
    summed.clear()

    assert await rooms.tick() == {} and len(summed) == 1
