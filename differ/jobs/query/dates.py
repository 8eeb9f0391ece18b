"""Relative dates, such as "last 30 days", and the stretch of time that each means at a given moment."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Annotated, Any, Literal, NamedTuple, Self

from dateutil.relativedelta import relativedelta
from pydantic import BeforeValidator, Field, model_validator

from differ.config.settings import FiscalYear
from differ.config.times import MonthDay
from importer.definition import Model

Relation = Literal["this", "last", "next", "older_than", "in"]
Unit = Literal["hour", "day", "week", "month", "year", "fiscal_year", "fiscal_period"]

_DAYS = {"today": "this", "yesterday": "last", "tomorrow": "next"}
_RELATIVE = re.compile(
    r"(?:in the )?(?P<relation>this|last|next|older than) (?:(?P<count>\d+) )?"
    r"(?P<unit>hour|day|week|month|year|fiscal year|fiscal period)s?"
)
_FISCAL = re.compile(r"(?:in )?(?:fiscal period (?P<period>\d+)(?: of |$))?(?:(?:fiscal year )?(?P<year>\d{4}))?")
_NEW_YEAR = MonthDay(1, 1)
_MOST = {"hour": 100_000, "day": 100_000, "week": 10_000, "month": 6_000}


class Span(NamedTuple):
    """From `start` up to, but not including, `end`. Both are in UTC, and a span with no start reaches back for ever."""

    start: datetime | None
    end: datetime

    def holds(self, value: date, zone: tzinfo) -> bool:
        """Whether a moment, or any part of a day, is inside. One with no zone of its own is read in `zone`."""
        if isinstance(value, datetime):
            moment = value if value.tzinfo else value.replace(tzinfo=zone)
            return moment < self.end and (self.start is None or self.start <= moment)
        begun = self.start is None or self.start.astimezone(zone).date() <= value
        return begun and datetime.combine(value, time(), zone) < self.end

    def words(self, zone: tzinfo) -> str:
        start, end = (at and f"{at.astimezone(zone):%Y-%m-%d %H:%M}" for at in self)
        return f"{f'from {start} to just ' if start else ''}before {end} ({zone})"


class RelativeDate(Model):
    """A stretch of time that moves with the clock."""

    relation: Relation
    """this, last or next; older_than; or in, for a fiscal year or period given by its number."""
    unit: Unit
    """What is counted."""
    count: int | None = Field(default=None, ge=1)
    """How many units from now. Without it, this, last and next mean one whole calendar unit."""
    year: int | None = Field(default=None, ge=1000, le=9000)
    """With in: the fiscal year. For a period, the default is the current year."""
    period: int | None = Field(default=None, ge=1, le=12)
    """With in: the fiscal period."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.relation == "in":
            number = {"fiscal_year": self.year and not self.period, "fiscal_period": self.period}.get(self.unit)
            if not number or self.count:
                raise ValueError("in takes a fiscal_year with its year, or a fiscal_period with its period")
        elif self.year or self.period:
            raise ValueError("year and period go with the relation in")
        if self.relation == "this" and self.count:
            raise ValueError("this takes no count; write last or next")
        if self.relation == "older_than" and not self.count:
            raise ValueError("older than needs a count, as in older than 6 months")
        if (self.count or 0) > _MOST.get(self.unit, 500):
            raise ValueError(f"{self} reaches too far from now")
        return self

    def __str__(self) -> str:
        if self.relation == "in":
            parts = (self.period and f"fiscal period {self.period}", self.year and f"fiscal year {self.year}")
            return "in " + " of ".join(part for part in parts if part)
        if self.unit == "day" and not self.count:
            return next(word for word, relation in _DAYS.items() if relation == self.relation)
        words = (self.relation, self.count, self.unit + ("s" if (self.count or 1) > 1 else ""))
        return " ".join(str(word) for word in words if word).replace("_", " ")

    def span(self, now: datetime, zone: tzinfo, fiscal: FiscalYear) -> Span:
        """What it means at this moment, on the calendar of `zone`."""
        calendar = _Calendar(now, zone, fiscal)
        if self.relation == "in":
            return calendar.fiscal(self.year, self.period)
        if not self.count:
            offset = {"last": -1, "this": 0, "next": 1}[self.relation]
            return Span(calendar.start(self.unit, offset), calendar.start(self.unit, offset + 1))
        if self.relation == "older_than":
            return Span(None, calendar.ago(self.unit, self.count))
        if self.relation == "last":
            return Span(calendar.ago(self.unit, self.count), calendar.start(self.unit, 0) if self._fiscal else now)
        return Span(calendar.start(self.unit, 1) if self._fiscal else now, calendar.ahead(self.unit, self.count))

    @property
    def _fiscal(self) -> bool:
        return self.unit.startswith("fiscal")


