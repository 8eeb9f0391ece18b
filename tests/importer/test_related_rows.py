"""Rows that refer to each other, and children that pass from one parent to another."""

import random

import pytest

from importer import Journal
from importer.read import records
from tests.support.syncing import Sync

pytestmark = pytest.mark.not_on("generic")  # MariaDB runs the same code.
any_engine = pytest.mark.not_on("postgresql", "mariadb")  # These are decided above the engines.


@pytest.fixture
async def sync(new_database, target):
    """The source's engine makes no difference to the order of writes."""
    pair = Sync(new_database("sqlite"), target)
    yield pair
    await pair.close()


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(records, "_VALUES_A_PART", 60)


def partner(**keys):
    return {"partner_id": {"from": ["partner"], "table": "section", "match": ["crn"], "take": "id", **keys}}


@pytest.fixture
def listed(sync):
    sync.tables(
        "crn integer, partner integer, seats integer",
        "id serial primary key, crn integer unique, partner_id integer references section (id),"
        " seats integer check (seats >= 0)",
    )
    sync.define(key=["crn"], lookups=partner(), on_missing="delete", guard="off")
    return sync


def partners(sync):
    return dict(sync.target.rows("select a.crn, b.crn from section a left join section b on b.id = a.partner_id"))


async def test_pairs_chains_and_rows_that_name_themselves_load_in_one_run(listed, small_parts):
    wanted = {n: n + 20 for n in range(20)} | {n + 20: n for n in range(20)} | {50: 50, 99: None}
    wanted |= {n: n + 1 for n in range(60, 99)} | dict.fromkeys(range(100, 110))
    listed.source.insert("section", [(crn, other, 1) for crn, other in wanted.items()])
    assert not [finding for finding in await listed.updater().check() if finding.level != "ok"]
    assert await listed.run(dry_run=True) == await listed.tick() == {"inserted": len(wanted)}
    [entry] = [entry for entry in listed.notes.entries if entry.key == "3"]
    assert ("partner_id", None, "23", None) in entry.fields
    assert partners(listed) == wanted
    assert [await listed.tick(), await listed.tick(), await listed.run()] == [{}, {}, {}]


@any_engine
@pytest.mark.parametrize("by", ["lookup", "foreign key"])
async def test_a_run_of_one_record_brings_those_that_it_needs_and_no_others(sync, by):
    partner_column = (
        "partner_id integer references section (id)" if by == "lookup" else "partner integer references section (crn)"
    )
    sync.tables("crn integer, partner integer", f"id serial primary key, crn integer unique, {partner_column}")
    sync.define(key=["crn"], lookups=partner() if by == "lookup" else {})
    sync.source.insert("section", [(1, 2), (2, 1), (3, 4), (4, 5), (5, 1), (6, 3), (7, 99)])
    explanation = await sync.updater().explain("2")
    assert (explanation.status, [view.source for view in explanation.fields]) == ("new", ["2", "1"])
    assert await sync.run(keys=["2"]) == {"inserted": 2}
    sync.source.run("update section set partner = 6 where crn = 1")
    assert await sync.run(keys=["3", "7"]) == {"inserted": 3, "rejected": 1}
    assert sync.rows("crn") == [(1,), (2,), (3,), (4,), (5,)]


@pytest.mark.not_on("postgresql")
async def test_rows_may_name_each_other_in_any_spelling_that_the_table_takes(sync, small_parts):
    crn = "crn text collate nocase" if sync.target.engine == "sqlite" else "crn varchar(9)"
    sync.tables("crn text, partner text", f"id serial primary key, {crn} unique, partner_id integer")
    sync.define(key=["crn"], lookups=partner())
    wanted = {f"a{n}": f"B{n}" for n in range(20)} | {f"B{n}": f"a{n}" for n in range(20)}
    sync.source.insert("section", [(crn, other.swapcase()) for crn, other in wanted.items()])
    assert await sync.run(keys=["a0"]) == {"inserted": 2}
    assert (await sync.run(), await sync.run()) == ({"inserted": 38}, {})
    assert partners(sync) == wanted


