"""Reviews stay true when later runs and undos change their records."""

import pytest

from tests.local_work.conftest import Term


@pytest.fixture
async def term(new_database):
    pair = Term(new_database("sqlite"), new_database("sqlite"))
    await pair.load(100, on_missing="delete")
    yield pair
    await pair.close()


async def listed(term, cause):
    reviews = await term.memory.reviews(await term.updater().table_id())
    return {each.key: list(each.fields) for each in reviews if each.cause == cause}


async def changed(term, sql):
    term.source.run(sql)
    await term.tick()
    return term.notes


async def test_an_undo_takes_only_its_runs_changes_off_a_review(term):
    await changed(term, "update meeting set starts = '10:00' where crn = 0")
    first = await listed(term, "changed")
    second = await changed(term, "update meeting set starts = '11:00' where crn < 2")
    both = {str(n): [("meetings.starts", "09:00", "11:00", f"id {n + 1}")] for n in (0, 1)}
    assert await listed(term, "changed") == both
    await term.undo(second, dry_run=True)
    assert await listed(term, "changed") == both
    await term.undo(second)
    assert await listed(term, "changed") == first
    await term.undo(term.notes)
    assert await listed(term, "changed") == both


async def test_a_review_stays_if_the_undo_could_not_take_its_change_back(term):
    done = await changed(term, "update meeting set starts = '10:00' where crn = 0")
    term.target.run("update meeting set starts = '12:00' where id = 1")
    await term.undo(done)
    assert list(await listed(term, "changed")) == ["0"]


@pytest.mark.parametrize("whole", [False, True])
async def test_work_that_was_put_back_is_listed_under_its_rows_present_id_until_that_is_undone(term, whole):
    await changed(term, "delete from meeting where crn = 0;" + "delete from section where crn = 0" * whole)
    section = "insert into section values (0, 'Title')" * whole
    back = await changed(term, f"insert into meeting values (0, 0, 'M', '09:00', null); {section}")
    assert term.target.value("select id from meeting where room = 'R1'") == 101
    assert await listed(term, "restored") == {"0": [("meetings.room", None, "R1", "id 101")]}
    await term.undo(back)
    assert await listed(term, "restored") == {}
