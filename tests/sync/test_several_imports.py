"""A job whose `config` names several imports."""

import asyncio

import pytest

from differ.operations.running import run_now
from importer.databases.sqlite.transaction import SqliteTransaction
from tests.support.jobs import findings, problem, run, within, workflow
from tests.sync.college import EVERY_SECOND, NO_CHANGES

SIS = """
create table rooms (code text, seats integer);
create table sections (term text, crn integer, title text, room text);
insert into rooms values ('A', 10), ('B', 20), ('1', 30);
insert into sections values ('FA', 1, 'Art', 'A'), ('FA', 2, 'Law', 'B'), ('SP', 1, 'Biology', 'A');
"""
TARGET = """
create table room (id serial primary key, code varchar(5) unique, seats integer check (seats > 0));
create table section (
    id serial primary key, term varchar(5), crn integer, title varchar(20), room_id integer references room (id),
    unique (term, crn));
"""
ENDS = {"source": "sis", "target": "db", "on_missing": "delete", "guard": {"more_than": 1, "within": "0s"}}
ROOMS = ENDS | {"table": "room", "query": "select * from rooms", "key": "code", "label": "Hall {{ code }}"}
SECTIONS = ENDS | {
    "table": "section",
    "query": "select * from sections",
    "key": ["term", "crn"],
    "term": "term",
    "label": "{{ title }} in {{ room }}",
    "lookups": {"room_id": {"from": "room", "table": "room", "match": "code", "take": "id"}},
}
JOB = {"type": "realtime", "config": ["rooms.yaml", "sections.yaml"], "terms": ["FA", "SP"]}


@pytest.fixture
def school(site, new_database):
    site.sis, site.db = new_database("sqlite"), new_database("sqlite")
    site.sis.run(SIS)
    site.db.run(TARGET)
    site.configure(connections={"sis": site.sis.url, "db": site.db.url})
    site.write("configs/rooms.yaml", {"import": ROOMS})
    site.write("configs/sections.yaml", {"import": SECTIONS})
    site.define(all=JOB)
    return site


@pytest.fixture
def loaded(school):
    run(school, "all")
    return school


def placed(site):
    return sorted(site.db.rows("select term, crn, code from section left join room on room.id = room_id"))


def named(records):
    return [(each["import"], each["key"], each.get("outcome") or each.get("action")) for each in records]


def done(ended):
    return {name: count for name, count in ended.counts.items() if count}


def test_they_run_in_order_as_one_run_that_the_preview_foretells(school):
    school.sis.run("insert into sections values ('FA', 3, 'Maths', 'Z')")
    assert findings(school, "warning")[1:] == ["job all: sections: room_id: 'Z' matches no row of room (1 row)"]
    assert "job all: sections: room_id: 2 new codes will be supplied by rooms, earlier in the job" in findings(
        school, "ok"
    )
    preview, ended = school.json("diff", "all", status=3), school.json("run", "all", status=3)
    assert preview["counts"] == ended["counts"] == NO_CHANGES | {"inserted": 6, "rejected": 1}
    assert ended["result"] == "Full comparison of 7 records. rooms: 3 inserted. sections: 3 inserted, 1 rejected."
    detail = school.json("show", ended["id"])
    shown = detail["records"] + detail["errors"]
    assert (
        sorted(named(shown))
        == sorted(named(preview["records"]))
        == [
            *(("rooms", code, "inserted") for code in "1AB"),
            ("sections", "FA,1", "inserted"),
            ("sections", "FA,2", "inserted"),
            ("sections", "FA,3", "rejected"),
            ("sections", "SP,1", "inserted"),
        ]
    )
    assert placed(school) == [("FA", 1, "A"), ("FA", 2, "B"), ("SP", 1, "A")]
    assert len(school.json("history", "all")) == 1


def test_each_imports_rejections_stand_until_they_end(loaded):
    loaded.sis.run("update rooms set seats = 0 where code = 'B'; update sections set room = 'Z' where crn = 2")
    both = [("rooms", "B", "rejected"), ("sections", "FA,2", "rejected")]
    for _ in range(2):
        ended = run(loaded, "all", "completed_with_errors")
        assert named(loaded.json("rejected", "all")["records"]) == both
        assert named(loaded.json("rejected", "all", "--run", ended.id)["records"]) == both
    assert "rooms:B" in loaded.call("rejected", "all").stdout
    loaded.sis.run("update rooms set seats = 5")
    ended = run(loaded, "all", "completed_with_errors")
    assert named(loaded.json("rejected", "all", "--run", ended.id)["records"]) == both[1:]


