"""Sources that cannot sum hashes: their children are read alone where that is safe, and their scans are exact."""

import sqlite3
from contextlib import closing

import pytest

from differ.detection.narrowing import DetectionState
from importer.databases import mysql_scanner
from importer.databases.local_scanner import LocalScanner
from importer.databases.selection import Expression, Selection
from importer.databases.sqlite import pages
from importer.errors import DatabaseError, ImporterError
from importer.read import orphans
from importer.read.records import SourceRecords
from tests.support.syncing import Sync

MEETINGS = {"meetings": {"table": "meeting", "query": "select * from meeting", "join": ["crn"], "link": {"crn": "crn"}}}
BLIND_TO_CASE = {"sqlite": "text collate nocase", "mariadb": "varchar(9) collate utf8mb4_general_ci"}


@pytest.fixture
async def syncs(new_database):
    made = []

    def make(engine):
        made.append(Sync(new_database(engine), new_database("postgresql")))
        return made[-1]

    yield make
    for sync in made:
        await sync.close()


@pytest.fixture
def statements(monkeypatch):
    """The queries that scanners send."""
    sent, rows = [], LocalScanner._rows
    monkeypatch.setattr(LocalScanner, "_rows", lambda scanner, sql: (sent.append(sql), rows(scanner, sql))[1])
    monkeypatch.setattr(pages, "read", lambda *given, read=pages.read: (sent.append(given[1]), read(*given))[1])
    return sent


def tree(sync, section, meeting=None, **keys):
    sync.tables(f"crn {section}, seats integer", "crn text primary key, seats integer")
    sync.tables(f"crn {meeting or section}, room text", "crn text, room text", name="meeting")
    sync.define(key=["crn"], children=MEETINGS, on_missing="delete", guard="off", **keys)


async def settle(sync):
    """Tick until only changes are compared."""
    await sync.tick()
    assert (await sync.tick(), await sync.tick(), sync.outcome.compared) == ({}, {}, 0)


@pytest.mark.parametrize("engine", BLIND_TO_CASE)
async def test_a_child_is_read_alone_until_a_code_needs_the_sources_own_join(syncs, statements, engine):
    sync = syncs(engine)
    tree(sync, BLIND_TO_CASE[engine])
    sync.source.run("insert into section values ('A1', 1), ('B2', 2); insert into meeting values ('A1', 'x')")
    await settle(sync)
    assert not any("JOIN" in sql for sql in statements)

    sync.source.run("update meeting set crn = 'a1'; insert into meeting values ('b2', 'y')")
    assert await sync.tick() == {"updated": 1}
    assert await sync.run(keys=["A1"]) == await sync.run() == {}
    assert sync.rows(table="meeting") == [("A1", "x"), ("B2", "y")]
    await settle(sync)


@pytest.mark.parametrize("engine", BLIND_TO_CASE)
async def test_a_number_joins_its_text_as_the_source_has_it(syncs, engine):
    sync = syncs(engine)
    tree(sync, "integer", "varchar(9)")
    sync.source.run("insert into section values (7, 1); insert into meeting values ('007', 'x')")
    assert await sync.run(keys=["7"]) == {"inserted": 1}
    await settle(sync)
    assert sync.rows(table="meeting") == [("7", "x")]


@pytest.mark.parametrize("engine", BLIND_TO_CASE)
async def test_padded_codes_are_found_in_a_child_that_is_read_alone(syncs, statements, engine):
    sync = syncs(engine)
    tree(sync, "varchar(9)", trim=True)
    sync.source.run("insert into section values (' A1', 1), ('B2', 2); insert into meeting values ('A1  ', 'x')")
    await settle(sync)
    sync.source.run("update meeting set room = 'y'; insert into meeting values (' B2', 'z'), ('C3', 'orphan')")
    assert await sync.tick() == {"updated": 2}
    sync.source.run("insert into section values ('C3 ', 3)")
    assert await sync.tick() == {"inserted": 1}
    assert sync.rows(table="meeting") == [("A1", "y"), ("B2", "z"), ("C3", "orphan")]
    assert not any("JOIN" in sql for sql in statements)


async def test_a_child_with_far_more_rows_than_the_scope_is_joined(syncs, statements):
    sync = syncs("sqlite")
    tree(sync, "text")
    sync.source.insert("section", [("1", 1)])
    sync.source.insert("meeting", [(str(n), "x") for n in range(300)])
    await settle(sync)
    assert "JOIN" in [sql for sql in statements if "room" in sql][-1]
    assert sync.rows(table="meeting") == [("1", "x")]


