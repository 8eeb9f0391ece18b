"""What the target's triggers take from people when Differ writes is held, or recorded so that it can be put back."""

import pytest

from tests.local_work.conftest import MEETINGS

pytestmark = pytest.mark.not_on("generic", "mysql", "mssql", "oracle")


def add_trigger(target, event, table, body):
    """It fires before the write, except for an insert, and for a SQLite update, which cannot change `new`."""
    is_after = event == "insert" or (event, target.engine) == ("update", "sqlite")
    trigger = f"create trigger {event}s {'after' if is_after else 'before'} {event} on {table}"
    if target.engine == "postgresql":
        target.run(f"""
            create function {event}s() returns trigger language plpgsql
            as $$begin {body}; return coalesce(new, old); end$$;
            {trigger} for each row execute function {event}s()""")
    else:
        run = target.run if target.engine == "sqlite" else target.run_as_written
        run(f"{trigger} for each row begin {body}; end")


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


@pytest.mark.parametrize("gone", [False, True], ids=["updated", "marked"])
async def test_rooms_that_a_sections_trigger_frees_can_be_put_back(term, gone):
    await term.load(2, days="MW", on_missing={"set": {"title": "Cancelled"}})
    add_trigger(term.target, "update", "section", "update meeting set room = null where section_id = new.id")
    term.source.run(("delete from section" if gone else "update section set title = 'Cancelled'") + " where crn = 0")

    await term.tick()
    assert term.rooms()[:2] == [(0, "M", None), (0, "W", None)] and await term.reviews() == {"changed": {"0"}}
    term.target.run("update meeting set room = 'NEWER' where id = 2")
    await term.undo(term.notes)
    assert term.rooms() == [(0, "M", "R1"), (0, "W", "NEWER"), *term.assigned[2:]]


async def test_meetings_that_a_sections_trigger_deletes_return_whole(term):
    await term.load(2, meetings={"key": ["number"]})
    term.target.run("insert into meeting (section_id, number) values (1, 9); update meeting set note = 'projector'")
    add_trigger(term.target, "update", "section", "delete from meeting where section_id = new.id")
    before = term.everything()
    term.source.run("update section set title = 'Cancelled' where crn = 0")

    assert await term.tick() == {"updated": 1} and await term.reviews() == {"changed": {"0"}}
    assert len(term.rooms()) == 1
    assert await term.undo(term.notes) == {"updated": 1}
    await term.run()
    assert term.everything() == before


async def test_an_undo_does_not_let_a_trigger_delete_newer_meetings(term):
    await term.load(1, meetings={"key": ["number"]})
    term.source.run("update section set title = 'Wrong'")
    await term.tick()
    add_trigger(term.target, "update", "section", "delete from meeting where section_id = new.id")
    term.target.run("insert into meeting (section_id, number, note) values (1, 9, 'exam')")
    before = term.rows(table="meeting")

    assert await term.undo(term.notes) == {"updated": 1}
    assert term.rows("title") == [("Title 0",)] and term.rows(table="meeting") == before


def number_meetings(target):
    target.run("""
        drop table meeting;
        create table meeting (
            section_id integer references section, number integer, day text, starts text, room text,
            primary key (section_id, number))""")


async def test_renumbered_meetings_keep_their_rooms_beside_a_harmless_trigger(term):
    number_meetings(term.target)
    term.target.run("create table audit (id integer)")
    add_trigger(term.target, "update", "meeting", "insert into audit values (1)")
    await term.load(1, days="MW", room="HALL", local=False)
    term.target.run("update meeting set room = day")
    await term.tick()
    term.source.run("update meeting set number = number + 1; insert into meeting values (0, 0, 'F', '14:00', 'HALL')")

    assert await term.tick() == {"updated": 1}
    [told] = (e.fields for e in term.notes.entries if e.action == "updated")
    assert [c.new for c in told if c.field == "meetings.room"] == ["HALL"]
    term.source.run("update meeting set room = null")
    await term.tick()
    assert term.rooms() == [(0, "F", None), (0, "M", "M"), (0, "W", "W")]


async def test_a_room_that_is_freed_as_its_primary_key_changes_can_be_put_back(term):
    number_meetings(term.target)
    await term.load(1, local=False)
    term.target.run("update meeting set room = 'MINE'")
    freeing = FREEING[term.target.engine].replace("starts", "number").replace("id = new.id", "true")
    add_trigger(term.target, "update", "meeting", freeing)
    term.source.run("update meeting set number = 5")

    assert await term.tick() == {"updated": 1} and term.rows("number, room", "meeting") == [(5, None)]
    assert await term.undo(term.notes) == {"updated": 1} and term.rows("number, room", "meeting") == [(0, "MINE")]