def test_a_room_goes_in_the_run_that_moves_its_sections_out_and_an_undo_brings_all_back(loaded):
    before = loaded.db.rows("select * from room"), loaded.db.rows("select * from section")
    loaded.sis.run("update rooms set code = 'C' where code = 'A'; update sections set room = 'C' where room = 'A'")
    ended = run(loaded, "all")
    assert done(ended) == {"inserted": 1, "updated": 2, "removed": 1, "missing": 1}
    assert sorted(named(loaded.json("show", ended.id)["records"])) == [
        ("rooms", "A", "removed"),
        ("rooms", "C", "inserted"),
        ("sections", "FA,1", "updated"),
        ("sections", "SP,1", "updated"),
    ]
    assert loaded.json("rejected", "all")["total"] == 0
    assert len(loaded.json("undo", ended.id, "--dry-run", status=3)["records"]) == 4
    undone = loaded.json("undo", ended.id)
    assert undone["counts"] == NO_CHANGES | {"inserted": 1, "updated": 2, "removed": 1}
    assert (sorted(loaded.db.rows("select * from room")), loaded.db.rows("select * from section")) == before
    assert len(loaded.json("holds", "all", "--declined")["records"]) == 4
    run(loaded, "all", None)
    assert (sorted(loaded.db.rows("select * from room")), loaded.db.rows("select * from section")) == before


@pytest.mark.parametrize("room_key", ["code", "seats"], ids=["as another room", "under its ID"])
@pytest.mark.parametrize("linked", [False, True], ids=["in a column", "in a link table"])
def test_sections_go_on_syncing_when_their_room_s_new_name_is_undone(school, room_key, linked):
    sections, where = SECTIONS, "section"
    if linked:
        school.db.run("create table section_room (term text, crn integer, room_id integer references room (id))")
        rooms = {"table": "section_room", "query": "select term, crn, room from sections", "key": "room_id"}
        rooms |= {"protect": "room_id", "lookups": SECTIONS["lookups"]}
        sections, where = SECTIONS | {"ignore": "room", "lookups": {}, "children": {"rooms": rooms}}, "section_room"
    school.write("configs/rooms.yaml", {"import": ROOMS | {"key": room_key}})
    school.write("configs/sections.yaml", {"import": sections})
    room = f"select code from {where} join room on room.id = room_id where (term, crn) = ('FA', 1)"
    run(school, "all")
    school.sis.run("update rooms set code = 'C' where code = 'A'; update sections set room = 'C' where room = 'A'")
    undone = run(school, "all", options={"undo": run(school, "all").id})
    assert "sections: The source gives 2 records a code that is now gone" in undone.message

    school.sis.run("update sections set title = 'Dance' where title = 'Art'")
    assert run(school, "all").counts["updated"] == 1
    assert school.db.value(room) == "A"
    school.sis.run("update sections set room = 'Z' where term = 'SP'")
    assert run(school, "all", "completed_with_errors").counts["rejected"] == 1
    school.json("approve", "all", "--id", "rooms:C" if room_key == "code" else "rooms:10")
    run(school, "all", "completed_with_errors")
    # A protected value that an undo has put back is local work from then on.
    assert school.db.value(room) == ("A" if linked and room_key == "code" else "C")


def test_holds_are_listed_approved_and_declined_across_them(loaded):
    loaded.sis.run("insert into rooms values ('X', 1), ('Y', 1)")
    run(loaded, "all")
    loaded.sis.run("delete from rooms where code in ('X', 'Y', '1'); delete from sections where term = 'FA'")
    held = run(loaded, "all", "completed_with_errors")
    listed = loaded.json("holds", "all")["records"]
    assert [(each["import"], each["key"], each["label"]) for each in listed] == [
        *(("rooms", code, f"Hall {code}") for code in "1XY"),
        ("sections", "FA,1", "Art in A"),
        ("sections", "FA,2", "Law in B"),
    ]
    assert loaded.json("holds", "all", "--run", held.id)["total"] == 5
    declined = loaded.json("decline", "all", "--id", "rooms:X", "--id", "FA,1")["message"]
    assert declined == " ".join(f"{name}: The held changes to 1 record are declined." for name in ("rooms", "sections"))
    approved = loaded.json("approve", "all", "--run", held.id)
    assert approved["counts"]["removed"] == 3
    assert approved["message"].startswith("Left out 2 records")
    assert (loaded.db.rows("select code from room order by 1"), placed(loaded)) == (
        [("A",), ("B",), ("X",)],
        [("FA", 1, "A"), ("SP", 1, "A")],
    )
    assert run(loaded, "all").counts["held"] == 0


def test_records_are_explained_found_and_refreshed_in_whichever_has_them(loaded):
    loaded.sis.run("update rooms set seats = seats + 1; update sections set title = title || ' II'")
    for key, expected in (("A", ("rooms", "A")), ("rooms:A", ("rooms", "A")), ("FA,2", ("sections", "FA,2"))):
        story = loaded.json("explain", "all", key)
        assert (story["import"], story["key"], story["status"], len(story["history"])) == (*expected, "differs", 1)
    assert "does not have the parts term,crn" in loaded.call("explain", "all", "sections:A", status=2).stderr
    ended = loaded.json("run", "all", "--id", "A", "--id", "sections:FA,2", "--id", "Q")
    assert ended["counts"]["updated"] == 2
    assert ended["message"] == "1 of the 3 keys are in neither the source nor the target, within this scope."
    newest = loaded.json("changes", "all", "--limit", 2)["changes"]
    assert sorted(named(newest)) == [("rooms", "A", "updated"), ("sections", "FA,2", "updated")]
    assert {each["import"] for each in loaded.json("changes", "all", "--where", "title=Art")["changes"]} == {"sections"}
    found = loaded.json("find", "all", "B")["records"]
    assert {(each["import"], each["label"]) for each in found} >= {("rooms", "Hall B"), ("sections", "Law II in B")}


