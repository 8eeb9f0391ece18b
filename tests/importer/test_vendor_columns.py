"""Tables that have columns which the source lacks, and lack the source's term."""

import pytest

from importer import Import, Updater
from importer.databases.dialect import Dialect
from importer.errors import DefinitionError
from importer.schema.variables import with_variables
from tests.support.syncing import Sync

pytestmark = pytest.mark.not_on("generic")  # MariaDB runs the same code.
any_engine = pytest.mark.not_on("postgresql", "mariadb")  # These are decided above the engines.


@pytest.fixture
async def sync(new_database, target):
    """The source's engine makes no difference to what is written."""
    pair = Sync(new_database("sqlite"), target)
    yield pair
    await pair.close()


def next_id(table):
    return {"sql": f"(select coalesce(max(id), 100) + 1 from {table})"}


@pytest.fixture
def vendor(sync):
    stamps = "id bigint not null primary key, made_by varchar(10) not null"
    sync.tables(
        "crn integer, title text, who text",
        f"{stamps}, crn integer unique, title varchar(20), first_title varchar(5), version integer, who varchar(5)",
    )
    sync.tables(
        "crn integer, starts text, room text, seats integer",
        f"{stamps}, section_id bigint, starts varchar(5), room_id bigint, touched integer",
        name="meeting",
    )
    sync.target.run("create index meeting_section on meeting (section_id)")
    sync.target.run(f"create table room ({stamps}, code varchar(5), seats integer)")
    room = {"from": ["room"], "table": "room", "match": ["code"], "take": "id", "unknown": "create"}
    room["on_insert"] = {"id": next_id("room"), "made_by": "lookup", "seats": {"from": "seats"}}
    meetings = {
        "table": "meeting",
        "query": "select * from meeting",
        "link": {"section_id": "id"},
        "lookups": {"room_id": room},
        "on_insert": {"id": next_id("meeting"), "made_by": "O'Neil"},
        "on_write": {"touched": {"sql": "1 + 1 -- a comment"}},
    }
    sync.define(
        key=["crn"],
        on_insert={"id": next_id("section"), "made_by": "differ", "first_title": {"from": "title"}, "version": "1"},
        on_write={"version": {"sql": "version + 1"}, "who": {"from": "who"}},
        children={"meetings": meetings},
    )
    sync.source.insert("section", [(1, "Art", "ann"), (2, "Law", "bob")])
    sync.source.insert("meeting", [(1, "8", "A", 30), (1, "9", "B", 40), (2, "8", "A", 30)])
    return sync


async def test_new_rows_of_every_table_get_their_further_columns(vendor):
    assert not [finding for finding in await vendor.updater().check() if finding.level != "ok"]
    assert [await vendor.tick(), await vendor.tick(), await vendor.run()] == [{"inserted": 2}, {}, {}]
    assert vendor.rows("id, made_by, first_title, version, who") == [
        (101, "differ", "Art", 1, "ann"),
        (102, "differ", "Law", 1, "bob"),
    ]
    assert vendor.rows("id, made_by, code, seats", "room") == [(101, "lookup", "A", 30), (102, "lookup", "B", 40)]
    assert vendor.rows("id, made_by, section_id, room_id, touched", "meeting") == [
        (101, "O'Neil", 101, 101, 2),
        (102, "O'Neil", 101, 102, 2),
        (103, "O'Neil", 102, 101, 2),
    ]


async def test_they_are_never_compared_and_on_write_goes_only_with_its_own_rows_change(vendor):
    await vendor.tick()
    vendor.target.run("update section set made_by = 'pat', version = 7")
    vendor.target.run("update meeting set touched = 0")
    vendor.source.run("update section set who = 'cy'")
    assert [await vendor.tick(), await vendor.run()] == [{}, {}]
    vendor.source.run("update section set title = 'Fine Arts' where crn = 1")
    vendor.source.run("update meeting set starts = '10' where crn = 2")
    assert [await vendor.tick(), await vendor.tick()] == [{"updated": 2}, {}]
    assert vendor.rows("crn, made_by, first_title, version, who") == [
        (1, "pat", "Art", 8, "cy"),
        (2, "pat", "Law", 7, "bob"),
    ]
    assert vendor.rows("id, touched", "meeting") == [(101, 0), (102, 0), (103, 2)]


