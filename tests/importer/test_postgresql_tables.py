"""PostgreSQL targets with rules, triggers, inheriting tables and unusual keys."""

import pytest

from importer.write.rejects import Writer


async def test_a_rule_that_is_added_between_ticks_is_followed(pg_sync):
    pg_sync.tables("id integer primary key, title text")
    pg_sync.source.run("insert into section values (1, 'Old')")
    pg_sync.define()
    await pg_sync.tick()
    pg_sync.target.run("""
        create table audit (id integer);
        create rule audited as on update to section do also insert into audit values (new.id)""")
    pg_sync.source.run("update section set title = 'New'")

    assert await pg_sync.tick() == {"updated": 1}
    assert pg_sync.rows(table="audit") == [(1,)]


async def test_a_row_with_the_same_id_in_an_inheriting_table_is_never_written_instead(pg_sync, monkeypatch):
    pg_sync.tables("crn integer, title text", "id serial primary key, crn integer, title text")
    pg_sync.source.run("insert into section values (10, 'Old')")
    pg_sync.define(key=["crn"])
    await pg_sync.tick()
    pg_sync.target.run("create table archive () inherits (section); insert into archive values (1, 99, 'Mine')")
    pg_sync.source.run("update section set title = 'New'")
    write, edit = Writer.write, "update section set title = 'Edited' where crn = 10"
    monkeypatch.setattr(Writer, "write", lambda *given: pg_sync.target.run(edit) or write(*given))
    await pg_sync.tick()

    assert pg_sync.rows() == [(1, 10, "Edited"), (1, 99, "Mine")]


async def test_an_update_that_a_trigger_takes_back_is_not_counted(pg_sync):
    pg_sync.tables("id integer primary key, title text")
    pg_sync.source.run("insert into section values (1, 'Old'), (2, 'Old')")
    pg_sync.define()
    await pg_sync.run()
    pg_sync.target.run("""
        create function keep() returns trigger language plpgsql as 'begin return old; end';
        create trigger keep before update on section for each row when (old.id = 2) execute function keep()""")
    pg_sync.source.run("update section set title = 'New'")

    assert await pg_sync.run() == {"updated": 1}
    assert (pg_sync.notes.keys("updated"), pg_sync.notes.keys("altered")) == (["1"], ["2"])
    pg_sync.target.run("drop trigger keep on section")
    assert [await pg_sync.run(["2"]), await pg_sync.run()] == [{"updated": 1}, {}]
    pg_sync.assert_equal()


@pytest.mark.parametrize(("type", "value", "key"), [("integer[]", "{1,2}", ["id"]), ("pair", "(1,2)", ["id", "n"])])
async def test_a_key_may_be_an_array_or_a_row(pg_sync, type, value, key):
    pg_sync.target.run("create type pair as (a integer, b integer)")
    pg_sync.tables("id text, n integer, title text", f"id {type} primary key, n integer, title text")
    pg_sync.source.run(f"insert into section values ('{value}', 1, 'Old')")
    pg_sync.define(key=key)
    assert await pg_sync.run() == {"inserted": 1}
    pg_sync.source.run("update section set title = 'New'")

    assert await pg_sync.run() == {"updated": 1}
    assert pg_sync.rows("id::text, title") == [(value, "New")]


async def test_a_tick_notices_that_an_enums_labels_have_been_renamed(pg_sync):
    pg_sync.target.run("create type status as enum ('A', 'X')")
    pg_sync.tables("id integer, status text", "id integer primary key, status status")
    pg_sync.source.insert("section", [(1, "A")])
    pg_sync.define()
    assert [await pg_sync.tick(), await pg_sync.tick()] == [{"inserted": 1}, {}]
    pg_sync.target.run("alter type status rename value 'A' to 'OLD'; alter type status rename value 'X' to 'A'")
    assert await pg_sync.tick() == {"updated": 1}
    pg_sync.assert_equal()


async def test_a_respelling_that_leaves_nothing_to_write_keeps_no_child_out(pg_sync):
    sync = pg_sync
    sync.tables("id integer primary key, title text")
    sync.tables("id integer primary key, starts integer", name="meeting")
    sync.target.run("""
        create function shout() returns trigger language plpgsql
        as 'begin new.title = upper(new.title); return new; end';
        create trigger a before insert or update on section for each row execute function shout();
        create trigger z before update on section for each row execute function suppress_redundant_updates_trigger()""")
    sync.source.run("insert into section values (1, 'art'); insert into meeting values (1, 9)")
    meetings = {"table": "meeting", "query": "select * from meeting", "join": ["id"], "link": {"id": "id"}}
    sync.define(children={"meetings": meetings})
    await sync.run()
    sync.source.run("update meeting set starts = 10")
    assert await sync.run() == {"updated": 1}
    sync.assert_equal(table="meeting")


@pytest.mark.parametrize(("locale", "found"), [("und", 1), ("es", 2)])
async def test_a_collation_that_keeps_some_accents_apart_is_not_taken_to_ignore_them(pg_sync, locale, found):
    sync = pg_sync
    sync.tables("id integer, name text", "id integer primary key, person_id integer")
    sync.target.run(f"""
        create collation loose (provider = icu, locale = '{locale}-u-ks-level1', deterministic = false);
        create table person (id serial primary key, name text collate loose unique);
        insert into person (name) values ('pena')""")
    sync.source.insert("section", [(1, "Peña")])
    person = {"from": ["name"], "table": "person", "match": ["name"], "take": "id", "unknown": "create"}
    sync.define(lookups={"person_id": person})
    assert await sync.run() == {"inserted": 1} and sync.rows() == [(1, found)]