def test_reviews_are_listed_and_ticked_off_across_them(school):
    review = {"small": "select code, 'is small' as reason from room where seats < 25"}
    school.write("configs/rooms.yaml", {"import": ROOMS | {"review": review}})
    review = {"odd": "select term, crn, 'is odd' as reason from section where crn = 1"}
    school.write("configs/sections.yaml", {"import": SECTIONS | {"review": review}})
    run(school, "all")
    assert school.json("review", "all")["total"] == 4
    left = school.json("review", "all", "--done", "rooms:A", "--done", "FA,1")["records"]
    assert named(left) == [("rooms", "B", "review"), ("sections", "SP,1", "review")]


def test_a_failure_names_its_import_keeps_what_came_before_and_stops_the_rest(school):
    school.write("configs/more.yaml", {"import": SECTIONS})
    school.write("configs/sections.yaml", {"import": SECTIONS | {"query": "select * from nowhere"}})
    school.define(all=JOB | {"config": ["rooms", "sections", "more"]})
    ended = run(school, "all", "failed")
    assert ended.message.startswith("sections: ")
    assert ended.message.endswith("; the changes of rooms were committed")
    assert (done(ended), placed(school)) == ({"inserted": 3}, [])


def test_a_run_can_be_narrowed_to_a_term(school):
    preview = school.json("diff", "all", "--term", "SP", status=3)
    ended = school.json("run", "all", "--term", "SP")
    assert preview["counts"] == ended["counts"] == NO_CHANGES | {"inserted": 4}
    assert (ended["kind"], placed(school)) == ("records", [("SP", 1, "A")])
    for command in ("run", "diff"):
        assert "it covers FA, SP, and not 'SU'" in school.call(command, "all", "--term", "SU", status=2).stderr
    school.define(all={"type": "batch", "config": "rooms"})
    assert "no terms to choose from" in school.call("run", "all", "--term", "SP", status=2).stderr


def test_a_new_term_is_one_edit_under_the_running_service(school):
    query = "select * from sections where term = :term"
    school.write("configs/sections.yaml", {"import": SECTIONS | {"query": query, "on_missing": "keep"}})
    school.define(all={"type": "realtime", "config": "rooms, sections", "schedules": EVERY_SECOND})
    school.configure(vars={"term": "FA"})
    service = school.serve()
    school.wait_for_runs("all", counts=NO_CHANGES | {"inserted": 5})
    school.configure(vars={"term": "SP"})
    school.wait_for_runs("all", counts=NO_CHANGES | {"inserted": 1, "missing": 2})
    assert service.stop() == 0


def test_events_and_exports_follow_the_last_import_unless_they_name_another(loaded):
    for name in ("of_sections", "of_rooms"):
        workflow(loaded, {"sql": "select 1", "connection": "db"}, name=name)
    triggers = [{"workflow": "of_sections"}, {"workflow": "of_rooms", "import": "rooms.yaml"}]
    export = {"type": "export", "changes_of": "all"}
    loaded.define(
        all=JOB | {"on_change": triggers},
        sections=export | {"file": "sections.csv"},
        rooms=export | {"file": "rooms.csv", "import": "rooms"},
    )
    assert [run(loaded, name).counts["rows"] for name in ("sections", "rooms")] == [3, 3]
    loaded.sis.run("update rooms set seats = 1 where code <> 'A'; update sections set title = 'X' where crn = 2")
    loaded.state.run("create table seen (lane text)")
    loaded.state.run(
        "create trigger seeing after insert on outbox begin insert into seen values (new.destination); end"
    )
    run(loaded, "all")
    assert loaded.state.rows("select * from seen") == [("of_rooms",), ("of_rooms",), ("of_sections",)]
    assert [run(loaded, name).counts["rows"] for name in ("sections", "rooms")] == [1, 2]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"config": ["rooms", "sektions"]}, "config[2]"),
        ({"config": ["rooms", "rooms.yaml"], "terms": None}, "the job has an import named rooms already"),
        ({"on_change": [{"workflow": "flow", "import": "room"}]}, "no import 'room'; did you mean"),
    ],
)
def test_a_mistake_is_named(school, keys, message):
    school.define(all=JOB | keys)
    assert message in problem(school)


def test_a_stop_during_one_imports_commit_lets_it_end_and_begins_no_other(school, monkeypatch):
    async def work(runtime):
        task = asyncio.create_task(run_now(runtime, "all", by="tester"))
        commit = SqliteTransaction.commit

        async def stopped(transaction):
            task.cancel()
            await asyncio.sleep(0.5)
            await commit(transaction)

        monkeypatch.setattr(SqliteTransaction, "commit", stopped)
        return await task

    ended = within(school, work)
    assert (ended.status, done(ended), placed(school)) == ("stopped", {"inserted": 3}, [])
    assert ended.message.endswith("the changes of rooms were committed")