@any_engine
async def test_an_undo_is_a_write_like_any_other(sync):
    sync.tables("id integer, title text", "id integer primary key, title text, version integer, seen text")
    sync.define(on_insert={"version": "1"}, on_write={"version": {"sql": "version + 1"}, "seen": {"from": "title"}})
    for title in "ab":
        sync.source.insert("section", [(1, title)], replace=True)
        await sync.run()
    await sync.undo(sync.notes)
    assert sync.rows("title, version") == [("a", 3)]


async def test_a_value_that_does_not_fit_rejects_only_the_row_that_would_get_it(vendor):
    await vendor.run()
    vendor.source.run("update section set who = 'much too long'")
    vendor.source.run("update section set title = 'Laws' where crn = 2")
    vendor.source.insert("section", [(3, "Geography", "di")])
    assert await vendor.run(dry_run=True) == await vendor.run() == {"rejected": 2}
    assert {key: why.partition(":")[0] for key, why in vendor.notes.reasons().items()} == {
        "2": "who",
        "3": "first_title",
    }


async def test_each_row_takes_its_own_number_from_a_sequence(pg_sync):
    pg_sync.tables("crn integer", "id bigint primary key, crn integer not null unique")
    pg_sync.target.run("create sequence ids start 7")
    pg_sync.source.insert("section", [(n,) for n in range(5_000)])  # as many as are otherwise piped
    pg_sync.define(key=["crn"], on_insert={"id": {"sql": "nextval('ids')"}})
    await pg_sync.updater().check()
    assert await pg_sync.tick() == {"inserted": 5_000}
    assert pg_sync.rows("min(id), max(id)") == [(7, 5_006)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"on_insert": {"stmp": "1"}}, "on_insert: .* no column 'stmp'; did you mean 'stamp'"),
        ({"on_insert": {"stamp": "now()"}}, r"on_insert.stamp: .*write an expression as \{sql"),
        ({"on_insert": {"stamp": {"from": "nope"}}}, "on_insert.stamp: the query for section has no column 'nope'"),
        ({"on_insert": {"title": "x"}}, "on_insert.title: the query, a lookup or the link fills title already"),
        ({"on_write": {"id": "1"}}, "on_write.id: id identifies or marks a row"),
    ],
)
@any_engine
async def test_a_mistake_is_named(sync, keys, message):
    sync.tables("crn integer, title text", "id integer primary key, crn integer, title text, stamp integer")
    sync.define(key=["crn"], **keys)
    with pytest.raises(DefinitionError, match=message):
        await sync.run()


@any_engine
async def test_check_fails_a_required_column_that_nothing_fills(sync):
    sync.tables("id integer, room text", "id integer primary key, room_id integer, owner varchar(5) not null")
    sync.target.run("create table room (id integer primary key, code varchar(5), kind varchar(5) not null)")
    lookups = {"room_id": {"from": ["room"], "table": "room", "match": ["code"], "take": "id", "unknown": "create"}}

    async def errors(**keys):
        sync.define(lookups=lookups, **keys)
        return {subject: message for level, subject, message in await sync.updater().check() if level == "error"}

    found = await errors()
    assert "required owner; add it to the query, or under on_insert" in found["table section"]
    assert "kind; add it under on_insert in the lookup for room_id" in found["table room"]
    assert [*await errors(on_new="skip")] == [*await errors(on_insert={"owner": "us"})] == ["table room"]


async def test_new_records_are_skipped_until_somebody_makes_their_rows(sync):
    sync.tables("id integer primary key, title varchar(5)")
    sync.tables("id integer, starts varchar(5)", name="meeting")
    sync.source.insert("section", [(1, "Art"), (2, "Law"), (3, "too long to fit")])
    sync.source.insert("meeting", [(2, "9"), (1, "8")])
    sync.target.insert("section", [(1, "?")])
    sync.define(on_new="skip", children={"meetings": {"table": "meeting", "query": "select * from meeting"}})
    assert [await sync.tick(), await sync.tick()] == [{"updated": 1}, {}]
    assert sync.outcome.compared == 0
    await sync.run()
    assert sync.outcome.messages == ["2 records new in the source, and skipped."]
    assert (await sync.updater().explain("2")).reasons == ["The target lacks it, and on_new is skip."]
    assert (sync.rows(), sync.rows(table="meeting")) == ([(1, "Art")], [(1, "8")])
    sync.target.insert("section", [(2, "?")])
    assert [await sync.tick(), await sync.tick()] == [{"updated": 1}, {}]
    assert (sync.rows(), sync.rows(table="meeting")) == ([(1, "Art"), (2, "Law")], [(1, "8"), (2, "9")])