@pytest.mark.parametrize("engine", [*BLIND_TO_CASE, "postgresql"])
async def test_a_row_that_belongs_to_no_record_cannot_fail_the_run(syncs, statements, engine):
    sync = syncs(engine)
    tree(sync, "varchar(9)")
    sync.source.run("create table room (code varchar(9), seats bigint)")
    sync.source.insert("room", [("x", 1), ("y", -(2**63))])
    sync.source.run("insert into section values ('A1', 1); insert into meeting values ('A1', 'x')")
    query = "select crn, (select abs(seats) from room where code = room) as room from meeting"
    sync.define(key=["crn"], children={"meetings": MEETINGS["meetings"] | {"query": query}})
    await settle(sync)

    sync.source.run("update meeting set room = 'y'")
    with pytest.raises(DatabaseError, match=r"overflow|out of range"):
        await sync.tick()
    sync.source.run("update meeting set room = 'x'")
    statements.clear()
    await settle(sync)
    assert not any("JOIN" in sql for sql in statements)

    sync.source.run("insert into meeting values ('B2', 'y'); update section set seats = 2")
    assert (await sync.tick(), await sync.run()) == ({"updated": 1}, {})


@pytest.mark.parametrize(
    ("engine", "section", "meeting", "query", "codes"),
    [
        (
            "sqlite",
            "integer",
            "text",
            "select crn, '' room from section where 0 union all select * from meeting",
            "8 008",
        ),
        (
            "sqlite",
            "text",
            "integer",
            "select crn, '' room from section where 0 union all select * from meeting",
            "9 9",
        ),
        ("mariadb", BLIND_TO_CASE["mariadb"], "varchar(9) collate latin1_bin", "select * from meeting", "A1 a1"),
    ],
)
async def test_a_run_for_one_key_finds_the_children_that_a_whole_one_does(
    syncs, engine, section, meeting, query, codes
):
    sync, (ours, theirs) = syncs(engine), codes.split()
    tree(sync, section, meeting)
    sync.source.run(f"insert into section values ('{ours}', 1); insert into meeting values ('{theirs}', 'x')")
    sync.define(key=["crn"], children={"meetings": MEETINGS["meetings"] | {"query": query}})
    assert (await sync.run(), await sync.run(keys=[ours])) == ({"inserted": 1}, {})
    assert sync.rows(table="meeting") == [(ours, "x")]


@pytest.mark.parametrize("engine", [*BLIND_TO_CASE, "postgresql"])
async def test_a_null_key_is_no_childs_parent(syncs, engine):
    sync = syncs(engine)
    tree(sync, "varchar(9)")
    sync.source.run(
        "insert into section values ('1', 1), (null, 2); insert into meeting values ('1', 'x'), (null, 'y')"
    )
    await sync.tick()
    assert sync.outcome.messages == ["Left out 1 row of meetings with no parent that has the same crn."]
    sync.source.run("update meeting set crn = '1.0' where crn = '1'")
    for attempt in (sync.tick, sync.run):
        with pytest.raises(ImporterError, match="none has a parent"):
            await attempt()
    assert sync.rows(table="meeting") == [("1", "x")]


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
async def test_a_record_with_no_children_does_not_put_a_working_join_in_doubt(syncs, engine, monkeypatch):
    sync, counted, count = syncs(engine), [], orphans._count
    tree(sync, "text")
    sync.source.insert("section", [(str(n), n) for n in range(5)])
    sync.source.run("insert into meeting select crn, 'x' from section")
    await sync.tick()
    monkeypatch.setattr(orphans, "_count", lambda *given: counted.append(given) or count(*given))

    sync.source.run("insert into section values ('9', 9); delete from meeting where crn = '1'")
    assert await sync.tick() == {"inserted": 1, "updated": 1} and not counted
    sync.source.run("update meeting set crn = crn || '.0'")
    with pytest.raises(ImporterError, match="none has a parent"):
        await sync.tick()


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
async def test_a_grandchild_needs_a_parent_and_not_only_a_record(syncs, engine):
    sync = syncs(engine)
    tree(sync, "text")
    sync.tables("crn text, name text", name="teacher")
    teachers = {"table": "teacher", "query": "select * from teacher", "join": ["crn"], "link": {"crn": "crn"}}
    sync.define(key=["crn"], children={"meetings": MEETINGS["meetings"] | {"children": {"teachers": teachers}}})
    sync.source.run(
        "insert into section values ('1', 1), ('2', 2); insert into meeting values ('1', 'x');"
        "insert into teacher values ('1', 'Ann'), ('2', 'Bob')"
    )
    await sync.run()
    assert sync.outcome.messages == ["Left out 1 row of meetings.teachers with no parent that has the same crn."]
    sync.source.run("delete from teacher where crn = '1'")
    with pytest.raises(ImporterError, match="none has a parent"):
        await sync.run()


