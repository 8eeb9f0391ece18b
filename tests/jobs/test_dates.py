from datetime import UTC, date, datetime, time
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from differ.config.settings import FiscalYear
from differ.jobs.query.criteria import Criterion, DateContext

CHICAGO = ZoneInfo("America/Chicago")
NOW = datetime(2027, 4, 1, 3, 30, tzinfo=UTC)
"""In Chicago it is still Wednesday 31 March, 22:30."""


def relative(phrase):
    return Criterion(column="c", when=phrase).when


def span(phrase, now=NOW, **fiscal):
    found = relative(phrase).span(now, CHICAGO, FiscalYear(**fiscal))
    return tuple(at and f"{at.astimezone(CHICAGO):%Y-%m-%d %H:%M}".removesuffix(" 00:00") for at in found)


def holds(value, **tests):
    return Criterion(column="C", **tests).test(["c"], DateContext(NOW, CHICAGO, FiscalYear()))((value,))


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("today", "2027-03-31", "2027-04-01"),
        ("Yesterday", "2027-03-30", "2027-03-31"),
        ("tomorrow", "2027-04-01", "2027-04-02"),
        ("this hour", "2027-03-31 22:00", "2027-03-31 23:00"),
        ("this week", "2027-03-29", "2027-04-05"),
        ("last month", "2027-02-01", "2027-03-01"),
        ("last year", "2026-01-01", "2027-01-01"),
        ("this_year", "2027-01-01", "2028-01-01"),
        ("next year", "2028-01-01", "2029-01-01"),
        ("last 3 hours", "2027-03-31 19:30", "2027-03-31 22:30"),
        ("next 3 hours", "2027-03-31 22:30", "2027-04-01 01:30"),
        ("in the last 30 days", "2027-03-01", "2027-03-31 22:30"),
        ("next 1 day", "2027-03-31 22:30", "2027-04-02"),
        ("last 2 weeks", "2027-03-17", "2027-03-31 22:30"),
        ("last 1 month", "2027-02-28", "2027-03-31 22:30"),
        ("next 1 month", "2027-03-31 22:30", "2027-05-01"),
        ("next 2 years", "2027-03-31 22:30", "2029-04-01"),
        ("older than 6 months", None, "2026-09-30"),
        ("this fiscal year", "2026-07-01", "2027-07-01"),
        ("last 2 fiscal years", "2024-07-01", "2026-07-01"),
        ("next 2 fiscal periods", "2027-04-01", "2027-06-01"),
        ("last fiscal period", "2027-02-01", "2027-03-01"),
        ("in fiscal year 2026", "2025-07-01", "2026-07-01"),
        ("in fiscal period 3", "2026-09-01", "2026-10-01"),
        ("fiscal period 12 of fiscal year 2025", "2025-06-01", "2025-07-01"),
    ],
)
def test_what_a_phrase_means_in_the_jobs_zone(phrase, start, end):
    assert span(phrase) == (start, end)
    assert relative(str(relative(phrase))) == relative(relative(phrase).model_dump()) == relative(phrase)


def test_other_fiscal_years():
    april = {"start": "04-06", "periods": 4, "named_after": "start"}
    assert span("this fiscal period", **april) == ("2027-01-06", "2027-04-06")
    assert span("this fiscal year", datetime(2027, 4, 5, 12, tzinfo=UTC), **april) == ("2026-04-06", "2027-04-06")
    assert span("in fiscal period 2 of 2027", **april) == ("2027-07-06", "2027-10-06")
    assert span("in fiscal year 2027", start="01-01") == ("2027-01-01", "2028-01-01")


def test_hours_are_real_time_and_days_are_calendar_days_when_the_clocks_change():
    noon = datetime(2027, 3, 14, 12, tzinfo=CHICAGO)
    assert span("last 24 hours", noon) == ("2027-03-13 11:00", "2027-03-14 12:00")
    assert span("today", noon) == ("2027-03-14", "2027-03-15")


@pytest.mark.parametrize(
    "phrase",
    ["soon", "last days", "this 3 days", "older than month", "last 0 days", "next 9000 years", "fiscal period 13", ""],
)
def test_a_phrase_with_no_clear_meaning_is_refused(phrase):
    with pytest.raises(ValidationError):
        relative(phrase)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (date(2027, 3, 31), True),
        (date(2027, 4, 1), False),
        (datetime(2027, 3, 31), True),
        (datetime(2027, 4, 1), False),
        (datetime(2027, 4, 1, 4, 59, tzinfo=UTC), True),
        (datetime(2027, 4, 1, 5, tzinfo=UTC), False),
        ("2027-03-31", True),
        ("2027-04-01T04:00:00Z", True),
        (date.max, False),
        (datetime.min, False),
        (None, False),
        (" ", False),
    ],
)
def test_today_for_each_kind_of_value(value, expected):
    assert holds(value, when="today") is expected


def test_a_date_without_a_time_is_the_whole_day():
    assert holds(date(2027, 3, 31), when="next 7 days")
    assert holds(date(2027, 3, 31), when="last 7 days")


def test_an_ambiguous_date_is_never_guessed():
    with pytest.raises(ValueError, match="C: '01/02/2027' is not a date"):
        holds("01/02/2027", when="this year")


@pytest.mark.parametrize(
    ("value", "tests", "expected"),
    [
        (Decimal("3.0"), {"equals": ["2", "3"]}, True),
        ("007", {"equals": ["7"]}, False),
        ("A  ", {"equals": ["A"]}, True),
        (True, {"equals": ["yes"]}, True),
        (None, {"not_equals": ["A"]}, False),
        ("9", {"below": "10"}, True),
        (5, {"at_least": "5", "below": "5"}, False),
        (datetime(2027, 4, 1, 3, tzinfo=UTC), {"at_most": "2027-03-31"}, True),
        (time(8), {"below": "9:00"}, True),
        ("Straße", {"contains": "STRASSE"}, True),
        (None, {"empty": True}, True),
        (" ", {"empty": True}, True),
        (0, {"empty": False}, True),
    ],
)
def test_comparisons(value, tests, expected):
    assert holds(value, **tests) is expected
