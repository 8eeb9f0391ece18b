"""A real import, with children and a scope, from every engine into both targets."""

from datetime import date, datetime
from decimal import Decimal
from types import SimpleNamespace

import pytest

from differ.clock import Clock
from differ.detection.differencer import Differencer
from importer.definition import Import, Scope
from importer.errors import ImporterError
from importer.report import Counts
from importer.updater import Updater
from tests.databases.engines import only

SCHEMA = """
create table section (id serial primary key, term text, crn text, campus text, title text, credits numeric(4, 2),
                      start_date date, unique (term, crn));
create table meeting (id serial primary key, section_id integer references section, begins time, room text);
"""
STAMP = datetime(2020, 1, 4, 9)


def section(crn, title, term="2027/SP", campus="O'Neil\\", stamp=STAMP):
    return term, crn, campus, title, Decimal("3.5"), date(2027, 1, 11), stamp


SECTIONS = [
    section("00123", "Öğretim 課程"),
    section("İ'\\7", None),
    section("9", "Another term", term="2027/FA"),
    section("8", "Another campus", campus="WEB"),
]
MEETINGS = [("2027/SP", "00123", "0800", "B 1")] * 2 + [
    ("2027/SP", "İ'\\7", "9:00AM", None),
    ("2027/FA", "9", "0800", "X"),
]


@pytest.fixture
def campus(sis, database, target, reach):
    texts = dict.fromkeys(["term", "crn", "campus", "title"], "text")
    sections = sis.create(texts | {"credits": "decimal", "start_date": "date", "touched": "timestamp"}, SECTIONS)
    meetings = sis.create(dict.fromkeys(["term", "crn", "begins", "room"], "text"), MEETINGS)
    child = {
        "table": "meeting",
        "link": {"section_id": "id"},
        "query": f"with s as (select * from {meetings}) select * from s",
    }
    definition = Import(
        table="section",
        key=("term", "crn"),
        term="term",
        campus="campus",
        ignore=("touched",),
        on_missing="delete",
        query=f"with s as (select * from {sections} where campus in (:campuses)) select * from s order by crn; -- 100%",
        children={"meetings": child},
    )
    target.run(SCHEMA)
    return SimpleNamespace(
        sections=sections,
        meetings=meetings,
        arguments=(definition, database, reach(target.url, "scheduling")),
        scope=Scope(terms=("2027/SP",), campuses=("O'Neil\\",)),
    )


def contents(target):
    rows = target.rows(
        "select crn, title, credits, start_date, begins, room from section s left join meeting m on m.section_id = s.id"
    )
    return sorted((crn, title, float(n), str(day), at and str(at)[:5], room) for crn, title, n, day, at, room in rows)


async def test_a_target_follows_its_source(sis, target, campus):
    assert (await Updater(*campus.arguments, scope=campus.scope).run()).counts == Counts(inserted=2)
    assert contents(target) == [
        *[("00123", "Öğretim 課程", 3.5, "2027-01-11", "08:00", "B 1")] * 2,
        ("İ'\\7", None, 3.5, "2027-01-11", "09:00", None),
    ]
    differencer = Differencer(*campus.arguments, scope=campus.scope)
    for _ in range(2):
        assert (await differencer.tick(Clock().now())).counts == Counts()

    sis.replace(campus.meetings, [*MEETINGS[:2], ("2027/SP", "İ'\\7", "1330", "C 2")])
    assert (await differencer.tick(Clock().now())).counts == Counts(updated=1)
    sis.replace(campus.sections, [*SECTIONS[1:], section("5", "New")])
    assert (await differencer.tick(Clock().now())).counts == Counts(inserted=1, removed=1, missing=1)
    assert contents(target) == [
        ("5", "New", 3.5, "2027-01-11", None, None),
        ("İ'\\7", None, 3.5, "2027-01-11", "13:30", "C 2"),
    ]

    target.run("update section set title = 'Edited'")
    assert (await differencer.updater.run(keys=["2027/SP,5"])).counts == Counts(updated=1)
    assert (await differencer.updater.explain("2027/SP,İ'\\7")).status == "differs"
    assert not [finding for finding in await differencer.updater.check() if finding.level == "error"]


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
async def test_a_tick_by_activity_date_finds_a_touched_row(sis, target, campus):
    differencer = Differencer(*campus.arguments, scope=campus.scope, activity_date="touched")
    await differencer.tick(Clock().now())
    sis.replace(campus.sections, [section("00123", "Renamed", stamp=STAMP.replace(hour=10)), *SECTIONS[1:]])
    outcome = await differencer.tick(Clock().now())
    assert (outcome.full, outcome.counts) == (False, Counts(updated=1))


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
async def test_trim_sees_through_padding_in_the_scope_and_in_joins(sis, target, campus):
    sis.replace(campus.sections, [section("00123  ", "  ", term=" 2027/SP ")])
    definition, *databases = campus.arguments
    await Updater(definition.model_copy(update={"trim": True}), *databases, scope=campus.scope).run()
    assert contents(target) == [("00123", None, 3.5, "2027-01-11", "08:00", "B 1")] * 2


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
async def test_no_change_hides_from_a_tick(sis, database, target, reach):
    changes = [
        (("ab", "c", 1.0), ("a", "bc", 1.0)),
        (("a','b", "c", 1.0), ("a", "b','c", 1.0)),
        ((None, "x", 1.0), ("NULL", "x", 1.0)),
        ((None, "x", 1.0), ("x", None, 1.0)),
        (("e", "x", 1.0), ("E", "x", 1.0)),
        (("e", "x", 1.0), ("é", "x", 1.0)),
        (("e", "x", 1.0), ("e ", "x", 1.0)),
        (("e", "x", -1.0), ("e", "x", -2.0)),
        (("e", "x", 0.3), ("e", "x", 0.1 + 0.2)),
    ]
    before, after = ([(n, *pair[side]) for n, pair in enumerate(changes)] for side in (0, 1))
    table = sis.create({"id": "bigint", "a": "text", "b": "text", "n": "double"}, before)
    target.run("create table copy (id integer primary key, a text, b text, n real)")
    definition = Import(table="copy", key=("id",), query=f"select * from {table}")
    differencer = Differencer(definition, database, reach(target.url, "scheduling"))
    for _ in range(3):
        outcome = await differencer.tick(Clock().now())
    assert outcome.compared == 0
    sis.replace(table, after)
    await differencer.tick(Clock().now())
    assert target.rows("select * from copy order by id") == after


@only("csv")
async def test_a_feed_with_an_ambiguous_date_or_cut_short_removes_nothing(sis, target, campus):
    updater, file = Updater(*campus.arguments, scope=campus.scope), sis.folder / f"{campus.sections}.csv"
    await updater.run()
    before, whole = contents(target), file.read_text()
    file.write_text(whole.replace("2027-01-11", "01/02/2027"))
    assert (await updater.run()).counts == Counts(rejected=2)
    file.write_text(whole[: whole.index("課程")])
    with pytest.raises(ImporterError, match="line 2"):
        await updater.run()
    assert contents(target) == before
