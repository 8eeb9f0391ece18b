"""A MariaDB server's `sql_mode` changes its SQL, and how it describes its tables. It must not change an import."""

from contextlib import closing

import pytest

from tests.support.syncing import Sync

MODES = ["ORACLE", "ORACLE,EMPTY_STRING_IS_NULL", "MSSQL", "ANSI", "TRADITIONAL,ONLY_FULL_GROUP_BY", "NO_FIELD_OPTIONS"]
MEETINGS = {"table": "meeting", "query": "select * from meeting", "join": ["crn"], "link": {"section_id": "id"}}
SECTIONS = "crn varchar(9), title varchar(9), starts date"


@pytest.fixture(params=MODES)
def in_a_mode(request, mariadb):
    with closing(mariadb.connect()) as connection:
        connection.query("set @earlier = @@global.sql_mode")
        connection.query(f"set global sql_mode = '{request.param}'")
        yield
        connection.query("set global sql_mode = @earlier")


async def test_an_import_is_the_same_in_every_mode(new_database, in_a_mode):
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
