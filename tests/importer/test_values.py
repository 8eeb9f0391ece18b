"""Keys and values on which engines and drivers disagree."""

import re

import pytest

from importer.databases.catalog import Column
from importer.databases.conversion import Bad, convert
from tests.support.sql import Sql
from tests.support.syncing import Sync


async def test_keys_need_no_common_order_or_spelling(sync):
    keys = ["a", "B", "_c", "İ", "2026/FA", "00123", 'say "x", y', "b\\", ""]
    sync.tables("term integer, id text, title text", "term text, id text, title text, primary key (term, id)")
    sync.source.insert("section", [(-n, key, "x") for n, key in enumerate(keys)])
    sync.define(key=["term", "id"], on_missing="delete")
    assert await sync.tick() == {"inserted": len(keys)}
    names = sync.notes.keys("inserted")
    assert [await sync.tick(), await sync.run()] == [{}, {}]
    sync.target.run("update section set title = 'y'")
    assert await sync.run(keys=names) == {"updated": len(keys)}


async def test_keys_that_python_hashes_alike_stay_apart(sync):
    sync.tables("id bigint primary key, n integer")
    sync.source.insert("section", [(-1, -1), (-2, 0), (0, 0), (2**61 - 1, 0)])
    sync.define(on_missing="delete")
    await sync.tick()
    for change in ("update section set n = -2 where id = -1", "delete from section where id in (-2, 0)"):
        sync.source.run(change)
        await sync.tick()
        sync.assert_equal()


async def test_null_and_conflicting_keys_are_rejected_and_named(sync):
    sync.tables("id text, title text", "id integer primary key, title text")
    sync.target.insert("section", [(1, "old"), (7, "old")])
    sync.source.insert(
        "section", [(None, "n"), ("1", "a"), ("1", "b"), ("7", "x"), ("007", "x"), ("0", "z"), ("0", "z")]
    )
    sync.define(on_missing="delete")
    assert await sync.tick() == {"inserted": 1, "rejected": 3}
    assert sync.notes.reasons() == {
        "NULL": "id: is NULL, but is part of the key",
        "1": "the source has two different rows with this key",
        "7": "the target takes the keys 7 and 007 for one",
    }
    assert sync.rows() == [(0, "z"), (1, "old"), (7, "old")]
    sync.source.run("insert into section values ('00', 'other')")
    assert await sync.tick() == {"rejected": 4}
    sync.source.run("delete from section where id is null or title in ('b', 'other') or id = '7'")
    assert await sync.tick() == {"updated": 2}
    assert sync.rows() == [(0, "z"), (1, "a"), (7, "x")]


@pytest.mark.parametrize("campuses", [None, ["MAIN"]])
async def test_a_row_whose_key_was_respelled_is_repaired_not_deleted(sync, campuses):
    sync.tables("id text, campus text, title text", "id integer primary key, campus text, title text")
    sync.source.insert("section", [("007", "MAIN", "Art"), ("008", "MAIN", "Law")])
    sync.define(on_missing="delete", campus="campus")
    sync.watch(campuses=campuses)
    await sync.tick()
    sync.target.run("update section set title = 'edited' where id = 7")
    sync.source.run("update section set campus = 'NORTH' where id = '008'")
    assert await sync.tick() == {"updated": 2}
    assert sync.rows() == [(7, "MAIN", "Art"), (8, "NORTH", "Law")]


@pytest.mark.parametrize(
    ("given", "type", "stored"),
    [
        ("3.14159", "numeric(4,2)", "3.14"),
        ("2.675", "numeric(4,2)", "2.68"),
        ("3.0", "integer", "3"),
        ("9007199254740993", "bigint", "9007199254740993"),
        ("1234567890123456789", "numeric", "1234567890123456789"),
        ("2027-01-04 12:00:00.1234567", "timestamp", "2027-01-04 12:00:00.123457"),
        ("2027-01-04 12:00:00+05:00", "timestamp", "2027-01-04 07:00:00"),
        ("9999-12-31", "date", "9999-12-31"),
        ("11-JAN-2027", "date", "2027-01-11"),
        ("800", "time", "08:00:00"),
        ("NULL", "text", "NULL"),
        ("\\N", "text", "\\N"),
        ('{"é": "数学"}', "json", '{"é": "数学"}'),
        ("ab", "char(8)", "ab"),
    ],
)
async def test_a_value_is_written_once_and_is_then_equal(sync, given, type, stored):
    sync.tables("id integer, v text", f"id integer primary key, v {type}")
    sync.source.insert("section", [(1, given)])
    sync.define()
    assert [await sync.run(), await sync.run()] == [{"inserted": 1}, {}]
    [(held,)] = sync.rows("cast(v as text)")
    # There, a column that declares no fraction has a fixed one.
    assert (re.sub(r"\.0+$", "", held) if sync.target.engine in ("mysql", "mssql") else held) == stored