async def test_pairs_come_and_go_with_an_undo_though_one_of_them_cannot(listed):
    wanted = {n: n + 20 for n in range(20)} | {n + 20: n for n in range(20)} | {50: 50}
    listed.source.insert("section", [(crn, other, 1) for crn, other in wanted.items()])
    await listed.run()
    loaded = listed.notes
    listed.target.run("update section set seats = 2 where crn = 7")
    assert await listed.undo(loaded) == {"removed": 39, "rejected": 2}
    assert partners(listed) == {7: 27, 27: 7}
    assert await listed.undo(listed.notes) == {"inserted": 39}
    assert partners(listed) == wanted


async def test_a_row_can_turn_to_a_new_partner_while_its_old_one_goes(listed):
    listed.source.insert("section", [(1, 2, 1), (2, 1, 1)])
    await listed.tick()
    listed.source.insert("section", [(1, 3, 1), (3, 1, 1)], replace=True)
    assert await listed.tick() == {"inserted": 1, "updated": 1, "removed": 1, "missing": 1}
    assert partners(listed) == {1: 3, 3: 1}
    listed.source.run("delete from section")
    assert await listed.tick() == {"removed": 2, "missing": 2}


@pytest.mark.parametrize("seats", [-1, "many"], ids=["refused by the target", "not convertible"])
async def test_a_bad_record_takes_with_it_only_those_that_lead_to_it(listed, seats):
    wanted = {n: n + 1 for n in range(30)} | {30: None, 40: 41, 41: 40, 42: 43, 43: 42, 44: 42, 45: 77}
    listed.source.insert("section", [(n, other, seats if n in (10, 41) else 1) for n, other in wanted.items()])
    assert await listed.tick() == {"inserted": 23, "rejected": 14}
    reasons = listed.notes.reasons()
    assert reasons.keys() == {*map(str, [*range(11), 40, 41, 45])}
    assert reasons["9"] == "it cannot be written without 10, which was not written"
    assert reasons["45"] == "partner_id: '77' matches no row of section"
    assert "seats" in reasons["10"]
    assert "seats" in reasons["41"]
    assert await listed.tick() == {"rejected": 14}
    listed.source.run("update section set seats = 1")
    assert await listed.tick() == {"inserted": 13, "rejected": 1}
    assert partners(listed) == {crn: other for crn, other in wanted.items() if crn != 45}


@any_engine
async def test_a_partner_that_may_be_blank_is_filled_in_once_it_can_be(listed):
    listed.define(key=["crn"], lookups=partner(unknown="blank"))
    listed.source.insert("section", [(1, 2, 1), (2, 1, -1), (3, 4, 1), (4, 3, 1), (5, 77, 1)])
    assert await listed.tick() == {"inserted": 4, "rejected": 1}
    assert "5" in listed.notes.keys("unmatched")
    assert partners(listed) == {1: None, 3: 4, 4: 3, 5: None}
    assert [await listed.tick(), await listed.tick()] == [{"rejected": 1}] * 2
    listed.source.run("update section set seats = 1")
    assert [await listed.tick(), await listed.tick()] == [{"inserted": 1, "updated": 1}, {}]
    assert partners(listed) == {1: 2, 2: 1, 3: 4, 4: 3, 5: None}


@any_engine
async def test_a_chain_loads_through_a_required_column(sync):
    sync.tables(
        "crn integer, partner integer", "id serial primary key, crn integer unique, partner_id integer not null"
    )
    sync.target.run("insert into section (crn, partner_id) values (12, 1)")
    sync.source.insert("section", [(n, min(n + 1, 12)) for n in range(13)])
    sync.define(key=["crn"], lookups=partner())
    assert await sync.run() == {"inserted": 12}
    assert partners(sync) == {n: min(n + 1, 12) for n in range(13)}


