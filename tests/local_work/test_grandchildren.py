"""Local work two levels below the record: each meeting's helpers."""

import pytest

pytestmark = pytest.mark.not_on("postgresql", "generic", "mariadb")  # No engine takes part in these decisions.
SHAPES = pytest.mark.parametrize("key", [["name"], [], ["name", "desk"]], ids=["keyed", "keyless", "links"])


async def load(term, key, protect=("desk",), join=("crn", "number")):
    term.source.run("create table helper (crn integer, number integer, name text, desk text)")
    term.source.insert("helper", [(crn, 0, name, "front") for crn in range(3) for name in "AB"])
    term.target.run(
        "create table helper (id serial primary key, meeting_id int references meeting, name text, desk text)"
    )
    helpers = {"table": "helper", "query": f"select {', '.join(join)}, name, desk from helper", "join": list(join)}
    helpers |= {"link": {"meeting_id": "id"}, "protect": list(protect)} | ({"key": key} if key else {})
    await term.load(3, meetings={"key": ["number"], "children": {"helpers": helpers}}, on_missing="delete", local=False)


def helpers(term):
    tables = "helper h join meeting m on m.id = meeting_id join section s on s.id = section_id where crn = 0"
    return "".join(name for (name,) in term.rows("name", tables))


@SHAPES
@pytest.mark.parametrize(("table", "left"), [("meeting", "B"), ("section", "")])
async def test_a_deleted_row_stays_deleted_when_its_parent_leaves_and_returns(term, key, table, left):
    await load(term, key)
    term.target.run(f"delete from helper where meeting_id = 1 and name <> '{left}'")
    await term.tick()
    term.source.run(f"create table away as select * from {table} where crn = 0; delete from {table} where crn = 0")
    await term.tick()
    term.source.run(f"insert into {table} select * from away")
    await term.tick()
    assert helpers(term) == left and await term.reviews() == {"restored": {"0"}}
    assert await term.run() == {} and helpers(term) == left


@pytest.mark.parametrize(("key", "protect"), [(["name"], []), ([], ["desk"])])
async def test_no_decline_outlasts_the_repair_of_a_renumbering(term, key, protect):
    await load(term, key, protect, join=["crn"])
    before = term.everything("helper")
    renumber = "update meeting set number = {} where crn = 0".format
    term.source.run(renumber(5))
    await term.tick()
    await term.undo(term.notes)
    assert await term.tick() == await term.tick() == {}
    term.source.run(renumber(0))
    assert await term.tick() == {} and not (await term.problems()).declined
    assert term.everything("helper") == before
