"""Putting back what a run changed."""

import pytest

MARK = {"set": {"note": "gone"}, "restore": {"note": None}}
CHANGES = """
    update section set title = 'New' where crn = 0;
    update meeting set starts = '10:00', room = 'GYM' where crn = 1 and day = 'M';
    delete from meeting where crn = 2 and day = 'W';
    insert into meeting values (3, 2, 'F', '12:00', null);
    delete from section where crn = 4;
    insert into section values (9, 'Added');
    insert into meeting values (9, 0, 'M', '09:00', 'HALL')
"""


@pytest.mark.parametrize(
    ("meetings", "on_missing"), [({}, "delete"), ({"key": ["number"]}, MARK), ({"protect": []}, "delete")]
)
async def test_a_run_is_undone_stays_undone_and_can_be_redone(term, meetings, on_missing):
    await term.load(6, days="MW", meetings=meetings, on_missing=on_missing, local="protect" not in meetings)
    term.target.run("update meeting set note = 'kept ' || id; update section set note = null")
    before = term.everything()
    term.source.run(CHANGES)
    await term.tick()
    after, done = term.everything(), term.notes
    counts = {"updated": 4, "removed": 1, "inserted": 1} if on_missing == "delete" else {"updated": 5, "removed": 1}

    assert await term.undo(done, dry_run=True) == counts and term.everything() == after
    assert await term.undo(done) == counts and term.everything() == before
    undone = term.notes
    for dry_run in (True, False):
        assert await term.undo(done, dry_run=dry_run) == {} and term.everything() == before
        assert term.outcome.messages == ["6 records had been put back already."]
    assert not (await term.problems()).displaced
    assert await term.tick() == await term.run() == {"missing": 1}
    assert term.everything() == before and len((await term.problems()).declined) == 6

    await term.undo(undone)
    assert term.everything() == after and not (await term.problems()).declined
    assert not (await term.tick()).keys() - {"missing"} and term.everything() == after


async def test_what_was_undone_can_be_approved_after_all(term):
    await term.load(6, days="MW", on_missing="delete")
    term.source.run(CHANGES)
    await term.tick()
    after = term.rooms(), term.rows("crn, title")
    await term.undo(term.notes)
    await term.tick()
    assert await term.approve((await term.problems()).declined) == {
        "updated": 4,
        "removed": 1,
        "inserted": 1,
        "missing": 1,
    }
    assert (term.rooms(), term.rows("crn, title")) == after
    assert await term.run() == {} and not (await term.problems()).declined


async def test_what_has_changed_since_is_left_and_named(term):
    await term.load(6, days="MW", on_missing="delete")
    term.source.run(CHANGES)
    await term.tick()
    done = term.notes
    term.target.run("update meeting set room = 'MINE' where starts = '10:00' or room = 'HALL'")
    term.source.insert("meeting", [term.meetings[5]])
    await term.tick()

    assert await term.undo(done) == {"updated": 3, "inserted": 1, "rejected": 3}
    assert term.notes.reasons() == {
        "1": "meetings.room has changed since",
        "2": "meeting has this row again",
        "9": "meetings.room has changed since",
    }
    assert term.rows("starts", "meeting where room = 'MINE'") == [("09:00",), ("09:00",)]
    assert len(term.rooms()) == 13


async def test_an_inserted_record_that_others_now_refer_to_stays(term):
    await term.load(1)
    term.target.run("create table booking (meeting_id integer references meeting on delete cascade)")
    term.source.run("insert into section values (7, 'a'), (8, 'b'), (9, 'c')")
    term.source.insert("meeting", [(n, 0, "M", "09:00", None) for n in (7, 8, 9)])
    await term.tick()
    done = term.notes
    term.target.run("insert into booking values (2); insert into meeting (section_id, day) values (3, 'Z')")
    assert await term.undo(done, keys=["7", "8"]) == {"rejected": 2}
    assert term.notes.reasons()["7"] == "deleting it would take along 1 row of booking"
    assert await term.undo(done, keys=[" 9", "0"]) == {"removed": 1}
    assert term.outcome.messages == ["That run did not change 0."]

    term.source.run("delete from section where crn = 9")
    await term.tick()
    assert not (await term.problems()).declined


async def test_a_value_that_the_target_now_refuses_is_left(term):
    await term.load(3, local=False)
    term.source.run("update section set title = title || '!' where crn < 2")
    await term.tick()
    done = term.notes
    term.target.run("create unique index titles on section (title); update section set title = 'Title 0' where crn = 2")
    assert await term.undo(done) == {"updated": 1, "rejected": 1}
    assert (await term.problems()).declined.keys() == {"1"}


async def test_twins_with_no_id_are_put_back_one_for_one(sync):
    sync.tables("id integer primary key")
    sync.tables("id integer, day text, starts text", name="meeting")
    sync.source.run(
        "insert into section values (1); insert into meeting values (1, 'M', null), (1, 'M', null), (1, 'M', null)"
    )
    sync.define(children={"meetings": {"table": "meeting", "query": "select * from meeting"}})
    await sync.tick()
    before = sync.rows(table="meeting")
    sync.source.run("delete from meeting; insert into meeting values (1, 'M', '09:00'), (1, 'M', null)")
    await sync.tick()
    assert await sync.undo(sync.notes) == {"updated": 1}
    assert await sync.tick() == {} and sync.rows(table="meeting") == before


@pytest.mark.not_on("generic")
async def test_a_row_that_two_records_unlinked_is_linked_again_for_each(term):
    await term.load(100)
    term.target.run("""
        create table exam (id integer primary key, first_id integer references meeting on delete set null,
                           second_id integer references meeting on delete set null);
        insert into exam values (1, 1, 2)""")
    term.source.run("delete from meeting where crn < 2")
    await term.tick()
    await term.approve(await term.holds())
    approval = term.notes

    for key, row in (("0", (1, 1, None)), ("1", (1, 1, 2))):
        assert await term.undo(approval, keys=[key]) == {"updated": 1}
        assert term.rows(table="exam") == [row]


@pytest.mark.not_on("generic")
async def test_a_record_whose_term_an_expression_gives_is_put_back(sync):
    sync.tables("term text, crn integer, title text, course integer", "id serial primary key, crn integer, title text")
    sync.target.run("""
        alter table section add course integer;
        create table course (id integer primary key, term text); insert into course values (1, 'S'), (2, 'F')""")
    sync.source.run("insert into section values ('S', 1, 'a', 1), ('F', 1, 'b', 2), ('F', 2, 'c', 2)")
    term = {"source": "term", "target": "(select c.term from course c where c.id = section.course)"}
    sync.define(key=["term", "crn"], term=term, on_missing="delete", guard=None)
    await sync.tick()
    before = sync.rows()
    sync.source.run("""
        delete from section where term = 'S'; update section set title = 'd' where crn = 2;
        insert into section values ('S', 2, 'e', 1)""")
    await sync.tick()

    assert await sync.undo(sync.notes) == {"inserted": 1, "updated": 1, "removed": 1} and sync.rows() == before
    await sync.run()
    assert sync.rows() == before
