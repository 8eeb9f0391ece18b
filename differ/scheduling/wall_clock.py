"""Between local times and instants, across changes of the clocks.

Instants here are seconds since 1970, which have no zone to get wrong. Python compares and subtracts two datetimes of
one zone by their wall time.
"""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo

LAST_DAY = date(9999, 12, 1).toordinal()
"""The calendar ends here, safely short of the end of Python's."""


def day_of(instant: float, zone: ZoneInfo) -> int:
    """The ordinal of the local day."""
    return datetime.fromtimestamp(instant, zone).toordinal()


def readings(day: int, moment: time, zone: ZoneInfo) -> tuple[int, int]:
    """A local time by the offsets before and after a change of the clocks.

    They are equal on most days. The first is earlier for a time that repeats, and later for one that is skipped.
    """
    wall = datetime.combine(date.fromordinal(day), moment, zone)
    return int(wall.timestamp()), int(wall.replace(fold=1).timestamp())


def fixed_time(day: int, moment: time, zone: ZoneInfo) -> int:
    """When a local time comes: the first time if it repeats, and right after the gap if it is skipped."""
    high, low = readings(day, moment, zone)
    if high <= low:
        return high
    after = datetime.fromtimestamp(high, zone).utcoffset()
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if datetime.fromtimestamp(middle, zone).utcoffset() == after else (middle, high)
    return high


def instant_of(moment: datetime, zone: ZoneInfo) -> float:
    """When a date and time comes. It is local unless it has an offset."""
    if moment.tzinfo:
        return moment.timestamp()
    return fixed_time(moment.toordinal(), moment.time(), zone)
