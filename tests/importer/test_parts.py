"""A large run is read, compared and written in parts. Here a part has three records."""

import asyncio

import polars as pl
import pytest

from importer import spool
from importer.read import records

ROWS = [(n, f"Room {n}") for n in range(1, 15)]


@pytest.fixture
async def rooms(sync, monkeypatch):
    monkeypatch.setattr(records, "_VALUES_A_PART", 6)
    monkeypatch.setattr(spool, "_ROWS_IN_MEMORY", 4)
    sync.tables("id integer, room text", "id integer primary key, room text")
    sync.source.insert("section", ROWS)
    sync.define(on_missing="delete", guard=False)
    assert await sync.run() == {"inserted": len(ROWS)}
    return sync


async def test_every_part_is_written_and_is_then_known_to_be_in_sync(rooms):
    rooms.source.run("update section set room = 'Hall' where id % 2 = 0; delete from section where id > 9")
    rooms.source.insert("section", [(20, "New")])
    rooms.watch()

    assert await rooms.tick() == {"inserted": 1, "updated": 4, "removed": 5, "missing": 5}
    rooms.assert_equal()
    assert await rooms.tick() == {}
    assert rooms.outcome.compared == 0


async def test_a_key_that_comes_again_in_a_later_part_is_one_record(rooms):
    rooms.source.run("delete from section")
    rooms.source.insert("section", [*ROWS[:4], (1, "Another"), *ROWS[4:7], ROWS[1], *ROWS[7:]])

    assert await rooms.run() == {"rejected": 1}
    assert rooms.notes.reasons() == {"1": "the source has two different rows with this key"}
    assert sorted(rooms.rows()) == ROWS


async def test_a_spool_gives_its_first_part_whole_while_a_thread_adds_others(monkeypatch):
    monkeypatch.setattr(spool, "_ROWS_IN_MEMORY", 0)
    kept, first = spool.Spool(), pl.DataFrame({"n": range(50)})
    kept.add(first, len(first))
    adding = asyncio.create_task(asyncio.to_thread(lambda: [kept.add(first * n, 1, part=1) for n in range(300)]))
    while not adding.done():
        assert [frame.equals(first) for frame in kept] == [True]
        await asyncio.sleep(0)

    assert [frame["n"][1] for frame in kept.take(1)] == list(range(300))
