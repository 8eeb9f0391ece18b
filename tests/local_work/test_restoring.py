"""Local values that the source displaces under the guard's limits, and how they come back."""

import pytest

pytestmark = pytest.mark.not_on("generic", "mariadb")


@pytest.mark.parametrize("room", [None, "HALL"])
async def test_an_overwritten_room_returns_with_the_sources_earlier_value(term, room):
    await term.load(3, room=room)
    term.source.run("update meeting set room = 'TBA'")
    assert await term.tick() == {"updated": 3}
    assert await term.reviews() == {"displaced": {"0", "1", "2"}}
    assert [tuple(each[:3]) for each in (await term.problems()).displaced["0"].fields] == [
        ("meetings.room", "R1", "TBA")
    ]

    term.target.run("update meeting set room = 'EDITED' where id = 2")
    term.source.run("update meeting set room = 'GYM' where crn = 2")
    await term.tick()
    term.wait(hours=71)
    term.source.run(f"update meeting set room = {repr(room) if room else 'null'}")
    await term.tick()
    assert term.rooms() == [(0, "M", "R1"), (1, "M", room or "EDITED"), (2, "M", "R3")]
    assert (await term.reviews())["restored"] == {"0", "2"}
    assert await term.tick() == await term.run() == {}


async def test_after_three_days_it_is_only_offered(term):
    await term.load(1, room="HALL")
    term.source.run("update meeting set room = 'TBA'")
    await term.tick()
    term.wait(hours=73)
    term.source.run("update meeting set room = 'HALL'")
    await term.tick()
    assert term.rooms() == [(0, "M", "HALL")] and await term.reviews() == {"offered": {"0"}}


@pytest.mark.parametrize("meetings", [{}, {"key": ["number"]}])
@pytest.mark.parametrize("table", ["meeting", "section"])
async def test_a_deleted_row_returns_with_its_room(term, meetings, table):
    await term.load(10, days="MW", meetings=meetings, on_missing="delete")
    term.source.run(f"create table away as select * from {table} where crn < 2; delete from {table} where crn < 2")
    await term.tick()
    assert term.rooms() == term.assigned[4:]
    term.source.run(f"insert into {table} select * from away")
    await term.tick()
    assert term.rooms() == term.assigned and await term.reviews() == {"restored": {"0", "1"}}
    assert await term.run() == {} and term.rooms() == term.assigned


async def test_a_row_that_returns_with_another_room_keeps_that(term):
    await term.load(2, room="HALL")
    term.source.run("delete from meeting where crn = 0")
    await term.tick()
    term.source.run("insert into meeting values (0, 0, 'M', '09:00', 'GYM')")
    await term.tick()
    assert term.rooms()[0] == (0, "M", "GYM") and await term.reviews() == {"displaced": {"0"}}


async def test_a_room_that_has_been_given_away_is_left_out(term):
    await term.load(3)
    term.target.run("create unique index rooms on meeting (room)")
    term.source.run("delete from meeting where crn < 2")
    await term.tick()
    term.target.run("update meeting set room = 'R1'")
    term.source.insert("meeting", term.meetings[:2])
    assert await term.tick() == {"updated": 2}
    assert term.rooms() == [(0, "M", None), (1, "M", "R2"), (2, "M", "R1")]
    assert await term.reviews() == {"refused": {"0"}, "restored": {"1"}}


async def test_a_roomed_meeting_that_moves_is_listed(term):
    await term.load(2)
    term.source.run("update meeting set starts = '10:00' where crn = 1")
    await term.tick()
    assert await term.reviews() == {"changed": {"1"}} and term.rooms() == term.assigned


async def test_a_room_that_was_emptied_is_empty_when_its_deleted_row_returns(term):
    await term.load(2, room="HALL", local=False, on_missing="delete")
    term.target.run("update meeting set room = null")
    term.source.run("delete from section where crn = 0")
    await term.tick()
    term.source.run("insert into section values (0, 'Title 0')")
    await term.tick()
    assert term.rooms() == [(0, "M", None), (1, "M", None)]
    assert await term.reviews() == {"restored": {"0"}}


async def test_a_room_that_is_displaced_in_its_turn_takes_no_earlier_one_off_the_list(term):
    await term.load(1, room="HALL")
    for room in ("TBA", "GYM"):
        term.source.run(f"update meeting set room = '{room}'")
        await term.tick()
        term.target.run("update meeting set room = 'SECOND' where room = 'TBA'")
    assert [change.old for change in (await term.problems()).displaced["0"].fields] == ["R1", "SECOND"]
    term.source.run("update meeting set room = 'HALL'")
    await term.tick()
    assert term.rooms() == [(0, "M", "HALL")]