async def test_a_child_can_name_other_records_by_their_keys_through_a_query(sync):
    sync.tables("term text, crn integer", "id serial primary key, term_id integer, crn integer, unique (term_id, crn)")
    sync.tables(
        "term text, crn integer, other integer",
        "section_id integer not null references section (id), other_id integer not null references section (id)",
        name="listing",
    )
    sync.target.run("create table term (id integer, code varchar(5)); insert into term values (7, 'FA')")
    sync.source.insert("section", [("FA", 1), ("FA", 2)])
    sync.source.insert("listing", [("FA", 1, 2), ("FA", 2, 1)])
    query = "select t.code, s.crn, s.id from section s join term t on t.id = s.term_id"
    other = {"from": ["term", "other"], "query": query, "match": ["code", "crn"], "take": "id"}
    child = {"table": "listing", "query": "select * from listing", "key": ["other_id"], "link": {"section_id": "id"}}
    sync.define(
        key=["term_id", "crn"],
        lookups={"term_id": {"from": ["term"], "table": "term", "match": ["code"], "take": "id"}},
        children={"listings": child | {"lookups": {"other_id": other}}},
    )
    assert [await sync.tick(), await sync.tick()] == [{"inserted": 2}, {}]
    assert sync.rows(table="listing") == [(1, 2), (2, 1)]


@pytest.mark.parametrize(
    "when",
    [pytest.param("deferrable initially deferred", marks=pytest.mark.not_on("mariadb")), ""],
    ids=["deferred", "immediate"],
)
async def test_one_bad_record_among_200_paired_ones_is_rejected_alone(sync, when, small_parts):
    sync.tables(
        "id integer, partner integer", f"id integer primary key, partner integer references section (id) {when}"
    )
    rows = [(n, (n + 100) % 200) for n in range(200)]
    sync.source.insert("section", [*rows[:77], (500, 999), *rows[77:]])
    sync.define()
    assert [await sync.tick(), await sync.tick()] == [{"inserted": 200, "rejected": 1}, {"rejected": 1}]
    assert sync.rows() == rows
    sync.source.insert("section", [(999, 500)])
    assert await sync.tick() == {"inserted": 2}


@pytest.fixture
def offerings(sync):
    sync.tables(
        "code text, seats integer", "id serial primary key, code varchar(5) unique, seats integer check (seats >= 0)"
    )
    below = "integer not null references {} (id) on delete cascade"
    sync.tables(
        "code text, name text, room text",
        f"id serial primary key, section_id {below.format('section')}, name varchar(5) unique, room varchar(5)",
        name="course",
    )
    sync.tables(
        "name text, words text",
        f"id serial primary key, course_id {below.format('course')}, words varchar(5)",
        name="note",
    )
    sync.target.run(f"create table enrolment (course_id {below.format('course')})")
    notes = {
        "table": "note",
        "query": "select code, name, words from note join course using (name)",
        "link": {"course_id": "id"},
    }
    courses = {"table": "course", "query": "select * from course", "key": ["name"], "link": {"section_id": "id"}}
    sync.keys = {
        "key": ["code"],
        "on_missing": "delete",
        "children": {"courses": courses | {"children": {"notes": notes}}},
    }
    sync.define(**sync.keys)
    sync.source.insert("section", [("A", 1), ("B", 1), ("C", 1)])
    sync.source.insert("course", [("A", "art", "1"), ("A", "law", "2"), ("B", "bio", "3"), ("C", "cs", "4")])
    sync.source.insert("note", [("law", "x"), ("bio", "y")])
    return sync


async def loaded(sync):
    """The IDs, which no move may change, and the application's own rows, which none may lose."""
    await sync.tick()
    sync.target.run("insert into enrolment select id from course")
    return identities(sync)


def identities(sync):
    return [sync.rows("id, name", "course"), sync.rows("id, course_id", "note"), sync.rows(table="enrolment")]


def homes(sync):
    return dict(sync.target.rows("select name, code from course join section on section.id = section_id"))


async def test_a_course_that_joins_another_cross_list_keeps_its_id(offerings):
    before = await loaded(offerings)
    offerings.source.run("update course set code = 'B', room = '9' where name = 'law'")
    assert await offerings.run(dry_run=True) == await offerings.tick() == {"updated": 1}
    [entry] = offerings.notes.entries
    assert (entry.key, {change[:3] for change in entry.fields}) == (
        "B",
        {("courses.room", "2", "9"), ("courses.section_id", "1", "2")},
    )
    assert homes(offerings) == {"art": "A", "law": "B", "bio": "B", "cs": "C"}
    assert identities(offerings) == before
    assert [await offerings.tick(), await offerings.tick(), await offerings.run()] == [{}, {}, {}]


