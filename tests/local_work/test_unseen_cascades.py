"""Deletes that foreign keys pass on to rows which the import cannot see."""

import pytest

from importer import connect
from tests.local_work.conftest import Term

BOOKINGS = """
    create table booking (meeting_id integer references {} on delete cascade, who text);
    insert into booking values (1, 'a scheduler')
"""
UNSEEN = "any rows of booking that refer to them and that this import cannot see"


@pytest.fixture
async def on_postgresql(new_database):
    pair = Term(new_database("sqlite"), new_database("postgresql"))
    await pair.load(100, meetings={"key": ["number"]}, local=False)
    yield pair
    await pair.close()


def as_a_role(term):
    role = term.target.url.rpartition("/")[2]
    term.target.run(f"""
        create role {role} login password 'secret';
        grant all on all tables in schema public to {role}; grant all on all sequences in schema public to {role}""")
    term.databases[1] = connect(term.target.url.replace("differ@", f"{role}:secret@"), name="scheduling")
    return role


async def assert_held(term, **meetings):
    term.configure({"key": ["number"], "protect": [], **meetings})
    [warning] = [each.message for each in await term.updater().check() if "booking" in each.message]
    assert "every delete is held" in warning
    term.source.run("delete from meeting where crn = 0; update section set title = 'New' where crn = 1")
    assert await term.run() == {"held": 1, "updated": 1}
    assert "that this import cannot see" in (await term.holds())["0"].reason


async def test_through_a_view(term):
    await term.load(100, meetings={"key": ["number"]}, local=False)
    term.target.run(BOOKINGS.format("meeting"))
    term.target.run("create view nearer as select * from meeting; create view offered as select * from nearer")
    if term.target.engine == "sqlite":
        term.target.run(
            "create trigger gone instead of delete on offered begin delete from 'meeting' where id = old.id; end"
        )
    await assert_held(term, table="offered")
    assert UNSEEN in (await term.holds())["0"].reason and len(term.rows(table="booking")) == 1
    assert await term.approve(await term.holds()) == {"updated": 1}
    assert term.rows(table="booking") == []


@pytest.mark.not_on("sqlite")
async def test_a_view_whose_deletes_reach_only_the_imports_own_children_holds_nothing(term):
    await term.load(100, local=False)
    term.target.run("""
        drop table meeting;
        create table meeting (id serial primary key, section_id integer references section on delete cascade,
                              number integer, day text, starts text, room text);
        create view offered as select * from section""")
    term.configure({"protect": []}, table="offered", on_missing="delete")
    await term.run()
    term.source.run("delete from section where crn = 0")
    assert await term.run() == {"removed": 1, "missing": 1}


@pytest.mark.not_on("sqlite")
@pytest.mark.parametrize(
    ("meetings", "counts"),
    [
        ({"table": "everything"}, {"removed": 1}),
        ({"table": "class_meeting"}, {"held": 1}),
        ({"target_where": "day <> 'EXAM'"}, {"held": 1}),
        ({"on_missing": "keep"}, {"held": 1}),
    ],
)
async def test_through_a_view_to_rows_that_a_child_leaves_alone(term, meetings, counts):
    await term.load(100, local=False)
    term.target.run("""
        drop table meeting;
        create table meeting (id serial primary key, section_id integer references section on delete cascade,
                              number integer, day text, starts text, room text);
        insert into meeting (section_id, number, day) values (1, 9, 'EXAM');
        create view offered as select * from section; create view everything as select * from meeting;
        create view class_meeting as select * from meeting where day <> 'EXAM'""")
    term.configure({"protect": [], "key": ["number"], **meetings}, table="offered", on_missing="delete")
    await term.run()
    term.source.run("delete from section where crn = 0")

    assert await term.run() == counts | {"missing": 1}
    assert ("held" in counts) == any("every delete is held" in each.message for each in await term.updater().check())


async def test_behind_row_security_until_a_policy_shows_every_row(on_postgresql):
    term = on_postgresql
    term.target.run(BOOKINGS.format("meeting"))
    term.target.run("alter table booking enable row level security; create policy own on booking using (who = user)")
    role = as_a_role(term)
    await assert_held(term)
    term.source.run("delete from meeting where crn = 5")
    assert await term.run() == {"held": 2}
    assert await term.approve({"5": (await term.holds())["5"]}) == {"updated": 1}
    assert await term.undo(term.notes) == {"updated": 1}

    term.target.run(f"create policy everything on booking for select to {role} using (true)")
    term.source.run("delete from meeting where crn = 6")
    assert await term.run() == {"held": 1, "updated": 1}
    assert (await term.holds())["0"].reason == "rows of meeting would be deleted, and 1 row of booking"
    term.target.run("create policy most on booking as restrictive using (who <> 'a dean')")
    term.source.run("delete from meeting where crn = 7")
    assert await term.run() == {"held": 2}


async def test_row_security_on_the_imports_own_child(on_postgresql):
    term = on_postgresql
    term.target.run("""
        alter table meeting drop constraint meeting_section_id_fkey,
            add foreign key (section_id) references section on delete cascade, enable row level security;
        create policy public on meeting using (note is null);
        insert into meeting (section_id, note) values (1, 'private')""")
    as_a_role(term)
    term.configure(on_missing="delete")
    term.source.run("delete from section where crn = 0")
    assert await term.run() == {"held": 1, "missing": 1}


async def test_from_a_schema_that_the_account_may_not_use(on_postgresql):
    term = on_postgresql
    term.target.run(f"create schema private; set search_path = private, public; {BOOKINGS.format('meeting')}")
    term.target.run("reset search_path")
    as_a_role(term)
    await assert_held(term)


@pytest.mark.parametrize(("imported", "referred"), [("whole", "part"), ("part", "whole")])
async def test_between_a_table_and_its_partition(on_postgresql, imported, referred):
    term = on_postgresql
    term.target.run("""
        create table whole (like meeting including all) partition by range (id);
        create table part partition of whole default;
        insert into whole table meeting""")
    term.target.run(BOOKINGS.format(referred))
    await assert_held(term, table=imported)


async def test_a_table_that_a_view_only_reads_holds_nothing(term):
    await term.load(100, local=False)
    term.target.run("""
        create table day (id integer primary key); insert into day values (1);
        create table holiday (day_id integer references day on delete cascade);
        create view offered as select * from meeting where exists (select 1 from day)""")
    if term.target.engine == "sqlite":
        term.target.run(
            "create trigger gone instead of delete on offered begin delete from 'meeting' where id = old.id; end"
        )
    term.configure({"table": "offered", "protect": [], "key": ["number"]})
    term.source.run("delete from meeting where crn = 0")
    assert await term.run() == {"updated": 1}
