import pytest


@pytest.fixture
async def term(sync):
    """A term of 1,000 sections on two campuses, and a term of three."""
    sync.tables("id integer primary key, term text, campus text, title text, starts text")
    rows = [(n, "big" if n < 1000 else "small", "NORTH" if n % 10 == 0 else "MAIN", "t", "09:00") for n in range(1003)]
    sync.everything = rows
    sync.source.insert("section", rows)
    sync.define(term="term", campus="campus", on_missing="delete")
    await sync.tick()
    return sync


async def test_a_dropout_is_held_while_the_rest_is_applied_and_clears_on_recovery(term):
    term.source.run("delete from section where id < 40 or id = 1000; update section set title = 'new' where id = 500")
    assert await term.tick() == {"updated": 1, "removed": 1, "held": 40, "missing": 41}
    assert term.outcome.messages == ["Held for approval: 40 of 1,000 section rows in term big would be removed."]
    assert await term.tick() == {"held": 40, "missing": 40}
    term.source.insert("section", term.everything[2:40])
    assert await term.tick() == {"held": 2, "missing": 2}
    assert await term.approve(await term.holds()) == {"removed": 2, "missing": 2}
    assert await term.holds() == {}
    term.assert_equal()


async def test_both_limits_have_to_be_passed(term):
    term.source.run("delete from section where id < 20")
    assert await term.tick() == {"removed": 20, "missing": 20}
    term.define(term="term", on_missing="delete", guard={"removed": "7%"})
    term.source.run("delete from section where id < 69")
    assert await term.tick() == {"removed": 49, "missing": 49}


async def test_an_emptied_term_is_held_however_small(term):
    term.source.run("delete from section where term = 'small'")
    assert await term.tick() == {"held": 3, "missing": 3}
    assert await term.run(keys=["1000"]) == {"held": 1, "missing": 1}
    assert await term.approve(await term.holds()) == {"removed": 3, "missing": 3}
    assert await term.holds() == {} and await term.tick() == {}


async def test_blanking_is_held_even_from_a_job_that_does_not_compare_the_field(term):
    term.source.run("update section set starts = null where id < 600")
    assert await term.tick() == {"held": 600}
    term.watch(compare=["title"])
    term.source.run("update section set title = 'new' where id in (1, 700)")
    assert await term.tick() == {"updated": 1, "held": 1}
    assert len(await term.holds()) == 600
    term.source.run("update section set starts = '09:00'")
    assert await term.run() == {"updated": 1}
    assert await term.holds() == {}


async def test_a_narrower_job_does_not_release_its_share_of_a_hold(term):
    term.source.run("delete from section where id < 40")
    await term.run()
    assert await term.run(campuses=["NORTH"]) == {"held": 4, "missing": 4}
    assert len(await term.holds()) == 40


async def test_approval_covers_only_what_was_held_and_is_still_called_for(term):
    term.source.run("delete from section where id < 40")
    await term.tick()
    held = await term.holds()
    term.source.run("delete from section where id = 77")
    term.source.insert("section", term.everything[:1])
    assert await term.approve(held) == {"removed": 39, "missing": 39}
    assert term.target.rows("select id from section where id in (0, 1, 77) order by id") == [(0,), (77,)]


async def test_marked_rows_are_neither_removals_nor_live(term):
    term.define(term="term", on_missing={"set": {"title": "gone"}})
    term.target.run("update section set title = 'gone' where id < 970")
    term.source.run("delete from section where id < 970")
    assert await term.tick() == {"missing": 970}
    term.source.run("delete from section where id < 995")
    await term.tick()
    assert "25 of 30 section rows" in term.outcome.messages[0]


async def test_only_the_first_five_reasons_are_spelt_out(sync):
    sync.tables("id integer primary key, term text")
    sync.source.insert("section", [(n, f"term {n}") for n in range(6)])
    sync.define(term="term", on_missing="delete")
    await sync.run()
    sync.source.run("delete from section")
    assert await sync.run() == {"held": 6, "missing": 6}
    assert sync.outcome.messages[5:] == ["There is 1 more reason."]
