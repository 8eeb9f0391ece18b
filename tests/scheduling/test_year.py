"""The timetable against a plain walk along the clock, which shares no code with it."""

from datetime import UTC, date, datetime, timedelta
from functools import cache
from itertools import islice, pairwise, takewhile
from zoneinfo import ZoneInfo

import pytest
from dateutil import rrule
from hypothesis import given, settings
from hypothesis import strategies as st

START, END = datetime(2027, 1, 1, tzinfo=UTC), datetime(2028, 1, 1, tzinfo=UTC)
STEP = timedelta(minutes=15)


@cache
def walk(zone):
    """Each quarter of an hour, and what the wall clock shows then. It starts early, to see the first windows open."""
    instants = (START + STEP * n for n in range(-200, (END - START) // STEP))
    return [(instant, instant.astimezone(ZoneInfo(zone)).replace(tzinfo=None)) for instant in instants]


def when_the_clock_reaches(zone, walls):
    waiting, found = sorted(walls, reverse=True), set()
    for instant, wall in walk(zone):
        while waiting and waiting[-1] <= wall:
            waiting.pop()
            found.add(instant)
    return found


def ticks(zone, every, window_of):
    opened, found = {}, set()
    for instant, wall in walk(zone):
        if (day := window_of(wall)) and not (instant - opened.setdefault(day, instant)) % every:
            found.add(instant)
    return found


def office(wall):
    inside = wall.weekday() < 5 and (6, 30) <= (wall.hour, wall.minute) < (18, 0)
    return inside and date(2027, 1, 4) <= wall.date() <= date(2027, 5, 14) and wall.date()


def weekend_night(wall):
    evening = wall - timedelta(hours=18)
    return evening.hour < 12 and evening.weekday() in (4, 5) and evening.date()


@pytest.mark.parametrize("zone", ["America/Chicago", "Europe/London", "Australia/Lord_Howe"])
def test_a_year_of_mixed_schedules(timetable, zone):
    def rule(frequency, start, **more):
        return when_the_clock_reaches(zone, rrule.rrule(frequency, start, **{"until": datetime(2028, 2, 1), **more}))

    fortnights = {"interval": 2, "byweekday": (1, 6), "until": datetime(2027, 11, 21, 23)}
    cases = [
        (
            {"every": "45m", "between": "06:30-18:00", "days": "mon-fri", "from": "2027-01-04", "until": "2027-05-14"},
            ticks(zone, timedelta(minutes=45), office),
        ),
        ({"every": "2h", "between": "18:00-06:00", "days": "fri-sat"}, ticks(zone, timedelta(hours=2), weekend_night)),
        ({"every": "5h"}, ticks(zone, timedelta(hours=5), datetime.date)),
        ({"cron": "30 1,2 * * *"}, rule(rrule.DAILY, datetime(2026, 12, 1, 0, 30), byhour=(1, 2))),
        ({"cron": "15 * * * sun"}, {at for at, wall in walk(zone) if wall.minute == 15 and wall.weekday() == 6}),
        ({"cron": "0 2 * * 0#1"}, rule(rrule.MONTHLY, datetime(2026, 12, 1, 2), byweekday=rrule.SU(1))),
        (
            {"every": "2w", "days": "tue,sun", "at": ["02:15"], "from": "2027-01-06", "until": "2027-11-21"},
            rule(rrule.WEEKLY, datetime(2027, 1, 6, 2, 15), **fortnights),
        ),
        (
            {"every": "3d", "at": ["01:30"], "from": "2026-12-02"},
            rule(rrule.DAILY, datetime(2026, 12, 2, 1, 30), interval=3),
        ),
        (
            {"every": "2 months", "at": ["09:00"], "from": "2027-01-14"},
            rule(rrule.MONTHLY, datetime(2027, 1, 14, 9), interval=2),
        ),
        ({"cron": "0 9 * * *", "timezone": "Asia/Tokyo"}, {at for at, _ in walk(zone) if at.hour == at.minute == 0}),
    ]
    blackouts = [{"days": "wed", "between": "22:00-06:00"}, {"from": "2027-07-01", "until": "2027-07-05"}]
    expected = []
    for instant, wall in walk(zone):
        night = wall - timedelta(hours=22)
        blacked_out = (night.weekday() == 2 and night.hour < 8) or (wall.month == 7 and wall.day <= 5)
        names = tuple(name for name, (_, due) in zip("abcdefghij", cases) if instant in due)
        if names and instant > START and not blacked_out:
            expected.append((instant, names))

    table = timetable(*(schedule for schedule, _ in cases), blackouts=blackouts, zone=zone)
    found = takewhile(lambda each: each.at < END, table.upcoming(START))
    assert [(each.at, each.schedules) for each in found] == expected
    assert {name for _, names in expected for name in names} == set("abcdefghij")


restrictions = {
    "between": st.sampled_from(["01:30-02:30", "22:00-02:15", "00:00-24:00", "02:00-01:00"]),
    "days": st.sampled_from(["sun", "mon-fri", "sat-sun"]),
}
kinds = [("every", every) for every in ("1s", "7m", "5h", "30h", "1d", "2w", "1 month")]
kinds += [("cron", cron) for cron in ("*/20 * * * *", "0,45 1-2 * * *")]


@settings(max_examples=150)
@given(
    st.sampled_from(kinds),
    st.fixed_dictionaries({}, optional=restrictions),
    st.sampled_from([[], [{"days": "sun", "between": "00:30-01:45"}]]),
    st.sampled_from(["2027-03-14T07:00Z", "2027-11-07T06:00Z"]),
    st.integers(-20_000, 20_000),
)
def test_next_and_previous_agree_from_any_instant(timetable, kind, restriction, blackouts, change, offset):
    table = timetable(dict([kind]) | restriction, blackouts=blackouts)
    start = datetime.fromisoformat(change) + timedelta(seconds=offset)
    found = [each.at for each in islice(table.upcoming(start), 3)]
    for earlier, later in pairwise(found):
        between = earlier + (later - earlier) / 2
        assert start < earlier < later
        assert (table.previous(between).at, table.next(between).at) == (earlier, later)
        assert not table.blacked_out(later)