async def test_courses_leave_a_deleted_parent_for_a_new_one_and_swap_between_others(offerings):
    before = await loaded(offerings)
    offerings.source.run(
        "update section set code = 'D' where code = 'A';"
        "update course set code = case code when 'A' then 'D' when 'B' then 'C' else 'B' end"
    )
    assert await offerings.tick() == {"inserted": 1, "updated": 2, "removed": 1, "missing": 1}
    assert homes(offerings) == {"art": "D", "law": "D", "bio": "C", "cs": "B"}
    assert identities(offerings) == before


@any_engine
@pytest.mark.parametrize("home", ["B", "D"], ids=["to an old parent", "to a new one"])
async def test_what_was_undone_in_a_course_stays_undone_when_it_moves(offerings, home):
    await loaded(offerings)
    offerings.source.run(
        "update course set room = '9' where code = 'A'; update note set words = 'z' where name = 'law'"
    )
    await offerings.tick()
    await offerings.undo(offerings.notes)
    before = offerings.rows("name, room", "course"), offerings.rows("words", "note")
    offerings.source.run(f"insert into section values ('D', 1); update course set code = '{home}' where name = 'law'")
    for _ in range(2):
        await offerings.tick()
        assert (offerings.rows("name, room", "course"), offerings.rows("words", "note")) == before
    assert (homes(offerings)["law"], await offerings.run()) == (home, {})
    declined = (await offerings.problems()).declined
    assert {key: len(each.changes) for key, each in declined.items()} == {"A": 1, home: 2}
    assert await offerings.approve({home: declined[home]}) == {"updated": 1}
    assert offerings.rows("name, room", "course") == [("art", "1"), ("bio", "3"), ("cs", "4"), ("law", "9")]


async def test_an_undo_takes_courses_back_to_a_deleted_parent_and_they_stay_there(offerings):
    before, home, stored = await loaded(offerings), homes(offerings), []

    class Keeper(Journal):
        async def store(self, commit_id, changes):
            stored.append(changes.plain())

    async def newest_first():
        for plain in reversed(stored):
            yield plain

    offerings.source.run(
        "update section set code = 'D' where code = 'A'; update course set code = 'D' where name = 'art';"
        "update course set code = 'B' where name = 'law'"
    )
    await offerings.updater().run(journal=Keeper())
    assert homes(offerings) == home | {"art": "D", "law": "B"}
    assert (await offerings.updater().undo(newest_first, "it was undone")).counts.rejected == 0
    for _ in range(2):
        assert (homes(offerings), identities(offerings)) == (home, before)
        assert offerings.rows("code") == [("A",), ("B",), ("C",)]
        await offerings.run()


@pytest.mark.parametrize("seats", [-1, "many"], ids=["refused by the target", "not convertible"])
@any_engine
async def test_the_old_parent_stays_until_the_new_one_can_be_written(offerings, seats):
    before = await loaded(offerings)
    offerings.source.run(
        f"update section set code = 'D', seats = '{seats}' where code = 'B';"
        "update course set code = 'D' where code = 'B'"
    )
    assert await offerings.tick() == {"rejected": 2, "missing": 1}
    assert (homes(offerings)["bio"], identities(offerings)) == ("B", before)
    offerings.source.run("update section set seats = 1")
    assert await offerings.tick() == {"inserted": 1, "removed": 1, "missing": 1}
    assert (homes(offerings)["bio"], identities(offerings)) == ("D", before)


@pytest.mark.parametrize("key", ["A", "B"], ids=["the old parent", "the new parent"])
@any_engine
async def test_a_run_of_one_record_makes_the_whole_move(offerings, key):
    before = await loaded(offerings)
    offerings.source.run("update course set code = 'B' where name = 'law'")
    assert await offerings.run(keys=[key]) == {"updated": 1}
    assert offerings.outcome.messages == []
    assert (homes(offerings)["law"], identities(offerings)) == ("B", before)


