"""What a schedule and a blackout say."""

from datetime import date, datetime, time
from typing import Literal, Self

from pydantic import Field, model_validator

from differ.config.errors import InvalidKeyError
from differ.config.times import format_date, format_time
from differ.config.values import Between, CronExpression, DateOrTime, Every, TimeOfDay, Weekdays, Zone
from importer.definition import Model

Missed = Literal["run_once", "skip"]


class Period(Model):
    """Some hours of some days. A window that crosses midnight belongs to the day on which it opens."""

    between: Between | None = None
    """The hours, such as 06:30-18:00. The end is exclusive."""
    days: Weekdays | None = None
    """The days of the week, such as mon-fri."""
    start: DateOrTime | None = Field(default=None, alias="from")
    """The first day, or the first instant if it has a time."""
    until: DateOrTime | None = None
    """The last day, or the last instant if it has a time."""
    timezone: Zone | None = None
    """The zone of these times. Default: the job's, or the site's."""
    description: str | None = None
    """A note for people."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.until and _wall(self.until, time.max) < _wall(self.start, time.min):
            raise InvalidKeyError("until", f"{format_date(self.until)} is before from, {format_date(self.start)}")
        return self


def _wall(value: date, default: time) -> datetime:
    return value.replace(tzinfo=None) if isinstance(value, datetime) else datetime.combine(value, default)


class Blackout(Period):
    """A time in which only the runs that a person asks for may start."""

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if not (self.between or self.days or self.start or self.until):
            raise ValueError("this blackout would cover all time; give it between, days, from or until")
        return self


class Schedule(Period):
    """When a job runs: one of every, cron and once, restricted by between, days, from and until."""

    every: Every | None = None
    """An interval, from 1s up to days, weeks, months or years."""
    at: tuple[TimeOfDay, ...] = ()
    """The times of day, for an interval of days or longer. Default: the window's start, or midnight."""
    cron: CronExpression | None = None
    """Five fields, in quotes: minute, hour, day of the month, month, day of the week."""
    once: DateOrTime | None = None
    """One date and time, such as 2027-01-05 09:00."""
    missed: Missed | None = None
    """What to do about its runs that fell due while no server was up. Default: the job's."""
    active: bool = True
    """Whether it fires. enable and disable override this until it is edited."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in ("every", "cron", "once") if getattr(self, kind)]
        if not kinds:
            remedy = "; for a daily run add every: 1d" if self.at else ""
            raise ValueError(f"a schedule needs one of every, cron and once{remedy}")
        if len(kinds) > 1:
            raise InvalidKeyError(kinds[1], f"this schedule has {kinds[0]} already; make {kinds[1]} a second schedule")
        if self.once and not isinstance(self.once, datetime):
            raise InvalidKeyError("once", f"this has no time of day; write it as {self.once} 09:00")
        if self.at and (not self.every or self.every.unit == "second"):
            raise InvalidKeyError("at", "this goes only with every in days, weeks, months or years; try between")
        return self

    @model_validator(mode="after")
    def _can_fire(self) -> Self:
        if not (window := self.between):
            return self
        for moment in self.at:
            if moment not in window:
                raise InvalidKeyError("at", f"{format_time(moment)} is outside {window}, so it would never fire")
        if (cron := self.cron) and not any(time(h, m) in window for h in cron.hours for m in cron.minutes):
            raise InvalidKeyError("cron", f"all of its times are outside {window}, so it would never fire")
        return self
