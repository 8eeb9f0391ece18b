"""Turns what a driver gives into stored forms, and stored forms into parameters and literals.

A column's `type` says how, so that an expression in a selection is enough to read it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Context, Decimal
from functools import cache, partial
from itertools import compress
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from importer.databases import stored
from importer.databases.catalog import Column, Kind
from importer.databases.columns import Values, map_distinct, stored_forms
from importer.databases.generic.backend import Backend, Element

INCOMPARABLE = ("long text", "long bytes", "document", "float4")
"""The types that not every engine can compare in SQL."""

_EXACT = Context(prec=200)
_NUMBER_DIGITS = Context(prec=38)
_PLACE = sa.literal_column("\0", sa.String)
_EPOCH = datetime(1970, 1, 1)
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?")
_NOTHING_TO_ESCAPE = r"\A[0-9A-Za-z ,./:_-]{1,200}\z"
_QUOTED = ("text", "char", "date", "time", "timestamp")
_FEW = 100
_AS_GIVEN: dict[str, Kind] = {
    **dict.fromkeys(("text", "long text", "document"), "text"),
    **dict.fromkeys(("bytes", "long bytes"), "bytes"),
    "boolean": "boolean",
    "float8": "float",
}


def _clock(value: str | time | datetime) -> str:
    iso = str(value)
    return iso.rstrip("0").rstrip(".") if "." in iso else iso


def _instant(value: datetime | int | Decimal) -> str:
    """The stored form of an instant, from a datetime (in UTC if it has no zone) or from the seconds since 1970."""
    if not isinstance(value, datetime):
        value = _EPOCH + timedelta(microseconds=int(value * 10**6))
    return _clock(value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value) + "+00:00"


def _decimal(scale: int | None, value: object) -> str:
    number = Decimal(str(value))
    if scale is not None and number.is_finite():
        number = number.quantize(Decimal(1).scaleb(-scale), context=_EXACT)
    return format(number if number else abs(number), "f")


def _single(value: float | str) -> str:
    with np.errstate(over="ignore"):
        return repr(float(str(np.float32(value))) + 0.0)


_FORMS: dict[str, Callable[[Any], str]] = {
    "char": lambda value: value.rstrip(" "),
    **dict.fromkeys(("integer", "bit"), lambda value: str(int(value))),
    "number": lambda value: _decimal(None, Decimal(str(value)).normalize(_NUMBER_DIGITS)),
    "float4": _single,
    "date": lambda value: value.isoformat()[:10] if isinstance(value, date) else value,
    "time": _clock,
    "timestamp": _clock,
    "instant": _instant,
    "printed": str,
}


@cache
def form_function(type: str | None) -> Callable[[Any], str] | None:
    """The function that gives the stored form of a value of this type, or None if `stored_forms` is enough."""
    name, _, scale = (type or "").rstrip(")").partition("(")
    return partial(_decimal, int(scale) if scale else None) if name == "decimal" else _FORMS.get(name)


def as_forms(type: str | None, values: Values) -> Values:
    """The stored forms of a table's column. A column of a user's query has no such type, and stays as it is."""
    if type in _AS_GIVEN:
        return stored_forms(Column("", _AS_GIVEN[type]), values)
    if not (form := form_function(type)):
        return values
    if isinstance(values, pl.Series):
        return values if type == "integer" else map_distinct(values, form)
    if type == "decimal":  # 3.0 and 3.00 are equal, but have forms of their own.
        return pl.Series([None if value is None else form(value) for value in values], dtype=pl.String)
    known = {value: None if value is None else form(value) for value in set(values)}
    return pl.Series(list(map(known.__getitem__, values)), dtype=pl.String)


def parameter(backend: Backend, column: Column, name: str) -> Element:
    """A parameter for a column. Most are sent as text, which no driver rounds or puts in another time zone."""
    types: dict[str, sa.types.TypeEngine[Any]] = {
        "integer": sa.BigInteger(),
        "bit": sa.BigInteger(),
        "boolean": sa.Boolean(),
        "bytes": sa.LargeBinary(),
        "long bytes": sa.LargeBinary(),
        "long text": sa.UnicodeText(),
    }
    default = sa.Unicode() if column.kind in ("text", "char") else sa.String()
    return backend.typed(column, sa.bindparam(name, type_=types.get(column.type, default)))


def arguments(column: Column, forms: pl.Series) -> list[Any]:
    """The values to bind to a column's `parameter`."""
    if column.kind in ("integer", "boolean", "bytes") or forms.str.starts_with(stored.TAG).any():
        known = {form: stored.value_of(column, form) for form in forms.unique()}
        return list(map(known.__getitem__, forms.to_list()))
    return forms.to_list()


def literals(backend: Backend, column: Column, forms: pl.Series, *, to_store: bool = False) -> pl.Series:
    """A column's stored forms as SQL literals, to compare it with or else `to_store` in it. NULL stays NULL."""
    placed = backend.typed(column, _PLACE)
    template = _PLACE.name if placed is _PLACE else str(placed.compile(dialect=backend.core.dialect))
    before, _, after = template.partition(_PLACE.name)
    if column.kind == "integer" and forms.str.contains("^-?[0-9]+$").all():
        return before + forms + after if before else forms

    def literal(form: str) -> str:
        if column.kind in ("decimal", "float") and _PLAIN_NUMBER.fullmatch(form):
            return form
        value = stored.value_of(column, form)
        if isinstance(value, bytes):
            return backend.binary(value)
        if isinstance(value, int):
            return str(int(value))
        text = backend.text(str(value))
        return text if to_store or form.isascii() else backend.comparable(column, text)

    if column.kind in _QUOTED and len(forms) > _FEW and forms.str.contains(_NOTHING_TO_ESCAPE).all():
        opening, closing = backend.text("0").split("0")
        return before + opening + forms + (closing + after)
    return map_distinct(forms, lambda form: before + literal(form) + after)


def matching(backend: Backend, exprs: Sequence[str], columns: Sequence[Column], rows: pl.DataFrame) -> str:
    """A condition that lets through at least these rows. NULL matches NULL.

    It lets others through where a collation takes two texts for one, or a column cannot be compared.
    """
    given = {
        expr: literals(backend, column, forms)
        for expr, column, forms in zip(exprs, columns, rows.get_columns())
        if column.type not in INCOMPARABLE
    }
    if rows.is_empty() or not given:
        return "1 = 0" if rows.is_empty() else "1 = 1"
    distinct = list(dict.fromkeys(zip(*(column.to_list() for column in given.values()))))
    if not any(column.has_nulls() for column in given.values()):
        return f"({backend.among(list(given), distinct)})"
    alike: dict[tuple[bool, ...], list[tuple[str, ...]]] = defaultdict(list)
    for row in distinct:
        alike[tuple(value is not None for value in row)].append(tuple(filter(None, row)))
    conditions = []
    for has_value, some in alike.items():
        tests = [f"{expr} IS NULL" for expr, has in zip(given, has_value) if not has]
        tests += [backend.among(list(compress(given, has_value)), some)] if any(has_value) else []
        conditions.append(" AND ".join(tests))
    return f"({' OR '.join(conditions)})"