@any_engine
async def test_a_course_is_fetched_from_a_parent_that_went_missing_earlier(offerings):
    offerings.define(**offerings.keys | {"on_missing": "keep"})
    before = await loaded(offerings)
    offerings.source.run("delete from section where code = 'B'; delete from course where code = 'B'")
    assert [await offerings.tick(), await offerings.tick()] == [{"missing": 1}] * 2
    offerings.source.insert("course", [("C", "bio", "3")])
    assert await offerings.tick() == {"updated": 1, "missing": 1}
    assert (homes(offerings)["bio"], identities(offerings)) == ("C", before)
    assert await offerings.tick() == {"missing": 1}


@any_engine
async def test_a_course_that_two_parents_claim_stays_where_it_is(offerings):
    before = await loaded(offerings)
    offerings.source.insert("course", [("C", "art", "1")])
    assert [await offerings.tick(), await offerings.tick()] == [{"rejected": 1}] * 2
    assert (homes(offerings)["art"], identities(offerings)) == ("A", before)


@any_engine
async def test_a_local_room_moves_with_its_course_and_the_source_can_still_change_it(offerings):
    offerings.keys["children"]["courses"]["protect"] = ["room"]
    offerings.define(**offerings.keys)
    before = await loaded(offerings)
    offerings.target.run("update course set room = 'ours' where name = 'law'")
    for code in "BA":
        offerings.source.run(f"update course set code = '{code}' where name = 'law'")
        assert [await offerings.tick(), await offerings.tick()] == [{"updated": 1}, {}]
        assert (homes(offerings)["law"], identities(offerings)) == (code, before)
        assert ("law", "ours") in offerings.rows("name, room", "course")
    offerings.source.run("update course set code = 'C', room = '7' where name = 'law'")
    assert await offerings.tick() == {"updated": 1}
    assert ("law", "7") in offerings.rows("name, room", "course")


@any_engine
async def test_a_protected_course_that_a_person_has_moved_stays_there(offerings):
    offerings.keys["children"]["courses"]["protect"] = ["room"]
    offerings.define(**offerings.keys)
    before = await loaded(offerings)
    offerings.target.run("update course set section_id = 3 where name = 'law'")
    assert [await offerings.tick(), await offerings.tick(), await offerings.run()] == [{}, {}, {}]
    offerings.source.run("update course set room = '5' where name = 'cs'")
    assert await offerings.tick() == {"updated": 1}
    offerings.source.run("delete from course where name = 'law'")
    assert await offerings.tick() == {}
    assert (homes(offerings)["law"], identities(offerings)) == ("C", before)


async def test_a_key_that_is_unique_within_a_term_moves_within_it(sync):
    sync.tables("term integer, code varchar(5), primary key (term, code)")
    sync.tables(
        "term integer, code text, name text",
        "id serial primary key, term integer, code varchar(5), name varchar(5), unique (term, name)",
        name="course",
    )
    sync.source.insert("section", [(1, "A"), (1, "B"), (2, "A")])
    sync.source.insert("course", [(1, "A", "art"), (2, "A", "law")])
    sync.define(
        key=["term", "code"],
        children={"courses": {"table": "course", "query": "select * from course", "key": ["name"]}},
    )
    await sync.tick()
    sync.source.insert("course", [(1, "B", "art"), (1, "B", "law")], replace=True)
    assert await sync.tick() == {"updated": 2}
    assert sync.rows("term, code, name", "course") == [(1, "B", "art"), (1, "B", "law")]
    assert (1, "art") in sync.rows("id, name", "course")


async def test_courses_that_are_shuffled_at_random_keep_their_ids(offerings, small_parts):
    chance, names = random.Random(5), ["art", "law", "bio", "cs", *(f"c{n}" for n in range(20))]
    offerings.define(**offerings.keys | {"guard": "off"})
    offerings.source.insert("course", [("A", name, "1") for name in names[4:]])
    before = await loaded(offerings)
    for round in range(6):
        codes = [f"P{n}" for n in chance.sample(range(20), 14)]
        wanted = {name: chance.choice(codes) for name in names}
        offerings.source.insert("section", [(code, 1) for code in codes], replace=True)
        offerings.source.insert("course", [(code, name, "1") for name, code in wanted.items()], replace=True)
        assert "rejected" not in await (offerings.run() if round % 2 else offerings.tick())
        assert (homes(offerings), identities(offerings)) == (wanted, before)
        assert await offerings.tick() == {}
