"""Lengths of time in config files: the importer's fixed durations, and intervals that follow the calendar."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from importer.durations import amounts, format_duration, parse_duration, spell_duration
from importer.wording import quote

__all__ = ["Interval", "format_duration", "parse_duration", "spell_duration"]

Unit = Literal["second", "day", "week", "month", "year"]


@dataclass(frozen=True, slots=True)
class Interval:
    """How often a schedule repeats. Seconds are real time; the other units follow the calendar."""

    count: int
    unit: Unit

    @classmethod
    def parse(cls, value: object) -> "Interval":
        """Read a duration, or a whole number of months or years."""
        if isinstance(value, Interval):
            return value
        (number, unit), *others = amounts(value)
        if unit in ("month", "year") and not others:
            if not number.is_integer() or not 1 <= number <= (1200 if unit == "month" else 100):
                raise ValueError(f"{quote(value)} must be a whole number of {unit}s, from 1 {unit} to 100 years")
            return cls(int(number), "month" if unit == "month" else "year")
        length = parse_duration(value)
        if not length or length.microseconds:
            raise ValueError(f"{quote(value)} is not a whole number of seconds; the shortest interval is 1s")
        if length.seconds:
            return cls(int(length.total_seconds()), "second")
        return cls(length.days // 7, "week") if unit == "week" and not length.days % 7 else cls(length.days, "day")

    def __str__(self) -> str:
        if self.unit == "second":
            return format_duration(timedelta(seconds=self.count))
        return f"{self.count}{'mo' if self.unit == 'month' else self.unit[0]}"