LOOKALIKES = [
    "1",
    "'1'",
    "null",
    "'null'",
    "''",
    "'a' || char(0) || 'b'",
    "'a' || char(0) || 'c'",
    "'\"é\\' || char(10)",
]


@pytest.mark.parametrize("more", [["0.1", "0.10000000000000002", "9e999"], ["x'00'", "null", "x'01'"]])
@pytest.mark.parametrize("item", [pages._ITEM, pages._WITHOUT_BLOBS], ids=["as here", "as in newer versions"])
async def test_sqlite_shows_every_change_to_a_value_of_any_type(new_database, monkeypatch, item, more):
    monkeypatch.setattr(pages, "_ITEM", item)
    sync = Sync(new_database("sqlite"), new_database("sqlite"))
    sync.tables("id integer primary key, value")
    sync.source.run("insert into section values (1, 'first'), (2, 'stays')")
    sync.define(guard="off")
    await settle(sync)
    for value in (*LOOKALIKES, *more, "'last'"):
        sync.source.run(f"update section set value = {value} where id = 1")
        await sync.tick()
        assert sync.outcome.compared == 1, value
        assert (await sync.tick(), sync.outcome.compared) == ({}, 0) or sync.outcome.counts.rejected, value
    sync.assert_equal()
    await sync.close()


async def test_a_sqlite_row_keeps_its_hash_whatever_else_is_on_its_page(new_database, monkeypatch):
    monkeypatch.setattr(pages, "_FIRST_ROWS", 2)
    monkeypatch.setattr(pages, "_BYTES_A_PAGE", 20)
    sync = Sync(new_database("sqlite"), new_database("sqlite"))
    sync.tables("id integer primary key, value")
    values = ["a", None, 1, 2, None, None, 0.1 + 0.2, "b", b"1", 2**63 - 1, "1", ""]
    sync.source.insert("section", [(2 * n, value) for n, value in enumerate(values)])
    sync.define()
    await settle(sync)
    for n, value in enumerate(reversed(values)):
        sync.source.insert("section", [(2 * n + 1, value)])
        assert (await sync.tick(), sync.outcome.compared) == ({"inserted": 1}, 1)
    assert sync.rows() == sync.source.rows("select * from section order by id")
    await sync.close()


async def test_sqlite_counts_identical_rows_and_keeps_the_quotes_of_json(syncs):
    sync = syncs("sqlite")
    tree(sync, "text")
    sync.source.run("insert into section values ('A1', 1); insert into meeting values ('A1', 'x')")
    await settle(sync)
    for change in ("insert into meeting select * from meeting", "delete from meeting where rowid = 1"):
        sync.source.run(change)
        assert await sync.tick() == {"updated": 1}
        sync.assert_equal(table="meeting")

    sync.source.run("alter table section add column quoted as (json_quote(crn))")
    sync.define(key=["crn"], query="select quoted as crn, seats from section")
    await sync.tick()
    sync.source.run("insert into section values ('B2', 2)")
    await sync.tick()
    assert sync.rows("crn") == [('"A1"',), ('"B2"',), ("A1",)]


@pytest.mark.parametrize("key", ["B,2", "B\n2", "É2", "B?", "", " b ", '"B', "0\r"])
async def test_mysql_follows_a_key_that_a_packed_scan_may_not_carry(syncs, key):
    sync = syncs("mariadb")
    sync.tables("id varchar(9), seats integer")
    sync.source.insert("section", [("A1", 1)])
    sync.define()
    await settle(sync)
    sync.source.insert("section", [(key, 2)])
    assert await sync.tick() == {"inserted": 1}
    await settle(sync)
    sync.assert_equal()


async def test_mysql_packs_a_key_that_begins_as_a_compressed_file_does(syncs):
    sync = syncs("mariadb")
    sync.tables("id varchar(9), seats integer")
    sync.source.insert("section", [("x^2", 1)])
    sync.define()
    await settle(sync)


@pytest.mark.parametrize("type", ["integer(5) zerofill", "bigint unsigned", "varbinary(20)"])
async def test_mysql_packs_a_key_only_as_the_driver_gives_it(syncs, type):
    sync = syncs("mariadb")
    sync.tables(f"id {type}, seats integer", "id text, seats integer")
    sync.source.run("insert into section values (1, 1)")
    sync.define()
    await settle(sync)
    sync.source.run(f"insert into section values ({2**64 - 1 if 'unsigned' in type else 2}, 2)")
    assert await sync.tick() == {"inserted": 1}
    await settle(sync)


