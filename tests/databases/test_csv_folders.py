"""A feed's folder over time."""

import asyncio
import os
import tempfile
import time

import pytest

from importer.databases.csv_folder import store
from importer.errors import DatabaseError, DefinitionError, UnavailableError
from tests.databases.engines import read

QUERY = "select crn from sections"


@pytest.fixture
def feed(tmp_path, reach):
    return lambda options="": reach(f"csv:///.?settle=0&{options}", name="feed", base=tmp_path)


@pytest.fixture
def deliver(tmp_path):
    def write(name, *crns, hours_ago=0):
        (tmp_path / name).write_text("\n".join(["crn,term", *(f"{crn},202710" for crn in crns), ""]))
        os.utime(tmp_path / name, (time.time() - hours_ago * 3600,) * 2)

    return write


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that are parsed. `opened.then` is called as each one is."""

    class Names(list):
        then = staticmethod(lambda: None)

    def watched(path, *arguments):
        names.append(path.name)
        names.then()
        return open_table(path, *arguments)

    names, open_table = Names(), store.open_table
    monkeypatch.setattr(store, "open_table", watched)
    return names


async def test_only_a_file_that_changed_is_parsed_again(feed, deliver, opened):
    deliver("sections.csv", 1)
    deliver("Meetings.CSV", 1)
    database = feed()
    for _ in range(2):
        assert await read(database, "select count(*) from sections join meetings using (crn)") == [(1,)]
    deliver("sections.csv", 22)
    deliver("Meetings.CSV", 1)
    assert await read(database, QUERY) == [("22",)]
    assert sorted(opened) == ["Meetings.CSV", "sections.csv", "sections.csv"]


async def test_a_file_that_changes_as_it_is_read_is_read_again(feed, deliver, opened):
    deliver("sections.csv", 1)
    deliver("meetings.csv", 1)
    opened.then = lambda: len(opened) == 2 and deliver("sections.csv", 1, 2)
    assert await read(feed(), QUERY) == [("1",), ("2",)]


async def test_a_new_file_is_left_to_settle(tmp_path, feed, deliver):
    deliver("sections.csv", 1, hours_ago=5)
    assert await read(feed("settle=500ms"), QUERY) == [("1",)]
    assert time.time() - (tmp_path / "sections.csv").stat().st_ctime >= 0.49


@pytest.mark.parametrize("growing", ["sections.csv", "meetings.csv.filepart"])
async def test_a_folder_that_does_not_settle_fails_naming_the_file(feed, deliver, growing):
    deliver("sections.csv", 1)
    await asyncio.sleep(0.02)
    deliver(growing, 1, 2)
    with pytest.raises(UnavailableError, match=f"feed: {growing} is still changing"):
        await read(feed("settle=1h&timeout=0.2"), QUERY)


async def test_a_stale_file_fails_until_it_is_delivered_again(feed, deliver):
    deliver("sections.csv", 1, hours_ago=27)
    deliver("meetings.csv", 1, hours_ago=25)
    database = feed("max_age=26h")
    with pytest.raises(DatabaseError, match=r"feed: sections\.csv is stale: .* max_age is 1 day 2 hours"):
        await read(database, QUERY)
    assert await read(database, "select crn from meetings") == [("1",)]
    deliver("sections.csv", 2)
    assert await read(database, QUERY) == [("2",)]


async def test_a_file_that_breaks_or_goes_is_not_served_from_before(tmp_path, feed, deliver):
    deliver("sections.csv", 1)
    deliver("meetings.csv", 1)
    database = feed()
    assert await read(database, QUERY) == [("1",)]
    (tmp_path / "sections.csv").write_text("crn,term\n1,202710\n2")
    for crn in (2, 33):
        deliver("meetings.csv", crn)
        with pytest.raises(DatabaseError, match=r"sections\.csv, line 3"):
            await read(database, QUERY)
        assert await read(database, "select crn from meetings") == [(str(crn),)]
    (tmp_path / "sections.csv").unlink()
    with pytest.raises(DatabaseError, match=r"no file sections\.csv; the folder's tables are: meetings$"):
        await read(database, QUERY)


async def test_a_pattern_takes_the_newest_file_and_parses_no_other(feed, deliver, opened):
    database = feed("sections=SECT_*.csv")
    with pytest.raises(DatabaseError, match=r"matches SECT_\*\.csv"):
        await read(database, QUERY)
    deliver("SECT_12312026.csv", 1, hours_ago=24)
    deliver("sect_01012027.CSV", 2)
    deliver("~$SECT_01012027.csv", 3)
    assert await read(database, QUERY) == [("2",)]
    assert opened == ["sect_01012027.CSV"]


async def test_two_files_for_one_table_are_not_chosen_between(feed, deliver):
    deliver("sections.csv", 1)
    deliver("sections.txt", 2)
    with pytest.raises(DatabaseError, match=r"both sections\.csv and sections\.txt"):
        await read(feed(), QUERY)


async def test_the_parsed_copy_is_private_and_is_not_left_behind(tmp_path, monkeypatch, feed, deliver):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (killed := tmp_path / "differ-staging-killed").mkdir()
    (killed / "staged.db").touch()
    deliver("sections.csv", 1)
    databases = [feed(), feed()]
    for database in databases:
        await read(database, QUERY)
    assert [folder.stat().st_mode & 0o777 for folder in tmp_path.glob("differ-staging-*")] == [0o700, 0o700]
    for database in databases:
        await database.close()
    assert not list(tmp_path.glob("differ-staging-*"))
    assert await read(databases[0], QUERY) == [("1",)]


async def test_a_missing_folder_and_a_write_are_refused(tmp_path, reach, feed):
    with pytest.raises(UnavailableError, match=r"cannot read the folder .*nowhere: No such file"):
        await reach(f"csv:///{tmp_path}/nowhere").identify()
    with pytest.raises(DefinitionError, match="can only be read"):
        async with feed().session():
            pass


async def test_a_pattern_passes_over_unfinished_uploads_and_lock_files(feed, deliver):
    deliver("SECT_1.csv", 1, 2, hours_ago=24)
    for name in ("SECT_2.csv.part", "SECT_2.filepart", "~$SECT_1.csv", "._SECT_1.csv"):
        deliver(name, 3)
    assert await read(feed("sections=*SECT_*"), QUERY) == [("1",), ("2",)]
    assert await read(feed("sections=*.part"), QUERY) == [("3",)]


async def test_a_quoted_name_that_is_no_heading_is_not_taken_for_text(feed, deliver):
    deliver("sections.csv", 1)
    async with feed().snapshot() as reader:
        assert await reader.columns('select "crn" from sections') == ["crn"]
        with pytest.raises(DatabaseError, match="no such column: Course Title"):
            await reader.columns('select "Course Title" from sections')


async def test_stray_quotes_join_no_rows_in_a_tsv_of_one_column(feed, tmp_path):
    (tmp_path / "titles.tsv").write_text('title\n"Hamlet and the\nSets\nPrints to 24"\n')
    assert await read(feed(), "select * from titles") == [('"Hamlet and the',), ("Sets",), ('Prints to 24"',)]