@pytest.mark.parametrize(
    ("given", "type", "reason"),
    [
        ("2.75", "integer", "is not a whole number"),
        ("1,234", "numeric", "has a comma"),
        ("100", "numeric(4,2)", "is too large"),
        ("abcd", "varchar(3)", "too long"),
        ("ARRANGED", "time", "is not a time"),
        ("today", "date", "is not a date"),
        ("01/02/2027", "date", "is ambiguous"),
        ("2027-01-04 08:00", "date", "has a time of day"),
        ("5", "boolean", "is not Y/N"),
        (None, "text not null", "is NULL, but is required"),
    ],
)
async def test_a_value_that_would_lose_something_rejects_its_record_only(sync, given, type, reason):
    if type == "boolean" and sync.target.engine in ("mysql", "oracle"):
        given, reason = "maybe", "is not a number"  # A boolean is a small number there.
    sync.tables("id integer, v text", f"id integer primary key, v {type}")
    sync.source.insert("section", [(1, given), (2, "x" if given is None else None)])
    sync.define()
    assert await sync.run() == {"inserted": 1, "rejected": 1}
    assert reason in sync.notes.reasons()["1"]


async def test_a_nul_character_is_rejected(new_database, target):
    sync = Sync(new_database("sqlite"), target)
    sync.tables("id integer, v text")
    sync.source.insert("section", [(1, "a\0b"), (2, "b")])
    sync.define()
    assert await sync.run() == {"inserted": 1, "rejected": 1}
    await sync.close()


async def test_floats_and_a_late_fraction_are_exact(sync):
    sync.tables("id integer, f double precision, n numeric")
    sync.source.insert("section", [*((n, 0.1 + 0.2, n) for n in range(1000)), (1000, 1e22, 2.75)])
    sync.define()
    assert [await sync.run(), await sync.run()] == [{"inserted": 1001}, {}]
    sync.assert_equal("id, f, cast(n as double precision)")


POSTGRES_CHANGES = [
    ("numeric", "1.5", "-1.5"),
    ("numeric", "3.1", "3.4"),
    ("numeric", "3.0", "3.00"),
    ("numeric", "NaN", None),
    ("jsonb", '{"a": 1.5}', '{"a": -1.5}'),
    ("json", '{"a":1}', '{"a": 1}'),
    ("bigint", "1", "4294967296"),
    ("bigint", "-1", "4294967295"),
    ("bigint", "9223372036854775807", "-9223372036854775808"),
    ("float8", "0", None),
    ("float8", "NaN", "Infinity"),
    ("real", "0.1", "0.2"),
    ("interval", "1 mon", "30 days"),
    ("text", "", None),
    ("text", None, "<null>"),
    ("text collate blind", "a", "A"),
    ("char(5)", "a", "b"),
    ("date", "9999-12-31", "infinity"),
    ("date", "1999-12-31", None),
    ("time", "24:00", "00:00"),
    ("timestamp", "2000-01-01 00:00:00.000001", "2000-01-01 01:11:34.967296"),
    ("timestamptz", "2027-01-04 12:00+05", "2027-01-04 12:00+04"),
    ("boolean", "false", None),
    ("integer[]", "{1,2}", "{2,1}"),
    ("uuid", "00000000-0000-0000-0000-000000000001", "00000000-0000-0000-0000-000000000002"),
    ("bytea", "\\x00", "\\x0000"),
    ("mood", "calm", "cross"),
    ("code", "abc", "abd"),
]


async def test_a_tick_sees_changes_that_postgresql_s_own_hashes_miss(pg_sync):
    for side in (pg_sync.source, pg_sync.target):
        side.run(
            "create collation blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
            "create type mood as enum ('calm', 'cross'); create domain code as varchar(3);"
        )
    pg_sync.target.run(f"alter database {pg_sync.target.url.rpartition('/')[2]} set timezone = 'Asia/Tokyo'")
    pg_sync.tables("id integer primary key, " + ", ".join(f"c{n} {case[0]}" for n, case in enumerate(POSTGRES_CHANGES)))
    pg_sync.source.insert("section", [(1, *(case[1] for case in POSTGRES_CHANGES))])
    pg_sync.define()
    assert await pg_sync.tick() == {"inserted": 1}
    for n, (type, _, after) in enumerate(POSTGRES_CHANGES):
        pg_sync.source.rows(f"update section set c{n} = ?", after)
        assert await pg_sync.tick() == {"updated": 1}, type
        assert await pg_sync.tick() == {} and pg_sync.outcome.compared == 0, type
        pg_sync.assert_equal(f"c{n}" if type == "timestamptz" else f"c{n}::text")


async def test_a_value_that_only_the_server_can_judge_is_rejected_alone(pg_sync):
    pg_sync.tables("id integer, v text", "id integer, v jsonb")
    pg_sync.source.insert("section", [(1, '{"b":1,  "a":2}'), (2, "{oops"), (3, None)])
    pg_sync.define()
    assert [await pg_sync.run(), await pg_sync.run()] == [{"inserted": 2, "rejected": 1}, {"rejected": 1}]


