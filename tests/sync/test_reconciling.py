"""A real-time job that compares only some fields still needs no batch."""

from datetime import timedelta

import pytest

from tests.support.jobs import problem, run
from tests.sync.college import College


@pytest.fixture
def college(site, new_database):
    made = College(site, new_database("sqlite"), new_database("sqlite"))
    made.detect(compare=["capacity"])
    run(site, "live")
    return made


def tick(site, hours, status="success", **request):
    return run(site, "live", status, at=timedelta(hours=hours), **request)


@pytest.mark.parametrize(
    "watching",
    [{"compare": ["capacity"]}, {"query": "select term, crn, campus, capacity, touched as stamp from class"}],
)
def test_every_field_is_compared_once_a_day(site, college, watching):
    college.detect(**watching, activity_date="stamp" if "query" in watching else "touched")
    for day, title in enumerate(("Renamed", "Renamed again")):
        college.source.run(f"update class set title = '{title}' where crn = '10001'")
        assert tick(site, 25 * day + 23).counts["updated"] == 0
        assert tick(site, 25 * day + 25).result == "Full comparison of 100 records. Every field was compared."
        assert college.stored(10001, "title") == title


def test_it_can_be_switched_off(site, college):
    college.detect(compare=["capacity"], reconcile_every="off")
    college.source.run("update class set title = 'Renamed'")
    assert tick(site, 1000).counts["updated"] == 0
    college.detect(reconcile_every="never")
    assert problem(site).endswith("; or write off")


def test_what_it_holds_stays_in_view_until_it_is_approved(site, college):
    college.source.run("update class set title = null")
    tick(site, 25, "completed_with_errors")
    held = tick(site, 26, "completed_with_errors")
    assert held.counts["held"] == 100
    assert tick(site, 27, trigger="approve", options={"approve": held.id}).counts["updated"] == 100
    assert "Every field" in tick(site, 28).result
    assert "Every field" not in tick(site, 29).result


def test_a_record_that_ordinary_ticks_reject_too_does_not_keep_it_going(site, college):
    college.source.run("update class set capacity = -1 where crn = '10001'")
    results = [tick(site, hours, "completed_with_errors").result for hours in (23, 25, 26)]
    assert ["Every field" in result for result in results] == [False, True, False]


def test_after_a_failure_it_is_tried_again_in_an_hour(site, college):
    college.source.run("alter table class rename to away")
    tick(site, 25, "failed")
    college.source.run("alter table away rename to class")
    assert ["Every field" in tick(site, hours).result for hours in (25.5, 26.1)] == [False, True]


def test_a_service_goes_back_and_forth_between_the_two_comparisons(site, new_database):
    college = College(site, new_database("postgresql"), new_database("postgresql"))
    college.detect(compare=["capacity"], reconcile_every="2s")
    run(site, "live")
    site.serve()
    for number in range(2):
        college.source.run(f"update class set title = 'Take {number}' where crn = '10001'")
        college.until_equal()
        college.target.run("update section set capacity = 1 where crn = '10002'")
        college.until_equal()
    assert site.finished("live", status="failed") == []
