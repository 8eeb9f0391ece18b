"""When a job runs: its active schedules together, less its blackouts. It reads no clock."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from math import ceil, floor, inf
from zoneinfo import ZoneInfo

from differ.config.schedule import Blackout, Schedule
from differ.config.site import LoadedJob
from differ.scheduling.recurrence import Recurrence
from differ.scheduling.spans import Spans

_MOST_BLOCKED = 400
"""Blackouts repeat weekly, apart from the clocks' changes. So a schedule that each has blocked this many times in a row
stays blocked until one of them ends."""
_LAST_INSTANT = datetime(9999, 12, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True, slots=True)
class Occurrence:
    """An instant at which a job is due."""

    at: datetime
    """In UTC."""
    schedules: tuple[str, ...]
    """The schedules that meet here."""
    zone: ZoneInfo
    """The zone of the first of them."""

    @property
    def local(self) -> datetime:
        """The instant in its schedule's zone."""
        return self.at.astimezone(self.zone)


class Timetable:
    """Every instant is a whole second. A schedule or blackout that names no zone is in UTC."""

    def __init__(self, schedules: Mapping[str, Schedule], blackouts: Iterable[Blackout] = ()) -> None:
        self._recurrences = {name: Recurrence(schedule) for name, schedule in schedules.items()}
        self._blackouts = [Spans(blackout) for blackout in blackouts]

    @classmethod
    def of(cls, job: LoadedJob, active: Collection[str] | None = None) -> "Timetable":
        """The timetable of a job's active schedules: those named, or else those that its definition has on."""
        on = {name: s for name, s in job.schedules.items() if (s.active if active is None else name in active)}
        return cls(on, job.blackouts)

    def next(self, after: datetime) -> Occurrence | None:
        """The first occurrence later than an instant, or None if there will never be one."""
        return next(self.upcoming(after), None)

    def upcoming(self, after: datetime) -> Iterator[Occurrence]:
        """The occurrences later than an instant, in order."""
        due = {name: self._first(each, floor(after.timestamp()) + 1) for name, each in self._recurrences.items()}
        while (instant := min((at for at in due.values() if at is not None), default=None)) is not None:
            occurrence = self._occurrence(instant, due)
            yield occurrence
            due.update({name: self._first(self._recurrences[name], instant + 1) for name in occurrence.schedules})

    def previous(self, at_or_before: datetime, after: datetime | None = None) -> Occurrence | None:
        """The latest occurrence up to and including an instant, and later than `after`."""
        return self._latest(self._recurrences, after, at_or_before)

    def missed(self, since: datetime, now: datetime) -> Occurrence | None:
        """The one run that makes up for those due since an instant.

        It is the latest of them. There is none during a blackout, or from a schedule whose window is closed now.
        """
        if self.blacked_out(now):
            return None
        names = (name for name, each in self._recurrences.items() if each.is_open(now.timestamp()))
        return self._latest(names, since, now)

    def blacked_out(self, at: datetime) -> bool:
        """Whether a blackout covers an instant."""
        return self._cover(at.timestamp()) is not None

    def _occurrence(self, instant: int, due: Mapping[str, int | None]) -> Occurrence:
        names = tuple(name for name, at in due.items() if at == instant)
        return Occurrence(datetime.fromtimestamp(instant, UTC), names, self._recurrences[names[0]].zone)

    def _cover(self, instant: float) -> float | None:
        """How far the blackouts that cover an instant reach."""
        return max((end for blackout in self._blackouts if (end := blackout.end_of(instant))), default=None)

    def _first(self, recurrence: Recurrence, earliest: float, limit: float = inf) -> int | None:
        """A schedule's first instant outside the blackouts."""
        stopped, since = 0, earliest
        while earliest <= min(limit, _LAST_INSTANT):
            instant = recurrence.first(ceil(earliest), limit)
            if instant is None or (end := self._cover(instant)) is None:
                return instant
            earliest, stopped = end, stopped + 1
            if stopped > _MOST_BLOCKED * sum(
                blackout.start <= instant and since < blackout.end for blackout in self._blackouts
            ):
                # Nothing can change until a blackout that has been stopping it comes to its last day.
                ends = (blackout.end for blackout in self._blackouts if blackout.end > since)
                earliest = since = max(earliest, min(ends, default=inf))
                stopped = 0
        return None

    def _latest(self, names: Iterable[str], after: datetime | None, limit: datetime) -> Occurrence | None:
        earliest = floor(after.timestamp()) + 1 if after else 0
        due = {name: self._last(self._recurrences[name], earliest, floor(limit.timestamp())) for name in names}
        instant = max((at for at in due.values() if at is not None), default=None)
        return None if instant is None else self._occurrence(instant, due)

    def _last(self, recurrence: Recurrence, earliest: int, limit: int) -> int | None:
        """A schedule's last instant in a stretch, found by bisection, since a schedule can only look forward."""
        found, reach = None, 64
        while found is None:
            start = max(earliest, limit - reach)
            found, reach = self._first(recurrence, start, limit), reach * 32
            if found is None and start == earliest:
                return None
        while (later := self._first(recurrence, found + 1, limit)) is not None:
            middle = (later + limit + 1) // 2
            beyond = self._first(recurrence, middle, limit)
            found, limit = (later, middle - 1) if beyond is None else (beyond, limit)
        return found
