"""Many integer keys that lie close together are named to PostgreSQL as a map of bits."""

import pytest

from importer.databases.postgresql import scanner


@pytest.mark.parametrize(
    ("kind", "lowest"),
    [("smallint", -(2**15)), ("integer", -50), ("integer", 2**31 - 100), ("bigint", -(2**63)), ("bigint", 2**63 - 100)],
)
async def test_just_the_changed_records_are_compared_wherever_their_keys_lie(pg_sync, monkeypatch, kind, lowest):
    monkeypatch.setattr(scanner, "MANY_RECORDS", 3)
    pg_sync.tables(*[f"id {kind} primary key, title text"] * 2)
    pg_sync.source.insert("section", [(lowest + n, "Old") for n in range(100)])
    pg_sync.define()
    assert [await pg_sync.tick(), await pg_sync.tick()] == [{"inserted": 100}, {}]

    for places in ([0, 7, 8, 50], [49, 50, 51, 99]):
        changed = [lowest + n for n in places]
        pg_sync.source.rows("update section set title = title || '!' where id = any(?)", changed)

        assert await pg_sync.tick() == {"updated": 4} and pg_sync.outcome.compared == 4
        assert pg_sync.rows() == pg_sync.source.rows("select * from section order by id")


async def test_a_key_of_zero_is_not_taken_for_one_that_is_null(pg_sync):
    pg_sync.tables("id int, title text", "id int primary key, title text")
    pg_sync.tables("id int, days text", name="meeting")
    pg_sync.source.run("insert into section values (0, 'A'), (null, 'B'); insert into meeting values (0, 'MW')")
    meetings = {"table": "meeting", "query": "select * from meeting", "join": ["id"], "link": {"id": "id"}}
    pg_sync.define(children={"meetings": meetings})

    await pg_sync.run()
    assert not pg_sync.outcome.messages and pg_sync.target.rows("table meeting") == [(0, "MW")]

    pg_sync.source.run("update meeting set days = 'TR'")
    for _ in range(2):
        assert (await pg_sync.tick())["rejected"] == 1
        assert pg_sync.target.rows("table meeting") == [(0, "TR")]
