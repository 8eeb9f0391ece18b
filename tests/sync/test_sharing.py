"""No row is deleted by one job and made again by another."""

import pytest

from importer import Import, Scope
from importer.write.other_imports import OtherImport
from tests.support.jobs import findings, run

SECTIONS = {"source": "sis", "target": "scheduling", "table": "section", "key": "id", "term": "term"}
SECTIONS |= {"query": "select id, term, title from class", "on_missing": "delete"}
MEETINGS = {"table": "meeting", "link": {"section": "number"}, "query": "select id, room from class", "protect": "room"}
EVENTS = {"source": "events", "target": "scheduling", "table": "section", "query": "select * from event"}


@pytest.fixture
def databases(site, new_database, target):
    sis, events = new_database(target.engine), new_database("sqlite")
    sis.run("create table class (id int, term text, title text, room text)")
    sis.insert("class", [(1, "SP", "Art", None), (2, "SP", "Biology", None), (3, "FA", "Chemistry", None)])
    events.run("create table event (id int, term text, title text); insert into event values (9, 'SP', 'Gala')")
    target.run("""
        create table section (number serial primary key, id int unique, term text, title text);
        create table meeting (number serial primary key, section int, room text);
    """)
    site.configure(connections={"sis": sis.url, "events": events.url, "scheduling": target.url})
    site.write("configs/sections.yaml", {"import": SECTIONS | {"children": {"meetings": MEETINGS}}})
    return sis, events


def job(config="sections.yaml", type="batch", **keys):
    return {"type": type, "config": config, **keys}


def stored(target):
    columns = "s.number, id, term, m.number, room"
    return {
        row[1]: row for row in target.rows(f"select {columns} from section s left join meeting m on section = s.number")
    }


@pytest.mark.parametrize(
    ("order", "updated"),
    [(["spring", "fall"], [1, 0]), (["fall", "spring", "fall"], [0, 1, 0]), (["both", "spring"], [1, 0])],
)
def test_a_section_that_changes_term_keeps_its_rows_and_its_room(site, databases, target, order, updated):
    site.define(spring=job(terms="SP", type="realtime"), fall=job(terms="FA"), both=job())
    run(site, "both")
    target.run("update meeting set room = 'Local'")
    before = stored(target)
    databases[0].run("update class set term = 'FA' where id = 2")
    ended = [run(site, name, None) for name in order]
    assert [each.counts["updated"] for each in ended] == updated
    assert [each.counts["inserted"] + each.counts["removed"] for each in ended] == [0] * len(order)
    assert ended[-1].status == "success"
    assert stored(target) == before | {2: (*before[2][:2], "FA", *before[2][3:])}


async def test_ticks_follow_a_move_once(sync):
    sync.tables("id int primary key, term text")
    sync.source.run("insert into section values (1, 'SP'), (2, 'SP'), (3, 'SP')")
    sync.define(term="term", on_missing="delete")
    sync.watch(terms=["SP"])
    await sync.tick()
    sync.source.run("update section set term = 'FA' where id = 2; delete from section where id = 3")
    assert await sync.tick() == {"updated": 1, "removed": 1, "missing": 1}
    assert [await sync.tick(), await sync.tick(), sync.outcome.compared] == [{}, {}, 0]
    sync.assert_equal()
    sync.source.run("insert into section values (4, 'FA')")
    assert await sync.run(keys=["4"], terms=["SP"]) == {}


def test_where_terms_reuse_keys_the_same_key_in_another_term_is_another_section(site, databases, target):
    site.define(spring=job(terms="SP"))
    databases[0].run("insert into class values (1, 'OLD', 'Latin', null), (2, 'OLD', 'Greek', null)")
    run(site, "spring")
    databases[0].run("delete from class where id = 2 and term = 'SP'")
    assert run(site, "spring").counts["removed"] == 1
    assert list(stored(target)) == [1]