@any_engine
async def test_a_child_can_skip_its_new_rows_and_all_below_them(sync):
    sync.tables("id integer primary key")
    sync.tables("id integer, n integer, starts varchar(5)", name="meeting")
    sync.tables("id integer, n integer, who varchar(5)", name="teacher")
    sync.source.insert("section", [(1,), (2,)])
    sync.source.insert("meeting", [(2, 1, "7"), (1, 1, "8"), (1, 2, "9")])
    sync.source.insert("teacher", [(2, 1, "cy"), (1, 1, "ann"), (1, 2, "bob")])
    sync.target.insert("section", [(1,)])
    sync.target.insert("meeting", [(1, 2, "?")])
    below = {"teachers": {"table": "teacher", "query": "select * from teacher"}}
    meetings = {"table": "meeting", "query": "select * from meeting", "key": ["n"], "on_new": "skip", "children": below}
    sync.define(children={"meetings": meetings})
    assert [await sync.tick(), await sync.tick(), await sync.run()] == [{"inserted": 1, "updated": 1}, {}, {}]
    assert (sync.rows(table="meeting"), sync.rows(table="teacher")) == ([(1, 2, "9")], [(1, 2, "bob")])


@pytest.fixture
def courses(sync):
    """A section's term and campus are those of its course, and CRNs come again every term."""
    sync.tables(
        "term integer, campus text, course text, crn integer, room text",
        "id bigint not null primary key, course_id integer, crn integer, room varchar(5)",
    )
    sync.target.run("create table course (id integer primary key, term integer, campus varchar(5), code varchar(5))")
    sync.target.insert("course", [(1, 10, "N", "ART"), (2, 10, "S", "LAW"), (3, 20, "N", "ART"), (4, 30, "N", "ODD")])
    sync.source.insert("section", [(10, "N", "ART", 1, "A"), (10, "S", "LAW", 2, "B"), (20, "N", "ART", 1, "C")])
    of_course = "(select c.{} from course c where c.id = section.course_id)"
    sync.keys = {
        "key": ["term", "crn"],
        "term": {"source": "term", "target": of_course.format("term")},
        "campus": {"source": "campus", "target": of_course.format("campus")},
        "lookups": {
            "course_id": {"from": ["term", "course"], "table": "course", "match": ["term", "code"], "take": "id"}
        },
        "on_insert": {"id": next_id("section")},
        "on_missing": "delete",
        "protect": ["room"],
    }
    sync.define(**sync.keys)
    return sync


async def test_terms_stay_apart_where_the_table_has_no_term(courses):
    assert [await courses.run(terms=["20"]), await courses.run(terms=["20"])] == [{"inserted": 1}, {}]
    courses.watch(terms=["10"])
    assert [await courses.tick(), await courses.tick()] == [{"inserted": 2}, {}]
    assert courses.outcome.compared == 0
    courses.target.run("update section set room = 'local' where id = 102")
    courses.source.run("delete from section where crn = 2 or term = 20")
    assert await courses.tick() == {"removed": 1, "missing": 1}
    assert (courses.notes.keys("removed"), courses.notes.keys("protected")) == (["10,2"], ["10,1"])
    assert courses.rows() == [(101, 3, 1, "C"), (102, 1, 1, "local")]
    assert (await courses.updater(terms=["10"]).explain("20,1")).reasons == ["Its term is 20, and this job covers 10."]


async def test_a_row_that_enters_the_term_by_another_tables_change_is_seen(courses):
    courses.target.insert("section", [(7, 4, 9, None)])
    courses.watch(terms=["10"])
    assert [await courses.tick(), await courses.tick()] == [{"inserted": 2}, {}]
    courses.target.run("update course set term = 10 where id = 4")
    assert await courses.tick() == {"removed": 1, "missing": 1}


@any_engine
async def test_a_section_follows_its_course_to_another_campus(courses):
    courses.watch(terms=["10"], campuses=["N"])
    assert await courses.tick() == {"inserted": 1}
    courses.source.run("update section set campus = 'S', course = 'LAW' where term = 10")
    assert [await courses.tick(), await courses.tick()] == [{"updated": 1}, {}]
    assert courses.rows() == [(101, 2, 1, "A")]


