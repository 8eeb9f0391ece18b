"""Five-field cron expressions. croniter expands each field, after checks that are stricter than its own."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from differ.config.times import WEEKDAYS
from importer.databases.values import MONTHS
from importer.wording import quote

_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_ITEM = re.compile(r"(?:\*|(\w{1,9})(?:-(\w{1,9}))?)(?:/(\d{1,4}))?", re.ASCII)
_NTH = re.compile(r"(\w{1,9})#([1-5l])|(\d)l|l(\d)", re.ASCII)
LAST = -1
"""Stands for the last day, or the last such weekday, of a month."""


@dataclass(frozen=True, slots=True)
class _Field:
    title: str
    low: int
    high: int
    names: tuple[str, ...] = ()

    def number(self, word: str) -> int:
        for index, name in enumerate(self.names):
            if word in (name.lower(), name[:3].lower()):
                return self.low + index
        if not word.isdecimal() or not self.low <= int(word) <= self.high:
            raise ValueError(f"the {self.title} cannot be {quote(word)}; it runs from {self.low} to {self.high}")
        return int(word)

    def ranges(self, item: str) -> str:
        """An item as a rising range or a list of numbers, which are the forms that croniter is sure to read right."""
        match = _ITEM.fullmatch(item)
        if not match:
            raise ValueError(f"the {self.title} cannot be {quote(item)}; write *, 5, 1-5, */5 or a list of them")
        step = int(match[3] or 1)
        cycle = len(self.names) or self.high - self.low + 1
        if not 1 <= step <= cycle:
            raise ValueError(f"the {self.title} cannot step by {step}; for a longer interval use the key every")
        first = self.number(match[1]) if match[1] else self.low
        last = self.number(match[2]) if match[2] else first if match[1] and not match[3] else self.high
        if first > last:
            return ",".join(str((n - self.low) % cycle + self.low) for n in range(first, last + cycle + 1, step))
        return str(first) if first + step > last else f"{first}-{last}/{step}"

    def expand(self, items: list[str]) -> tuple[int, ...]:
        return _expand(self, ",".join(map(self.ranges, items))) if items else ()


_FIELDS = _MINUTE, _HOUR, _DAY, _MONTH, _WEEKDAY = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31),
    _Field("month", 1, 12, MONTHS),
    _Field("day of the week", 0, 7, (WEEKDAYS[-1], *WEEKDAYS[:-1])),
)


@lru_cache(maxsize=4096)
def _expand(field: _Field, ranges: str) -> tuple[int, ...]:
    from croniter import croniter  # slow to import, and many sites have no cron schedule

    expression = " ".join(ranges if other is field else "*" for other in _FIELDS)
    values = croniter.expand(expression)[0][_FIELDS.index(field)]
    return tuple(range(field.low, field.high + 1)) if values == ["*"] else tuple(sorted(map(int, values)))


def _from_monday(day: int) -> int:
    return (day - 1) % 7


@dataclass(frozen=True, slots=True)
class Cron:
    """An expression and the values that it allows. Weekdays count from Monday's 0; empty day fields were *."""

    text: str
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    months: tuple[int, ...]
    days: tuple[int, ...]
    weekdays: tuple[int, ...]
    nth_weekdays: tuple[tuple[int, int], ...]
    """Pairs of a number and a weekday, such as (2, 0) for the month's second Monday."""
    periodic: bool
    """The minute or hour starts with *, so it counts real time through a change of the clocks."""

    @classmethod
    def parse(cls, value: object) -> "Cron":
        """Read an expression. Raises ValueError, with a message for the user."""
        if isinstance(value, Cron):
            return value
        try:
            return _parse(" ".join(str(value).lower().split()).replace(", ", ","))
        except ValueError as error:
            raise ValueError(f"{quote(value)} is not a usable cron expression: {error}") from None

    def falls_on(self, day: date) -> bool:
        """Whether it fires on this day. When both day fields are given, either will do."""
        if day.month not in self.months:
            return False
        if not (self.days or self.weekdays or self.nth_weekdays) or day.day in self.days:
            return True
        weekday = day.weekday()
        if weekday in self.weekdays or ((day.day + 6) // 7, weekday) in self.nth_weekdays:
            return True
        left = monthrange(day.year, day.month)[1] - day.day
        return (left == 0 and LAST in self.days) or (left < 7 and (LAST, weekday) in self.nth_weekdays)

    def __str__(self) -> str:
        return self.text


def _weekdays(items: list[str]) -> tuple[tuple[int, ...], tuple[tuple[int, int], ...]]:
    plain, nth = [], set()
    for item in items:
        if match := _NTH.fullmatch(item):
            which = int(match[2]) if match[2] and match[2] != "l" else LAST
            nth.add((which, _from_monday(_WEEKDAY.number(match[1] or match[3] or match[4]))))
        else:
            plain.append(item)
    return tuple(sorted(set(map(_from_monday, _WEEKDAY.expand(plain))))), tuple(sorted(nth))


@lru_cache(maxsize=4096)
def _parse(text: str) -> Cron:
    if len(text) > 1000:
        raise ValueError("it is longer than 1,000 characters")
    fields = [field.split(",") for field in _ALIASES.get(text, text).split()]
    if len(fields) != 5:
        remedy = "; for seconds use the key every" if len(fields) > 5 else ""
        raise ValueError(f"it needs five fields (minute, hour, day, month, weekday) and has {len(fields)}{remedy}")
    minute, hour, day, month, weekday = fields
    day, weekday = ([] if field in (["*"], ["?"]) else field for field in (day, weekday))
    cron = Cron(
        text,
        _MINUTE.expand(minute),
        _HOUR.expand(hour),
        _MONTH.expand(month),
        _DAY.expand([item for item in day if item != "l"]) + ((LAST,) if "l" in day else ()),
        *_weekdays(weekday),
        periodic=minute[0].startswith("*") or hour[0].startswith("*"),
    )
    if cron.days and not weekday and min(cron.days) > max(monthrange(2000, month)[1] for month in cron.months):
        raise ValueError("no month that it names has that day, so it would never fire; L is a month's last day")
    return cron
