"""What people made in the target outlasts an edit of the import's config."""

import pytest

from tests.local_work.conftest import MEETINGS

pytestmark = pytest.mark.not_on("postgresql", "generic", "mariadb")  # No engine takes part in these decisions.


def having(columns="number, day, starts, room", **keys):
    return {"query": f"select crn, {columns} from meeting", **keys}


HARMLESS = {
    "columns in another order": (having(), having("room, starts, day, number")),
    "one more column": (having("number, day, room"), having("number, starts, day, room")),
    "one column fewer": (having("'x' as note, number, day, starts, room"), having()),
    "one column for another": (having("number, day, room"), having("day, starts, room")),
    "another protected beside a key": (
        having(key=["number"], protect=["room", "starts"]),
        having(key=["number"], protect=["day", "room"]),
    ),
    "a key in another order": (having(key=["number", "day"]), having(key=["day", "number"])),
    "a protected key in another order": (having(key=["day", "room"]), having(key=["room", "day"])),
    "protect in another order": (having(protect=["starts", "room"]), having(protect=["room", "starts"])),
    "one more protected": (having(), having(protect=["starts", "room"])),
    "one fewer protected": (having(protect=["starts", "room"]), having()),
    "a target_where": (having(), having(target_where="day <> 'Y'")),
    "another target_where": (
        having(key=["number"], target_where="day <> 'Y'"),
        having(key=["number"], target_where="day not in ('W', 'Y')"),
    ),
    "no target_where": (having(key=["day", "room"], target_where="day <> 'Y'"), having(key=["day", "room"])),
    "one more protected beside a key": (having(key=["number"]), having(key=["number"], protect=["day", "room"])),
}


async def with_local_work(term, meetings):
    await term.load(5, days="ABC", room="SIS", meetings=meetings, local=False)
    term.target.run("""
        update meeting set room = 'MINE' where section_id = 1 and day = 'B';
        delete from meeting where section_id = 2 and day = 'B';
        insert into meeting (section_id, number, day, starts, room) values (3, 9, 'Z', '18:00', 'MINE')
    """)
    assert await term.tick() == {}
    return term.rooms()


@pytest.mark.parametrize("edit", HARMLESS)
async def test_local_work_stays_and_the_source_is_still_followed(term, edit):
    before, after = HARMLESS[edit]
    expected = await with_local_work(term, before)
    term.target.run("update meeting set room = 'DISPLACED' where section_id = 4 and day = 'B'")
    term.source.run("update meeting set room = 'NEW' where crn = 3 and day = 'B'")
    assert await term.tick() == {"updated": 1}

    term.configure(after)
    term.source.run("update meeting set room = 'SIS'; update meeting set room = 'NEW' where crn = 4 and day = 'B'")
    await term.tick()

    later = {(3, "B", "SIS"): (3, "B", "DISPLACED"), (4, "B", "SIS"): (4, "B", "NEW")}
    assert await term.run() == {} and term.rooms() == [later.get(row, row) for row in expected]


@pytest.mark.parametrize(
    ("before", "name", "after"),
    [
        ({}, "times", {}),
        ({"key": ["day", "room"]}, "times", {"key": ["day", "room"]}),
        ({}, "meetings", {"key": ["number"]}),
        ({"key": ["number"]}, "meetings", {}),
        ({"key": ["number"]}, "meetings", {"key": ["number", "day"]}),
    ],
)
async def test_rooms_and_added_rows_stay_when_a_child_gets_another_name_or_key(term, before, name, after):
    expected = await with_local_work(term, before)

    term.define(key=["crn"], children={name: MEETINGS | after})
    await term.tick()
    assert {*term.rooms()} - {(1, "B", "SIS")} == {*expected}

    term.source.run("update meeting set room = 'NEW' where crn = 4 and day = 'B'")
    assert await term.tick() == {"updated": 1} and (4, "B", "NEW") in term.rooms()


async def test_two_imports_that_protect_other_columns_of_one_table_each_remember_its_rows(term):
    rooms = having("number, day, room", key=["number"])
    await term.load(2, days="AB", room="SIS", meetings=rooms, local=False)

    async def run_both():
        term.define(
            key=["crn"], children={"times": MEETINGS | having("number, starts", key=["number"], protect=["starts"])}
        )
        await term.run()
        term.configure(rooms)
        await term.run()

    await run_both()
    term.target.run("delete from meeting where id = 1")
    expected = term.rooms()
    await run_both()
    await run_both()
    assert term.rooms() == expected


@pytest.mark.parametrize("key", [[], ["number"], ["number", "room"]])
async def test_two_imports_that_share_out_a_table_each_follow_their_rows_and_keep_local_work(term, key):
    rules = {"exams": "day = 'X'", "meetings": "day <> 'X'"}

    async def run_both():
        for name, rule in rules.items():
            child = {"query": f"select * from meeting where {rule}", "target_where": rule, "key": key}
            term.define(key=["crn"], children={name: MEETINGS | child})
            await term.run()

    term.source.insert("section", [(n, "Title") for n in range(3)])
    term.source.insert("meeting", [(n, 0, day, "09:00", day + "1") for n in range(3) for day in "AX"])
    await run_both()
    term.target.run("update meeting set room = 'MINE' where section_id = 3")
    term.source.run("insert into meeting values (0, 7, 'X', '13:00', 'SIS'), (1, 8, 'C', '14:00', 'SIS')")
    await run_both()
    await run_both()

    local = "case when crn = 2 then 'MINE' else room end"
    assert term.rooms() == sorted(term.source.rows(f"select crn, day, {local} from meeting"))


async def test_rows_with_no_id_are_still_told_apart_when_a_column_is_added(term):
    term.target.run("drop table meeting")
    term.target.run("create table meeting (section_id int, number int, day text, room text, area text)")
    await term.load(1, days="MW", room="SIS", meetings=having("number, day, room"), local=False)
    for edit in ("delete from meeting where day = 'M'", "insert into meeting values (1, 2, 'F', 'MINE', null)"):
        term.target.run(edit)
        await term.tick()

    term.configure(having("number, day, room, 'North' as area"))
    await term.tick()
    assert term.rows("day, room, area", "meeting") == [("F", "MINE", None), ("W", "SIS", "North")]