@pytest.mark.parametrize("keys", [{"key": "id"}, {"key": "title", "target_where": "id > 5"}], ids=["same", "other"])
def test_an_import_leaves_what_another_supplies_and_check_says_so(site, databases, target, keys):
    sis, events = databases
    site.write("configs/events.yaml", {"import": EVENTS | keys})
    site.define(classes=job(), galas=job("events.yaml"))
    run(site, "classes"), run(site, "galas")
    before = stored(target)
    sis.run("delete from class where id = 1")
    ended = run(site, "classes")
    assert (ended.counts["removed"], ended.message) == (1, "Left 1 record to the job galas, whose source has them.")
    assert run(site, "galas").counts["inserted"] == 0
    assert stored(target) == {key: before[key] for key in (2, 3, 9)}
    [warning] = [each for each in findings(site, "warning") if "also fills" in each]
    assert warning.startswith("job classes: table section: the import events (job galas) also fills it")

    events.run("alter table event rename to away")
    sis.run("update class set title = 'Botany' where id = 2")
    ended = run(site, "classes", "completed_with_errors")
    assert (ended.counts["updated"], ended.counts["removed"]) == (1, 0)
    assert ended.message.startswith("Left 1 record to the job galas, whose source could not be asked whether it has")
    events.run("create table event (id int, term text, title text)")
    assert run(site, "classes").counts["removed"] == 1


async def test_ticks_remove_a_record_once_the_other_import_has_dropped_it_too(pg_sync, monkeypatch):
    pg_sync.tables("id int primary key")
    pg_sync.source.run("insert into section values (1), (2); create table event as select 2 as id")
    pg_sync.define(on_missing="delete")
    events = Import(table="section", key=["id"], query="select * from event")
    pg_sync.differencer.updater.other_imports = lambda: [OtherImport("galas", events, pg_sync.databases[0], Scope())]
    await pg_sync.tick()
    pg_sync.source.run("delete from section where id = 2")
    assert [await pg_sync.tick(), await pg_sync.tick()] == [{}, {}]
    pg_sync.source.run("delete from event")
    assert await pg_sync.tick() == {}
    monkeypatch.setattr("importer.write.other_imports._ANSWER_LASTS", 0)
    assert await pg_sync.tick() == {"removed": 1, "missing": 1}


def test_imports_with_rows_of_their_own_do_not_depend_on_each_other(site, databases, target):
    sis, events = databases
    site.write("configs/sections.yaml", {"import": SECTIONS | {"target_where": "id < 5"}})
    site.write("configs/events.yaml", {"import": EVENTS | {"key": "id", "target_where": "id > 5"}})
    site.define(classes=job(), galas=job("events.yaml"))
    run(site, "classes"), run(site, "galas")
    assert not any("also fills" in each for each in findings(site, "warning"))
    events.run("drop table event")
    sis.run("delete from class where id = 1")
    assert run(site, "classes").counts["removed"] == 1


def test_check_names_a_childs_table_that_another_import_fills(site, databases):
    other = EVENTS | {"table": "meeting", "key": "number", "query": "select id as number, 1 as section from event"}
    site.write("configs/events.yaml", {"import": other})
    site.define(classes=job(), galas=job("events.yaml"))
    assert any(
        "table meeting: the import events (job galas) also fills it" in each for each in findings(site, "warning")
    )


def test_a_childs_row_that_another_import_inserted_is_not_removed(site, databases, target):
    extra = {"source": "events", "target": "scheduling", "table": "meeting", "key": "room"}
    site.write("configs/extra.yaml", {"import": extra | {"query": "select 1 as section, title as room from event"}})
    site.write("configs/sections.yaml", {"import": SECTIONS | {"children": {"meetings": MEETINGS | {"protect": []}}}})
    site.define(sections=job(), extra=job("extra.yaml"))
    run(site, "sections")
    assert run(site, "extra").counts["inserted"] == 1
    assert "another import also fills meeting" in run(site, "sections", "completed_with_errors").message
    assert run(site, "extra").counts["inserted"] == 0


@pytest.mark.not_on("postgresql", "generic", "mariadb")
def test_two_imports_cannot_have_other_protected_rows_of_a_record_under_one_childs_name(site, databases):
    def write(file, name, where):
        child = MEETINGS | {"target_where": f"coalesce(room, '') {where}"}
        site.write(f"configs/{file}.yaml", {"import": SECTIONS | {"children": {name: child}}})

    write("sections", "meetings", "<> 'HALL'")
    write("exams", "meetings", "= 'HALL'")
    site.define(classes=job(), exams=job("exams.yaml"))
    message = "the import sections (job classes) has a child named meetings too"
    assert message in run(site, "exams", "failed").message and any(message in each for each in findings(site, "error"))

    site.define(classes=job(terms=["SP"]), exams=job("exams.yaml", terms=["FA"]))
    assert not findings(site, "error")
    site.define(classes=job(), exams=job("exams.yaml"))
    write("exams", "exams", "= 'HALL'")
    assert not findings(site, "error")