@pytest.mark.parametrize("key", [["term", "crn"], ["crn"]])
@any_engine
async def test_a_row_that_would_fall_outside_its_term_is_rejected(courses, key):
    by_code = {"from": ["course"], "query": "select * from course where id > 1", "match": ["code"], "take": "id"}
    courses.define(**courses.keys | {"key": key, "lookups": {"course_id": by_code}})
    assert await courses.run(terms=["10"]) == {"inserted": 1, "rejected": 1}
    assert "would not find its row in its term" in "".join(courses.notes.reasons().values())
    assert courses.rows("crn") == [(2,)]


async def test_variables_are_values_on_both_sides(sync):
    sync.tables("id integer, owner text", "id integer primary key, owner varchar(30), note varchar(30)")
    owner = "O'Neil\\'; -- :x"
    sync.source.insert("section", [(1, owner), (2, owner), (3, owner), (4, ":owner")])
    sync.target.insert("section", [(9, "other", None)])
    sync.define(
        query="select * from section where owner = :owner and id in (:ids) and owner <> ':owner' and id in (:terms)",
        target_where="owner = :owner",
        on_insert={"note": {"sql": ":owner"}},
        on_missing="delete",
    )
    variables = {"owner": owner, "ids": ["1", "2", "4"], "terms": ["0"]}
    definition = with_variables(sync.definition, variables, *(database.dialect for database in sync.databases))
    await Updater(definition, *sync.databases).run()
    assert sync.rows() == [(1, owner, owner), (2, owner, owner), (9, "other", None)]


def test_a_variable_with_keys_is_refused():
    definition = Import(table="t", key=["id"], query="select :place")
    with pytest.raises(DefinitionError, match=":place, which has to be a value or a list"):
        with_variables(definition, {"place": {"a": "b"}}, Dialect(), Dialect())


@any_engine
@pytest.mark.not_on("generic", "mssql", "oracle")
async def test_a_lookup_with_a_query_compares_codes_as_its_columns_do(sync):
    blind, exact = {
        "postgresql": ("citext", "text"),
        "sqlite": ("text collate nocase", "text"),
    }.get(sync.target.engine, ("varchar(9)", "varchar(9) collate utf8mb4_bin"))
    sync.target.run(
        "create extension if not exists citext;" * (blind == "citext")
        + f"create table room (id integer, building {blind}, wing {exact})"
    )
    sync.target.insert("room", [(1, "Sci", "a"), (2, "Art", "b"), (3, "ART", "b")])
    sync.tables("id integer, building text, wing text", "id integer primary key, room_id integer")
    sync.source.insert("section", [(1, "SCI", "a"), (2, "Sci", "A"), (3, "art", "b"), (4, "ART", "b")])
    codes = ["building", "wing"]
    query = "with r as (select * from room) select * from r"
    sync.define(lookups={"room_id": {"from": codes, "query": query, "match": codes, "take": "id"}})
    assert await sync.run() == {"inserted": 2, "rejected": 2}
    assert sync.rows() == [(1, 1), (4, 3)]


async def test_check_says_many_unknown_codes_in_one_line(sync):
    sync.tables("id integer, room text", "id integer primary key, room_id integer")
    sync.target.run("create table room (id integer primary key, code varchar(5))")
    sync.source.insert("section", [(n, f"R{n % 158}") for n in range(159)])
    sync.define(lookups={"room_id": {"from": ["room"], "table": "room", "match": ["code"], "take": "id"}})
    [(_, subject, message)] = [finding for finding in await sync.updater().check() if finding.level != "ok"]
    assert subject == "room_id"
    assert message.startswith("158 codes match no row of room, so 159 rows will be rejected: 'R0' (2), 'R1' (1), ")
    assert message.endswith("and 148 more")


async def test_a_protected_child_whose_records_are_all_skipped(pg_sync):
    pg_sync.tables("crn text")
    pg_sync.tables("crn text, code text, room text", name="meeting")
    pg_sync.source.run("insert into section values ('1'); insert into meeting values ('1', '01', 'A')")
    child = {"table": "meeting", "query": "select * from meeting", "key": ["code"], "protect": ["room"]}
    pg_sync.define(key=["crn"], on_new="skip", children={"meetings": child})

    assert await pg_sync.run() == {} and pg_sync.outcome.messages == ["1 record new in the source, and skipped."]
