"""Local work is recognised straight after a run that has created the lookup rows which its records refer to."""

import pytest

pytestmark = pytest.mark.not_on("generic", "mariadb")


def creating(name):
    return {f"{name}_id": {"from": [name], "table": name, "match": ["code"], "take": "id", "unknown": "create"}}


@pytest.fixture
def term(term):
    for name, table in (("term", "section"), ("day", "meeting"), ("room", "meeting")):
        term.target.run(f"create table {name} (id serial primary key, code varchar(9))")
        term.target.run(f"alter table {table} add column {name}_id integer")
    term.target.run("insert into room (code) values ('MINE'); insert into day (code) values ('S')")
    return term


SECTIONS = {"key": ["term_id", "crn"], "query": "select 'M' as term, * from section", "lookups": creating("term")}
IN_A_TERM = {"query": "select 'M' as term, * from meeting", "join": ["term", "crn"]}
ROOMS = {"lookups": creating("room"), "protect": ["room_id"]}
SHAPES = {
    "term": (SECTIONS, IN_A_TERM),
    "protected room": ({}, ROOMS),
    "protected room, keyed": ({}, ROOMS | {"key": ["number"]}),
    "day": ({}, {"lookups": creating("day")}),
    "day in the key": ({}, {"lookups": creating("day"), "key": ["day_id"]}),
    "set of rooms": ({}, ROOMS | {"key": ["number", "room_id"]}),
    "all": (SECTIONS, IN_A_TERM | ROOMS | {"lookups": creating("day") | creating("room"), "key": ["day_id"]}),
}


@pytest.mark.parametrize("shape", SHAPES)
async def test_deleted_and_added_meetings_stay_so(term, shape):
    sections, meetings = SHAPES[shape]
    await term.load(5, days="MW", room="M", local=False, meetings=meetings, **sections)
    term.target.run("""
        delete from meeting where id = 1;
        insert into meeting (section_id, number, day, day_id, room, room_id) values (3, 9, 'S', 1, 'MINE', 1)""")
    left = term.everything()

    assert [await term.tick(), await term.run()] == [{}, {}]
    assert term.everything() == left and await term.reviews() == {}


async def test_a_row_that_is_known_by_its_values_keeps_its_baseline_when_one_becomes_a_new_code(term):
    term.target.run("drop table meeting; create table meeting (section_id integer, day_id integer, room text)")
    meetings = {"query": "select crn, day, room from meeting", "lookups": creating("day")}
    term.source.run("insert into section values (1, 'Algebra'); insert into meeting values (1, 1, 'M', '', 'HALL')")
    term.configure(meetings)
    await term.tick()
    for change in ("day = 'W'", "room = 'GYM'"):
        term.source.run(f"update meeting set {change}")
        assert await term.tick() == {"updated": 1}

    assert term.rows("room", "meeting") == [("GYM",)]


async def test_the_run_says_how_many_rows_it_has_created(term):
    await term.load(5, days="MWS", room="HALL", local=False, meetings=SHAPES["all"][1], **SECTIONS)

    assert term.outcome.messages == ["Lookups created 2 rows of day, 1 row of room, 1 row of term."]


@pytest.mark.parametrize("decision", ["approve", "decline"])
async def test_a_hold_can_be_decided_once_another_record_has_created_its_code(term, decision):
    await term.load(60, room="HALL", local=False, meetings=ROOMS | {"key": ["number"]})
    term.target.run("update meeting set room_id = 1 where id > 1")
    term.source.run("update meeting set room = 'GYM'")
    assert await term.tick() == {"updated": 1, "held": 59}

    await getattr(term, decision)(await term.holds())

    assert await term.holds() == {}
    assert term.rows("count(*)", "meeting where room_id = 1") == [(0 if decision == "approve" else 59,)]


async def test_a_room_that_an_undo_has_put_back_in_place_of_a_created_one_outlasts_a_blank(term):
    await term.load(1, room="HALL", local=False, meetings=ROOMS | {"key": ["number"]})
    term.source.run("update meeting set room = 'GYM'")
    await term.tick()
    await term.undo(term.notes)
    term.source.run("update meeting set room = null")

    assert await term.tick() == {} and term.rows("room_id", "meeting") == [(2,)]