@pytest.mark.parametrize("room", [56, 55, 37, 4])
async def test_mysql_takes_no_scan_that_was_cut_off_for_a_whole_one(syncs, statements, monkeypatch, room):
    monkeypatch.setattr(mysql_scanner, "_FOR_MARIADB", f"SET STATEMENT group_concat_max_len = {room} FOR")
    sync = syncs("mariadb")
    sync.tables("id integer primary key, seats integer")
    sync.source.insert("section", [(1, 1), (2, 2), (3, 3)])
    sync.define()
    await settle(sync)
    assert ("GROUP_CONCAT" in statements[-1]) == (room >= 3 * len("1,0123456789abcdef\n") - 1)
    sync.source.run("update section set seats = 9 where id = 3")
    assert (await sync.tick(), sync.outcome.compared) == ({"updated": 1}, 1)


MYSQL_VALUES = {
    "integer(5) zerofill": [7],
    "bigint": [-(2**63), 2**63 - 1],
    "bigint unsigned": [2**64 - 1, 1],
    "decimal(30, 10)": ["-12345678901234567890.0123456789", "0"],
    "date": ["2027-01-02", "0000-00-00", "2027-00-10"],
    "time(3)": ["08:00:00.5", "-01:30:00", "838:59:59"],
    "datetime(6)": ["2027-01-02 03:04:05.000006", "2027-01-02", "0000-00-00"],
    "timestamp null": ["2027-01-02 03:04:05"],
    "double": [0.1 + 0.2],
    "char(5) character set latin1": ["é ", "ÿþý"],
    "varchar(9) character set utf16": ["😀", ""],
    "text": ["a\0b", "\1", "NULL"],
    "varchar(9)": ["\1", "\r\n,"],
    "varbinary(9)": [b"\xfd\xfe\xff", b"A"],
    "enum('b', '1')": ["1", "b"],
}


async def read_by_the_scanner_and_by_the_driver(sync, query):
    async with sync.databases[0].snapshot() as reader:
        columns = tuple(Expression(*column) for column in await reader.describe(query))
        batches = [batch.columns async for batch in reader.scanner().read(Selection((), (), columns, f"({query}) q"))]
        rows = [row for batch in batches for row in zip(*batch)], await reader.fetch(query)
    return [sorted(map(repr, each)) for each in rows]


@pytest.mark.parametrize("room", [10**6, 4], ids=["as one value", "a value a row"])
async def test_packed_mysql_values_are_those_that_the_driver_gives(syncs, monkeypatch, room):
    monkeypatch.setattr(mysql_scanner, "_FOR_MARIADB", f"SET STATEMENT group_concat_max_len = {room} FOR")
    monkeypatch.setattr(mysql_scanner, "BATCH", 2)
    sync = syncs("mariadb")
    for n, (type, values) in enumerate(MYSQL_VALUES.items()):
        sync.source.run(f"create table t{n} (id integer, v {type})")
        sync.source.insert(f"t{n}", list(enumerate([*values, None])))
        ours, theirs = await read_by_the_scanner_and_by_the_driver(sync, f"select id, v, -id / 7 as part from t{n}")
        assert ours == theirs and len(ours) == len(values) + 1, type


async def test_a_mysql_value_that_is_longer_than_the_server_expects_stays_in_its_row(syncs):
    sync = syncs("mariadb")
    sync.tables("id integer primary key, title varchar(200)", "id text primary key, title text")
    sync.source.insert("section", [(n, "x" * (150 if n in (2, 5) else 1)) for n in range(9)])
    query = "select json_set('{}', '$.id', id, '$.a', title) as id, json_set('{}', '$.a', title) as title from section"
    sync.define(query=query)
    assert await sync.run() == {"inserted": 9}
    await settle(sync)
    assert sync.rows() == sorted(sync.source.rows(query))


async def test_mysql_text_that_is_not_unicode_fails_the_run_in_plain_words(syncs):
    sync = syncs("mariadb")
    sync.tables("id integer, title varchar(9) character set ucs2", "id integer, title text")
    sync.source.run("insert into section values (1, _ucs2 x'd800')")
    sync.define()
    with pytest.raises(DatabaseError, match="not valid Unicode"):
        await sync.run()


