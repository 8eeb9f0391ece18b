"""Two spellings of one key stay rejected from tick to tick, and neither is written meanwhile."""

import pytest

MEETINGS = {"table": "meeting", "query": "select * from meeting", "join": ["crn"], "link": {"section": "crn"}}


@pytest.mark.parametrize("engine", ["postgresql", "sqlite"])
@pytest.mark.parametrize(("twin", "activity_date"), [(" 2", None), ("02", None), ("02", "touched")])
async def test_neither_spelling_is_written(between, engine, activity_date, twin):
    sync = between(engine, "sqlite")
    sync.tables("crn varchar(9), title text, touched timestamp", "crn integer primary key, title text")
    sync.tables("crn varchar(9), days text", "section integer, days text", name="meeting")
    sync.source.insert("section", [("1", "Old", "2020-06-01 10:00:00"), ("2", "Old", "2020-01-01 10:00:00")])
    sync.source.insert("meeting", [("1", "MW"), ("2", "MW")])
    sync.define(key=["crn"], trim=True, ignore=["touched"], children={"meetings": MEETINGS})
    sync.watch(activity_date=activity_date)
    assert [await sync.tick(), await sync.tick()] == [{"inserted": 2}, {}]

    sync.source.insert("section", [(twin, "Twin", "2020-06-01 10:00:00")])
    assert [await sync.tick(), await sync.tick()] == [{"rejected": 1}] * 2
    sync.source.run("update section set title = 'New', touched = '2020-07-01 10:00:00' where crn = '2'")
    assert [await sync.tick() for _ in range(3)] == [{"rejected": 1}] * 3
    assert sync.rows("crn, title") == [(1, "Old"), (2, "Old")]
