"""What a trigger makes of a protected value that the source gave is no local work."""

import pytest

from tests.local_work.conftest import MEETINGS
from tests.writeback.office import Office

pytestmark = pytest.mark.not_on("generic", "mysql", "mssql", "oracle")
EVENTS = ("insert", "update")


def store(target, value):
    """Have the target store an expression of `new.room` in its place."""
    if target.engine == "postgresql":
        target.run(f"""
            create function store() returns trigger language plpgsql as 'begin new.room = {value}; return new; end';
            create trigger store before insert or update on meeting for each row execute function store()
        """)
    for event in EVENTS if target.engine == "sqlite" else ():
        update = f"update meeting set room = {value} where id = new.id"
        target.run(f"create trigger on_{event} after {event} on meeting begin {update}; end")
    for event in EVENTS if target.engine == "mysql" else ():
        target.run(f"create trigger on_{event} before {event} on meeting for each row set new.room = {value}")


@pytest.mark.parametrize("meetings", [{"key": ["number"]}, {}], ids=["keyed", "keyless"])
async def test_a_respelt_room_follows_the_source(term, meetings):
    store(term.target, "upper(new.room)")
    await term.load(25, room="hall", meetings=meetings, local=False)
    assert await term.run() == {} and term.notes.keys("protected") == []
    for room in ("Hall", "gym"):
        term.source.run(f"update meeting set room = '{room}'")
        assert "held" not in await term.tick()
    assert term.rows("distinct room", "meeting") == [("GYM",)] and await term.reviews() == {}

    term.target.run("update meeting set room = 'lab' where id = 1")
    term.source.run("update meeting set room = null where crn < 2")
    assert await term.tick() == {"updated": 1}
    assert term.rooms()[:2] == [(0, "M", "LAB"), (1, "M", None)]


@pytest.mark.not_on("generic", "mariadb", "postgresql")
async def test_a_local_room_returns_after_a_respelt_one(term):
    store(term.target, "upper(new.room)")
    await term.load(2, room="hall")
    for room in ("tba", "hall"):
        term.source.run(f"update meeting set room = '{room}'")
        await term.tick()
    assert term.rooms() == term.assigned


@pytest.mark.not_on("generic", "mariadb", "sqlite")
async def test_a_local_room_that_a_trigger_keeps_is_still_local(term):
    await term.load(1, room="hall")
    store(term.target, "old.room")
    term.source.run("update meeting set room = 'gym'")
    await term.tick()
    term.target.run("drop trigger store on meeting")
    term.source.run("update meeting set room = null")
    await term.tick()
    assert term.rooms() == term.assigned


def test_it_is_not_written_back(site, new_database):
    office = Office(site, new_database("sqlite"), new_database("sqlite"), "column")
    office.target.run(
        "create trigger moved after insert on meeting when new.room_id = 1"
        " begin update meeting set room_id = 2 where id = new.id; end"
    )
    office.tick()
    office.assign("C", 1)
    office.send()
    assert office.calls() == [(1, "A", "C")] and not office.listed("held")


def add_trigger(target, event, table, body):
    """It fires before the write, except for a SQLite update, which cannot change `new`."""
    if target.engine == "postgresql":
        target.run(f"""
            create function fire() returns trigger language plpgsql as $$begin {body}; return coalesce(new, old); end$$;
            create trigger fire before {event} on {table} for each row execute function fire()""")
    elif target.engine == "sqlite":
        when = "after" if event == "update" else "before"
        target.run(f"create trigger fire {when} {event} on {table} begin {body}; end")
    else:
        target.run_as_written(f"create trigger fire before {event} on {table} for each row begin {body}; end")


FREEING = {
    "postgresql": "if new.starts <> old.starts then new.room = null; end if",
    "mysql": "if new.starts <> old.starts then set new.room = null; end if",
    "sqlite": "update meeting set room = null where id = new.id and new.starts <> old.starts",
}


@pytest.mark.parametrize("room", [None, "HALL"])
@pytest.mark.parametrize("meetings", [{"key": ["number"]}, {}], ids=["keyed", "keyless"])
async def test_a_local_room_that_a_trigger_frees_is_in_the_history_and_can_be_put_back(term, meetings, room):
    add_trigger(term.target, "update", "meeting", FREEING[term.target.engine])
    await term.load(3, days="MW", room=room, meetings=meetings)
    term.source.run("update meeting set starts = '10:00' where crn = 0 and day = 'M'")

    assert await term.tick() == {"updated": 1}
    told = {e.action: [(c.field, c.old, c.new) for c in e.fields] for e in term.notes.entries if e.key == "0"}
    assert told["updated"] == [("meetings.starts", "09:00", "10:00"), ("meetings.room", "R1", None)]
    assert told["protected"] == [("meetings.room", "R2", room)]
    assert await term.reviews() == {"changed": {"0"}}

    assert await term.undo(term.notes) == {"updated": 1}
    await term.run()
    assert term.rooms() == term.assigned


