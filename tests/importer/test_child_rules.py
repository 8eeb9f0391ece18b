"""Scope, marks and protected fields on children that have no primary key."""

import pytest

from importer.errors import DefinitionError

MARK = {"set": {"gone": "1"}, "restore": {"gone": "0"}}


@pytest.fixture
def meetings(sync):
    sync.tables("id integer primary key, owner text")
    columns = "id integer, starts text, room text"
    sync.tables(columns, f"{columns}, gone integer default 0", name="meeting")
    return sync


def child(**keys):
    return {"meetings": {"table": "meeting", "query": "select * from meeting", **keys}}


def fill(sync, count):
    sync.source.insert("section", [(n, "a") for n in range(count)])
    sync.source.insert("meeting", [(n, "8", "A") for n in range(count)])


async def test_the_guard_holds_marks_on_the_children_of_kept_parents(meetings):
    fill(meetings, 30)
    meetings.define(children=child(on_missing=MARK))
    await meetings.run()
    meetings.source.run("delete from section")
    assert await meetings.run() == {"held": 30, "missing": 30}
    assert await meetings.approve(await meetings.holds()) == {"removed": 30, "missing": 30}
    assert meetings.rows("distinct gone", "meeting") == [(1,)]


async def test_a_mark_is_lifted_from_a_child_that_is_not_compared(meetings):
    fill(meetings, 3)
    meetings.define(children=child(on_missing=MARK))
    meetings.watch(compare=["owner"])
    await meetings.tick()
    meetings.source.run("delete from section where id = 1")
    assert await meetings.tick() == {"removed": 1, "missing": 1}
    meetings.source.insert("section", [(1, "a")])
    assert await meetings.tick() == {"updated": 1}
    assert meetings.rows("distinct gone", "meeting") == [(0,)]


async def test_rows_that_differ_only_in_a_protected_field_keep_their_own_values(meetings):
    fill(meetings, 1)
    meetings.source.insert("meeting", [(0, "8", "B"), (0, "8", "C")])
    meetings.define(children=child(protect=["room"]))
    assert [await meetings.run(), await meetings.run(), await meetings.run()] == [{"inserted": 1}, {}, {}]
    meetings.target.run("update meeting set room = 'local' where room = 'C'")
    meetings.source.run("delete from meeting where room = 'A'")
    assert [await meetings.run(), await meetings.run()] == [{"updated": 1}, {}]
    assert meetings.rows("room", "meeting") == [("B",), ("local",)]


async def test_a_room_that_was_cleared_stays_so_when_the_time_changes(meetings):
    fill(meetings, 1)
    meetings.define(children=child(protect=["room"]))
    await meetings.run()
    meetings.target.run("update meeting set room = null")
    meetings.source.run("update meeting set starts = '9'")
    assert [await meetings.run(), await meetings.run()] == [{"updated": 1}, {}]
    assert meetings.rows("starts, room", "meeting") == [("9", None)]


async def test_a_kept_child_does_not_disturb_what_is_remembered_of_its_parent(meetings):
    fill(meetings, 1)
    meetings.define(protect=["owner"], children=child(key=["id"], on_missing="keep"))
    await meetings.run()
    meetings.source.run("delete from meeting; update section set owner = 'b'")
    assert await meetings.run() == {"updated": 1}
    meetings.target.run("update section set owner = 'local'")
    assert await meetings.run() == {}


async def test_a_child_may_repeat_what_it_inherits_but_not_change_it(meetings):
    fill(meetings, 2)
    meetings.define(source="sis", term="id", children=child(source="sis", term="id"))
    assert await meetings.run(terms=["1"]) == {"inserted": 1}
    meetings.define(children=child(campus="room"))
    with pytest.raises(DefinitionError, match="a child has its record's campus, not 'room'"):
        await meetings.run()
