"""Deletes that foreign keys pass on to other tables."""

import pytest

from importer.compare.guard.holds import Guard
from importer.definition import Mapping
from importer.problems import Neighbours

LOOKED_UP = {"meeting_id": {"from": ["meeting"], "table": "meeting", "match": ["id"], "take": "id"}}
NAMING = {"query": "select id, meeting_id from theirs"}
ENROLMENTS = {"table": "enrolment", "key": ["class_id", "student"]}


@pytest.fixture
async def booked(term):
    await term.load(100, meetings={"key": ["number"]}, local=False)
    term.target.run("""
        create table class (id integer primary key, meeting_id integer references meeting on delete cascade, name text);
        create table enrolment (class_id integer references class on delete cascade, student text);
        create table reminder (id integer primary key, meeting_id integer references meeting on delete set null);
        insert into class values (1, 1, 'a'), (2, 1, 'b');
        insert into enrolment values (1, 'x'), (1, 'x'), (2, null);
        insert into reminder values (1, 1), (2, 2)
    """)
    return term


def everything(term):
    return term.everything("class", "enrolment", "reminder")


async def test_one_replaced_child_is_held_with_what_else_would_go_and_can_be_undone(booked):
    before = everything(booked)
    booked.source.run("update meeting set number = 5 where crn in (0, 1, 2)")
    assert await booked.tick() == {"held": 2, "updated": 1}
    holds = await booked.holds()
    assert holds["0"].reason == (
        "rows of meeting would be deleted, and 2 rows of class and 3 rows of enrolment"
        " and the link to them in 1 row of reminder"
    )
    assert ("class.name", "a", None, "id 1") in holds["0"].fields
    replaced = booked.notes

    assert await booked.approve(holds) == {"updated": 2}
    assert everything(booked)[2:] == [[], [], [(1, None), (2, None)]]
    assert await booked.undo(booked.notes) == {"updated": 2}
    assert await booked.undo(replaced) == {"updated": 1}
    assert everything(booked) == before
    assert await booked.tick() == {} and await booked.holds() == {}


async def test_an_approval_does_not_cover_a_booking_made_since(booked):
    booked.source.run("delete from meeting where crn = 0")
    await booked.tick()
    seen = await booked.holds()
    booked.target.run("insert into class values (3, 1, 'c')")
    assert await booked.approve(seen) == {"held": 1}
    await booked.decline(await booked.holds())
    assert await booked.tick() == {}
    booked.target.run("insert into class values (4, 1, 'd')")
    assert await booked.approve((await booked.problems()).declined) == {"held": 1}


async def test_a_booking_made_while_the_run_is_under_way_is_not_lost(booked, monkeypatch):
    hold = Guard.hold

    def book_first(guard, changes):
        if not booked.target.rows("select 1 from class where id = 9"):
            booked.target.run("insert into class values (9, 50, 'late')")
        return hold(guard, changes)

    monkeypatch.setattr(Guard, "hold", book_first)
    booked.source.run("delete from meeting where crn in (49, 50)")
    assert await booked.tick() == {"updated": 1}
    assert await booked.tick() == {"held": 1}
    assert booked.rows("name", "class") == [("a",), ("b",), ("late",)]


async def test_it_can_be_allowed_and_check_names_the_keys(booked):
    warnings = [f.message for f in await booked.updater().check() if "people may have work" in f.message]
    assert len(warnings) == 2 and "deletes rows of class" in warnings[0] and "held for approval" in warnings[1]
    booked.configure({"key": ["number"]}, guard={"cascade": "allow"})
    booked.source.run("delete from meeting where crn = 0")
    assert await booked.tick() == {"updated": 1}
    assert ("enrolment.student", "x", None) in [change[:3] for change in booked.notes.entries[0].fields]


async def test_one_of_several_holds_that_reach_different_tables_can_be_approved(booked):
    booked.source.run("delete from meeting where crn in (0, 1)")
    assert await booked.tick() == {"held": 2}
    assert await booked.approve({"1": (await booked.holds())["1"]}) == {"updated": 1}


async def test_an_approval_stands_if_the_delete_reaches_fewer_rows_and_not_if_more(booked):
    booked.source.run("delete from meeting where crn in (0, 1)")
    await booked.tick()
    seen = await booked.holds()
    booked.target.run("delete from reminder where id = 1; insert into reminder values (3, 2)")
    await booked.tick()
    assert "reminder" not in (await booked.holds())["0"].reason
    assert await booked.approve(seen) == {"updated": 1, "held": 1}


