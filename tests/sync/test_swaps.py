"""The SIS fills a table that it keeps for the purpose and swaps it in, just after a run's snapshot has begun."""

import pymysql
import pytest

from importer import connect
from importer.databases.dbapi.database import _Reader
from importer.databases.postgresql.reader import PostgresReader
from tests.sync.test_neighbours import SOURCE, TARGET, definition, reload

FILL = "insert into {} select id, 'MW' from section;"
STAGED = FILL.format("staged")
PARTITIONED = """
    alter table meeting rename to live; create table meeting (id int, days text) partition by range (id);
    alter table meeting attach partition live for values from (0) to (999);"""
SWAPS = {
    "rename": ("", f"{STAGED} alter table meeting rename to old; alter table staged rename to meeting"),
    "view": (
        "alter table meeting rename to live; create view meeting as table live",
        f"{STAGED} create or replace view meeting as table staged",
    ),
    "partition": (
        PARTITIONED,
        f"{STAGED} alter table meeting detach partition live; alter table meeting attach partition staged default",
    ),
    "default partition": (
        f"{PARTITIONED} alter table meeting attach partition staged default",
        f"drop table live; {FILL.format('meeting')}",
    ),
    "inheritance": (
        "alter table meeting rename to live; create table meeting (like live); alter table live inherit meeting",
        f"{STAGED} alter table live no inherit meeting; alter table staged inherit meeting",
    ),
    "schema": (
        """create schema differ; alter table meeting set schema differ;
           create schema next; create table next.meeting (like staged)""",
        f"{FILL.format('next.meeting')} alter schema differ rename to old; alter schema next rename to differ",
    ),
}


def after_the_first_query(monkeypatch, reader, action):
    """Act once, when a run has described its query of sections."""
    describe, due = reader.describe, [action]

    async def then_act(self, sql):
        found = await describe(self, sql)
        while due:
            due.pop()()
        return found

    monkeypatch.setattr(reader, "describe", then_act)


@pytest.fixture
def school(pg_sync):
    pg_sync.source.run(f"{SOURCE} create table staged (like meeting)")
    pg_sync.target.run(TARGET)
    pg_sync.define(**definition())
    return pg_sync


@pytest.mark.parametrize("way", SWAPS)
async def test_the_table_is_not_read_as_it_was_before_it_was_filled(school, monkeypatch, way):
    before, swap = SWAPS[way]
    school.source.run(f"select; {before}")
    assert await school.tick() == {"inserted": 100}
    after_the_first_query(monkeypatch, PostgresReader, lambda: school.source.run(swap))

    assert await school.tick() == {} and school.target.value("select count(*) from meeting") == 100


async def test_changes_to_the_catalogue_that_are_open_or_rolled_back_stop_no_tick(school):
    with school.source.connect() as long, school.source.connect() as failed:
        long.execute("grant select on section to public")
        failed.execute("alter table meeting rename to old")
        failed.rollback()

        assert await school.tick() == {"inserted": 100}


async def test_nor_do_grants_and_concurrent_refreshes_at_every_reading(school, monkeypatch):
    school.source.run("""
        alter table meeting rename to live; create materialized view fresh as table live;
        create unique index on fresh (id); create view meeting as table fresh""")
    describe = PostgresReader.describe

    async def then_act(self, sql):
        found = await describe(self, sql)
        school.source.run("""
            grant select on section, meeting to public; grant usage on schema public to public;
            refresh materialized view concurrently fresh""")
        return found

    monkeypatch.setattr(PostgresReader, "describe", then_act)

    assert await school.tick() == {"inserted": 100}


async def test_an_account_that_is_denied_the_catalogues_still_notices_a_truncate(school, monkeypatch):
    role = f"{school.source.value('select current_database()')}_denied"
    school.source.run(f"""
        create role {role} login password 'secret'; grant select on section, course, meeting to {role};
        revoke select on pg_namespace, pg_inherits, pg_rewrite from public;
        revoke execute on function txid_status, txid_current_snapshot from public""")
    await school.databases[0].close()
    school.databases[0] = connect(school.source.url.replace("differ@", f"{role}:secret@"), name="sis")
    school.define(**definition())
    assert await school.tick() == {"inserted": 100}
    after_the_first_query(monkeypatch, PostgresReader, lambda: school.source.run(reload("meeting")))

    assert await school.tick() == {} and school.target.value("select count(*) from meeting") == 100


async def test_on_mysql_all_tables_are_locked_before_a_subquery_begins_the_snapshot(between, monkeypatch):
    sync, refusals = between("mariadb", "sqlite"), []
    sync.source.run("""
        create table section (id int primary key, capacity int); insert into section values (1, 30);
        create table meeting (id int, days text); insert into meeting values (1, 'MW');
        create table staged like meeting; create table setting (id int primary key);
        insert into setting values (1)""")
    sync.target.run(TARGET)
    sync.define(**definition() | {"query": "select * from section where capacity >= (select min(id) from setting)"})
    await sync.tick()

    def swap():
        try:
            sync.source.run(f"{STAGED} rename table meeting nowait to old, staged to meeting")
        except pymysql.OperationalError as error:
            refusals.append(error)

    after_the_first_query(monkeypatch, _Reader, swap)

    assert await sync.tick() == {} and len(refusals) == 1
