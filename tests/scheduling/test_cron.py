import json
from datetime import datetime
from itertools import islice

import pytest

from differ.config.cron import Cron


def test_the_cases_of_other_cron_libraries(test_data, timetable):
    cases = json.loads((test_data / "cron-cases.json").read_text())
    wrong = []
    for case in cases:
        found = timetable({"cron": case["cron"]}, zone=case["zone"]).upcoming(datetime.fromisoformat(case["after"]))
        found = [each.local.isoformat() for each in islice(found, len(case["next"]))]
        if found != case["next"]:
            wrong.append((case, found))
    assert cases and wrong == []


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("30 1 * * *", "2027-11-07T00:00-05:00", ["2027-11-07 01:30-05:00", "2027-11-08 01:30-06:00"]),
        ("30 1 * * *", "2027-11-07T01:10-06:00", ["2027-11-08 01:30-06:00"]),
        ("30 2 * * *", "2027-03-14T00:00-06:00", ["2027-03-14 03:00-05:00", "2027-03-15 02:30-05:00"]),
        ("0,30 2,3 * * *", "2027-03-14T00:00-06:00", ["2027-03-14 03:00-05:00", "2027-03-14 03:30-05:00"]),
        ("*/5 * * * *", "2027-11-07T01:50-05:00", ["2027-11-07 01:55-05:00", "2027-11-07 01:00-06:00"]),
        ("0 0 * * mon-fri", "2027-03-12T00:00-06:00", ["2027-03-15 00:00-05:00", "2027-03-16 00:00-05:00"]),
        ("0 5-5 * * *", "2027-01-01T05:00-06:00", ["2027-01-02 05:00-06:00"]),
        ("0 2 * 1-7 0", "2027-07-20T00:00-05:00", ["2027-07-25 02:00-05:00", "2028-01-02 02:00-06:00"]),
        ("0 2 * * 0#1", "2027-01-04T00:00-06:00", ["2027-02-07 02:00-06:00", "2027-03-07 02:00-06:00"]),
        ("0 2 * * 5L", "2027-01-04T00:00-06:00", ["2027-01-29 02:00-06:00", "2027-02-26 02:00-06:00"]),
        ("0 2 L * *", "2028-02-01T00:00-06:00", ["2028-02-29 02:00-06:00", "2028-03-31 02:00-05:00"]),
        ("0 0 13 * fri", "2027-01-09T00:00-06:00", ["2027-01-13 00:00-06:00", "2027-01-15 00:00-06:00"]),
        ("0 0 30 2 mon", "2027-01-09T00:00-06:00", ["2027-02-01 00:00-06:00"]),
        ("0 0 1-31 * mon", "2027-01-05T00:00-06:00", ["2027-01-06 00:00-06:00"]),
        ("0 0 29 2 *", "2096-03-01T00:00-06:00", ["2104-02-29 00:00-06:00"]),
        ("@Monthly", "2027-01-09T00:00-06:00", ["2027-02-01 00:00-06:00"]),
    ],
)
def test_next_times(coming, cron, after, expected):
    assert coming({"cron": cron}, after, len(expected)) == expected


def test_the_zone_of_the_server_does_not_matter(timetable):
    found = timetable({"cron": "0 9 * * *"}, zone="Asia/Tokyo").next(datetime.fromisoformat("2027-01-04T12:00Z"))
    assert found.at.isoformat() == "2027-01-05T00:00:00+00:00"


def test_an_overnight_window_keeps_the_morning_after_its_day(coming):
    schedule = {"cron": "0 2,12,23 * * *", "between": "22:00-06:00", "days": "fri"}
    assert coming(schedule, "2027-01-04T00:00Z", 3) == [
        "2027-01-08 23:00-06:00",
        "2027-01-09 02:00-06:00",
        "2027-01-15 23:00-06:00",
    ]


def test_restrictions_that_leave_nothing(coming):
    assert coming({"cron": "0 6 * * mon", "days": "tue"}, "2027-01-04T00:00Z") == []
    with pytest.raises(ValueError, match="outside 09:00-10:00, so it would never fire"):
        coming({"cron": "0 6 * * *", "between": "09:00-10:00"}, "2027-01-04T00:00Z")


@pytest.mark.parametrize(
    ("text", "field", "values"),
    [
        ("0 22-2 * * *", "hours", (0, 1, 2, 22, 23)),
        ("5/20 * * * *", "minutes", (5, 25, 45)),
        ("59/5 * * * *", "minutes", (59,)),
        ("0 0 * * fri-mon", "weekdays", (0, 4, 5, 6)),
        ("0 0 * * MON-SUN", "weekdays", (0, 1, 2, 3, 4, 5, 6)),
        ("0 0 * * 7", "weekdays", (6,)),
        ("0 0 * * 0-7", "weekdays", (0, 1, 2, 3, 4, 5, 6)),
        ("0 0 * * */2", "weekdays", (1, 3, 5, 6)),
        ("0 0 ? * Monday, Friday", "weekdays", (0, 4)),
        ("0 0 * nov-feb *", "months", (1, 2, 11, 12)),
    ],
)
def test_fields(text, field, values):
    assert getattr(Cron.parse(text), field) == values


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 0 30 2 *", "never fire"),
        ("R R * * *", "the minute cannot be 'r'"),
        ("0 0 0 * * *", "five fields"),
        ("* * * *", "five fields"),
        ("*/90 * * * *", "cannot step by 90"),
        ("*/0 * * * *", "cannot step by 0"),
        ("0 24 * * *", "from 0 to 23"),
        ("0 0 * * 1#6", "day of the week"),
        ("@reboot", "five fields"),
    ],
)
def test_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        Cron.parse(text)
