# ruff: noqa: E501 - a table reads best with one case a line
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from differ.cli.arguments import read_period
from differ.config.schedule import Blackout, Schedule
from differ.scheduling.english import describe, describe_blackout
from differ.scheduling.instants import parse_instant

CHICAGO = ZoneInfo("America/Chicago")
NOW = datetime.fromisoformat("2027-03-13T18:00Z")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"every": "1s"}, "Every second"),
        ({"every": "90m"}, "Every 1 hour 30 minutes"),
        ({"every": "5m", "between": "06:30-18:00", "days": "mon-fri", "from": "2027-01-04", "until": "2027-05-14"},
         "Every 5 minutes from 06:30 to 18:00, Monday to Friday, from 4 January 2027 until 14 May 2027"),
        ({"every": "1h", "between": "18:00-06:00", "days": "sat,sun"},
         "Every hour from 18:00 to 06:00 the next day, on Saturday and Sunday"),
        ({"every": "1d", "at": ["17:00", "09:00"]}, "Every day at 09:00 and 17:00"),
        ({"every": "2w", "days": "mon,thu", "at": ["09:00"]}, "Every 2 weeks on Monday and Thursday at 09:00"),
        ({"every": "1 month", "days": "mon-fri"}, "Every month on the first weekday on or after the 1st at 00:00"),
        ({"every": "1 year", "from": "2027-07-02"}, "Every year on 2 July at 00:00, from 2 July 2027"),
        ({"once": "2027-01-05 09:00"}, "Once, on 5 January 2027 at 09:00"),
        ({"cron": "* * * * *"}, "Every minute"),
        ({"cron": "0 6 * * mon-fri"}, "Every Monday to Friday at 06:00"),
        ({"cron": "0 2 * 1-7 0"}, "Every Sunday at 02:00, January to July"),
        ({"cron": "0 2 * * 0#1"}, "On the first Sunday of the month at 02:00"),
        ({"cron": "0 0 1,15,L * fri"}, "On the 1st and 15th and the last day of the month and also every Friday at 00:00"),
        ({"cron": "*/15 8-17 * * 1-5"}, "Every 15 minutes from 08:00 to 17:45, on Monday to Friday"),
        ({"cron": "30 */2 * dec *"}, "Every 2 hours at :30, in December"),
        ({"cron": "*/25 * * * *"}, "Every hour at :00, :25 and :50"),
        ({"cron": "0 */5 * * *"}, "Every day at 00:00, 05:00, 10:00, 15:00 and 20:00"),
    ],
)  # fmt: skip
def test_a_schedule_in_words(keys, words):
    assert describe(Schedule.model_validate(keys)) == words


def test_a_blackout_in_words():
    night = Blackout(days="sat", between="22:00-06:00", timezone="Asia/Tokyo")
    assert describe_blackout(night, zone=True) == "Not from 22:00 to 06:00 the next day, on Saturday (Asia/Tokyo)"
    assert describe_blackout(Blackout(start="2027-07-04", until="2027-07-04")) == "Not on 4 July 2027"


@pytest.mark.parametrize(
    ("typed", "local"),
    [
        ("2027-03-15T09:00:00+00:00", "03-15 04:00"),
        ("2027-03-15 9:00 AM", "03-15 09:00"),
        ("2027-03-15", "03-15 00:00"),
        ("15 March 2027 09:00", "03-15 09:00"),
        ("2027-03-14 02:30", "03-14 03:00"),
        ("18:00", "03-13 18:00"),
        ("noon", "03-14 12:00"),
        ("Tomorrow at 6am", "03-14 06:00"),
        ("sat 08:00", "03-20 08:00"),
        ("in 24h", "03-14 13:00"),
        ("2 days ago", "03-11 12:00"),
        ("now", "03-13 12:00"),
    ],
)
def test_a_typed_instant(typed, local):
    assert f"{parse_instant(typed, CHICAGO, NOW).astimezone(CHICAGO):%m-%d %H:%M}" == local


@pytest.mark.parametrize(
    ("typed", "cause"), [("soon", "not a time"), ("03/04/2027", "year first"), ("in 5", "duration")]
)
def test_a_typed_instant_that_is_unclear(typed, cause):
    with pytest.raises(ValueError, match=cause):
        parse_instant(typed, CHICAGO, NOW)


@pytest.mark.parametrize(
    ("since", "until", "period"),
    [
        ("monday", None, "03-08 00:00 to now"),
        ("saturday", None, "03-13 00:00 to now"),
        ("last saturday", "Last Monday", "03-06 00:00 to 03-09 00:00"),
        ("sat 18:00", None, "03-06 18:00 to now"),
        ("18:00", None, "03-12 18:00 to now"),
        ("monday", "wednesday", "03-08 00:00 to 03-11 00:00"),
        ("friday", "monday", "03-12 00:00 to 03-16 00:00"),
        ("monday", "monday", "03-08 00:00 to 03-09 00:00"),
        ("08:00", "18:00", "03-13 08:00 to 03-13 18:00"),
        ("22:00", "06:00", "03-12 22:00 to 03-13 06:00"),
    ],
)
def test_a_time_for_looking_back_looks_back(since, until, period):
    ends = read_period(since, until, NOW, CHICAGO)
    assert " to ".join(f"{end.astimezone(CHICAGO):%m-%d %H:%M}" if end else "now" for end in ends) == period
