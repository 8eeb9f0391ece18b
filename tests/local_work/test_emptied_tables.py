"""A protected child's table that an administrator has emptied, to have it loaded again."""

import pytest

pytestmark = pytest.mark.not_on("generic", "mariadb")
SHAPES = pytest.mark.parametrize(
    "meetings", [{"key": ["number"]}, {}, {"key": ["room"]}], ids=["keyed", "keyless", "links"]
)


@SHAPES
async def test_its_rows_are_held_until_they_are_approved(term, meetings):
    await term.load(3, room="HALL", meetings=meetings, local=False)
    term.target.run(
        "truncate meeting restart identity" if term.target.engine == "postgresql" else "delete from meeting"
    )
    assert await term.run(dry_run=True) == await term.tick() == {"held": 3}
    assert "meeting has been emptied in the target; approve to import its rows again" in term.outcome.messages[0]

    term.source.run("insert into section values (9, 'New'); insert into meeting values (9, 0, 'M', '09:00', 'LAB')")
    assert await term.tick() == {"inserted": 1, "held": 3}
    assert await term.run() == {"held": 3}
    assert await term.approve(await term.holds()) == {"updated": 3}
    assert await term.run() == {} and term.rooms() == [*term.assigned, (9, "M", "LAB")]


@SHAPES
@pytest.mark.not_on("postgresql", "generic", "mariadb")
async def test_they_stay_deleted_once_that_is_declined(term, meetings):
    await term.load(3, room="HALL", meetings=meetings, local=False)
    term.target.run("delete from meeting")
    await term.tick()
    await term.decline(await term.holds())
    assert await term.tick() == await term.run() == await term.run() == {} and term.rooms() == []
    await term.approve((await term.problems()).declined)
    assert term.rooms() == term.assigned


@pytest.mark.not_on("postgresql", "generic", "mariadb")
async def test_with_no_guard_they_return_at_once_but_for_those_cancelled_before(term):
    await term.load(2, days="AB", local=False, guard="off")
    term.target.run("delete from meeting where day = 'A'")
    await term.tick()
    term.target.run("delete from meeting")
    assert await term.tick() == {"updated": 2} and term.rooms() == [(0, "B", None), (1, "B", None)]


@pytest.mark.not_on("postgresql", "generic", "mariadb")
@pytest.mark.parametrize(("deleted", "counts"), [(25, {}), (40, {"held": 40})])
async def test_it_takes_most_of_a_terms_rows(term, deleted, counts):
    await term.load(60, local=False)
    term.target.run(f"delete from meeting where id <= {deleted}")
    assert await term.tick() == counts


async def test_a_refill_stays_held_beside_a_row_that_a_person_had_deleted(pg_sync):
    pg_sync.tables("crn text primary key")
    pg_sync.tables("crn text, code text, room text", "id serial primary key, crn text, code text, room text", "meeting")
    pg_sync.source.run(
        "insert into section values ('1'), ('2'); insert into meeting select crn, '01', 'A' from section"
    )
    child = {"table": "meeting", "query": "select * from meeting", "key": ["code"], "protect": ["room"]}
    pg_sync.define(key=["crn"], children={"meetings": child})
    await pg_sync.tick()
    pg_sync.target.run("delete from meeting where crn = '1'")
    await pg_sync.tick()
    pg_sync.target.run("delete from meeting")

    assert [await pg_sync.tick(), await pg_sync.run()] == [{"held": 1}] * 2 and not pg_sync.rows(table="meeting")


@pytest.mark.not_on("postgresql", "generic", "mariadb")
@pytest.mark.parametrize("meetings", [{}, {"key": ["number"]}], ids=["keyless", "keyed"])
async def test_the_hold_stands_when_a_person_adds_a_row(term, meetings):
    await term.load(3, meetings=meetings, local=False)
    term.target.run("delete from meeting")
    await term.tick()
    term.target.run("insert into meeting (id, section_id, number, day) values (9, 1, 9, 'S')")

    assert await term.tick() == {"held": 3}
    await term.approve(await term.holds())
    assert await term.run() == {} and term.rooms() == sorted([*term.assigned, (0, "S", None)])


@pytest.mark.not_on("postgresql", "generic", "mariadb")
async def test_rows_that_people_have_replaced_with_others_are_not_held(term):
    await term.load(30, local=False)
    term.target.run("""
        delete from meeting;
        insert into meeting (id, section_id, number, day, starts) select 100 + id, id, 0, 'M', '11:00' from section""")

    assert "held" not in await term.tick() and term.rows("count(*)", "meeting") == [(30,)]
