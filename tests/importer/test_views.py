"""Targets that are views, written through rules or triggers."""

import pytest

from importer.errors import DefinitionError

TABLES = """
    create table stored (id serial primary key, crn integer unique, title text);
    create table extra (crn integer primary key);
    create table meeting (id serial primary key, section_id integer references stored, day text);
    create view section as select id, stored.crn, title from stored {} join extra on extra.crn = stored.crn;
"""
WRITES = {
    "insert": "insert into stored (crn, title) values (new.crn, new.title)",
    "update": "update stored set title = new.title where id = old.id",
    "delete": "delete from stored where id = old.id",
}
SQLITE_TRIGGERS = "".join(
    f"create trigger on_{verb} instead of {verb} on section begin {sql}; end;" for verb, sql in WRITES.items()
)
POSTGRESQL_TRIGGER = """
    create function store() returns trigger language plpgsql as $$ begin
        case tg_op when 'INSERT' then {insert}; when 'UPDATE' then {update}; else {delete}; return old; end case;
        return new;
    end $$;
    create trigger store instead of insert or update or delete on section for each row execute function store()
""".format(**WRITES)


def rules(*returning):
    return "".join(
        f"create rule on_{verb} as on {verb} to section do instead {sql}"
        f"{' returning id, crn, title' * (verb in returning)};"
        for verb, sql in WRITES.items()
    )


def prepare(sync, ddl, join="left", **keys):
    sync.target.run(TABLES.format(join) + ddl)
    sync.target.insert("extra", [(1,), (2,)])
    sync.source.run("""
        create table section (crn integer, title text); insert into section values (1, 'a'), (2, 'b');
        create table meeting (crn integer, day text); insert into meeting values (1, 'M'), (2, 'W')""")
    meetings = {"table": "meeting", "query": "select * from meeting", "join": ["crn"], "link": {"section_id": "id"}}
    sync.define(key=["crn"], on_missing="delete", children={"meetings": meetings}, **keys)


@pytest.mark.parametrize(
    ("engine", "ddl", "join"),
    [
        ("sqlite", SQLITE_TRIGGERS, "left"),
        ("postgresql", POSTGRESQL_TRIGGER, "left"),
        ("postgresql", rules("insert", "update"), "inner"),
        ("postgresql", rules("insert", "update"), "left"),
    ],
    ids=["sqlite triggers", "trigger", "rules", "rules on an outer join"],
)
async def test_records_with_children_come_change_and_go(between, engine, ddl, join):
    prepare(sync := between("sqlite", engine), ddl, join)
    joined = "section s join meeting m on m.section_id = s.id"
    assert await sync.tick() == {"inserted": 2}
    assert sync.rows("crn, title, day", joined) == [(1, "a", "M"), (2, "b", "W")]
    sync.source.run("update section set title = 'c'; delete from section where crn = 1")
    assert await sync.tick() == {"updated": 1, "removed": 1, "missing": 1}
    assert sync.rows("crn, title, day", joined) == [(2, "c", "W")] and len(sync.rows(table="stored")) == 1
    assert await sync.tick() == {}


async def test_a_rule_that_deletes_nothing_rejects_the_record(between):
    ddl = rules("insert", "update") + "create or replace rule on_delete as on delete to section do instead nothing"
    prepare(sync := between("sqlite", "postgresql"), ddl)
    await sync.run()
    sync.source.run("delete from section where crn = 1")
    assert await sync.run() == {"rejected": 1, "missing": 1} and len(sync.rows(table="meeting")) == 2


async def test_a_rule_that_returns_no_row_is_refused_if_the_import_needs_it(between):
    prepare(sync := between("sqlite", "postgresql"), rules("update"))
    with pytest.raises(DefinitionError, match="the rule for INSERT on section has no RETURNING"):
        await sync.run()
    sync.target.run("insert into stored (crn) values (1)")
    sync.define(key=["crn"], on_new="skip")
    assert await sync.run() == {"updated": 1}


async def test_an_undo_ties_no_child_to_an_id_that_the_view_did_not_store(between):
    prepare(sync := between("sqlite", "postgresql"), POSTGRESQL_TRIGGER)
    sync.target.run("alter table meeting drop constraint meeting_section_id_fkey")
    await sync.run()
    sync.source.run("delete from section where crn = 1")
    await sync.run()
    before = sync.rows(table="meeting")
    assert await sync.undo(sync.notes) == {"rejected": 1} and sync.rows(table="meeting") == before
    assert "the view section did not store the row's earlier id" in sync.notes.reasons()["1"]


@pytest.mark.not_on("generic", "sqlite")
@pytest.mark.parametrize("change", ["update meeting set day = 'F'", "delete from meeting"])
async def test_a_row_outside_a_childs_target_where_is_not_written_for_its_key(sync, change):
    sync.tables("crn integer", "crn integer primary key")
    sync.tables("crn integer, day text", "crn integer, day text, kind varchar(9) default 'class'", name="meeting")
    sync.target.run("create view every as select * from meeting")
    sync.source.run("insert into section values (1); insert into meeting values (1, 'M')")
    child = {"table": "every", "query": "select * from meeting", "key": ["crn"], "target_where": "kind = 'class'"}
    sync.define(key=["crn"], children={"meetings": child}, guard=None)
    await sync.tick()
    sync.target.run("insert into meeting values (1, 'S', 'exam')")
    sync.source.run(change)

    assert await sync.tick() == {"rejected": 1} and "has the same key" in sync.notes.reasons()["1"]
    assert sync.rows("day", "meeting") == [("M",), ("S",)]