async def test_a_room_from_the_source_that_a_trigger_frees_is_no_local_work(term):
    add_trigger(term.target, "update", "meeting", FREEING[term.target.engine])
    await term.load(2, room="HALL", meetings={"key": ["number"]}, local=False)
    term.source.run("update meeting set starts = '10:00' where crn = 0")

    assert await term.tick() == {"updated": 1}
    [told] = (e.fields for e in term.notes.entries if e.action == "updated")
    assert ("meetings.room", "HALL", None) in [(c.field, c.old, c.new) for c in told]
    assert await term.run() == {} and term.notes.keys("protected") == []
    term.source.run("update meeting set room = 'GYM' where crn = 0")
    assert await term.tick() == {"updated": 1} and await term.reviews() == {"changed": {"0"}}
    assert term.rooms() == [(0, "M", "GYM"), (1, "M", "HALL")]


async def test_an_undo_does_not_let_a_trigger_free_a_newer_room(term):
    await term.load(1, meetings={"key": ["number"]}, local=False)
    add_trigger(term.target, "update", "meeting", FREEING[term.target.engine])
    term.source.run("update meeting set starts = '10:00'")
    await term.tick()
    term.target.run("update meeting set room = 'MINE'")

    assert await term.undo(term.notes) == {"updated": 1}
    assert term.rows("starts, room", "meeting") == [("09:00", "MINE")]


@pytest.mark.parametrize("keys", [{"key": ["room"]}, {}], ids=["keyed", "keyless"])
async def test_a_chosen_room_that_a_trigger_deletes_from_a_table_of_its_own_can_be_put_back(term, keys):
    term.target.run("create table placed (id serial primary key, meeting_id integer references meeting, room text)")
    query = "select crn, number, room from meeting where room is not null"
    rooms = MEETINGS | {"table": "placed", "query": query, "join": ["crn", "number"], "link": {"meeting_id": "id"}}
    meetings = {"query": "select crn, number, day, starts from meeting", "key": ["number"], "protect": []}
    await term.load(2, meetings=meetings | {"children": {"rooms": rooms | keys}}, local=False)
    term.target.run("insert into placed (meeting_id, room) select id, 'MINE' from meeting")
    add_trigger(term.target, "update", "meeting", "delete from placed where meeting_id = new.id")
    before = term.rows(table="placed")
    term.source.run("update meeting set starts = '10:00' where crn = 0")

    assert await term.tick() == {"updated": 1} and await term.reviews() == {"changed": {"0"}}
    assert len(term.rows(table="placed")) == 1
    assert await term.undo(term.notes) == {"updated": 1} and term.rows(table="placed") == before


BOOKINGS = """
    create table booking (id integer primary key, meeting_id integer references meeting, who text);
    insert into booking values (7, 1, 'a scheduler')"""
CLEARING = {
    "deletes": "delete from booking where meeting_id = old.id",
    "unlinks": "update booking set meeting_id = null where meeting_id = old.id",
}


@pytest.mark.parametrize("kind", ["tick", "run"])
@pytest.mark.parametrize("effect", CLEARING)
async def test_a_delete_that_a_trigger_passes_on_is_held_and_can_be_undone(term, effect, kind):
    await term.load(100, local=False)
    term.target.run(BOOKINGS)
    add_trigger(term.target, "delete", "meeting", CLEARING[effect])
    before = term.rows(table="booking")
    term.source.run("delete from meeting where crn < 2")

    assert await getattr(term, kind)() == {"held": 1, "updated": 1}
    assert "1 row of booking" in (await term.holds())["0"].reason and term.rows(table="booking") == before
    assert await term.approve(await term.holds()) == {"updated": 1}
    assert term.rows(table="booking") != before
    assert await term.undo(term.notes) == {"updated": 1}
    assert term.rows(table="booking") == before


async def test_a_persons_row_in_the_imported_table_that_a_trigger_would_delete_is_held(term):
    await term.load(100, local=False, meetings={"target_where": "number < 9"}, on_missing="delete")
    term.target.run("insert into meeting (section_id, number) select id, 9 from section where crn = 0")
    add_trigger(term.target, "delete", "section", "delete from meeting where section_id = old.id")
    term.source.run("delete from section where crn < 2")

    assert await term.tick() == {"held": 1, "removed": 1, "missing": 2}
    assert term.rows("number", "meeting where number = 9") == [(9,)]


async def test_a_delete_that_a_plain_key_refuses_is_rejected_whatever_else_a_trigger_does(term):
    await term.load(100, local=False)
    term.target.run(f"{BOOKINGS}; create table audit (id integer)")
    add_trigger(term.target, "delete", "meeting", "insert into audit values (old.id)")
    term.source.run("delete from meeting where crn < 2")

    assert await term.tick() == {"rejected": 1, "updated": 1}


async def test_an_undo_spares_a_row_whose_booking_a_trigger_would_delete(term):
    await term.load(1, local=False)
    loaded = term.notes
    term.target.run(BOOKINGS)
    add_trigger(term.target, "delete", "meeting", CLEARING["deletes"])

    assert await term.undo(loaded) == {"rejected": 1}
    assert "take along 1 row of booking" in term.notes.reasons()["0"] and len(term.rows(table="booking")) == 1