async def test_meetings_that_follow_their_sections_new_code_are_not_taken_for_deleted(term):
    term.target.run("""
        drop table meeting; drop table section; create table audit (id integer);
        create table section (crn integer primary key, title varchar(20) not null unique);
        create table meeting (
            title varchar(20), number integer, day text, starts text, room text, primary key (title, number),
            foreign key (title) references section (title) on update cascade)""")
    add_trigger(term.target, "update", "section", "insert into audit values (1)")
    term.source.run("insert into section values (0, 'Old'); insert into meeting values (0, 0, 'M', '09:00', null)")
    query = "select crn, number, day, starts, room from meeting"
    term.configure({"query": query, "key": ["number"], "link": {"title": "title"}})
    await term.tick()
    term.target.run("insert into meeting (title, number, room) values ('Old', 9, 'MINE')")
    term.source.run("update section set title = 'New'")

    assert await term.tick() == {"updated": 1} and await term.reviews() == {}
    assert await term.undo(term.notes) == {"updated": 1}
    assert term.rows("title, number", "meeting") == [("Old", 0), ("Old", 9)]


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


async def test_each_booking_returns_from_whatever_a_delete_trigger_did_to_it(term):
    await term.load(100, local=False)
    term.target.run(f"{BOOKINGS}, (8, 1, 'moved'), (9, 1, 'unlinked')")
    moving = "update booking set meeting_id = case who when 'moved' then 50 end where meeting_id = old.id"
    add_trigger(term.target, "delete", "meeting", f"{CLEARING['deletes']} and id = 7; {moving}")
    before = term.everything("booking")
    term.source.run("delete from meeting where crn = 0")

    assert await term.tick() == {"held": 1} and await term.approve(await term.holds()) == {"updated": 1}
    assert term.rows("id, meeting_id", "booking") == [(8, 50), (9, None)]
    assert await term.undo(term.notes) == {"updated": 1} and term.everything("booking") == before


@pytest.mark.parametrize("key", ["", "on delete cascade"], ids=["trigger", "foreign key"])
async def test_rows_that_a_trigger_makes_for_each_meeting_return_only_once(term, key):
    term.target.run(f"create table occurrence (meeting_id integer references meeting {key}, note text)")
    add_trigger(term.target, "insert", "meeting", "insert into occurrence (meeting_id) values (new.id)")
    if not key:
        add_trigger(term.target, "delete", "meeting", "delete from occurrence where meeting_id = old.id")
    await term.load(100, local=False, guard={"cascade": "allow"})
    term.target.run("update occurrence set note = 'a guest speaks'")
    before = term.everything("occurrence")
    term.source.run("delete from meeting where crn = 0")

    assert await term.tick() == {"updated": 1}
    assert await term.undo(term.notes) == {"updated": 1} and term.everything("occurrence") == before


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


def audit(target):
    target.run("create table audit (id integer)")
    add_trigger(target, "update", "section", "insert into audit values (1)")


@pytest.mark.parametrize("where", [{}, {"target_where": "number < 9"}], ids=["all", "some"])
async def test_an_undo_leaves_the_rooms_of_rows_that_have_the_same_key(term, where):
    term.target.run("""
        drop table meeting;
        create table meeting (section_id integer, number integer, day text, starts text, room text, note text)""")
    audit(term.target)
    await term.load(1, meetings={"key": ["number"]} | where, local=False)
    term.source.run("update section set title = 'Wrong'; update meeting set room = 'HALL'")
    assert await term.tick() == {"updated": 1} and await term.reviews() == {}
    assert await term.undo(term.notes) == {"updated": 1} and term.rooms() == term.assigned

    term.source.run("update section set title = 'Wrong again'; update meeting set room = null")
    await term.tick()
    term.target.run("update meeting set room = 'A'; insert into meeting values (1, 0, 'M', '18:00', 'B', '')")
    assert await term.undo(term.notes) == {"updated": 1} and term.rooms() == [(0, "M", "A"), (0, "M", "B")]


@pytest.mark.not_on("generic", "mysql", "mssql", "oracle", "sqlite")
async def test_meetings_that_a_view_hides_once_their_section_is_marked_are_not_taken_for_deleted(term):
    live = "section_id in (select id from section where title <> 'Cancelled')"
    term.target.run(f"create view live as select * from meeting where {live}")
    meetings = {"table": "live", "key": ["number"]}
    await term.load(2, meetings=meetings, local=False, on_missing={"set": {"title": "Cancelled"}})
    before = term.everything()
    term.source.run("delete from section where crn = 0")

    assert await term.tick() == {"removed": 1, "missing": 1} and await term.reviews() == {}
    assert await term.undo(term.notes) == {"updated": 1} and term.everything() == before


async def test_an_undo_keeps_a_newer_booking_that_a_trigger_links_to_the_returning_meeting(term):
    await term.load(100, local=False, guard={"cascade": "allow"})
    term.target.run(BOOKINGS.replace("references meeting", "references meeting on delete cascade"))
    add_trigger(term.target, "insert", "meeting", "update booking set meeting_id = new.id where meeting_id is null")
    term.source.run("delete from meeting where crn = 0")
    await term.tick()
    term.target.run("insert into booking values (8, null, 'a club')")

    assert await term.undo(term.notes) == {"updated": 1}
    assert term.rows(table="booking") == [(7, 1, "a scheduler"), (8, 1, "a club")]
