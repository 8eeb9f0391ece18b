"""Foreign keys that people fill in the import's own tables, such as a section's link to its cross-listed parent."""

import pytest

from tests.local_work.conftest import MEETINGS

pytestmark = pytest.mark.not_on("mssql")  # It lets no delete come back to the same table.


def link(term, table, action="set null"):
    key = f"references {table} (id) on delete {action}"
    rest = key if term.target.engine == "sqlite" else f"; alter table {table} add foreign key (parent_id) {key}"
    term.target.run(f"alter table {table} add column parent_id integer {rest}")


@pytest.mark.parametrize(
    ("action", "loss"), [("set null", "the link to them in 1 row of section"), ("cascade", "1 row of section")]
)
async def test_a_delete_that_reaches_another_record_is_held_and_can_be_undone(term, action, loss):
    await term.load(100, days=(), local=False, on_missing="delete")
    link(term, "section", action)
    term.target.run("update section set parent_id = 1 where crn = 5")
    before = term.everything()
    [warning] = [each.message for each in await term.updater().check() if "parent_id" in each.message]
    assert "parent_id, where people may have work; such a delete is held for approval" in warning

    term.source.run("delete from section where crn in (0, 1)")
    assert await term.run() == {"held": 1, "removed": 1, "missing": 2}
    assert (await term.holds())["0"].reason == f"rows of section would be deleted, and {loss}"
    unheld = term.notes
    assert await term.approve(await term.holds()) == {"removed": 1, "missing": 1}
    assert await term.undo(term.notes) == {"inserted": 1}
    assert await term.undo(unheld) == {"inserted": 1} and term.everything() == before


async def test_two_records_that_are_linked_to_each_other_return_together(term):
    await term.load(100, local=False, on_missing="delete")
    link(term, "section")
    term.target.run("update section set parent_id = 3 - id where id in (1, 2)")
    before = term.everything()
    term.source.run("delete from section where crn in (0, 1)")
    await term.run()
    assert await term.approve(await term.holds()) == {"removed": 2, "missing": 2}
    assert await term.undo(term.notes) == {"inserted": 2} and term.everything() == before


async def test_a_record_returns_with_one_that_its_delete_took_along_and_that_it_refers_to(term):
    await term.load(100, days=(), local=False, on_missing="delete")
    link(term, "section", "cascade")
    term.target.run("update section set parent_id = 3 - id where id in (1, 2)")
    before = term.everything()
    term.source.run("delete from section where crn = 0")
    await term.run()
    assert await term.approve(await term.holds()) == {"removed": 1, "missing": 1}
    assert await term.undo(term.notes) == {"inserted": 1} and term.everything() == before


@pytest.mark.parametrize("name", ["meetings", "meeting"])
async def test_a_childs_link_whatever_the_child_is_called(term, name):
    await term.load(100, local=False)
    term.configure(children={name: MEETINGS | {"key": ["number"], "protect": []}})
    link(term, "meeting")
    term.target.run("update meeting set parent_id = 1 where id = 6")
    before = term.everything()
    term.source.run("delete from meeting where crn = 0")
    assert await term.run() == {"held": 1}
    await term.approve(await term.holds())
    assert await term.undo(term.notes) == {"updated": 1} and term.everything() == before
    assert await term.run() == {}


@pytest.mark.parametrize(("protect", "held"), [([], {}), (["parent_id"], {"held": 1})])
async def test_an_imported_link_is_held_only_if_it_is_protected(term, protect, held):
    link(term, "section")
    term.source.run("alter table section add column parent_id integer")
    term.source.insert("section", [(n, "Title", None) for n in range(100)])
    term.configure(on_missing="delete", protect=protect)
    await term.run()
    term.target.run("update section set parent_id = 1 where crn = 5")
    term.source.run("delete from section where crn = 0")
    assert await term.run(keys=["0"]) == {"missing": 1} | (held or {"removed": 1})


@pytest.mark.not_on("sqlite")
async def test_a_link_in_the_table_behind_a_view(term):
    await term.load(100, local=False)
    link(term, "section")
    term.target.run("create view offered as select id, crn, title from section")
    term.configure(table="offered", on_missing="delete")
    term.source.run("delete from section where crn = 0")
    assert await term.run() == {"held": 1, "missing": 1}


@pytest.fixture
async def viewed(term):
    """Meetings are imported through a view that has no foreign keys of its own."""
    await term.load(100, local=False)
    term.target.run("create view met as select id, section_id, number, day, starts, room, note from meeting")
    term.configure(children={"meetings": MEETINGS | {"table": "met", "key": ["number"], "protect": []}})
    return term


