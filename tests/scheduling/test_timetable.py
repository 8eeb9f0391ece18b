# ruff: noqa: E501 - a table reads best with one case a line
from datetime import datetime, timedelta

import pytest

at = datetime.fromisoformat
MONDAY = "2027-01-04T00:00-06:00"


@pytest.mark.parametrize(
    ("schedule", "after", "expected"),
    [
        ({"every": "7m"}, "2027-01-04T23:50-06:00", ["01-04 23:55", "01-05 00:00", "01-05 00:07"]),
        ({"every": "25m", "between": "06:30-07:20"}, MONDAY, ["01-04 06:30", "01-04 06:55", "01-05 06:30"]),
        ({"every": "5m", "between": "06:32-18:00"}, "2027-01-04T12:00-06:00", ["01-04 12:02"]),
        ({"every": "5h", "between": "18:00-06:00", "days": "fri"}, MONDAY, ["01-08 18:00", "01-08 23:00", "01-09 04:00"]),
        ({"every": "12h", "from": "2027-01-06"}, MONDAY, ["01-06 00:00", "01-06 12:00"]),
        ({"every": "1h", "from": "2027-01-06 09:30"}, MONDAY, ["01-06 10:00"]),
        ({"every": "36h", "from": "2027-01-05"}, MONDAY, ["01-05 00:00", "01-06 12:00", "01-08 00:00"]),
        ({"every": "3d", "at": ["09:00"], "from": "2026-12-30"}, MONDAY, ["01-05 09:00", "01-08 09:00"]),
        ({"every": "1d", "at": ["17:00", "09:00"], "days": "sat"}, MONDAY, ["01-09 09:00", "01-09 17:00"]),
        ({"every": "1d", "from": "2027-01-05 07:15"}, MONDAY, ["01-05 07:15", "01-06 07:15"]),
        ({"every": "2d", "from": "2027-01-06T02:00Z"}, MONDAY, ["01-05 20:00", "01-07 20:00"]),
        ({"every": "2w", "from": "2027-01-06"}, MONDAY, ["01-06 00:00", "01-20 00:00"]),
        ({"every": "2w", "days": "mon,thu", "from": "2027-01-06"}, MONDAY, ["01-07 00:00", "01-18 00:00", "01-21 00:00"]),
        ({"every": "1 month", "from": "2026-12-31"}, MONDAY, ["01-31 00:00", "02-28 00:00", "03-31 00:00"]),
        ({"every": "2 months", "days": "mon", "from": "2027-02-01"}, MONDAY, ["02-01 00:00", "04-05 00:00"]),
        ({"every": "1 year", "from": "2024-02-29", "at": ["06:00"]}, MONDAY, ["02-28 06:00", "02-29 06:00"]),
    ],
)  # fmt: skip
def test_intervals(coming, schedule, after, expected):
    assert [found[5:16] for found in coming(schedule, after, len(expected))] == expected


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ({"once": "2027-01-05 09:00"}, ["01-05 09:00"]),
        ({"once": "2027-01-05T09:00Z"}, ["01-05 03:00"]),
        ({"once": "2027-01-03 09:00"}, []),
        ({"once": "2027-01-05 09:00", "days": "mon"}, []),
        ({"every": "12h", "until": "2027-01-05"}, ["01-04 12:00", "01-05 00:00", "01-05 12:00"]),
        ({"every": "12h", "until": "2027-01-05 00:00"}, ["01-04 12:00", "01-05 00:00"]),
        (
            {"every": "8h", "between": "18:00-06:00", "from": "2027-01-05", "until": "2027-01-05"},
            ["01-05 18:00", "01-06 02:00"],
        ),
        ({"every": "7d", "from": "2027-01-04", "days": "tue"}, []),
    ],
)
def test_schedules_that_end(coming, schedule, expected):
    assert [found[5:16] for found in coming(schedule, MONDAY, 9)] == expected


@pytest.mark.parametrize(
    ("schedule", "after", "expected"),
    [
        ({"every": "30m"}, "2027-11-07T01:00-05:00", ["01:30-05:00", "01:00-06:00", "01:30-06:00", "02:00-06:00"]),
        ({"every": "2h"}, "2027-03-14T00:00-06:00", ["03:00-05:00", "05:00-05:00"]),
        ({"every": "1d", "at": ["02:30"]}, "2027-03-14T00:00-06:00", ["03:00-05:00", "02:30-05:00"]),
        ({"every": "1d", "at": ["01:30"]}, "2027-11-07T00:00-05:00", ["01:30-05:00", "01:30-06:00"]),
        ({"once": "2027-03-14 02:30"}, MONDAY, ["03:00-05:00"]),
        ({"every": "1h", "between": "02:30-04:30"}, "2027-03-14T00:00-06:00", ["03:00-05:00", "04:00-05:00"]),
    ],
)
def test_when_the_clocks_change(coming, schedule, after, expected):
    assert [found[11:] for found in coming(schedule, after, len(expected))] == expected


@pytest.mark.parametrize("schedule", [{"every": "1d"}, {"cron": "0 0 * * *"}])
def test_a_day_without_a_midnight(coming, schedule):
    found = coming(schedule, "2017-10-14T12:00-03:00", 2, zone="America/Sao_Paulo")
    assert found == ["2017-10-15 01:00-02:00", "2017-10-16 00:00-02:00"]


