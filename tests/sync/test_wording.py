"""What the commands tell a registrar about rows that were made locally."""

import pytest

from tests.local_work.conftest import MEETINGS, Term
from tests.support.jobs import run


@pytest.fixture
def term(site, new_database):
    term = Term(new_database("sqlite"), new_database("sqlite"))
    term.source.insert("section", [(n, "Title") for n in range(3)])
    term.source.insert("meeting", [(n, 1, day, "09:00", "A1") for n in range(3) for day in "MW"])
    site.configure(connections={"source": term.source.url, "target": term.target.url})
    keys = {"table": "section", "query": "select * from section", "key": ["crn"], "children": {"meetings": MEETINGS}}
    site.write("configs/sections.yaml", {"import": keys})
    site.define(sections={"type": "batch", "config": "sections.yaml"})
    return term


def said(site, *command):
    return " ".join(site.call(*command).stdout.split())


def test_explain_tells_rows_that_were_added_or_deleted_from_protected_fields(site, term):
    run(site, "sections")
    term.target.run("""
        update meeting set room = 'B2' where id = 1; delete from meeting where id = 2;
        insert into meeting (section_id, number, day) values (1, 2, 'F')""")
    story = site.json("explain", "sections", "0")
    assert story["reasons"] == [
        "The target's own value stays in meetings.room, which is protected.",
        "In meetings, 1 row that somebody added in the target will stay.",
        "In meetings, 1 row that somebody deleted in the target will stay deleted.",
    ]
    assert [each["field"] for each in story["fields"] if each["state"] == "protected"] == ["meetings.room"]
    sides = said(site, "explain", "sections", "0")
    assert "1 W 09:00 A1 - deleted" in sides and "- 2 F added" in sides


def test_a_review_does_not_say_that_rows_which_stay_come_or_go(site, term):
    term.target.run("insert into section (crn) values (0); insert into meeting (section_id, day) values (1, 'F')")
    term.target.run("insert into meeting (section_id, number, day, starts) values (1, 1, 'M', '09:00')")
    term.target.run("insert into meeting (section_id, number, day, starts) values (1, 1, 'W', '09:00')")
    run(site, "sections")
    term.target.run("delete from meeting where section_id = 2 and day = 'W'")
    run(site, "sections")
    term.source.run("update meeting set starts = '10:00' where crn = 1 and day = 'W'")
    run(site, "sections")
    reviews = said(site, "review", "sections")
    assert "They stay. the target has meetings.day=F" in reviews
    assert "It stays deleted. the source has meetings.number=1, meetings.day=W" in reviews


def test_an_undo_ends_the_review_that_its_run_began(site, term):
    run(site, "sections")
    term.target.run("update meeting set room = 'B2'")
    term.source.run("update meeting set starts = '10:00' where crn = 1 and day = 'W'")
    done = run(site, "sections")
    assert site.json("review", "sections")["total"] == 1
    run(site, "sections", trigger="undo", options={"undo": done.id})
    assert site.json("review", "sections")["total"] == 0


def test_every_held_record_has_a_reason_even_if_it_repeats(site, term):
    run(site, "sections")
    term.target.run("create table booking (meeting_id references meeting on delete cascade)")
    term.target.run("insert into booking values (1), (3)")
    term.source.run("delete from meeting where day = 'M'")
    run(site, "sections", "completed_with_errors")
    holds = said(site, "holds", "sections")
    assert "0 held rows of meeting would be deleted, and 1 row of booking" in holds
    assert "1 held for the same reason" in holds