@pytest.mark.parametrize(
    "local", ["update meeting set room = '2'", "insert into meeting (section_id, room) values (1, '2')"]
)
async def test_work_is_not_put_back_once_its_rooms_id_is_another_rooms(term, local):
    term.target.run("create table room (id varchar(9), code varchar(9))")
    term.target.insert("room", [("1", "HALL"), ("2", "LAB")])
    lookups = {"room": {"from": ["room"], "table": "room", "match": ["code"], "take": "id"}}
    await term.load(1, room="HALL", local=False, meetings={"lookups": lookups}, on_missing="delete")
    term.target.run(local)
    await term.tick()
    term.source.run("delete from section")
    await term.tick()
    await term.approve(await term.holds())
    term.target.run("update room set code = 'BROOM' where id = '2'")
    term.source.insert("section", [(0, "Title 0")])
    assert await term.tick() == {"inserted": 1}
    assert term.rooms() == [(0, "M", "1")] and await term.reviews() == {"refused": {"0"}}


async def test_a_review_is_listed_in_the_campus_that_its_record_has_moved_to(term):
    await term.load(2, campus="title")
    term.source.run("update section set title = 'North' where crn = 0; update meeting set starts = '10:00'")
    await term.tick()
    listed = term.memory._problems[await term.updater().table_id()].values()
    assert {each.key: each.campus for each in listed} == {"0": "North", "1": "Title 1"}


async def changed_fields(term):
    listed = term.memory._problems[await term.updater().table_id()].values()
    return [field[:3] for each in listed if each.cause == "changed" for field in each.fields]


async def test_a_meeting_that_moves_is_listed_though_another_has_its_room_displaced(term):
    await term.load(1, days="MW")
    term.source.run(
        "update meeting set room = 'LAB' where day = 'W'; update meeting set starts = '14:00' where day = 'M'"
    )
    await term.tick()
    assert await term.reviews() == {"changed": {"0"}, "displaced": {"0"}}
    assert await changed_fields(term) == [("meetings.starts", "09:00", "14:00")]


async def test_a_meeting_that_moves_is_listed_while_the_sources_room_is_declined(term):
    await term.load(1)
    term.source.run("update meeting set room = 'LAB'")
    await term.tick()
    await term.undo(term.notes)
    term.source.run("update meeting set starts = '14:00'")
    assert await term.tick() == {"updated": 1} and term.rooms() == term.assigned
    assert await changed_fields(term) == [("meetings.starts", "09:00", "14:00")]


@pytest.mark.parametrize("how", ["tick", "run"])
async def test_a_meeting_that_moves_is_listed_if_its_rooms_are_rows_of_a_link_table(term, how):
    term.source.run("create table place (crn integer, day text, room text)")
    term.target.run("create table place (meeting_id integer references meeting, room varchar(9))")
    places = {"table": "place", "query": "select * from place", "join": ["crn", "day"], "link": {"meeting_id": "id"}}
    children = {"places": places | {"key": ["room"], "protect": ["room"]}}
    await term.load(2, local=False, meetings={"protect": [], "children": children})
    term.target.run("insert into place values (1, 'HALL')")
    await term.tick()
    term.source.run("update meeting set starts = '14:00'")
    assert await getattr(term, how)() == {"updated": 2}
    assert await term.reviews() == {"changed": {"0"}} and term.rows(table="place") == [(1, "HALL")]


async def test_an_undo_tells_what_a_row_that_has_returned_had_in_its_other_columns(term):
    await term.load(10)
    term.target.run("update meeting set note = 'Needs a piano' where id = 1")
    term.source.run("delete from meeting where crn = 0")
    await term.tick()
    deleted = term.notes
    term.source.insert("meeting", term.meetings[:1])
    await term.tick()
    inserted = term.notes
    assert await term.undo(deleted) == {"rejected": 1}
    assert term.notes.reasons()["0"].endswith("again; the deleted row of meeting had note 'Needs a piano'")
    assert [await term.undo(inserted), await term.undo(deleted)] == [{"updated": 1}] * 2
    assert term.rows("room, note", "meeting where id = 1") == [("R1", "Needs a piano")]
