"""Rows that take unique values which other rows give up in the same run."""

import pytest

from importer.write.rejects import Writer

TEACHERS = {"table": "teacher", "query": "select * from teacher", "join": ["id"], "link": {"id": "id"}, "key": ["name"]}


async def teachers(sync, sections, places, unique="unique (id, place)"):
    sync.tables("id integer primary key, seats integer", "id integer primary key, seats integer check (seats >= 0)")
    columns = "id integer, name varchar(9), place integer"
    sync.tables(columns, f"{columns}, primary key (id, name), {unique}", name="teacher")
    sync.source.insert("section", [(n, 0) for n in range(sections)])
    sync.source.insert("teacher", [(n, f"t{k}", place) for n in range(sections) for k, place in enumerate(places)])
    sync.define(children={"teachers": TEACHERS}, guard=None)
    await sync.tick()


@pytest.mark.parametrize("sections", [1, 30])
@pytest.mark.parametrize("places", [(1, None), (None, 1)])
async def test_the_first_place_goes_to_another_teacher_and_back(sync, sections, places):
    await teachers(sync, sections, places)
    for _ in range(2):
        sync.source.run("update teacher set place = case when place is null then 1 end")
        assert [await sync.tick(), await sync.tick()] == [{"updated": sections}, {}]
        sync.assert_equal(table="teacher")


@pytest.mark.parametrize("sections", [1, 30])
async def test_a_trigger_may_keep_the_first_place_unique(pg_sync, sections):
    await teachers(pg_sync, sections, (None, 1), "check (true)")
    pg_sync.target.run("""
        create function judge() returns trigger language plpgsql as $$ begin
            if exists (select from teacher where id = new.id and name <> new.name and place = new.place) then
                raise 'that place is taken';
            end if;
            return new;
        end $$;
        create trigger judge before update on teacher for each row execute function judge()""")
    for _ in range(2):
        pg_sync.source.run("update teacher set place = case when place is null then 1 end")
        assert await pg_sync.tick() == {"updated": sections}


@pytest.mark.parametrize("sections", [1, 12])
async def test_places_shift_either_way_while_one_record_truly_clashes(sync, sections):
    await teachers(sync, sections + 1, (3, 1, 4, 2, 5))
    sync.source.run("update teacher set place = 6 - place where id = 0")
    for step in (1, -1):
        sync.source.run(f"update teacher set place = place + {step} where id > 0")
        assert await sync.tick() == {"updated": sections, "rejected": 1}
        sync.assert_equal(table="teacher where id > 0")
        assert sync.rows("place", "teacher where id = 0 and name = 't1'") == [(1,)]


@pytest.mark.parametrize("change", ["place = 11 - place", "place = -place"], ids=["swaps", "a check"])
async def test_a_record_that_no_order_can_help_takes_few_attempts(sync, monkeypatch, change):
    await teachers(sync, 1, range(1, 11), "unique (id, place), check (place > 0)")
    attempts, attempt = [], Writer._attempt
    monkeypatch.setattr(Writer, "_attempt", lambda *given: attempts.append(1) or attempt(*given))
    sync.source.run(f"update teacher set {change}")
    assert await sync.tick() == {"rejected": 1}
    assert len(attempts) <= (13 if "11" in change else 2)


@pytest.mark.parametrize(
    "fault",
    ["update section set seats = -1 where id in (3, 5)", "update teacher set place = id + 1 where id in (3, 5)"],
    ids=["a check", "a clash"],
)
@pytest.mark.parametrize("apart", [False, True], ids=["in one part", "in several parts"])
async def test_records_swap_a_deferred_value_beside_records_that_are_refused(pg_sync, monkeypatch, fault, apart):
    sync = pg_sync
    await teachers(sync, 8, [None], "unique (place) deferrable")
    sync.source.run("update teacher set place = id")
    await sync.tick()
    if apart:
        monkeypatch.setattr("importer.read.records._VALUES_A_PART", 20)
    sync.source.run(f"update teacher set place = 7 - place where id in (0, 7); {fault}")
    assert [await sync.tick(), await sync.tick()] == [{"updated": 2, "rejected": 2}, {"rejected": 2}]
    sync.assert_equal(table="teacher where id not in (3, 5)")
