"""Children, lookups and protected fields, in a schema with surrogate IDs."""

import pytest

from importer import ImporterError

SOURCE = """
create table sect (term text, crn text, subject text, subject_name text);
create table meet (term text, crn text, category text, days text, starts text, building text, room text);
create table teach (term text, crn text, category text, person text);
insert into sect values ('202710', '1', 'MATH', 'Mathematics'), ('202710', '2', 'MATH', 'Mathematics');
insert into meet values ('202710', '1', 'a', 'MW', '0900', null, null), ('202710', '1', 'b', 'F', '0900', 'SCI', '1'),
                        ('202710', '2', 'a', 'TR', '1000', null, null), ('202710', '2', 'a', 'TR', '1000', null, null);
insert into teach values ('202710', '1', 'a', 'p1'), ('202710', '1', 'a', 'p1'), ('202710', '1', 'b', 'p2');
"""
TARGET = """
create table term (id serial primary key, code text unique);
create table subject (id serial primary key, code text unique, name text not null);
create table room (id serial primary key, building text, number text);
create table section (id serial primary key, term_id integer not null references term, crn text not null,
                      subject_id integer references subject, status text, unique (term_id, crn));
create table meeting (id serial primary key, section_id integer not null references section,
                      days text check (days <> 'bad'),
                      starts time, room_id integer references room, status text);
create table teacher (meeting_id integer references meeting, person text, primary key (meeting_id, person));
insert into room (building, number) values ('SCI', '1'), ('SCI', '2'), ('ART', '1');
"""
ROOM = {"from": ["building", "room"], "match": ["building", "number"], "take": "id", "query": "select * from room"}
TEACHERS = {
    "table": "teacher",
    "query": "select * from teach",
    "join": ["term", "crn", "category"],
    "link": {"meeting_id": "id"},
    "key": ["person"],
}


def define(sync, meetings=(), room=(), **keys):
    create = {"match": ["code"], "take": "id", "unknown": "create"}
    child = {"table": "meeting", "query": "select * from meet", "link": {"section_id": "id"}, "protect": ["room_id"]}
    child |= {"lookups": {"room_id": ROOM | dict(room)}, "children": {"teachers": TEACHERS}, **dict(meetings)}
    lookups = {
        "term_id": {"from": ["term"], "table": "term", **create},
        "subject_id": {"from": ["subject"], "table": "subject", "with": {"name": "subject_name"}, **create},
    }
    sync.define(
        query="select * from sect",
        key=["term_id", "crn"],
        term="term_id",
        lookups=lookups,
        children={"meetings": child},
        **keys,
    )
    sync.watch(terms=["202710"])


def meetings(sync, crn="1"):
    sql = "select m.id, days, cast(starts as text), room_id from meeting m join section s on s.id = section_id"
    return sync.target.rows(f"{sql} where crn = ? order by days desc, m.id", crn)


@pytest.fixture
async def school(sync):
    sync.source.run(SOURCE)
    sync.target.run(TARGET)
    define(sync, on_missing="delete")
    assert await sync.tick() == {"inserted": 2}
    return sync


async def test_a_first_run_creates_codes_and_links_every_level(school):
    assert school.notes.keys("inserted") == ["202710,1", "202710,2"]
    assert school.rows("code, name", "subject") == [("MATH", "Mathematics")]
    assert [row[1:] for row in meetings(school)] == [("MW", "09:00:00", None), ("F", "09:00:00", 1)]
    assert len(meetings(school, "2")) == 2
    assert school.rows("days, person", "teacher join meeting on id = meeting_id") == [("F", "p2"), ("MW", "p1")]
    assert [await school.tick(), await school.run()] == [{}, {}]
    assert await school.tick() == {} and school.outcome.compared == 0


async def test_a_change_to_a_grandchild_alone_is_found_on_either_side(school):
    school.source.run("update teach set person = 'p3' where person = 'p2'")
    assert await school.tick() == {"updated": 1}
    school.target.run("delete from teacher where person = 'p1'")
    assert await school.tick() == {"updated": 1}
    assert school.rows("person", "teacher") == [("p1",), ("p3",)]
    school.source.run("update teach set category = case category when 'a' then 'b' else 'a' end")
    assert await school.tick() == {"updated": 1}
    assert school.rows("days, person", "teacher join meeting on id = meeting_id") == [("F", "p1"), ("MW", "p3")]


