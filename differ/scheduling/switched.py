"""A job's timetable as its switches and edits leave it: some schedules off, and others on only from some time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime

from differ.config.site import LoadedJob
from differ.scheduling.recurrence import Recurrence
from differ.scheduling.timetable import Occurrence, Timetable


class SwitchedTimetable:
    def __init__(self, job: LoadedJob, on_after: Mapping[str, datetime]) -> None:
        """`on_after` names the schedules that are on, each with the moment after which it fires."""
        self._job = job
        self._on_after = on_after
        self._tables = {name: Timetable.of(job, [name]) for name in on_after}
        self._known: tuple[datetime, Occurrence | None] | None = None

    def next(self, after: datetime) -> Occurrence | None:
        # Every listing asks this of every job, and the answer holds until that instant comes.
        if (known := self._known) and known[0] <= after and (known[1] is None or after < known[1].at):
            return known[1]
        found = _meeting([table.next(max(after, self._on_after[name])) for name, table in self._tables.items()], min)
        self._known = after, found
        return found

    def upcoming(self, after: datetime) -> Iterator[Occurrence]:
        while occurrence := self.next(after):
            yield occurrence
            after = occurrence.at

    def previous(self, now: datetime, after: datetime) -> Occurrence | None:
        found = [table.previous(now, max(after, self._on_after[name])) for name, table in self._tables.items()]
        return _meeting(found, max)

    def missed(self, after: datetime, now: datetime, skip_through: datetime) -> Occurrence | None:
        """The latest occurrence since a moment among the schedules whose windows are open now.

        A schedule that skips what it missed counts only from `skip_through`.
        """
        found = []
        for name, table in self._tables.items():
            skips = (self._job.schedules[name].missed or self._job.job.missed) == "skip"
            found.append(table.missed(max(after, self._on_after[name], skip_through if skips else after), now))
        return _meeting(found, max)

    def blacked_out(self, at: datetime) -> bool:
        return Timetable({}, self._job.blackouts).blacked_out(at)

    def is_open(self, schedules: Iterable[str], at: datetime) -> bool:
        """Whether any of these schedules is on and inside its window."""
        on = (name for name in schedules if name in self._on_after and self._on_after[name] < at)
        return not self.blacked_out(at) and any(Recurrence(self._job.schedules[n]).is_open(at.timestamp()) for n in on)


def _meeting(found: list[Occurrence | None], choose: Callable[[Iterable[datetime]], datetime]) -> Occurrence | None:
    """The chosen instant, with all the schedules that meet there."""
    if not (real := [each for each in found if each]):
        return None
    at = choose(each.at for each in real)
    met = [each for each in real if each.at == at]
    return Occurrence(at, tuple(each.schedules[0] for each in met), met[0].zone)
