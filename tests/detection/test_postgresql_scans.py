"""Each of the ways in which PostgreSQL's hashes narrow a tick down finds just the records that changed."""

import numpy as np
import pytest

from importer.databases.postgresql import scanner, second
from importer.read.records import SourceRecords

MEETINGS = {"table": "meeting", "query": "select * from meeting", "join": ["crn"], "link": {"section": "crn"}}


@pytest.mark.parametrize("written", [0, 2, 1000], ids=["unknown", "few", "many"])
@pytest.mark.parametrize("most_listed", [0, 1000], ids=["large", "small"])
async def test_changes_are_found_whatever_the_statistics_say(pg_sync, monkeypatch, written, most_listed):
    counts = iter(range(0, 10**6, written) if written else [0] * 9)

    async def rows_written(*_):
        return np.full(2, next(counts))

    monkeypatch.setattr(scanner.PostgresScanner, "rows_written", rows_written)
    monkeypatch.setattr(scanner, "_MOST_LISTED_WHOLE", most_listed)
    pg_sync.tables("crn text primary key, title text")
    pg_sync.tables("crn text, days text", "section text, days text", name="meeting")
    pg_sync.source.run("""
        insert into section select n, 'Old' from generate_series(1, 300) n;
        insert into meeting select crn, 'MW' from section""")
    pg_sync.define(key=["crn"], children={"meetings": MEETINGS})
    assert [await pg_sync.tick(), await pg_sync.tick()] == [{"inserted": 300}, {}]
    pg_sync.source.run(
        "update section set title = 'New' where crn = '7'; update meeting set days = 'F' where crn = '9'"
    )
    pg_sync.target.run("update meeting set days = 'U' where section = '11'")

    assert await pg_sync.tick() == {"updated": 3} and pg_sync.outcome.compared == 3
    assert pg_sync.rows(table="meeting where days <> 'MW'") == [("9", "F")]
    assert await pg_sync.tick() == {} and pg_sync.outcome.compared == 0


@pytest.mark.parametrize(
    ("edit", "table", "updated"),
    [
        ("update section set crn = case crn when 'A' then 'B' when 'B' then 'A' else crn end", "section", 2),
        ("update section set id = 3 - id where crn <> 'C'", "section", 2),
        ("update meeting set id = 3 - id where id < 3", "meeting", 2),
        ("update section set title = title", "section", 0),
    ],
    ids=["keys swapped", "IDs swapped", "meetings' IDs swapped", "touched"],
)
async def test_only_the_written_table_is_scanned_and_rows_below_follow_it(pg_sync, monkeypatch, edit, table, updated):
    pg_sync.tables("crn text, title text", "id serial unique deferrable, crn text, title text")
    pg_sync.tables("crn text, code text", "id serial unique deferrable, section integer, code text", name="meeting")
    pg_sync.tables("crn text, code text, name text", "meeting integer, name text", name="teacher")
    pg_sync.source.run("""
        insert into section values ('A', 'Same'), ('B', 'Same'), ('C', 'Same');
        insert into meeting select crn, '01' from section; insert into teacher select *, 'of ' || crn from meeting""")
    teachers = {"table": "teacher", "query": "table teacher", "join": ["crn", "code"], "link": {"meeting": "id"}}
    pg_sync.define(
        key=["crn"], children={"meetings": MEETINGS | {"link": {"section": "id"}, "children": {"teachers": teachers}}}
    )
    assert [await pg_sync.tick(), await pg_sync.tick()] == [{"inserted": 3}, {}]
    scan, scanned = scanner.PostgresScanner.scan, []

    async def watched(self, selections, *others):
        scanned.extend(
            () if self._is_source else (each.tables.rpartition("JOIN ")[2].split()[0] for each in selections)
        )
        return await scan(self, selections, *others)

    monkeypatch.setattr(scanner.PostgresScanner, "scan", watched)
    pg_sync.target.run(edit)

    assert (await pg_sync.tick()).get("updated", 0) == updated and scanned == [table]
    joined = "section s join meeting m on m.section = s.id join teacher t on t.meeting = m.id"
    assert pg_sync.rows("crn, name", joined) == [("A", "of A"), ("B", "of B"), ("C", "of C")]


