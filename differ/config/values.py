"""The types of the values in config files. Each reads text, writes it back, and describes itself in JSON Schema."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, GetCoreSchemaHandler, GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema

from differ.config.cron import Cron
from differ.config.durations import Interval, format_duration, parse_duration
from differ.config.times import (
    MonthDay,
    Window,
    format_date,
    format_time,
    format_weekdays,
    parse_date,
    parse_time,
    parse_weekdays,
    parse_zone,
)
from importer.databases.url import check_web_address
from importer.wording import quote

FREE_TEXT = "free text"

_BYTES = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30}


def as_text(parse: Callable[[Any], Any], show: Callable[[Any], Any] = str) -> GetPydanticSchema:
    """Annotates a type that one function reads from text and another writes back."""
    writer = core_schema.plain_serializer_function_ser_schema(lambda value: show(value), when_used="json")
    return GetPydanticSchema(
        lambda _type, _handler: core_schema.no_info_plain_validator_function(parse, serialization=writer),
        lambda _schema, _handler: {"type": "string"},
    )


@dataclass(frozen=True)
class Shorthand:
    """Puts a value that was given in place of a model under one of the model's keys."""

    key: str

    def __call__(self, value: object) -> object:
        return {self.key: value} if isinstance(value, str | int | list) else value


def shorthand(key: str) -> BeforeValidator:
    """Annotates a model for which a single value stands for one of its keys."""
    return BeforeValidator(Shorthand(key))


@dataclass(frozen=True)
class OrKeys:
    """Annotates a type that is read from text, and may also be written as the keys of a model."""

    model: type[BaseModel]
    convert: Callable[[Any], Any]
    """Makes the type from the model."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        return core_schema.no_info_before_validator_function(self._read, handler(source))

    def _read(self, value: object) -> object:
        return self.convert(self.model.model_validate(value)) if isinstance(value, dict) else value


def _positive(duration: timedelta) -> timedelta:
    if not duration:
        raise ValueError("this duration must be more than zero")
    return duration


def _duration_or_off(value: object) -> timedelta | None:
    try:
        return None if str(value).lower() in ("off", "false") else _positive(parse_duration(value))
    except ValueError as error:
        raise ValueError(f"{error}; or write off") from None


def _size(value: object) -> int:
    match = re.fullmatch(r"(\d{1,12}) ?(?:([kmg])i?)?b?", str(value).strip().lower(), re.ASCII)
    if not match or not int(match[1]):
        raise ValueError(f"{quote(value)} is not a size; write one such as 500KB or 20MB")
    return int(match[1]) * _BYTES[match[2] or ""]


def _address(value: str) -> str:
    mailbox = r"[^\s@<>,;]+@[^\s@<>,;]+"
    if len(value) > 320 or not re.fullmatch(rf"{mailbox}|[^@<>\r\n]*<{mailbox}>", value):
        raise ValueError(f"{quote(value)} is not a mail address; write name@example.edu, and several as a list")
    return value


def check_name(value: str) -> str:
    """Raises ValueError unless this can name a job or a schedule."""
    if not re.fullmatch(r"\w(?:[\w .:()&+-]{0,98}[\w)])?", value):
        raise ValueError(f"{quote(value)} cannot be a name; use up to 100 letters, digits, hyphens, dots and spaces")
    return value


Duration = Annotated[timedelta, as_text(parse_duration, format_duration)]
PositiveDuration = Annotated[Duration, AfterValidator(_positive)]
Zone = Annotated[ZoneInfo, as_text(parse_zone)]
TimeOfDay = Annotated[time, as_text(parse_time, format_time)]
DateOrTime = Annotated[date, as_text(parse_date, format_date)]
"""A date, or a datetime if a time of day was given."""
Between = Annotated[Window, as_text(Window.parse)]
Every = Annotated[Interval, as_text(Interval.parse)]
CronExpression = Annotated[Cron, as_text(Cron.parse)]
DayOfYear = Annotated[MonthDay, as_text(MonthDay.parse)]
Weekdays = Annotated[
    tuple[int, ...],
    as_text(parse_weekdays, format_weekdays),
    WithJsonSchema({"type": "array", "items": {"type": "string"}}),
]
"""Days of the week, from Monday's 0."""
FreeText = Annotated[str, FREE_TEXT]
"""An item of a list of the user's data. Where one value is given for the list, its commas do not split it."""
DurationOrOff = Annotated[
    timedelta | None, as_text(_duration_or_off, lambda value: format_duration(value) if value else "off")
]
Size = Annotated[int, as_text(_size)]
MailAddress = Annotated[str, AfterValidator(_address)]
WebAddress = Annotated[str, AfterValidator(check_web_address)]
Name = Annotated[str, AfterValidator(check_name)]
"""The name of a job or a schedule, which has to be usable in a command and in a page's address."""
