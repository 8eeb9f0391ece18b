"""A job whose term matches nothing does not look healthy."""

import pytest

from differ.engine import publishing
from differ.operations import health
from tests.support.jobs import run, within
from tests.support.syncing import Sync


async def publish(runtime):
    await runtime.state.write(publishing.publish, runtime.last_catalog, None, "s", runtime.clock.now())


@pytest.mark.parametrize(
    ("scope", "lacking"),
    [
        ({"terms": ["202711"]}, "the term 202711;"),
        ({"terms": ["202710", "202721"]}, "the term 202721;"),
        ({"campuses": ["NROTH"]}, "the term 202710 and the campus NROTH;"),
    ],
)
@pytest.mark.parametrize("job", ["seed", "live"])
def test_its_runs_and_the_overview_say_so(college, job, scope, lacking):
    college.schedule(seed=scope, **scope)
    within(college.site, publish)
    ended = run(college.site, job, "completed_with_errors")
    assert f"No record in the source has {lacking}" in ended.message
    site_health = within(college.site, health.of_site)
    [state] = [each for each in site_health.jobs if each.name == job]
    assert [each.message for each in state.concerns() if each.kind == "errors"] == [ended.message]
    assert state.freshness == "completed_with_errors"


def test_a_partial_feed_may_be_empty(college):
    college.describe(partial=True)
    college.schedule(seed={"terms": ["202711", "202712"]})
    assert run(college.site, "seed").message is None


async def test_a_term_that_arrives_ends_it_at_once(new_database):
    sync = Sync(new_database("sqlite"), new_database("sqlite"))
    sync.tables("id int primary key, term text")
    sync.source.run("insert into section values (1, 'SP')")
    sync.define(term="term")
    sync.watch(terms=["SP", "FA"])
    for _ in range(2):
        await sync.tick()
        assert "the term FA;" in sync.outcome.messages[0]
    sync.source.run("insert into section values (2, 'FA')")
    assert await sync.tick() == {"inserted": 1}
    assert sync.outcome.messages == []
    await sync.close()
