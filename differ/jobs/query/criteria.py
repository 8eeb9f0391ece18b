"""Conditions on a record. They are data, tested here and never turned into SQL, so they mean the same on any engine."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, time, tzinfo
from decimal import Decimal
from typing import Any, NamedTuple, Self

from pydantic import Field, model_validator

from differ.config.settings import FiscalYear
from differ.config.values import FreeText
from differ.jobs.query.dates import When
from differ.jobs.sheets import as_text
from importer.databases.contract import Row
from importer.databases.values import placed
from importer.definition import Model
from importer.wording import FLAGS

Test = Callable[[Row], bool]

_ORDERINGS = {"above": operator.gt, "below": operator.lt, "at_least": operator.ge, "at_most": operator.le}
_TESTS = ("when", "equals", "not_equals", "contains", "empty", *_ORDERINGS)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:$|[ T]\d)")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WRITTEN_DATE = re.compile(
    r"\s*(?:\d\d?([/.-])\d\d?\1\d{4}|\d\d?/\d\d?/\d\d|\d{4}([/.-])\d\d?\2\d\d?"
    rf"|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})\b",
    re.IGNORECASE,
)


class DateContext(NamedTuple):
    """The moment and the calendar that relative dates start from."""

    now: datetime
    zone: tzinfo
    fiscal: FiscalYear


class Criterion(Model):
    """Tests on one column, all of which must hold, or a choice of criteria. NULL passes no test but `empty`."""

    column: str | None = None
    """The column to test."""
    when: When | None = None
    """A relative date, such as today or last 30 days."""
    equals: tuple[FreeText, ...] | None = Field(default=None, min_length=1)
    """A value, or a list of which it must be one."""
    not_equals: tuple[FreeText, ...] | None = Field(default=None, min_length=1)
    """A value, or a list of which it must be none."""
    above: str | None = None
    """A number, date or text that it must exceed."""
    below: str | None = None
    """A number, date or text that it must stay under."""
    at_least: str | None = None
    """The lowest value."""
    at_most: str | None = None
    """The highest value."""
    contains: str | None = None
    """Text that it must hold, in any letter case."""
    empty: bool | None = None
    """Whether it must be NULL or blank, or must not be."""
    any: tuple["Criterion", ...] = ()
    """Instead of a column: criteria of which one must hold."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.any and (self.column or self._tests):
            raise ValueError("any stands alone; put the column and its tests in the criteria under it")
        if not self.any and not (self.column and self._tests):
            raise ValueError(f"a criterion needs a column and a test: {', '.join(_TESTS)}")
        return self

    @model_validator(mode="after")
    def _dates_in_order(self) -> Self:
        """Any other form of a date would be put in order as text."""
        for name in _ORDERINGS:
            if (wanted := getattr(self, name)) and _WRITTEN_DATE.match(wanted):
                _as_date(wanted)
        return self

    @property
    def _tests(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _TESTS if getattr(self, name) is not None}

    @property
    def lacks_a_value(self) -> bool:
        """Whether it compares with empty text, which nearly every row would pass, or none."""
        values = (
            value for wanted in self._tests.values() for value in (wanted if isinstance(wanted, tuple) else [wanted])
        )
        return any(map(_blank, values))

    def leaves(self) -> Iterator["Criterion"]:
        """Itself, or the criteria under `any`."""
        if self.column:
            yield self
        for choice in self.any:
            yield from choice.leaves()

    def __str__(self) -> str:
        if self.any:
            return f"({' or '.join(map(str, self.any))})"
        return " and ".join(f"{self.column} {_in_words(name, wanted)}" for name, wanted in self._tests.items())

    def test(self, columns: Sequence[str], date_context: DateContext, stored_in: tzinfo | None = None) -> Test:
        """The test for a row of these lower-case columns. A value that it cannot compare raises ValueError.

        `stored_in` is the zone of the row's timestamps that carry none, if that is not that of `date_context`.
        """
        if not self.column:
            choices = [choice.test(columns, date_context, stored_in) for choice in self.any]
            return lambda record: any(choice(record) for choice in choices)
        index = columns.index(self.column.lower())
        tests = [_value_test(name, wanted, date_context) for name, wanted in self._tests.items()]
        null_passes = self._tests == {"empty": True}

        def holds(record: Row) -> bool:
            value = record[index]
            try:
                if stored_in and self.when and isinstance(value, str) and not _blank(value):
                    value = _as_date(value)
                if stored_in and isinstance(value, datetime):
                    value = placed(value, stored_in)
                return null_passes if value is None else all(test(value) for test in tests)
            except ValueError as error:
                raise ValueError(f"{self.column}: {error}") from None

        return holds