async def test_a_mysql_row_that_is_too_long_to_pack_still_arrives(syncs):
    sync = syncs("mariadb")
    sync.source.run("create table long_rows (id integer, a longtext)")
    sync.source.run("insert into long_rows values (1, 'x'), (2, repeat('y', @@max_allowed_packet * 0.6)), (3, null)")
    ours, theirs = await read_by_the_scanner_and_by_the_driver(sync, "select id, a, a as b from long_rows")
    assert [len(row) for row in ours] == [len(row) for row in theirs] and len(ours) == 3


async def test_text_that_cannot_be_decoded_leaves_no_lock_on_the_file(new_database):
    sync = Sync(new_database("sqlite"), new_database("sqlite"))
    sync.tables("id integer primary key, title text")
    sync.source.run("insert into section values (1, 'A'), (2, cast(x'ff41' as text)), (3, 'C')")
    sync.define()
    with pytest.raises(DatabaseError, match="UTF-8") as failure:
        await sync.tick()
    with closing(sqlite3.connect(sync.source.url.removeprefix("sqlite:///"), timeout=0)) as application:
        assert application.execute("delete from section").rowcount == 3, failure
        application.commit()
    await sync.close()


@pytest.mark.parametrize(
    ("before", "then"),
    [
        ("select", "update section set touched = '2022-01-01' where crn = '1'"),
        ("delete from section where crn = '1'", "insert into section values ('1', '2022-01-01')"),
        ("update meeting set days = 'too long' where crn = '1'", "select"),
    ],
    ids=["changed", "returned", "rejected"],
)
async def test_a_tick_by_activity_date_checks_a_join_before_rows_are_lost(pg_sync, before, then):
    sync = pg_sync
    sync.tables("crn text primary key, touched timestamp")
    sync.tables("crn text, days text", "crn text, days varchar(3)", name="meeting")
    sync.source.run("""
        insert into section select n, timestamp '2020-01-01' + n * interval '1 day' from generate_series(1, 5) n;
        insert into meeting select crn, 'x' from section where crn <> '5'""")
    sync.define(key=["crn"], children=MEETINGS)
    sync.watch(activity_date="touched")
    await sync.tick()
    sync.source.run(before)
    await sync.tick(full=True)
    sync.source.run(f"update meeting set crn = crn || '.0'; {then}")
    with pytest.raises(ImporterError, match="none has a parent"):
        await sync.tick()


@pytest.mark.parametrize("engine", [*BLIND_TO_CASE, "postgresql"])
async def test_trimmed_children_of_other_campuses_are_neither_imported_nor_orphans(syncs, engine, monkeypatch):
    sync = syncs(engine)
    sync.tables("crn varchar(9), campus varchar(9)")
    sync.tables("crn varchar(9), days varchar(9)", name="meeting")
    sync.source.insert("section", [("1 ", "M"), ("2", "N")])
    sync.source.insert("meeting", [(" 1", "MW"), ("2 ", "TR"), ("9", "F")])
    sync.define(key=["crn"], campus="campus", trim=True, children=MEETINGS)
    sync.watch(campuses=["M"])

    assert await sync.tick() == {"inserted": 1}
    assert sync.outcome.messages == ["Left out 1 row of meetings with no parent that has the same crn."]
    sync.source.run("update meeting set days = 'U' where days <> 'MW'")
    with monkeypatch.context() as patch:
        patch.delattr(SourceRecords, "_keep_child")  # Their rows are not even read.
        assert [await sync.tick(), await sync.tick()] == [{}, {}] and sync.outcome.compared == 0
    sync.source.run("update meeting set days = 'S'")
    assert await sync.tick() == {"updated": 1} and sync.rows(table="meeting") == [("1", "S")]
    sync.source.run("update section set campus = 'M'")
    assert await sync.tick() == {"inserted": 1} and sync.rows(table="meeting") == [("1", "S"), ("2", "S")]


async def test_a_tick_by_activity_date_checks_no_join_for_a_record_that_had_no_children(pg_sync, monkeypatch):
    pg_sync.tables("crn text primary key, touched timestamp")
    pg_sync.tables("crn text, days text", name="meeting")
    pg_sync.source.run("insert into section values ('1', '2020-01-01'), ('2', '2020-02-01')")
    pg_sync.source.run("insert into meeting values ('1', 'MW')")
    pg_sync.define(key=["crn"], children=MEETINGS)
    pg_sync.watch(activity_date="touched")
    await pg_sync.tick()
    monkeypatch.setattr(DetectionState, "_skipped", lambda *_: {})  # So the child is read, and gives no rows.
    monkeypatch.delattr(orphans, "_count")
    pg_sync.source.run("update section set touched = '2021-01-01' where crn = '2'")

    assert await pg_sync.tick() == {"updated": 1} and not pg_sync.outcome.full