@pytest.mark.not_on("sqlite", "generic")
async def test_a_cascade_in_the_table_behind_a_childs_view(viewed):
    link(viewed, "meeting", "cascade")
    viewed.source.run("delete from meeting where crn = 0")
    assert await viewed.run() == {"held": 1}


@pytest.mark.not_on("sqlite", "generic")
async def test_an_undo_deletes_a_child_through_its_view_before_the_parent(viewed):
    before = viewed.everything()
    viewed.source.run("insert into section values (100, 'New'); update meeting set crn = 100 where crn = 0")
    assert await viewed.run() == {"inserted": 1, "updated": 1}
    assert await viewed.undo(viewed.notes) == {"removed": 1, "updated": 1} and viewed.everything() == before


async def test_a_childs_second_key_to_its_own_record_is_no_cause_for_a_hold_or_a_warning(term):
    term.target.run("drop table meeting")
    term.target.run("""
        create table meeting (id serial primary key, section_id integer, crn integer, number integer, day text,
                              starts text, room text, foreign key (crn) references section (crn) on delete cascade)""")
    term.source.run("insert into section values (1, 'A'), (2, 'B'); insert into meeting values (1, 0, 'M', '9', 'R')")
    term.configure(on_missing="delete")
    await term.tick()
    term.source.run("delete from section where crn = 1; delete from meeting")
    term.source.run("insert into meeting values (2, 0, 'M', '9', 'R')")

    assert "held" not in await term.tick() and term.rows("crn", "meeting") == [(2,)]
    assert not [each for each in await term.updater().check() if "deleting a row" in each.message]


async def test_an_imported_link_that_would_delete_other_records_with_their_rooms_is_held(term):
    link(term, "section", "cascade")
    await term.load(100, on_missing="delete")
    term.source.run("alter table section add parent_id integer; update section set parent_id = 1 where crn = 5")
    assert await term.tick() == {"updated": 1}

    term.source.run("delete from section where crn = 0")
    assert await term.tick() == {"held": 1, "missing": 1} and term.rooms() == term.assigned

    term.source.run("update section set parent_id = null")
    await term.run()
    await term.run()
    assert term.rooms() == term.assigned[1:] and not await term.holds()


async def test_a_key_to_another_child_is_no_link_to_the_parent_although_it_has_the_links_columns(term):
    for side in (term.source, term.target):
        side.run("create table teacher (crn integer, person integer, primary key (crn, person))")
    term.source.run("create table lesson (crn integer, person integer, room text)")
    term.target.run("""
        create table lesson (crn integer, person integer, room text,
                             foreign key (crn, person) references teacher (crn, person) on delete cascade)""")
    children = {
        "teachers": {"table": "teacher", "query": "select * from teacher", "key": ["person"]},
        "lessons": {"table": "lesson", "query": "select * from lesson", "key": ["person"], "protect": ["room"]},
    }
    term.source.run("insert into teacher values (0, 8), (0, 9); insert into lesson values (0, 9, 'SIS')")
    await term.load(1, days=(), local=False, children=children)
    term.target.run("insert into lesson values (0, 8, 'MINE')")
    await term.tick()

    term.source.run("delete from teacher where person = 8")
    assert await term.tick() == {"held": 1} and (0, 8, "MINE") in term.rows(table="lesson")


async def test_an_undo_brings_back_a_parent_first_although_the_tables_refer_to_each_other(term):
    link(term, "meeting")
    key = "references meeting (id)"
    rest = key if term.target.engine == "sqlite" else f"; alter table section add foreign key (main_id) {key}"
    term.target.run(f"alter table section add column main_id integer {rest}")
    term.target.run(f"create table booking (meeting_id integer, foreign key (meeting_id) {key} on delete cascade)")
    await term.load(2, local=False, on_missing="delete", guard="off")
    term.target.run("update meeting set parent_id = 1 where id = 2; insert into booking values (1)")
    before = term.everything("booking")
    term.source.run("delete from section where crn = 0")
    await term.tick()

    assert await term.undo(term.notes) == {"inserted": 1} and term.everything("booking") == before


async def test_a_cascade_to_a_protected_record_is_held_although_a_child_fills_its_table_too(term):
    link(term, "section", "cascade")
    term.target.run("alter table section add column lecture_id integer")
    labs = {"table": "section", "query": "select * from section where crn < 0", "link": {"lecture_id": "id"}}
    term.source.run("alter table section add parent_id integer")
    term.source.insert("section", [(0, "Art", None), (1, "Biology", 1), (2, "Chemistry", None)])
    term.define(key=["crn"], protect=["title"], on_missing="delete", children={"labs": labs})
    await term.tick()

    term.source.run("delete from section where crn = 0")
    assert await term.tick() == {"held": 1, "missing": 1}