def matcher(
    criteria: Sequence[Criterion], columns: Sequence[str], date_context: DateContext, stored_in: tzinfo | None
) -> Test:
    """The test that a record meets all the criteria."""
    tests = [criterion.test(columns, date_context, stored_in) for criterion in criteria]
    return lambda record: all(test(record) for test in tests)


def _in_words(name: str, wanted: Any) -> str:
    match name:
        case "when":
            return f"is {'in the ' if wanted.count and wanted.relation != 'older_than' else ''}{wanted}"
        case "empty":
            return "is empty" if wanted else "is not empty"
        case "equals":
            return f"is {' or '.join(wanted)}"
        case "not_equals":
            return f"is not {' or '.join(wanted)}"
        case "contains":
            return f"contains {wanted}"
    return f"is {name.replace('_', ' ')} {wanted}"


def _value_test(name: str, wanted: Any, date_context: DateContext) -> Callable[[Any], bool]:
    zone = date_context.zone
    match name:
        case "when":
            span = wanted.span(*date_context)
            return lambda value: not _blank(value) and span.holds(_as_date(value), zone)
        case "empty":
            return lambda value: _blank(value) == wanted
        case "contains":
            return lambda value: wanted.casefold() in as_text(value).casefold()
        case "equals" | "not_equals":
            return lambda value: any(operator.eq(*_alike(value, one, zone)) for one in wanted) == (name == "equals")
    return lambda value: not _blank(value) and _ORDERINGS[name](*_alike(_ordered(value, wanted), wanted, zone))


def _blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()


def _as_date(value: object) -> date:
    """SQLite and CSV give dates as text. Only the ISO form is read, since 01/02/2027 has two meanings."""
    if isinstance(value, date):
        return value
    try:
        text = value.strip() if isinstance(value, str) else ""
        return date.fromisoformat(text) if len(text) <= len("2027-01-04") else datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{as_text(value)!r} is not a date in the form 2027-01-04 or 2027-01-04 09:30") from None


def _as_number(value: object) -> Decimal:
    try:
        if (number := Decimal(str(value))).is_finite():
            return number
    except ArithmeticError:
        pass
    raise ValueError(f"{as_text(value)!r} is not a number")


def _ordered(value: object, wanted: str) -> object:
    """Text beside a number or a date is put in order as one, so that a CSV file's 9 is below 10."""
    if isinstance(value, str):
        for convert in (_as_number, _as_date):
            try:
                convert(wanted)
            except ValueError:
                continue
            return convert(value)
    return value


def _alike(value: object, wanted: str, zone: tzinfo) -> tuple[Any, Any]:
    """A record's value and a criterion's text, in one type."""
    match value:
        case bool():
            if wanted.lower() not in FLAGS:
                raise ValueError(f"{wanted!r} is not true or false")
            return value, FLAGS[wanted.lower()]
        case int() | float() | Decimal():
            return _as_number(value), _as_number(wanted)
        case date():
            pair = [_local(value, zone), _local(_as_date(wanted), zone)]
            if not all(isinstance(one, datetime) for one in pair):
                pair = [one.date() if isinstance(one, datetime) else one for one in pair]
            return pair[0], pair[1]
        case time():
            return value.replace(tzinfo=None), time.fromisoformat(wanted.zfill(len("09:30"))).replace(tzinfo=None)
        case str() if _ISO_DATE.match(value) and _WRITTEN_DATE.match(wanted):
            _as_date(wanted)  # In any other form it could never be equal.
    return as_text(value).rstrip(), wanted.rstrip()


def _local(value: date, zone: tzinfo) -> date:
    return value.astimezone(zone).replace(tzinfo=None) if isinstance(value, datetime) and value.tzinfo else value
