"""A MariaDB server's settings change its SQL and cut its results short. They must not change an import."""

from contextlib import ExitStack, closing

import pytest

from tests.support.syncing import Sync

MODES = ["ORACLE", "ORACLE,EMPTY_STRING_IS_NULL", "MSSQL", "ANSI", "TRADITIONAL,ONLY_FULL_GROUP_BY", "NO_FIELD_OPTIONS"]
MEETINGS = {"table": "meeting", "query": "select * from meeting", "join": ["crn"], "link": {"section_id": "id"}}
SECTIONS = "crn varchar(9), title varchar(9), starts date"


@pytest.fixture
def set_globally(mariadb):
    with closing(mariadb.connect()) as connection, ExitStack() as undo:

        def change(**settings):
            for name, value in settings.items():
                connection.query(f"set @{name} = @@global.{name}, global {name} = {value!r}")
                undo.callback(connection.query, f"set global {name} = @{name}")

        yield change


@pytest.mark.parametrize("mode", MODES)
async def test_an_import_is_the_same_in_every_mode(new_database, set_globally, mode):
    set_globally(sql_mode=mode)
    sync = Sync(new_database("mariadb"), new_database("mariadb"))
    sync.tables(SECTIONS, f"id serial primary key, {SECTIONS}, unique (crn)")
    sync.tables(
        "crn varchar(9), days varchar(9)",
        "id serial primary key, section_id integer references section (id) on delete cascade, days varchar(9)",
        name="meeting",
    )
    sync.source.insert("section", [("1", "", "2027-01-02"), ("2", None, None), ("3", "Gone", None)])
    sync.source.insert("meeting", [("1", ""), ("2", None), ("3", "F")])
    sync.define(key=["crn"], children={"meetings": MEETINGS}, on_missing="delete", guard="off")
    assert [await sync.tick(), await sync.tick(), await sync.run()] == [{"inserted": 3}, {}, {}]
    sync.assert_equal("crn, title, starts")

    sync.source.run("update section set title = case when title is null then '' end where crn < '3'")
    sync.source.run("delete from meeting where crn = '3'; delete from section where crn = '3'")
    assert [await sync.tick(), await sync.tick()] == [{"updated": 2, "removed": 1, "missing": 1}, {}]
    sync.assert_equal("crn, title, starts")
    assert sync.target.rows("select days from meeting order by section_id") == [("",), (None,)]
    await sync.close()


@pytest.mark.parametrize("mode", ["", "ORACLE"])
async def test_a_value_that_is_longer_than_a_packet_arrives_whole(new_database, set_globally, mode):
    sync = Sync(new_database("mariadb"), new_database("postgresql"))
    sync.tables("id integer, notes mediumtext", "id integer, notes text")
    sync.source.run("insert into section values (1, repeat('x', 70000)), (2, 'y')")
    set_globally(sql_mode=mode, max_allowed_packet=65536)
    sync.define()
    assert await sync.run() == {"inserted": 2}
    assert sync.rows("id, length(notes)") == [(1, 70000), (2, 1)]
    await sync.close()


async def test_the_servers_limits_cut_no_reading_short(new_database, set_globally):
    sync = Sync(new_database("mariadb"), new_database("postgresql"))
    sync.source.run("create table note (id integer, line text)")
    sync.source.insert("note", [(n // 2, "abcd") for n in range(6)])
    sync.target.run("create table section (id integer, notes text, hours float)")
    set_globally(sql_select_limit=2, group_concat_max_len=4)
    sync.define(query="select id, group_concat(line) as notes, 1e0 as hours from note group by id")
    assert [await sync.run(), await sync.tick(), await sync.tick(), sync.outcome.compared] == [
        {"inserted": 3},
        {},
        {},
        0,
    ]
    assert sync.rows("id, notes") == [(n, "abcd,abcd") for n in range(3)]
    await sync.close()


async def test_a_join_of_children_stays_in_memory(between, set_globally):
    set_globally(tmp_table_size=16384, max_heap_table_size=16384)
    (sync := between("mariadb", "sqlite")).tables("crn varchar(9)")
    sync.tables("crn varchar(9), days varchar(9)", name="meeting")
    sync.source.insert("section", [(f"a{n}",) for n in range(1000)])
    sync.source.insert("meeting", [(f"a{n}", "F") for n in range(1000)])
    sync.define(key=["crn"], trim=True, children={"meetings": MEETINGS | {"link": {"crn": "crn"}}})
    assert [await sync.tick(), await sync.tick()] == [{"inserted": 1000}, {}]
    on_disk = "show global status like 'Created_tmp_disk_tables'"
    before = sync.source.rows(on_disk)
    assert await sync.tick() == {}
    assert sync.source.rows(on_disk) == before