async def test_values_that_shift_between_columns_or_rows_are_changes(sync):
    sync.tables("id integer primary key, a text, b text")
    sync.source.insert("section", [(1, "ab", "c"), (2, "a|b", "c"), (3, "x", "y"), (4, "R1", "z"), (5, "R2", "z")])
    sync.define()
    await sync.tick()
    sync.source.insert(
        "section", [(1, "a", "bc"), (2, "a", "b|c"), (3, "y", "x"), (4, "R2", "z"), (5, "R1", "z")], replace=True
    )
    assert await sync.tick() == {"updated": 5}


@pytest.mark.parametrize(
    ("kind", "given", "stored"),
    [
        *(
            ("time", given, "08:00:00")
            for given in ("0800", "800", 800, "8:00", "8:00AM", "8 a.m.", "1900-01-01 08:00:00")
        ),
        ("time", "12:30 am", "00:30:00"),
        ("time", "9:00PM", "21:00:00"),
        ("time", "08.00.00.000000", "08:00:00"),
        *(("time", given, Bad) for given in ("8", 8, "0860", "2500", "13:00 PM", "2027-01-04", True)),
        *(("boolean", given, True) for given in ("Y", " y ", "TRUE", 1)),
        ("boolean", "N", False),
        ("boolean", " ", None),
        *(
            ("date", given, "2027-01-31")
            for given in ("1/31/2027", "31.01.2027", "Jan 31, 2027", "20270131", "2027/1/31")
        ),
        *(("date", given, Bad) for given in ("0000-00-00", "31-JAN-27", "2027-02-30", 1.5)),
        ("timestamp", "2027-01-31 10.30", "2027-01-31 10:30:00"),
        *(("timestamp", given, Bad) for given in ("2027-01-31-05:00", "2027013110300")),
        *(("integer", given, Bad) for given in ("1_000", "1e9999", "NaN", "٣")),
    ],
)
def test_values_as_sources_write_them(kind, given, stored):
    converted = convert(Column("c", kind), given)
    assert isinstance(converted, Bad) if stored is Bad else converted == stored


@pytest.mark.parametrize(
    ("type", "value", "typed"),
    [
        ("uuid", "00000000-0000-0000-0000-00000000000a", "00000000-0000-0000-0000-00000000000A"),
        ("bytea", b"\xff", "ff"),
    ],
)
async def test_a_typed_key_is_read_as_its_column_would_be(pg_sync, type, value, typed):
    pg_sync.tables(f"id {type} primary key")
    pg_sync.source.insert("section", [(value,)])
    pg_sync.define()
    assert await pg_sync.run(keys=[typed]) == {"inserted": 1}


@pytest.fixture(params=["type", "collation"])
def caseless(request, target):
    """A type of text that ignores letter case."""
    if request.param == "type" and target.engine == "postgresql":
        target.run("create extension citext")
        return "citext"
    if type(target) is Sql and target.engine == "postgresql":
        target.run("create collation nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
    elif request.param == "collation":
        pytest.skip("only PostgreSQL's own target has a second way")
    return "text collate nocase"


@pytest.mark.parametrize("on_missing", ["keep", "delete"])
async def test_a_key_whose_case_the_target_ignores_is_that_row_s(sync, caseless, on_missing):
    sync.tables("term integer, id text, title text", f"term integer, id {caseless}, title text, unique (term, id)")
    sync.target.insert("section", [(1, "pat@example.edu", "old"), (2, "PAT@example.edu", "old")])
    sync.source.insert("section", [(term, "Pat@example.edu", "new") for term in (1, 2, 3)])
    sync.define(key=["term", "id"], on_missing=on_missing)
    assert [await sync.tick(), await sync.tick(), await sync.run()] == [{"inserted": 1, "updated": 2}, {}, {}]
    sync.target.run("update section set title = 'edited' where term = 1")
    assert await sync.tick() == {"updated": 1}
    assert sync.rows() == [(1, "pat@example.edu", "new"), (2, "PAT@example.edu", "new"), (3, "Pat@example.edu", "new")]
    sync.source.insert("section", [(1, "PAT@example.edu", "other")])
    assert await sync.tick() == {"rejected": 1}


async def test_so_is_a_lookup_s_code(sync, caseless):
    sync.tables("id integer, email text", "id integer primary key, person_id integer")
    sync.target.run(f"create table person (id serial primary key, email {caseless} unique)")
    sync.target.run("insert into person (email) values ('pat@example.edu')")
    sync.source.insert("section", [(1, "Pat@example.edu"), (2, "Lee@example.edu")])
    person = {"from": ["email"], "table": "person", "match": ["email"], "take": "id", "unknown": "create"}
    sync.define(lookups={"person_id": person})
    assert [await sync.run(), await sync.run()] == [{"inserted": 2}, {}]
    assert sync.rows() == [(1, 1), (2, 2)]