def test_schedules_that_meet_give_one_occurrence(timetable):
    found = timetable({"every": "30m"}, {"cron": "0 * * * *"}).upcoming(at(MONDAY))
    assert [next(found).schedules for _ in range(3)] == [("a",), ("a", "b"), ("a",)]


def test_a_fraction_of_a_second_after_a_tick(timetable):
    ticks = timetable({"every": "1s"})
    assert ticks.next(at("2027-01-04T00:00:00.999Z")).at == at("2027-01-04T00:00:01Z")
    assert ticks.previous(at("2027-01-04T00:00:00.999Z")).at == at("2027-01-04T00:00:00Z")


@pytest.mark.parametrize(
    ("schedule", "blackouts", "expected"),
    [
        ({"every": "1s", "from": "2029-01-04", "between": "06:30-18:00"}, [], ["2029-01-04 06:30-06:00"]),
        ({"every": "1s", "from": "9000-01-01"}, [], ["9000-01-01 00:00-06:00"]),
        ({"every": "1s"}, [{"until": "2500-12-31"}], ["2501-01-01 00:00-06:00"]),
        ({"every": "1s"}, [{"days": "mon-sat"}, {"days": "sun", "between": "00:00-23:59"}], ["2027-01-10 23:59-06:00"]),
        ({"every": "1s"}, [{"days": "mon-fri"}, {"days": "sat-sun"}], []),
        ({"every": "1s"}, [{"from": "2020-01-01"}], []),
        ({"every": "1s"}, [{"from": "2020-01-01", "until": "9999-12-31"}], []),
        ({"cron": "0 23 * * *"}, [{"between": "22:00-06:00", "until": "3000-01-01"}], ["3000-01-02 23:00-06:00"]),
        ({"cron": "0 23 * * sat"}, [{"days": "sat", "between": "22:00-06:00"}], []),
        ({"cron": "0 0 29 2 *"}, [{"days": "mon-sat"}], ["2032-02-29 00:00-06:00"]),
        ({"cron": "30 2 * * *"}, [{"between": "02:00-03:00"}], ["2027-03-14 03:00-05:00"]),
    ],
)
def test_however_far_off(coming, schedule, blackouts, expected):
    assert coming(schedule, MONDAY, blackouts=blackouts) == expected


def test_blackouts(timetable):
    table = timetable(blackouts=[{"days": "sat", "between": "22:00-06:00"}, {"days": "sun", "between": "05:00-07:00"}])
    times = ["09T05:00", "09T21:59", "09T22:00", "10T05:59", "10T06:30", "10T07:00"]
    assert [table.blacked_out(at(f"2027-01-{time}-06:00")) for time in times] == [False, False, True, True, True, False]


def test_previous(timetable):
    table = timetable({"every": "1s", "between": "06:30-18:00", "until": "2024-05-14"}, {"once": "2020-01-01 09:00"})
    assert table.previous(at(MONDAY)).at == at("2024-05-14T17:59:59-05:00")
    assert table.previous(at(MONDAY), after=at("2024-05-14T17:59:59-05:00")) is None
    assert timetable({"every": "1s", "from": "2028-01-01"}).previous(at(MONDAY)) is None


@pytest.mark.parametrize(
    ("schedule", "now", "expected"),
    [
        ({"cron": "0 6 * * *"}, "06T12:00", "06T06:00"),
        ({"cron": "0 6 * * *"}, "04T05:59", None),
        ({"once": "2027-01-05 09:00"}, "06T12:00", "05T09:00"),
        ({"every": "1h", "between": "22:00-06:00"}, "06T12:00", None),
        ({"cron": "*/10 0-5 * * *"}, "06T12:00", None),
        ({"every": "1h", "between": "22:00-06:00"}, "06T23:30", "06T23:00"),
        ({"every": "1h", "days": "mon-fri"}, "09T12:00", None),
        ({"every": "1h", "until": "2027-01-05"}, "06T12:00", None),
        ({"every": "1w", "days": "tue", "at": ["09:00"]}, "06T12:00", "05T09:00"),
    ],
)
def test_the_run_that_makes_up_for_downtime(timetable, schedule, now, expected):
    found = timetable(schedule).missed(at(MONDAY), at(f"2027-01-{now}-06:00"))
    assert (found and found.at) == (expected and at(f"2027-01-{expected}-06:00"))


def test_nothing_is_made_up_in_or_for_a_blackout(timetable):
    table = timetable({"cron": "0 6 * * *"}, blackouts=[{"days": "mon"}, {"between": "12:00-13:00"}])
    assert table.missed(at(MONDAY), at("2027-01-05T05:00-06:00")) is None
    assert table.missed(at(MONDAY), at("2027-01-05T12:30-06:00")) is None
    assert table.missed(at(MONDAY), at("2027-01-05T13:00-06:00")).at == at("2027-01-05T06:00-06:00")


def test_a_schedule_edited_at_noon_has_missed_nothing(timetable):
    noon = at("2027-01-04T12:00-06:00")
    table = timetable({"cron": "0 5 * * *"})
    assert table.missed(noon, noon + timedelta(seconds=1)) is None
    assert table.next(noon).at == at("2027-01-05T05:00-06:00")