@pytest.mark.not_on("postgresql", "generic", "mariadb")
def test_two_imports_cannot_have_the_same_keyed_rows_under_two_names(site, databases):
    def write(file, name, where):
        child = MEETINGS | {"key": "room", "target_where": where}
        site.write(f"configs/{file}.yaml", {"import": SECTIONS | {"children": {name: child}}})

    write("sections", "meetings", "room <> 'HALL'")
    write("nightly", "times", "room <> 'HALL'")
    site.define(classes=job(), nightly=job("nightly.yaml"))
    assert "protects the rows of the child times too, but calls it meetings" in run(site, "nightly", "failed").message

    write("nightly", "meetings", "room<>'HALL'")
    assert not findings(site, "error")

    child = MEETINGS | {"query": f"{MEETINGS['query'].upper()};\n", "key": "ROOM", "target_where": "Room<>'HALL'"}
    site.write("configs/nightly.yaml", {"import": SECTIONS | {"children": {"times": child}}})
    assert "but calls it meetings" in run(site, "nightly", "failed").message

    write("nightly", "times", "room <> 'HA LL'")
    assert not findings(site, "error")


@pytest.mark.not_on("postgresql", "generic", "mariadb")
def test_like_children_under_different_rows_may_have_two_names(site, databases, target):
    def meetings(room):
        seats = {"table": "seat", "query": "select id, 1 as slot, title from class", "link": {"meeting": "number"}}
        seats |= {"join": "id", "key": "slot", "protect": "title"}
        query = f"select id, '{room}' as room from class"
        return MEETINGS | {"query": query, "target_where": f"room = '{room}'", "children": {"seats": seats}}

    target.run("create table seat (meeting int, slot int, title text)")
    site.write("configs/sections.yaml", {"import": SECTIONS | {"children": {"lectures": meetings("LAB")}}})
    site.write("configs/exams.yaml", {"import": SECTIONS | {"children": {"exams": meetings("HALL")}}})
    site.define(classes=job(), exams=job("exams.yaml"))
    run(site, "classes"), run(site, "exams")
    target.run("update seat set title = 'Local'")
    run(site, "classes"), run(site, "exams")
    assert target.rows("select title from seat") == [("Local",)] * 6


@pytest.mark.not_on("sqlite", "generic", "mariadb")
def test_a_parents_table_is_the_same_however_it_is_spelled(site, databases, target):
    def write(file, table, name):
        seats = {"table": "seat", "query": "select id, 1 as slot, title from class", "link": {"meeting": "number"}}
        meetings = MEETINGS | {"table": table, "children": {name: seats | {"key": "slot", "protect": "title"}}}
        site.write(f"configs/{file}.yaml", {"import": SECTIONS | {"children": {"meetings": meetings}}})

    target.run("create table seat (meeting int, slot int, title text)")
    write("sections", "meeting", "seats")
    write("nightly", "public.meeting", "places")
    site.define(classes=job(), nightly=job("nightly.yaml"))
    assert "but calls it meetings.seats" in run(site, "nightly", "failed").message


@pytest.mark.not_on("postgresql", "generic", "sqlite")
def test_conditions_are_compared_in_the_targets_dialect(site, databases):
    for file, where in ("sections", r"room <> 'Dean\'s'"), ("nightly", r"room<>'Dean\'s'"):
        children = {"meetings": MEETINGS | {"target_where": where}}
        site.write(f"configs/{file}.yaml", {"import": SECTIONS | {"children": children}})
    site.define(classes=job(), nightly=job("nightly.yaml"))
    assert not findings(site, "error")


@pytest.mark.not_on("postgresql", "generic", "mariadb")
def test_another_imports_unusable_target_stops_only_that_import(site, databases, target):
    (sis, events), url = databases, "sqlite://two/slashes.db"
    site.configure(connections={"sis": sis.url, "events": events.url, "scheduling": target.url, "other": url})
    site.write("configs/events.yaml", {"import": EVENTS | {"key": "id", "target": "other"}})
    site.define(classes=job(), galas=job("events.yaml"))
    assert run(site, "classes").counts["inserted"] == 3
