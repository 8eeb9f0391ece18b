"""Targets that are not plain tables."""

import pytest

from importer import connect
from importer.errors import DatabaseError
from importer.write.load import LARGE

PARTITIONED = """
create table section (id integer, campus text) partition by list (campus);
create table main partition of section for values in ('MAIN');
create table others (campus text, id integer);
alter table section attach partition others default
"""
VIEW = "create table stored (id integer primary key, campus text); create view section as select * from stored"


@pytest.mark.parametrize(
    ("engine", "schema"),
    [
        ("postgresql", PARTITIONED),
        ("postgresql", VIEW),
        ("sqlite", "create table section (id integer primary key, campus text) without rowid"),
        ("sqlite", "create table section (id integer primary key, campus any) strict"),
        ("sqlite", "create table section (id integer, campus text, never_filled bigint primary key)"),
    ],
    ids=["partitioned", "view", "without rowid", "strict", "null primary key"],
)
async def test_every_kind_of_write_arrives(between, engine, schema):
    sync = between("sqlite", engine)
    sync.source.run("create table section (id integer, campus text)")
    sync.source.insert("section", [(1, "MAIN"), (2, "MAIN"), (3, "007")])
    sync.target.run(schema)
    sync.define(on_missing="delete", target_where="id > 0")
    assert await sync.tick() == {"inserted": 3}
    sync.source.run("update section set campus = 'NORTH' where id = 1; delete from section where id = 2")
    sync.target.run("update section set campus = 'edited' where id = 3")
    assert [await sync.tick(), await sync.tick()] == [{"updated": 2, "removed": 1, "missing": 1}, {}]
    sync.assert_equal("id, campus")


async def test_row_level_security_takes_a_large_load_and_reports_what_it_ignores(pg_sync):
    sync, role = pg_sync, pg_sync.target.url.rpartition("/")[2]
    sync.tables("id integer primary key, title text")
    sync.source.run(f"insert into section select generate_series(1, {LARGE}), 'old'")
    sync.target.run(f"""
        create role {role} login password 'secret'; grant all on section to {role};
        alter table section enable row level security;
        create policy anything on section using (true);
        create policy frozen on section as restrictive for update using (id > 1)""")
    sync.databases[1] = connect(sync.target.url.replace("differ@", f"{role}:secret@"), name="scheduling")
    sync.define()
    assert await sync.run() == {"inserted": LARGE}
    sync.source.run("update section set title = 'new' where id < 3")
    assert await sync.run() == {"updated": 1, "rejected": 1}
    assert "did not update its row" in sync.notes.reasons()["1"]


@pytest.mark.parametrize(
    ("engine", "trigger"),
    [
        (
            "postgresql",
            """create function skip() returns trigger language plpgsql as 'begin return null; end';
            create trigger skip before update on section for each row when (old.locked + new.locked = 2)
            execute function skip()""",
        ),
        (
            "sqlite",
            "create trigger skip before update on section when old.locked + new.locked = 2"
            " begin select raise(ignore); end",
        ),
    ],
    ids=["postgresql", "sqlite"],
)
@pytest.mark.parametrize("how", ["tick", "run"])
async def test_an_update_that_a_trigger_skips_is_tried_until_it_goes_through(between, engine, trigger, how):
    sync = between("sqlite", engine)
    sync.tables("id integer, title text", "id integer primary key, title text, locked integer default 0")
    sync.source.insert("section", [(1, "Old"), (2, "Old"), (3, "Old")])
    sync.define()
    await (run := getattr(sync, how))()
    sync.target.run(trigger)
    sync.target.run("update section set locked = 1 where id = 2")
    sync.source.run("update section set title = 'New'")
    assert [await run(), await run()] == [{"updated": 2, "rejected": 1}, {"rejected": 1}]
    assert sync.notes.keys("rejected") == ["2"]
    sync.target.run("update section set locked = 0")
    assert [await run(), await run()] == [{"updated": 1}, {}]
    sync.assert_equal("id, title")


def raising(body):
    return f"""create function judge() returns trigger language plpgsql as $$
        begin if new.title = 'bad' then {body}; end if; return new; end $$;
        create trigger judge before insert or update on section for each row execute function judge()"""


@pytest.mark.parametrize(
    ("judge", "reason"),
    [
        (
            "alter table section enable row level security;"
            "create policy judge on section using (true) with check (title <> 'bad')",
            "row-level security policy",
        ),
        (raising("raise exception 'the term is closed' using errcode = 'insufficient_privilege'"), "term is closed"),
        (raising("raise exception 'the term is closed' using errcode = 'U0001'"), "term is closed"),
        (raising("new.id = (select 1 union select 2)"), "more than one row"),
    ],
    ids=["row security", "a standard code", "its own code", "a subquery"],
)
async def test_a_row_that_is_refused_under_any_code_keeps_no_other_out(pg_sync, judge, reason):
    sync, role = pg_sync, pg_sync.target.url.rpartition("/")[2]
    sync.tables("id integer primary key, title text")
    sync.source.run(
        "insert into section select n, case n % 100 when 7 then 'bad' else 'old' end from generate_series(1, 300) n"
    )
    sync.target.run(f"create role {role} login password 'secret'; grant all on section to {role}; {judge}")
    sync.databases[1] = connect(sync.target.url.replace("differ@", f"{role}:secret@"), name="scheduling")
    sync.define()
    assert await sync.run() == {"inserted": 297, "rejected": 3}
    sync.source.run("update section set title = case id when 50 then 'bad' else 'new' end")
    assert await sync.run() == {"inserted": 3, "updated": 296, "rejected": 1}
    assert reason in sync.notes.reasons()["50"]
    sync.target.run(f"revoke update on section from {role}")
    sync.source.run("update section set title = 'newer'")
    with pytest.raises(DatabaseError, match="permission denied"):
        await sync.run()


@pytest.mark.parametrize(
    ("declared", "given", "action"), [("integer primary key", None, "rejected"), ("any", "007", "altered")]
)
async def test_a_value_that_sqlite_would_replace_is_reported(between, declared, given, action):
    sync = between("sqlite", "sqlite")
    sync.tables("id integer, code text", f"id integer, code {declared}")
    sync.source.insert("section", [(1, given)])
    sync.define(target_where="id > 0")
    await sync.run()
    assert sync.notes.keys(action) == ["1"]
