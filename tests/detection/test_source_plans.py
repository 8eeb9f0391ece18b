"""A tick's own conditions must not make PostgreSQL go through a source's table once for each changed record."""

import orjson
import pytest

from importer import connect
from importer.databases.postgresql import copying, scanner
from importer.databases.postgresql.link import Link

SECTIONS, CHANGED = 3000, 600
FIRST_INSTRUCTOR = """
    select s.id, s.capacity, i.name from section s
    left join (select id, name, row_number() over (partition by id order by name) r from instructor) i
           on i.id = s.id and i.r = 1
    where trim(s.status) = 'A'"""


def rows_handled(node):
    own = (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
    return own + sum(map(rows_handled, node.get("Plans", ())))


@pytest.fixture(params=[10**6, 10], ids=["listed", "as bits"])
def handled(request, monkeypatch):
    """For each of the source's scans and reads, the rows that the server went through."""
    found, read, fetch = [], copying.read, Link.fetch_binary

    async def note(link, sql):
        if link.name == "sis" and (" q0" in sql or " q1" in sql):
            [(plan,)] = await link.fetch(f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) {sql}")
            found.append(rows_handled(orjson.loads(plan)[0]["Plan"]))

    async def reading(link, sql, *others):
        await note(link, sql)
        async for chunk in read(link, sql, *others):
            yield chunk

    async def fetching(link, sql):
        await note(link, sql)
        return await fetch(link, sql)

    monkeypatch.setattr(copying, "read", reading)
    monkeypatch.setattr(Link, "fetch_binary", fetching)
    monkeypatch.setattr(scanner, "MANY_RECORDS", request.param)
    return found


async def assert_a_tick_is_linear(pg_sync, handled):
    await pg_sync.tick()
    await pg_sync.tick()
    pg_sync.source.run(f"update section set capacity = 31 where id % {SECTIONS // CHANGED} = 0")
    handled.clear()

    assert await pg_sync.tick() == {"updated": CHANGED}
    assert 0 < max(handled) < 20 * SECTIONS


@pytest.mark.parametrize("name", ["i.name", "tidy(i.name) as name"])
async def test_a_query_whose_own_filter_is_misjudged(pg_sync, handled, name):
    pg_sync.source.run(f"""
        create function roster() returns text language sql as 'select min(datname) from pg_database';
        create function squeeze(text) returns text immutable return btrim($1);
        create function tidy(text) returns text immutable language plpgsql as $$
            begin /* from the SIS's roster() */ return squeeze(trim(both ' ' from substring($1 from 1))); end $$;
        create table section as select id, 30 capacity, 'A' status from generate_series(1, {SECTIONS}) id;
        create table instructor as select id, n::text name from section, generate_series(1, 2) n; analyze""")
    pg_sync.target.run("create table section (id int primary key, capacity int, name text)")
    pg_sync.define(query=FIRST_INSTRUCTOR.replace("i.name", name))
    await assert_a_tick_is_linear(pg_sync, handled)


async def test_a_subquery_keeps_its_indexes_beside_a_harmless_loop(pg_sync, handled):
    pg_sync.source.run(f"""
        create table settings as select 1 term;
        create table section as select id, 1 term, 30 capacity, 'A' status from generate_series(1, {SECTIONS}) id;
        create table enrolment as select id, id student from section;
        create table student as select student from enrolment;
        create index on enrolment (id); create index on student (student); analyze""")
    pg_sync.target.run("create table section (id int primary key, capacity int, enrolled int)")
    count = "select count(*) from enrolment e join student using (student) where e.id = s.id"
    tables = "section s join settings using (term) where trim(status) = 'A'"
    pg_sync.define(query=f"select id, capacity, ({count}) enrolled from {tables}")
    await assert_a_tick_is_linear(pg_sync, handled)


async def test_new_records_whose_keys_and_dates_are_beyond_the_statistics(pg_sync, handled):
    def add(first, last, day):
        pg_sync.source.run(f"""
            insert into section select id, id % 500, '{day} 09:00' from generate_series({first}, {last}) id;
            insert into meeting select id, 'MW' from generate_series({first}, {last}) id""")

    pg_sync.source.run("""
        create table section (id int primary key, code int, changed timestamp);
        create table meeting (id int, days text);
        create table course as select code, 'Title' title from generate_series(0, 499) code""")
    pg_sync.target.run(
        "create table section (id int primary key, title text); create table meeting (id int, days text)"
    )
    add(1, SECTIONS - 1, "2026-01-01")
    add(SECTIONS, SECTIONS, "2026-01-02")
    pg_sync.source.run("analyze")
    query, meetings = "select id, title, changed from section join course using (code)", "select * from meeting"
    pg_sync.define(query=query, ignore=["changed"], children={"meetings": {"table": "meeting", "query": meetings}})
    pg_sync.watch(activity_date="changed")
    await pg_sync.tick()
    add(SECTIONS + 1, SECTIONS + 2 * CHANGED, "2026-03-01")
    handled.clear()

    assert await pg_sync.tick() == {"inserted": 2 * CHANGED} and not pg_sync.outcome.full
    assert 0 < max(handled) < 20 * SECTIONS


@pytest.mark.parametrize("function", ['"Has loops"', "wrapper"])
async def test_a_function_keeps_its_indexes_beside_a_harmless_loop(pg_sync, function):
    pg_sync.source.run(f"""
        create table settings as select 1 term;
        create table section as select id, 1 term, 30 capacity, 'A' status from generate_series(1, {SECTIONS}) id;
        create function "Has loops"(int) returns text stable language plpgsql
            as $$ begin return (select replace(current_setting('enable_nestloop'), '--', '') from settings); end $$;
        create function wrapper(int) returns text stable security definer language sql as 'select "Has loops" ($1)';
        create view offered as select *, {function}(id) loops from section; analyze""")
    pg_sync.target.run("create table section (id int primary key, capacity int, loops text)")
    pg_sync.define(query="select id, capacity, loops from offered join settings using (term) where trim(status) = 'A'")
    await pg_sync.tick()
    await pg_sync.tick()
    pg_sync.source.run(f"update section set capacity = 31 where id <= {CHANGED}")

    assert await pg_sync.tick() == {"updated": CHANGED} and pg_sync.rows("distinct loops") == [("on",)]


async def test_an_account_that_may_not_read_the_list_of_functions(pg_sync):
    role = pg_sync.source.url.rpartition("/")[2]
    pg_sync.source.run(f"""
        create table section as select id, 30 capacity, 'A' status from generate_series(1, {SECTIONS}) id;
        create table instructor as select id, 'A' name from section; analyze;
        create role {role} login password 'secret'; grant select on section, instructor to {role};
        revoke select on pg_proc from public""")
    pg_sync.target.run("create table section (id int primary key, capacity int, name text)")
    pg_sync.databases[0] = connect(pg_sync.source.url.replace("differ@", f"{role}:secret@"), name="sis")
    pg_sync.define(query=FIRST_INSTRUCTOR)
    await pg_sync.tick()
    await pg_sync.tick()
    pg_sync.source.run(f"update section set capacity = 31 where id <= {CHANGED}")
    assert await pg_sync.tick() == {"updated": CHANGED}
