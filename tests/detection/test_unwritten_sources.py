"""A file or an API is not scanned again while it stays the same, unless a query can change by itself."""

import shutil

import pytest

from importer.databases import connect
from importer.databases.api.definition import Api
from importer.databases.local_scanner import LocalScanner
from tests.support.syncing import Sync


@pytest.fixture
async def rooms(new_database):
    sync = Sync(new_database("sqlite"), new_database("postgresql"))
    sync.tables("id integer primary key, room text")
    sync.source.insert("section", [(1, "A1"), (2, "A2")])
    sync.define(on_missing="delete")
    yield sync
    await sync.close()


@pytest.fixture
def scanned(monkeypatch):
    """The tables that are scanned."""
    tables, listed = [], LocalScanner.listed

    def watched(scanner, selection):
        tables.append("meeting" if "meeting" in selection.tables else "section")
        return listed(scanner, selection)

    monkeypatch.setattr(LocalScanner, "listed", watched)
    return tables


async def settle(sync):
    await sync.tick()
    await sync.tick()


@pytest.mark.parametrize("journal", ["delete", "wal"])
async def test_it_is_scanned_only_after_a_write(rooms, scanned, journal):
    rooms.source.rows(f"pragma journal_mode = {journal}")
    await settle(rooms)
    scanned.clear()

    rooms.target.run("update section set room = 'edited' where id = 1; delete from section where id = 2")
    assert await rooms.tick() == {"inserted": 1, "updated": 1} and not scanned
    rooms.source.run("update section set room = 'B2' where id = 2")
    assert await rooms.tick() == {"updated": 1} and scanned
    rooms.assert_equal()


async def test_a_file_that_is_copied_over_it_is_seen(rooms, new_database):
    await settle(rooms)
    other = new_database("sqlite")
    other.run("create table section (id integer primary key, room text)")
    other.insert("section", [(1, "A1"), (2, "B2")])
    shutil.copyfile(other.url.removeprefix("sqlite:///"), rooms.source.url.removeprefix("sqlite:///"))

    assert await rooms.tick() == {"updated": 1}


@pytest.mark.parametrize("value", ["random()", "strftime('%f', 'now')"])
async def test_a_view_that_changes_by_itself_is_scanned_every_time(rooms, value):
    rooms.source.run(f"create view lively as select id, {value} as room from section")
    rooms.define(query="select * from lively")
    await settle(rooms)

    assert [await rooms.tick() for _ in range(3)] == [{"updated": 2}] * 3


@pytest.mark.parametrize("name", ["meeting", "Meeting's `times`"])
async def test_a_feed_that_is_delivered_again_has_only_its_changed_files_scanned(rooms, scanned, tmp_path, name):
    def deliver(day):
        (tmp_path / "feed" / "section.csv").write_text("id,room\n1,A1\n2,A2\n")
        (tmp_path / "feed" / f"{name}.csv").write_text(f"id,day\n1,{day}\n")

    (tmp_path / "feed").mkdir()
    deliver("M")
    rooms.databases[0] = connect("csv:///feed?settle=0", name="sis", base=tmp_path)
    rooms.target.run("create table meeting (id integer, day text)")
    query = f"select * from `{name.replace('`', '``')}` meeting"
    rooms.define(children={"meetings": {"table": "meeting", "query": query, "join": ["id"], "link": {"id": "id"}}})
    await settle(rooms)
    scanned.clear()

    deliver("M")
    assert await rooms.tick() == {} and not scanned
    for day in "TM":
        deliver(day)
        assert await rooms.tick() == {"updated": 1}
        assert rooms.rows("day", "meeting") == [(day,)]
    assert scanned == ["meeting"] * 2


async def test_an_api_is_scanned_only_when_its_pages_have_changed(rooms, scanned, api):
    api.lists["/sections"] = records = [{"id": 1, "room": "A1"}, {"id": 2, "room": "A2"}]
    url = Api.model_validate({"url": api.url, "tables": {"section": {"path": "/sections", "paging": "offset"}}})
    rooms.databases[0] = connect(url.as_url(), name="sis")
    rooms.define()
    await settle(rooms)
    scanned.clear()

    assert await rooms.tick() == {} and not scanned
    records[1]["room"] = "B2"
    assert await rooms.tick() == {"updated": 1} and scanned
