"""The instants of one schedule."""

from bisect import bisect_left
from calendar import monthrange
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from functools import lru_cache
from math import ceil, inf
from zoneinfo import ZoneInfo

from differ.config.cron import Cron
from differ.config.durations import Interval
from differ.config.schedule import Schedule
from differ.scheduling.spans import Span, Spans
from differ.scheduling.wall_clock import LAST_DAY, day_of, fixed_time, instant_of, readings

DAY = 86_400
_ORIGIN = date(2001, 1, 1)
"""What an interval without `from` counts from: a Monday, and the first of a month and of a year."""

_MOST_DAYS = 40 * 366
"""How far to search. Within this many days, each date falls on every weekday that it ever will."""


def origin_of(schedule: Schedule) -> datetime:
    """The local day and time that an interval counts from."""
    start = schedule.start or _ORIGIN
    if not isinstance(start, datetime):
        return datetime.combine(start, time())
    if start.tzinfo and start.toordinal() < LAST_DAY:
        start = start.astimezone(schedule.timezone or UTC)
    return start.replace(tzinfo=None)


def times_of_day(schedule: Schedule) -> list[time]:
    """When an interval of days or longer fires: `at`, or else the window's start, the time in `from`, or midnight."""
    return sorted(set(schedule.at)) or [schedule.between.start if schedule.between else origin_of(schedule).time()]


class Recurrence:
    """Finds a schedule's instants by the day, so that the cost never depends on how often it ticks."""

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.spans = Spans(schedule)
        self.zone = self.spans.zone
        self._origin = origin_of(schedule)
        self._times = times_of_day(schedule)

    def first(self, earliest: int, limit: float = inf) -> int | None:
        """The first instant from `earliest` to `limit`, both included."""
        if isinstance(self.schedule.once, datetime):
            once = ceil(instant_of(self.schedule.once, self.zone))
            return once if earliest <= once <= limit and self.spans.end_of(once) else None
        for day in self._days(self.spans.days_from(earliest, limit)):
            span = self.spans.on(day)
            start = max(earliest, ceil(span.start))
            found = self._first_in(span, start) if start < span.end else None
            if found is not None and found < span.end:
                return found if found <= limit else None
        return None

    def is_open(self, instant: float) -> bool:
        """Whether a late run may start now: inside the hours, days and dates that restrict the schedule."""
        every, cron = self.schedule.every, self.schedule.cron
        # A cron expression that fires throughout certain hours counts as a window of those hours.
        ticking = cron and cron.periodic and len(cron.minutes) > 1
        if cron and ticking and datetime.fromtimestamp(instant, self.zone).hour not in cron.hours:
            return False
        if every and every.unit not in ("second", "day"):
            # Here the weekdays choose the date of a run. They do not forbid the others.
            return Spans(self.schedule.model_copy(update={"days": None})).end_of(instant) is not None
        return self.spans.end_of(instant) is not None

    def _days(self, days: range) -> Iterator[int]:
        """Those of these days on which a window with an instant in it may open."""
        every, cron = self.schedule.every, self.schedule.cron
        if every and every.unit in ("month", "year"):
            return self._monthly(days, every.count * (12 if every.unit == "year" else 1))
        if every and every.unit == "week":
            return self._weekly(days, every.count)
        if every and every.unit == "day":
            days = days[(self._origin.toordinal() - days.start) % every.count :: every.count]
        allowed = filter(self.spans.allows, days[:_MOST_DAYS])
        if cron:
            reach = range(1 + self.spans.window.overnight)
            return (day for day in allowed if any(cron.falls_on(date.fromordinal(day + more)) for more in reach))
        return allowed

    def _weekly(self, days: range, count: int) -> Iterator[int]:
        monday = self._origin.toordinal() - self._origin.weekday()
        monday += max(0, (days.start - monday) // (7 * count)) * 7 * count
        for week in range(monday, days.stop, 7 * count)[:_MOST_DAYS]:
            yield from (week + day for day in self.schedule.days or [self._origin.weekday()] if week + day in days)

    def _monthly(self, days: range, count: int) -> Iterator[int]:
        """The origin's day of the month, or the last of a shorter month, and then the first allowed weekday."""
        origin = self._origin.year * 12 + self._origin.month - 1
        today = date.fromordinal(days.start)
        passed = max(0, (today.year * 12 + today.month - 2 - origin) // count)
        for index in range(origin + passed * count, 10_000 * 12, count)[:_MOST_DAYS]:
            year, month = index // 12, index % 12 + 1
            due = date(year, month, min(self._origin.day, monthrange(year, month)[1])).toordinal()
            day = next(filter(self.spans.allows, range(due, due + 7)))
            if day >= days.stop:
                return
            if day in days:
                yield day

    def _first_in(self, span: Span, start: int) -> int | None:
        every, cron = self.schedule.every, self.schedule.cron
        if cron:
            for day in range(max(span.day, day_of(start - 1, self.zone)), day_of(span.end - 1, self.zone) + 1):
                if cron.falls_on(date.fromordinal(day)) and (found := self._cron(cron, day, start)) is not None:
                    return found
            return None
        if every and every.unit == "second":
            return start + (self._anchor(every, span) - start) % every.count
        opens = self.spans.window.start
        instants = (fixed_time(span.day + (moment < opens), moment, self.zone) for moment in self._times)
        return min((instant for instant in instants if instant >= start), default=None)

    def _anchor(self, every: Interval, span: Span) -> int:
        """Ticks count real time from each window's start. An interval like 36h cannot start afresh each day."""
        return span.opens if every.count < DAY else fixed_time(self._origin.toordinal(), self._times[0], self.zone)

    def _cron(self, cron: Cron, day: int, start: int) -> int | None:
        """The expression's first instant on a local day, from `start` on."""
        midnight, _ = readings(day, time(), self.zone)
        if readings(day, time(23, 59), self.zone) == (midnight + DAY - 60,) * 2:
            for hour in cron.hours:
                index = bisect_left(cron.minutes, (start - midnight) / 60 - hour * 60)
                if index < len(cron.minutes):
                    return midnight + hour * 3600 + cron.minutes[index] * 60
            return None
        instants = _changing_day(cron, day, self.zone)
        return next(iter(instants[bisect_left(instants, start) :]), None)


@lru_cache(maxsize=256)
def _changing_day(cron: Cron, day: int, zone: ZoneInfo) -> list[int]:
    """An expression's instants on a day when the clocks change."""
    instants: set[int] = set()
    for moment in (time(hour, minute) for hour in cron.hours for minute in cron.minutes):
        first, second = readings(day, moment, zone)
        if first <= second and cron.periodic:
            instants.update((first, second))
        elif not cron.periodic or len(cron.minutes) > 1:
            instants.add(fixed_time(day, moment, zone))
    return sorted(instants)