async def test_identical_meetings_keep_their_ids_and_rooms_through_a_time_change(school):
    (first, *_), (second, *_) = meetings(school, "2")
    school.target.run(f"update meeting set room_id = 3 where id = {second}")
    assert await school.tick() == {} and school.notes.keys("protected") == ["202710,2"]
    school.source.run("update meet set starts = '1:30PM' where crn = '2'")
    assert await school.tick() == {"updated": 1}
    assert meetings(school, "2") == [(first, "TR", "13:30:00", None), (second, "TR", "13:30:00", 3)]
    [review] = [entry for entry in school.notes.entries if entry.action == "review"]
    assert list(review.fields) == [("meetings.starts", "10:00:00", "13:30:00", f"id {second}")]
    school.source.run(
        "delete from meet where crn = '2'; insert into meet values ('202710', '2', 'a', 'TR', '1330', null, null)"
    )
    await school.tick()
    assert meetings(school, "2") == [(second, "TR", "13:30:00", 3)]


async def test_a_local_room_stays_until_the_source_names_another(school):
    async def room_after(change):
        school.source.run(f"update meet set {change} where days = 'F'")
        await school.tick()
        return meetings(school)[1][3]

    school.target.run("update meeting set room_id = 3 where days = 'F'")
    assert await room_after("starts = '0800'") == 3
    assert await room_after("room = null") == 3
    assert await room_after("room = '1'") == 3
    assert await room_after("room = '2'") == 2
    assert await room_after("room = null") is None


async def test_with_nothing_on_record_a_target_room_stays(school):
    school.memory.__init__()
    school.source.run("update meet set building = 'SCI', room = '2' where crn = '1'")
    assert await school.run() == {"updated": 1}
    assert [row[3] for row in meetings(school)] == [2, 1]


async def test_a_grandchild_is_left_out_or_fails_the_run_by_its_own_join(school):
    school.source.run("insert into teach values ('202710', '1', 'z', 'p3'), ('202710', '1', null, 'p3')")
    assert await school.run() == {}
    assert "Left out 2 rows of meetings.teachers with no parent" in school.outcome.messages[0]
    school.source.run("update teach set category = upper(category)")
    with pytest.raises(ImporterError, match=r"meetings\.teachers: its query gives 5 rows, and none has a parent"):
        await school.tick()


async def test_a_bad_child_keeps_its_whole_record_out(school):
    school.source.run("update meet set days = 'bad' where days = 'F'; update sect set subject = 'ART'")
    assert await school.tick() == {"updated": 1, "rejected": 1}
    assert school.rows("crn, code", "section s join subject j on j.id = subject_id") == [("1", "MATH"), ("2", "ART")]


async def test_unknown_codes_are_rejected_or_blanked_until_the_lookup_has_them(school):
    school.source.run("update meet set building = 'NEW', room = '9' where crn = '2'")
    assert await school.tick() == {"rejected": 1}
    assert school.notes.reasons() == {"202710,2": "meetings.room_id: 'NEW', '9' matches no row of the lookup's query"}
    findings = await school.updater(terms=["202710", "202711"]).check()
    assert ("warning", "meetings.room_id", "'NEW', '9' matches no row of the lookup's query (2 rows)") in findings
    assert any(f.subject == "term 202711" and "mistyped; the source has 202710" in f.message for f in findings)
    define(school, room={"unknown": "blank"})
    assert await school.tick() == {} and set(school.notes.keys("unmatched")) == {"202710,2"}
    school.target.run("insert into room (building, number) values ('NEW', '9')")
    assert await school.tick() == {"updated": 1}
    assert [row[3] for row in meetings(school, "2")] == [4, 4]


async def test_a_deleted_parent_takes_its_children_and_a_kept_one_leaves_them(school):
    school.source.run("delete from sect where crn = '1'")
    define(school)
    assert await school.tick() == {"missing": 1}
    assert len(meetings(school)) == 2
    define(school, {"on_missing": {"set": {"status": "X"}, "restore": {"status": None}}})
    assert await school.tick() == {"removed": 1, "missing": 1}
    assert school.rows("count(status)", "meeting") == [(2,)]
    define(school, on_missing="delete")
    assert await school.tick() == {"removed": 1, "missing": 1}
    assert meetings(school) == [] and school.rows("*", "teacher") == []


