"""PostgreSQL's statistics lag behind a load. No query may then read a table again for each row of another."""

import re

import psycopg
import pytest

from importer.databases.postgresql.transaction import PostgresTransaction
from importer.read.target import TargetReader
from importer.results import review_queries

SECTIONS = 2000
MEETINGS = {
    "table": "meeting",
    "query": "select * from meeting",
    "join": ["term", "crn"],
    "link": {"section_id": "id"},
}
CLASHES = """
    select a.term, a.crn, 'clashes' as reason from section a join section b on b.title = a.title and b.id <> a.id
    where a.term = 2"""


def vacuum(sync):
    with psycopg.connect(sync.target.url, autocommit=True) as connection:
        connection.execute("vacuum analyze")


def rows_read(sync):
    """So far, from the target's tables. A session reports its reads when it ends."""
    others = "from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
    sync.target.rows(f"select pg_terminate_backend(pid, 10000) {others}")
    scanned = "(select sum(seq_tup_read) from pg_stat_user_tables)"
    return sync.target.value(f"select {scanned} + (select sum(idx_tup_read) from pg_stat_user_indexes)")


@pytest.fixture
async def misjudged(pg_sync, monkeypatch):
    """The tables were vacuumed while they were being loaded, and so are thought to be empty."""
    sync, before_the_commit = pg_sync, PostgresTransaction.transaction_id
    sync.source.run(f"""
        create table section as select 2 term, n crn, 'Title ' || n title from generate_series(1, {SECTIONS}) n;
        create table meeting as select term, crn, 'MW' as days from section""")
    sync.target.run("""
        create table section (id serial primary key, term int, crn int, title text, unique (term, crn))
            with (autovacuum_enabled = off);
        create table meeting (id serial primary key, section_id int references section, days text)
            with (autovacuum_enabled = off)""")
    sync.define(key=["term", "crn"], term="term", children={"meetings": MEETINGS}, review={"clash": CLASHES})
    with monkeypatch.context() as patch:
        patch.setattr(PostgresTransaction, "transaction_id", lambda own: vacuum(sync) or before_the_commit(own))
        assert await sync.run() == {"inserted": SECTIONS}
    assert await sync.tick() == {}
    return sync


async def test_a_tick_reads_each_row_only_a_few_times(misjudged):
    misjudged.source.run("update section set title = title || '!' where term = 2 and crn % 4 = 0")
    misjudged.source.run("delete from meeting where term = 2 and crn <= 20")
    misjudged.target.run("update meeting set days = 'F' where id = (select max(id) from meeting)")
    before = rows_read(misjudged)

    assert await misjudged.tick() == {"updated": SECTIONS // 4 + 15}
    assert rows_read(misjudged) - before < 50 * SECTIONS


async def test_a_review_query_reads_each_row_only_a_few_times(misjudged):
    misjudged.target.run("update section set title = 'Same' where term = 2 and crn <= 2")
    before = rows_read(misjudged)

    assert sorted(each.key for each in await misjudged.updater().reviews()) == ["2,1", "2,2"]
    assert rows_read(misjudged) - before < 50 * SECTIONS


async def test_the_source_is_let_go_before_a_review_query_runs(misjudged, monkeypatch):
    held = "select count(*) from pg_locks where relation = 'section'::regclass and pid <> pg_backend_pid()"
    locks, find = [], review_queries._find
    monkeypatch.setattr(
        review_queries, "_find", lambda *given: locks.append(misjudged.source.value(held)) or find(*given)
    )

    assert await misjudged.updater().reviews() == [] and locks == [0]


async def test_a_new_term_s_children_are_found_by_a_long_link_that_has_no_index(pg_sync, monkeypatch):
    sync, key = pg_sync, "term int, subject text, crn text"
    sync.source.run(f"create table section ({key}, title text); create table meeting ({key}, days text)")
    sync.target.run(f"""
        create table section ({key}, title text, primary key (term, subject, crn)) with (autovacuum_enabled = off);
        create table meeting (id serial primary key, {key}, days text) with (autovacuum_enabled = off)""")
    meetings = {"table": "meeting", "query": "select * from meeting"}
    sync.define(key=["term", "subject", "crn"], term="term", children={"meetings": meetings})

    async def load(term, count):
        sync.source.run(f"""
            insert into section select {term}, 'S' || n % 50, n, 'T' from generate_series(1, {count}) n;
            insert into meeting select term, subject, crn, days
            from section, unnest('{{MW,TR}}'::text[]) days where term = {term}; analyze""")
        assert await sync.run() == {"inserted": count}

    await load(1, 5)
    vacuum(sync)
    await load(2, 2 * SECTIONS)
    sync.watch(terms=["2"])
    await sync.tick()
    sync.source.run("update meeting set days = 'F' where term = 2 and crn::int % 2 = 0")
    sync.target.run("update meeting set days = 'U' where term = 2 and crn = '1'")
    loops, fetch = [], TargetReader.read

    async def read(own, selection, *others):
        found = await fetch(own, selection, *others)
        async with own.transaction.reading(selection):
            [(plan,)] = await own.transaction.link.fetch(
                f"EXPLAIN (ANALYZE, FORMAT JSON) {selection.sql([expr.sql for expr in selection.columns])}"
            )
        loops.extend(map(int, re.findall(r'"Rows Removed by Join Filter": (\d+)', plan)))
        return found

    monkeypatch.setattr(TargetReader, "read", read)
    before = rows_read(sync)

    assert await sync.tick() == {"updated": SECTIONS + 1}
    assert rows_read(sync) - before < 50 * SECTIONS and max(loops, default=0) < 50
