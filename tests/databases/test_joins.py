"""How the scope and the joins reach the source: padding, indexes, and rows that have no parent."""

import sqlite3
from contextlib import closing

import pytest

from importer import ImporterError
from importer.databases.oracle import OracleDialect
from tests.databases.engines import only, read
from tests.support.site import wait_until

PADDED = ["2271", "2271 ", " 2271", "  2271", " 2271  ", "   2271 ", "2271" + " " * 20, " " * 20 + "2271"]
IN_FILES = ["2271\t", "\t2271", "2271\r\n", "\xa02271", "2271\xa0", "\n 2271 \xa0\t"]
OTHERS = ["2270", "2272", " 2270", "\t2272", "22710", "2271 A", "22\t71", "227", " ", None]


@only("postgresql", "mysql", "odbc", "sqlite")
async def test_a_padded_term_is_in_scope_in_any_collation(sis, database, request):
    engine, collations, padded = request.node.callspec.params["sis"], [""], PADDED
    if engine == "postgresql":
        sis.run("create collation blind_to_spaces (provider = icu, locale = 'und-u-ka-shifted')")
        collations += ['collate "und-x-icu"', "collate blind_to_spaces"]
    elif engine == "sqlite":
        collations, padded = ["", "collate nocase"], PADDED + IN_FILES
    for collation in collations:
        table = sis.create({"id": "integer", "term": f"varchar(30) {collation}"}, list(enumerate(padded + OTHERS)))
        condition = database.dialect.among_trimmed("term", "text", ["2271", "9999"])
        found = await read(database, f"select id from {table} where {condition} order by id")
        assert found == [(n,) for n in range(len(padded))]