async def test_the_guard_holds_a_record_whose_children_vanish_but_not_replacements(school):
    school.source.run("update teach set person = person || 'x'")
    assert await school.tick() == {"updated": 1}
    school.source.run("delete from meet; update sect set subject = 'ART'")
    assert await school.tick() == {"held": 2}
    assert "4 of 4 meeting rows in term 202710" in school.outcome.messages[0]
    assert await school.approve(await school.holds()) == {"updated": 2}
    assert school.rows("*", "meeting") == []


async def test_explain_shows_both_sides_and_the_reason(school):
    school.target.run("update meeting set room_id = 3 where days = 'F'")
    school.source.run("update sect set subject = 'ART'; insert into sect values ('202720', '1', 'ART', 'Art')")
    updater = school.updater(terms=["202710"])
    explained = await updater.explain("202710, 1")
    assert (explained.status, explained.reasons[0]) == ("differs", "The next run updates subject_id.")
    views = [view[:4] for view in explained.fields]
    assert ("subject_id", "ART", "MATH", "differs") in views and (
        "meetings.room_id",
        "SCI 1",
        "ART 1",
        "protected",
    ) in views
    assert (await updater.explain("202720,1")).reasons == ["Its term is 202720, and this job covers 202710."]
    assert (await updater.explain("202710,404")).status == "unknown"
    assert school.rows("code", "subject") == [("MATH",)]


async def test_children_with_natural_keys_and_no_primary_key(sync):
    sync.tables("term text, crn text, title text")
    sync.tables("term text, crn text, day text, room text", name="meeting")
    sync.source.insert("section", [("t", "1", "Art"), ("t", "1", "Art")])
    sync.source.insert("meeting", [("t", "1", "M", "A"), ("t", "1", "M", "A"), ("t", "9", "orphan", None)])
    sync.define(key=["term", "crn"], children={"meetings": {"table": "meeting", "query": "select * from meeting"}})
    assert await sync.tick() == {"inserted": 1}
    assert sync.rows("day", "meeting") == [("M",), ("M",)]
    sync.source.insert("meeting", [("t", "1", "W", "A"), ("t", "1", "W", "A")], replace=True)
    assert await sync.tick() == {"updated": 1}
    sync.source.insert("meeting", [("t", "1", "W", "A")], replace=True)
    assert await sync.tick() == {"updated": 1}
    sync.assert_equal(table="meeting")


async def test_many_records_with_children_in_another_order(sync):
    sync.tables("id integer primary key")
    sync.tables("id integer, n integer, primary key (id, n)", name="meeting")
    sync.source.insert("section", [(n,) for n in range(12_000)])
    sync.source.insert("meeting", [(n * 7 % 12_000, turn) for turn in (1, 2) for n in range(12_000)])
    sync.define(children={"meetings": {"table": "meeting", "query": "select * from meeting", "key": ["n"]}})
    assert [await sync.tick(), await sync.tick()] == [{"inserted": 12_000}, {}]
    sync.assert_equal(table="meeting")


async def test_meetings_that_a_deleted_section_left_behind_are_not_doubled_when_it_returns(sync):
    sync.tables("id integer primary key")
    sync.tables("id integer, day text", name="meeting")
    sync.source.run("insert into section values (1); insert into meeting values (1, 'M'), (1, 'W')")
    sync.target.run("insert into meeting values (1, 'M'), (1, 'F')")
    sync.define(children={"meetings": {"table": "meeting", "query": "select * from meeting"}})
    assert await sync.run() == {"inserted": 1}
    sync.assert_equal(table="meeting")


@pytest.mark.not_on("mariadb", "generic", "mssql", "oracle")
@pytest.mark.parametrize(("indexed", "warnings"), [("days, section", 1), ("section, days", 0)])
async def test_a_check_warns_of_a_link_that_begins_no_index(sync, indexed, warnings):
    sync.tables("id integer primary key")
    sync.tables("id integer, days text", "section integer, days text", name="meeting")
    sync.target.run(f"create index meeting_index on meeting ({indexed})")
    meetings = {"table": "meeting", "query": "select * from meeting", "join": ["id"], "link": {"section": "id"}}
    sync.define(children={"meetings": meetings})

    assert sum("no index covers the link (section)" in str(each) for each in await sync.updater().check()) == warnings
