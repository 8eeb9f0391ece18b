from datetime import datetime
from itertools import islice

import pytest

from differ.config.schedule import Blackout, Schedule
from differ.scheduling.timetable import Timetable


@pytest.fixture(scope="session")
def timetable():
    """Makes a timetable from schedules written as dicts. They are named a, b, c."""

    def make(*schedules, blackouts=(), zone="America/Chicago"):
        return Timetable(
            {name: Schedule.model_validate({"timezone": zone, **keys}) for name, keys in zip("abcdefghij", schedules)},
            [Blackout.model_validate({"timezone": zone, **keys}) for keys in blackouts],
        )

    return make


@pytest.fixture(scope="session")
def coming(timetable):
    """The next few times of one schedule, in its zone, with their offsets."""

    def times(schedule, after, count=1, **options):
        found = timetable(schedule, **options).upcoming(datetime.fromisoformat(after))
        return [each.local.isoformat(" ").replace(":00-", "-").replace(":00+", "+") for each in islice(found, count)]

    return times