@only("mysql", "sqlite")
async def test_an_index_serves_a_trimmed_term(sis, database, request):
    table = sis.create({"term": "varchar(6)", "id": "integer"}, [(str(2000 + n // 20), n) for n in range(1200)])
    sis.run(f"create index by_term on {table} (term)")
    query = f"select * from (select * from {table}) q where {database.dialect.among_trimmed('term', 'text', ['2059'])}"
    if request.node.callspec.params["sis"] == "sqlite":
        assert "MULTI-INDEX OR" in str(sis.run(f"explain query plan {query}"))
    else:
        assert sis.run(f"explain {query}")[0][3:6] == ("range", "by_term", "by_term")


def test_on_oracle_a_blank_joins_a_blank_and_null_joins_nothing():
    with closing(sqlite3.connect(":memory:")) as oracle:
        oracle.create_function("trim", 1, lambda text: (text and text.strip(" ")) or None)
        same = " = ".join(OracleDialect().trimmed(side, "text") for side in (":ours", ":theirs"))
        pairs = [(" ", "  "), (" a", "a "), (" ", "a"), (" ", None), (None, None)]
        joined = [oracle.execute(f"select {same}", {"ours": a, "theirs": b}).fetchone()[0] for a, b in pairs]
    assert joined == [1, 1, 0, None, None]


def define(sync, **keys):
    sync.target.run(
        "create table section (term text, crn text, campus text, primary key (term, crn));"
        "create table meeting (term text, crn text, room text)"
    )
    meetings = {"table": "meeting", "query": "select * from meeting", "join": ["term", "crn"]}
    children = {"meetings": meetings | {"link": {"term": "term", "crn": "crn"}}}
    sync.define(key=["term", "crn"], term="term", campus="campus", trim=True, children=children, guard="off", **keys)


@pytest.mark.parametrize("crn", ["text", "char(5)"], ids=["read alone", "joined"])
async def test_other_terms_are_not_read(pg_sync, crn):
    source = pg_sync.source
    for table, column in (("section", "campus"), ("meeting", "room")):
        source.run(
            f"create table {table} as select (2000 + n / 300)::text as term, (n % 300)::text::{crn} as crn,"
            f" 'A' as {column} from generate_series(0, 17999) n; create index on {table} (term, crn); analyze {table}"
        )
    define(pg_sync)
    pg_sync.watch(terms=["2059"])

    def rows_read():
        others = "select count(*) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
        wait_until(lambda: not source.value(others), "the source's sessions to end, and so report what they read")
        return source.value("select sum(seq_tup_read + idx_tup_fetch) from pg_stat_user_tables")

    before = rows_read()
    assert [await pg_sync.tick(), await pg_sync.tick()] == [{"inserted": 300}, {}]
    await pg_sync.close()
    assert rows_read() - before < 18_000  # which one pass over one of the tables would take


async def test_rows_with_no_parent_are_counted_and_all_of_them_is_an_error(sync):
    sync.source.run(
        "create table section (term text, crn text, campus text);"
        "create table meeting (term text, crn text, room text);"
        "insert into section values ('1', '10001', 'M'), ('1', '10002', 'N'), ('2', '10001', 'M');"
        "insert into meeting values ('1', '10001', 'A'), ('1', '10002', 'B'), ('1', '9', 'C'), ('2', '9', 'D')"
    )
    define(sync)
    for campuses in (["M"], None):
        await sync.run(terms=["1"], campuses=campuses)
        assert sync.outcome.messages == ["Left out 1 row of meetings with no parent that has the same term and crn."]
    sync.watch(terms=["1"])
    await sync.tick()

    sync.source.run("update meeting set crn = crn || '.0'")
    message = (
        r"meetings: its query gives 3 rows, and none has a parent .* has '1', '10001\.0', and a parent has '1', '10001'"
    )
    for attempt in (sync.tick, sync.tick, lambda: sync.run(terms=["1"])):
        with pytest.raises(ImporterError, match=message):
            await attempt()
    assert sync.rows("room", "meeting") == [("A",), ("B",)]
    sync.source.run("delete from meeting")
    assert await sync.tick() == {"updated": 2}


@pytest.mark.parametrize("campuses", [None, ["M"]])
async def test_padding_of_any_kind_loses_no_record_and_no_child(between, campuses):
    (sync := between("sqlite", "sqlite")).source.run(
        "create table section (term varchar(9), crn varchar(9), campus varchar(9));"
        "create table meeting (term varchar(9), crn varchar(9), room varchar(9))"
    )
    define(sync, on_missing="delete")
    sync.watch(terms=["1"], campuses=campuses)
    for pad in ("", "\t", "\xa0", " \r\n"):
        sections = [("1" + pad, "1", "M"), ("1", pad + "2", "M"), ("1", "3", pad + "M"), ("1", "4" + pad, "M")]
        meetings = [("1", "1", "A"), ("1", "2", "B"), ("1", "3" + pad, "C"), (pad + "1", "4", "D")]
        sync.source.insert("section", sections, replace=True)
        sync.source.insert("meeting", meetings, replace=True)
        assert (await sync.tick(), sync.outcome.messages) == ({} if pad else {"inserted": 4}, [])
        assert await sync.run(terms=["1"], campuses=campuses) == {}
    sync.source.run("update meeting set room = 'E' where room = 'C'")
    assert await sync.tick() == {"updated": 1}
    assert sync.rows("crn, room", "meeting") == [("1", "A"), ("2", "B"), ("3", "E"), ("4", "D")]


async def test_sqlite_does_not_read_a_child_again_for_each_parent(between):
    (sync := between("sqlite", "sqlite")).source.run(
        "create table section (term text, crn text, campus text, primary key (term, crn));"
        "create table meeting (term text, crn text, room text)"
    )
    sync.target.run("create table section (term text, crn text); create table meeting (term text, crn text, room text)")
    sync.source.insert("section", [("1", f"a{n}", "M") for n in range(50)])
    sync.source.insert("meeting", [("1", f"a{n}", "A") for n in range(50)])
    ranked = "select *, row_number() over (partition by term, crn order by campus) n from section"
    meetings = {"table": "meeting", "query": "select * from meeting group by 1, 2, 3", "join": ["term", "crn"]}
    children = {"meetings": meetings | {"link": {"term": "term", "crn": "crn"}}}
    sync.define(query=f"select term, crn from ({ranked}) where n = 1", key=["term", "crn"], children=children)

    async def plan(context):
        context.bound.levels[1].direct = False
        listed = {"term": ["1"], "crn": [f"a{n}" for n in range(50)]}
        selection = context.source.queries.build(listed=listed)[1].selection
        return await context.source.reader.fetch(f"explain query plan {selection.sql(['*'])}")

    steps = [step for _, parent, _, step in await sync.updater().with_databases(plan, write=False) if not parent]
    assert [step.split()[0] for step in steps if step.startswith(("SCAN", "SEARCH"))] == ["SCAN", "SEARCH"]


async def test_a_child_without_the_term_is_not_blamed_for_other_terms(sync):
    sync.tables("id integer primary key, term text")
    sync.tables("id integer, room text", name="meeting")
    sync.source.run("insert into section values (1, 'A'), (2, 'B'); insert into meeting values (2, 'x')")
    meetings = {"table": "meeting", "query": ";with m as (select * from meeting) select * from m", "join": ["id"]}
    sync.define(term="term", children={"meetings": meetings | {"link": {"id": "id"}}})
    assert (await sync.run(terms=["A"]), sync.outcome.messages) == ({"inserted": 1}, [])


async def test_a_child_that_spells_the_term_differently_removes_nothing(sync):
    sync.source.run(
        "create table section (term text, crn text, campus text);"
        "create table meeting (term text, crn text, room text);"
        "insert into section values ('1', '10001', 'M'), ('2', '10001', 'M');"
        "insert into meeting values ('1', '10001', 'A')"
    )
    define(sync)
    assert await sync.run(terms=["2"]) == {"inserted": 1}
    sync.watch(terms=["1"])
    await sync.tick()
    sync.source.run("update meeting set term = '1.0'")
    # A tick does not read a server's other terms. The guard holds what it would remove.
    for attempt in (*[sync.tick][: sync.source.engine == "sqlite"], lambda: sync.run(terms=["1"])):
        with pytest.raises(ImporterError, match=r"none has a parent .* has '1\.0', '10001'"):
            await attempt()
    assert sync.rows("room", "meeting") == [("A",)]


async def test_the_rows_of_a_key_that_another_campus_has_too_are_no_orphans(between):
    sync = between("postgresql", "postgresql")
    sync.tables("crn text, campus text")
    sync.tables("crn text, campus text, days text", "crn text, days text", name="meeting")
    sync.source.insert("section", [("1", "M"), ("1", "N")])
    sync.source.insert("meeting", [("1", "M", "MW"), ("1", "N", "TR")])
    child = {"table": "meeting", "query": "select * from meeting", "join": ["crn", "campus"], "link": {"crn": "crn"}}
    sync.define(key=["crn"], campus="campus", children={"meetings": child})

    assert await sync.run(campuses=["M"]) == {"inserted": 1} and sync.outcome.messages == []
    assert sync.rows(table="meeting") == [("1", "MW")]


async def test_a_new_record_does_not_get_the_id_of_a_deleted_one_whose_children_remain(between):
    sync = between("sqlite", "sqlite")
    sync.tables("crn text", "id integer primary key, crn text unique")
    sync.tables("crn text, room text", "section_id integer, room text", name="meeting")
    sync.source.run("insert into section values ('1'), ('2'); insert into meeting values ('1', 'A'), ('2', 'B')")
    child = {"table": "meeting", "query": "select * from meeting", "link": {"section_id": "id"}}
    sync.define(key=["crn"], children={"meetings": child})
    await sync.tick()
    for side in (sync.source, sync.target):
        side.run("delete from section where crn = '2'")
    await sync.tick()
    sync.target.run("insert into meeting values ('', 'stray')")
    sync.source.run("insert into section values ('3'); insert into meeting values ('3', 'C')")

    assert await sync.tick() == {"inserted": 1} and sync.rows("id", "section") == [(1,), (3,)]
    assert sync.rows(table="meeting where section_id = 3") == [(3, "C")] and await sync.run() == {}

    sync.target.run("insert into meeting values (20, 'stray')")
    sync.source.run("insert into section values ('7')")
    sync.define(key=["crn"], children={"meetings": child}, on_insert={"id": {"from": "crn"}})
    assert await sync.tick() == {"inserted": 1} and sync.rows("id", "section where crn = '7'") == [(7,)]


async def test_children_change_in_two_columns_of_their_primary_key(sync):
    sync.tables("crn integer", "crn integer primary key")
    columns = "crn integer, day integer, starts integer, room text"
    sync.tables(columns, f"{columns}, primary key (crn, day, starts)", name="meeting")
    sync.source.run("insert into section values (1), (2); insert into meeting values (1, 1, 9, 'A'), (2, 1, 9, 'B')")
    sync.define(key=["crn"], children={"meetings": {"table": "meeting", "query": "select * from meeting"}})
    await sync.tick()
    for change in ("day = crn, starts = 11 - crn", "day = day + 2, room = room || '2'"):
        sync.source.run(f"update meeting set {change}")
        assert await sync.tick() == {"updated": 2}
        assert sync.rows(table="meeting") == sorted(sync.source.rows("select * from meeting"))
