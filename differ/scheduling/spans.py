"""The stretches of time that a schedule's restrictions, or a blackout, cover."""

from collections.abc import Iterator
from datetime import date, datetime, time
from math import inf
from typing import NamedTuple
from zoneinfo import ZoneInfo

from differ.config.schedule import Period
from differ.config.times import Window
from differ.scheduling.wall_clock import LAST_DAY, day_of, fixed_time, instant_of

_ALL_DAY = Window(time(), time())


class Span(NamedTuple):
    """One day's window."""

    day: int
    opens: int
    """When the window opens, which is what ticks align to."""
    start: float
    """The later of that and the period's first instant."""
    end: float
    """Exclusive."""


class Spans:
    """The spans of a period. A window that crosses midnight belongs to the day on which it opens."""

    def __init__(self, period: Period) -> None:
        self.zone = period.timezone or ZoneInfo("UTC")
        self.window = period.between or _ALL_DAY
        self.days = period.days or range(7)
        self.unbroken = self.window == _ALL_DAY and len(self.days) == 7
        self.first_day, self.last_day = 2, LAST_DAY
        self.start, self.end = -inf, inf
        """The first instant and the end of the whole period."""
        if period.start:
            self._start_at(period.start)
        if period.until and period.until.toordinal() < LAST_DAY:
            self._end_at(period.until)

    def _start_at(self, start: date) -> None:
        self.first_day = min(start.toordinal(), LAST_DAY + 1)
        if isinstance(start, datetime) and self.first_day <= LAST_DAY:
            self.start = instant_of(start, self.zone)
            self.first_day = day_of(self.start, self.zone) - 1
        else:
            self.start = fixed_time(self.first_day, self.window.start, self.zone)

    def _end_at(self, until: date) -> None:
        if isinstance(until, datetime):
            self.end = instant_of(until, self.zone) // 1 + 1
            self.last_day = day_of(self.end, self.zone)
        else:
            self.last_day = until.toordinal()
            self.end = self._closes(self.last_day)

    def _closes(self, day: int) -> int:
        return fixed_time(day + self.window.overnight, self.window.end, self.zone)

    def on(self, day: int) -> Span:
        """The window that opens on a day, whichever day of the week that is."""
        opens = fixed_time(day, self.window.start, self.zone)
        return Span(day, opens, max(opens, self.start), min(self._closes(day), self.end))

    def days_from(self, instant: float, limit: float) -> range:
        """The days whose windows might lie between two instants."""
        reaches_back = self.window.overnight and self.window.end != time()
        last = self.last_day if limit == inf else min(self.last_day, day_of(limit, self.zone))
        return range(max(self.first_day, day_of(instant, self.zone) - reaches_back), last + 1)

    def allows(self, day: int) -> bool:
        """Whether a window opens on this day of the week."""
        return (day - 1) % 7 in self.days

    def covering(self, instant: float) -> Iterator[Span]:
        """The span that holds an instant, if one does."""
        if self.start <= instant < self.end:
            spans = (self.on(day) for day in self.days_from(instant, instant) if self.allows(day))
            yield from (span for span in spans if span.start <= instant < span.end)

    def end_of(self, instant: float) -> float | None:
        """When the stretch that holds an instant ends, or None if it is in none."""
        for span in self.covering(instant):
            return self.end if self.unbroken else span.end
        return None