async def test_a_rejected_record_is_read_by_its_key_and_hides_no_change(pg_sync, monkeypatch):
    listed, narrowed = scanner.PostgresScanner._listed, []

    async def listing(self, *arguments):
        narrowed.append("listed")
        return await listed(self, *arguments)

    async def unwritten(*_):
        return np.zeros(2, np.int64)

    monkeypatch.setattr(scanner.PostgresScanner, "_listed", listing)
    monkeypatch.setattr(scanner.PostgresScanner, "rows_written", unwritten)
    pg_sync.tables("crn text primary key, title text", "crn text primary key, title varchar(5)")
    pg_sync.tables("crn text, days text", "section text, days text", name="meeting")
    pg_sync.source.run("""
        insert into section select n, 'Old' from generate_series(1, 300) n;
        insert into meeting select crn, 'MW' from section""")
    pg_sync.define(key=["crn"], children={"meetings": MEETINGS})
    assert [await pg_sync.tick(), await pg_sync.tick()] == [{"inserted": 300}, {}]
    pg_sync.source.run("update section set title = 'Too long' where crn = '7'")
    assert [await pg_sync.tick(), await pg_sync.tick()] == [{"rejected": 1}] * 2

    narrowed.clear()
    assert (await pg_sync.tick(), narrowed) == ({"rejected": 1}, [])
    pg_sync.source.run("update meeting set days = 'F' where crn in ('7', '9')")
    assert await pg_sync.tick() == {"rejected": 1, "updated": 1}
    pg_sync.source.run("update section set title = 'New' where crn = '7'")
    assert [await pg_sync.tick(), await pg_sync.tick()] == [{"updated": 1}, {}]
    assert sorted(pg_sync.rows(table="meeting where days = 'F'")) == [("7", "F"), ("9", "F")]


@pytest.mark.parametrize("is_long", [False, True], ids=["one connection", "two connections"])
async def test_a_trimmed_key_finds_its_children_however_either_is_padded(pg_sync, monkeypatch, is_long):
    pairs = [("A", "A  "), (" B", "B"), ("C ", "  C "), ("é ", "é"), ("!", " !"), ("D E", "D E ")]
    monkeypatch.setattr(second, "_LONG", 0 if is_long else 10**9)
    monkeypatch.setattr(scanner, "share", lambda *_: [1] if is_long else [])
    pg_sync.tables("crn varchar(9) primary key, title text")
    pg_sync.tables("crn text, days text", "section text, days text", name="meeting")
    pg_sync.source.insert("section", [(crn, "Old") for crn, _ in pairs])
    pg_sync.source.insert("meeting", [(crn, "MW") for _, crn in pairs])
    pg_sync.define(key=["crn"], trim=True, children={"meetings": MEETINGS})
    assert [await pg_sync.tick(), await pg_sync.tick()] == [{"inserted": len(pairs)}, {}]
    assert pg_sync.outcome.compared == 0

    for _, crn in pairs:
        pg_sync.source.rows("update meeting set days = 'F' where crn = ?", crn)
        assert await pg_sync.tick() == {"updated": 1} and pg_sync.outcome.compared == 1
    assert pg_sync.rows(table="meeting") == sorted((crn.strip(), "F") for crn, _ in pairs)


async def test_children_that_arrive_before_their_records_keep_their_order(pg_sync, monkeypatch):
    monkeypatch.setattr(scanner, "MANY_RECORDS", 1)
    monkeypatch.setattr(scanner, "NEAR", 60)
    early, place_early = [], SourceRecords._place_early
    monkeypatch.setattr(SourceRecords, "_place_early", lambda own: early.append(own._early.rows) or place_early(own))
    pg_sync.tables("crn text primary key, title text")
    pg_sync.tables("crn text, days text", "id serial primary key, section text, days text", name="meeting")
    pg_sync.source.run(
        "insert into section values ('1', 'A'); insert into meeting values ('1', 'W'), ('2', 'U'), ('1', 'M')"
    )
    slow = "select section.* from section, pg_sleep(0.5)"
    pg_sync.define(key=["crn"], query=slow, children={"meetings": MEETINGS})

    assert await pg_sync.run() == {"inserted": 1} and early == [3]
    assert pg_sync.rows(table="meeting") == [(1, "1", "W"), (2, "1", "M")]
    assert pg_sync.outcome.messages == ["Left out 1 row of meetings with no parent that has the same crn."]