def _from_phrase(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    phrase = " ".join(re.split(r"[\s_]+", value.strip().lower()))
    if phrase in _DAYS:
        return {"relation": _DAYS[phrase], "unit": "day"}
    if match := _RELATIVE.fullmatch(phrase):
        if phrase.endswith("s") and not match["count"]:
            raise ValueError(f"{value!r} does not say how many; write last 3 days, for example")
        return {name: text.replace(" ", "_") for name, text in match.groupdict().items() if text}
    if "fiscal" in phrase and (match := _FISCAL.fullmatch(phrase)):
        return {"relation": "in", "unit": "fiscal_period" if match["period"] else "fiscal_year", **match.groupdict()}
    raise ValueError(
        f"{value!r} is not a relative date; write today, yesterday, this year, last 30 days, next 2 weeks, "
        "older than 6 months, last fiscal year, in fiscal year 2027 or in fiscal period 3, for example"
    )


When = Annotated[RelativeDate, BeforeValidator(_from_phrase, json_schema_input_type=RelativeDate | str)]
"""A relative date, given in its parts or as the phrase that `str` makes of it."""


class _Calendar:
    """Hours count real time. Every other unit counts whole local days."""

    def __init__(self, now: datetime, zone: tzinfo, fiscal: FiscalYear) -> None:
        self._now = now.astimezone(UTC)
        self._zone = zone
        self._today = now.astimezone(zone).date()
        self._fiscal = fiscal
        self._months = {"month": 1, "year": 12, "fiscal_year": 12, "fiscal_period": 12 // fiscal.periods}

    def start(self, unit: Unit, offset: int) -> datetime:
        """The start of the unit that lies `offset` units from the current one."""
        if unit == "hour":
            hour = self._now.astimezone(self._zone).replace(minute=0, second=0, microsecond=0)
            return hour.astimezone(UTC) + timedelta(hours=offset)
        if unit in ("day", "week"):
            first = self._today - timedelta(days=self._today.weekday() if unit == "week" else 0)
        else:
            opens = self._fiscal.start if unit.startswith("fiscal") else _NEW_YEAR
            month = self._today - timedelta(days=opens.day - 1)
            first = month - relativedelta(months=(month.month - opens.month) % self._months[unit], day=opens.day)
        return self._midnight(self._shift(first, unit, offset))

    def ago(self, unit: Unit, count: int) -> datetime:
        if unit == "hour":
            return self._now - timedelta(hours=count)
        if unit.startswith("fiscal"):
            return self.start(unit, -count)
        return self._midnight(self._shift(self._today, unit, -count))

    def ahead(self, unit: Unit, count: int) -> datetime:
        if unit == "hour":
            return self._now + timedelta(hours=count)
        if unit.startswith("fiscal"):
            return self.start(unit, count + 1)
        return self._midnight(self._shift(self._today, unit, count) + timedelta(days=1))

    def fiscal(self, year: int | None, period: int | None) -> Span:
        """A fiscal year by its name, or one of its periods."""
        first = self.start("fiscal_year", 0).astimezone(self._zone).date()
        if year:
            named_for_next = self._fiscal.named_after == "end" and self._fiscal.start != _NEW_YEAR
            first = first.replace(year=year - named_for_next)
        unit: Unit = "fiscal_period" if period else "fiscal_year"
        first = self._shift(first, unit, (period or 1) - 1)
        return Span(self._midnight(first), self._midnight(self._shift(first, unit, 1)))

    def _shift(self, day: date, unit: Unit, count: int) -> date:
        if unit in ("day", "week"):
            return day + timedelta(days=count * (7 if unit == "week" else 1))
        return day + relativedelta(months=count * self._months[unit])

    def _midnight(self, day: date) -> datetime:
        return datetime.combine(day, time(), self._zone).astimezone(UTC)
