"""Keyless children of which one parent has too many to compare every pair."""

import random
from itertools import product

import pytest

CHILD = {"table": "seat", "query": "select * from seat", "join": ["id"], "link": {"id": "id"}}


@pytest.mark.parametrize(
    "places",
    [
        [(n, 0, 0) for n in range(201)],
        [(week, day, 0) for week, day in product(range(52), range(7))],
        list(product(range(12), repeat=3)),
    ],
    ids=["a unique value", "two columns", "no rare value"],
)
async def test_each_row_stays_itself_when_all_change_and_come_in_another_order(pg_sync, places):
    sync, shuffled = pg_sync, random.Random(1).sample(places, len(places))
    sync.tables("id integer primary key")
    columns = "id integer, status text, a integer, b integer, c integer"
    sync.tables(columns, f"number serial primary key, {columns}", name="seat")
    sync.source.insert("section", [(1,), (2,)])
    sync.source.insert("seat", [(id, "old", *place) for id in (1, 2) for place in places[: 3 if id == 2 else None]])
    sync.define(children={"seats": CHILD})
    await sync.run()
    before = sync.rows("number, id, a, b, c", "seat")

    sync.source.run("delete from seat")
    sync.source.insert(
        "seat", [(1, "new", *place) for place in shuffled] + [(2, "new", *each) for each in places[2::-1]]
    )
    assert await sync.run() == {"updated": 2}
    assert sync.rows("number, id, a, b, c", "seat") == before
    assert sync.rows("distinct status", "seat") == [("new",)]


async def test_rows_that_come_and_go_meanwhile_leave_the_others_alone(pg_sync):
    sync = pg_sync
    sync.tables("id integer primary key")
    columns = "id integer, status text, student integer"
    sync.tables(columns, f"number serial primary key, {columns}, unique (id, student)", name="seat")
    sync.source.insert("section", [(1,)])
    sync.source.insert("seat", [(1, "old", n) for n in range(600)])
    sync.define(children={"seats": CHILD}, guard=None)
    await sync.run()
    staying = "seat where student between 100 and 599"
    before = sync.rows("number, student", staying)

    sync.source.run("delete from seat")
    sync.source.insert("seat", [(1, "new", n) for n in range(650, 99, -1)])
    assert await sync.run() == {"updated": 1}
    assert sync.rows("number, student", staying) == before
    sync.assert_equal("id, status, student", "seat")


async def test_rows_that_all_shift_keep_their_order_as_numbers(pg_sync):
    sync = pg_sync
    sync.tables("id integer primary key")
    sync.tables("id integer, starts integer", "number serial primary key, id integer, starts integer", name="seat")
    sync.source.insert("section", [(1,)])
    sync.source.insert("seat", [(1, 10 * n) for n in range(250)])
    sync.define(children={"seats": CHILD})
    await sync.run()
    before = sync.rows("number, starts + 95", "seat")
    sync.source.run("update seat set starts = starts + 95")
    assert await sync.run() == {"updated": 1}
    assert sync.rows("number, starts", "seat") == before
