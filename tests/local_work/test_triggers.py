"""What a trigger makes of a protected value that the source gave is no local work."""

import pytest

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
