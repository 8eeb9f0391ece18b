"""PostgreSQL tries each row of a refused statement itself. The records that it names are just those at fault."""

import pytest

from importer.write import batches
from importer.write.rejects import Writer
from tests.importer.test_rights import log_in

COUNT = 400
BAD = [n for n in range(COUNT) if n % 5 == 3]
GOOD = [n for n in range(COUNT) if n not in BAD]


@pytest.fixture
def sync(pg_sync, monkeypatch):
    monkeypatch.setattr(batches, "_MOST_TRIED_TWICE", 0)  # A second try would hide a record that was wrongly blamed.
    pg_sync.tables("id integer primary key, seats integer")
    pg_sync.source.insert("section", [(n, n) for n in reversed(range(COUNT))])
    pg_sync.define(on_missing="delete", guard="off")
    return pg_sync


@pytest.fixture
def attempts(monkeypatch):
    made, attempt = [], Writer._attempt
    monkeypatch.setattr(Writer, "_attempt", lambda own, changes: made.append(len(changes)) or attempt(own, changes))
    return made


def add_trigger(sync, when, body, table="section"):
    sync.target.run(f"""
        create function react() returns trigger language plpgsql as $$begin {body} return coalesce(new, old); end$$;
        create trigger react {when} on {table} for each row execute function react()""")


def refuse(sync, edit):
    row = "old" if edit == "delete" else "new"
    add_trigger(sync, f"before {edit}", f"if {row}.id % 5 = 3 then raise 'it''s {{%}}', {row}.id; end if;")


@pytest.mark.parametrize("edit", ["insert", "update", "delete"])
async def test_each_refused_record_has_its_own_reason_and_no_attempt_of_its_own(sync, attempts, edit):
    if edit != "insert":
        await sync.run()
        sync.source.run("update section set seats = -seats - 1" if edit == "update" else "delete from section")
    before, wanted = sync.rows(), sync.source.rows("select * from section")
    refuse(sync, edit)

    assert (await sync.run())["rejected"] == len(BAD) > 2 * len(attempts)
    assert sync.notes.reasons() == {str(n): f"scheduling: it's {{{n}}}" for n in BAD}
    assert sync.rows() == sorted([row for row in before if row[0] in BAD] + [row for row in wanted if row[0] in GOOD])


async def test_a_row_that_a_trigger_repairs_is_not_blamed_for_a_check(sync, attempts):
    sync.target.run("alter table section add constraint small check (seats % 5 < 3)")
    add_trigger(sync, "before insert", "if new.seats % 5 = 4 then new.seats = 0; end if;")

    assert await sync.run() == {"inserted": len(GOOD), "rejected": len(BAD)} and len(attempts) < len(BAD) / 2
    assert all(why.endswith("CHECK ((seats % 5) < 3)") for why in sync.notes.reasons().values())


async def test_of_two_rows_with_one_unique_value_only_one_is_refused(sync):
    sync.target.run("alter table section add unique (seats)")
    sync.source.run("update section set seats = seats - 1 where id % 5 = 3")

    assert await sync.run() == {"inserted": len(GOOD), "rejected": len(BAD)}
    assert all(f"(seats)=({int(key) // 5 * 5 + 2})" in why for key, why in sync.notes.reasons().items())


async def test_rows_that_a_trigger_accepts_only_together_are_written(sync):
    sync.tables(
        "id integer, name text, share integer", "id integer, name text, share integer, unique (id, name)", "load"
    )
    sync.source.insert("load", [(n, name, 50) for n in range(COUNT) for name in "AB"])
    loads = {"table": "load", "query": "select * from load", "join": ["id"], "link": {"id": "id"}, "key": ["name"]}
    sync.define(children={"loads": loads})
    total = "(select sum(share) from load where id = new.id)"
    add_trigger(sync, "after insert", f"if {total} <> 100 then raise 'not whole'; end if;", "load")
    sync.source.run("update load set share = 10 where id = 203")

    assert await sync.run() == {"inserted": COUNT - 1, "rejected": 1}
    assert sync.notes.reasons() == {"203": "scheduling: not whole"}


async def test_a_row_is_not_blamed_for_clashing_with_one_that_is_never_written(sync):
    sync.target.run("alter table section add unique (seats)")
    sync.source.run("update section set seats = id / 2")
    sync.tables("id integer, days text", "id integer, days text check (days <> 'bad')", "meeting")
    sync.source.run("insert into meeting select id, 'bad' from section where id % 4 in (0, 3)")
    meetings = {"table": "meeting", "query": "select * from meeting", "join": ["id"], "link": {"id": "id"}}
    sync.define(children={"meetings": meetings})

    assert await sync.run() == {"inserted": COUNT // 2, "rejected": COUNT // 2}
    assert sync.rows("id") == [(n,) for n in range(COUNT) if n % 4 in (1, 2)]


async def test_a_row_is_not_blamed_for_needing_the_one_before_it(sync):
    sync.define(query="select * from section order by id")
    await sync.run()
    sync.target.run("alter table section add unique (seats)")
    add_trigger(sync, "before update", f"assert new.id < {COUNT - 1}, 'the last';")
    sync.source.run("update section set seats = seats - 1")

    assert await sync.run() == {"updated": COUNT - 1, "rejected": 1}


async def test_records_that_a_trigger_accepts_only_together_are_kept_together_where_they_can_be(sync):
    sync.define(query="select * from section where id < 256 order by id")
    await sync.run()
    taken = "exists (select from section where seats = new.seats and id <> new.id)"
    add_trigger(sync, "after update", f"if {taken} then raise 'taken'; end if;")
    sync.source.run("update section set seats = case when id < 2 then 200 else seats # 1 end")

    assert (await sync.run())["rejected"] <= 4


async def test_an_account_that_may_not_use_plpgsql_finds_the_same(sync):
    refuse(sync, "insert")
    sync.target.run("revoke usage on language plpgsql from public")
    await log_in(sync, "all on section")
    sync.watch()
    try:
        assert await sync.tick() == {"inserted": len(GOOD), "rejected": len(BAD)}
    finally:
        sync.target.run("grant usage on language plpgsql to public")