async def test_an_approval_leaves_out_a_delete_that_now_reaches_another_row_of_the_same_id(booked):
    booked.source.run("delete from meeting where crn = 0")
    await booked.tick()
    booked.target.run("update class set name = 'gala' where id = 1")
    assert await booked.approve(await booked.holds()) == {"held": 1}


async def test_a_hold_ends_once_its_delete_reaches_nothing(term):
    await term.load(100, local=False, on_missing="delete")
    term.target.run("create table booking (section_id integer references section on delete cascade)")
    term.target.insert("booking", [(1,)])
    term.source.run("delete from section where crn = 0")
    assert [await term.tick(), await term.tick()] == [{"held": 1, "missing": 1}] * 2
    term.target.run("delete from booking")
    assert await term.tick() == {"removed": 1, "missing": 1}


async def test_an_undone_delete_can_be_approved_after_all(booked):
    booked.source.run("delete from meeting where crn = 0")
    await booked.tick()
    await booked.approve(await booked.holds())
    await booked.undo(booked.notes)
    assert await booked.approve((await booked.problems()).declined) == {"updated": 1}


async def test_ticks_keep_a_hold_that_takes_the_place_of_a_decline(booked):
    booked.source.run("delete from meeting where crn = 0")
    await booked.tick()
    await booked.decline(await booked.holds())
    assert await booked.tick() == {}
    booked.target.insert("reminder", [(3, 1)])
    assert await booked.approve((await booked.problems()).declined) == {"held": 1}
    assert [await booked.tick(), await booked.tick()] == [{"held": 1}] * 2
    assert await booked.approve(await booked.holds()) == {"updated": 1}


@pytest.mark.not_on("mssql")  # It lets no delete reach a table in two ways.
@pytest.mark.parametrize(
    ("id", "action"), [("integer primary key", "cascade"), ("integer", "cascade"), ("integer primary key", "set null")]
)
async def test_a_row_that_two_deletes_reach_returns_once(booked, id, action):
    key = f"integer references meeting on delete {action}"
    booked.target.run(f"create table pair (id {id}, one {key}, other {key}); insert into pair values (1, 5, 6)")
    before = booked.everything("pair")
    booked.source.run("delete from meeting where crn in (4, 5)")
    assert await booked.tick() == {"held": 2}
    await booked.approve(await booked.holds())
    assert await booked.undo(booked.notes) == {"updated": 2} and booked.everything("pair") == before


def fill(term, *tables):
    """Have other imports fill some tables."""
    filled = [Mapping.model_validate({"query": "-", **each}) for each in tables]
    term.differencer.updater.neighbours = Neighbours(filled=filled)


@pytest.mark.parametrize(
    ("classes", "reminders", "loss"),
    [
        (NAMING, {"query": "select id from theirs -- but no meeting_id"}, "the link to them in 1 row of reminder"),
        (NAMING, {"lookups": LOOKED_UP, "protect": ["meeting_id"]}, "the link to them in 1 row of reminder"),
        ({}, {"lookups": LOOKED_UP}, "2 rows of class"),
        (NAMING | {"protect": ["name"]}, NAMING, "2 rows of class"),
        (NAMING | {"target_where": "name = 'a'"}, NAMING, "2 rows of class"),
    ],
)
async def test_a_key_that_another_import_omits_or_protects_is_local_work(booked, classes, reminders, loss):
    fill(booked, {"table": "class", **classes}, ENROLMENTS, {"table": "reminder", **reminders})
    before = everything(booked)
    booked.source.run("delete from meeting where crn = 0")
    assert await booked.tick() == {"held": 1}
    hold = (await booked.holds())["0"]
    assert hold.reason == f"rows of meeting would be deleted, and {loss}"
    await booked.differencer.updater.approve({"0": hold.digest}, journal=booked.notes)
    assert await booked.undo(booked.notes) == {"updated": 1} and everything(booked) == before


async def test_rows_of_another_imports_table_count_as_its_removals(booked):
    fill(booked, NAMING | {"table": "class"}, ENROLMENTS, NAMING | {"table": "reminder"})
    booked.target.insert("class", [(n, 3, "c") for n in range(10, 40)])
    booked.source.run("delete from meeting where crn = 0")
    assert await booked.tick() == {"updated": 1}
    booked.source.run("delete from meeting where crn = 2")
    assert await booked.tick() == {"held": 1}
    assert "32 of 32 class rows (2 of them in recent runs) would be removed" in booked.outcome.messages[0]
    await booked.differencer.updater.decline({key: hold.digest for key, hold in (await booked.holds()).items()})
    assert await booked.tick() == {}


@pytest.mark.not_on("mariadb", "mysql", "oracle")  # They have no SET DEFAULT.
@pytest.mark.parametrize("id", ["integer primary key", "integer"])
async def test_rows_that_fell_back_to_a_default_are_linked_again(booked, id):
    booked.target.run(f"""
        create table note (id {id}, meeting_id integer default 100 references meeting on delete set default);
        insert into note values (1, 3), (2, 3), (3, 100)
    """)
    booked.source.run("delete from meeting where crn = 2")
    await booked.tick()
    await booked.approve(await booked.holds())
    done = booked.notes
    assert ("note.meeting_id", "3", "100") in [change[:3] for change in done.entries[0].fields]
    booked.target.run("update note set meeting_id = 50 where id = 2")
    assert await booked.undo(done) == {"updated": 1, "rejected": 1}
    assert booked.rows(table="note") == [(1, 3), (2, 50), (3, 100)]


@pytest.mark.not_on("sqlite", "generic", "mariadb", "mysql", "mssql", "oracle")
async def test_a_key_that_empties_only_one_of_its_columns(booked):
    booked.target.run("""
        alter table meeting add unique (section_id, number);
        create table note (id integer primary key, section_id integer not null, number integer,
            foreign key (section_id, number) references meeting (section_id, number) on delete set null (number));
        insert into note values (1, 3, 0)
    """)
    booked.source.run("delete from meeting where crn = 2")
    assert await booked.tick() == {"held": 1}
    await booked.approve(await booked.holds())
    assert booked.rows(table="note") == [(1, 3, None)]
    assert [change[:3] for change in booked.notes.entries[0].fields if "note." in change.field] == [
        ("note.number", "0", None)
    ]
    assert await booked.undo(booked.notes) == {"updated": 1} and booked.rows(table="note") == [(1, 3, 0)]


@pytest.mark.not_on("mssql")  # It allows a delete only one path to a table.
async def test_a_row_that_two_keys_unlink_counts_once(term):
    await term.load(3, local=False, on_missing="delete")
    term.target.run("""
        create table note (id integer primary key, section_id integer references section on delete set null,
            meeting_id integer references meeting on delete set null);
        insert into note values (1, 1, 1), (2, 1, 2), (3, 2, 1)
    """)
    before = term.everything("note")
    term.source.run("delete from section where crn = 0")
    await term.tick()
    assert (await term.holds())["0"].reason.endswith("would be deleted, and the link to them in 3 rows of note")
    await term.approve(await term.holds())
    assert await term.undo(term.notes) == {"inserted": 1} and term.everything("note") == before


@pytest.mark.not_on("postgresql", "generic", "mariadb", "mysql", "mssql", "oracle")
@pytest.mark.parametrize(
    ("change", "edit", "taken"),
    [
        (
            "insert into section values (700, ''); insert into meeting values (700, 0, 'M', '09:00', null)",
            "",
            "section",
        ),
        ("", "insert into meeting (section_id, number) values (1, 8)", "meeting"),
        ("", "insert into class (meeting_id, name) values (1, 'another')", "class"),
    ],
)
async def test_nothing_is_tied_to_a_row_that_has_taken_a_deleted_ones_id(booked, change, edit, taken):
    booked.configure({"key": ["number"]}, on_missing="delete", guard="off")
    booked.target.run("insert into class values (100, 100, 'c'); insert into enrolment values (100, 'z')")
    booked.target.run("insert into class values (99, 1, 'd')")  # The next one gets the ID 100 again.
    booked.source.run("delete from section where crn = 99")
    await booked.tick()
    done = booked.notes
    booked.source.run(change)
    booked.target.run(edit)
    await booked.tick()
    before = everything(booked)
    assert await booked.undo(done) == {"rejected": 1} and everything(booked) == before
    assert booked.notes.reasons() == {"99": f"{taken} has given id 100 to another row since"}


async def test_an_id_that_the_run_itself_gave_to_another_row_is_taken_back(term):
    await term.load(3, meetings={"key": ["number"]}, on_missing="delete")
    before = term.everything()
    term.source.run("update section set crn = 7 where crn = 2; update meeting set crn = 7 where crn = 2")
    await term.tick()
    assert await term.undo(term.notes) == {"inserted": 1, "removed": 1} and term.everything() == before
