"""One answer of an API as records of plain values, with what it says about the pages around it."""

import json
import pickle
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import orjson

from importer.databases.api.definition import ApiTable
from importer.wording import quote

Record = dict[str, int | Decimal | str | None]
"""A record's top-level keys. A nested value is JSON text, and true and false are 1 and 0."""

_ABSENT = object()
_LIKE_A_CURSOR = re.compile("next|cursor|continu", re.IGNORECASE)
_MORE = re.compile(
    r"(?:.*\.)?_?(?:next_?(?:link|ur[il]|cursor|token|page_?(?:token|url)?)|has_?(?:more|next_?(?:page)?))"
    r"|(?:.*\.)?(?:_?links|paging|pagination)\.next(?:\.href)?",
    re.IGNORECASE,
)
"""The usual paths at which an answer says that it is not the last."""


@dataclass(frozen=True, slots=True)
class Page:
    """One answer. Pages are kept between runs, for conditional requests, so their records are compressed."""

    packed: bytes
    count: int
    size: int
    """The bytes of the answer."""
    numeric: dict[str, bool]
    """Each key, and whether all its values are numbers that SQLite holds exactly."""
    first: object
    last: object
    """What identifies the first and the last record."""
    total: int | None
    """How many records the API says that all the pages have."""
    next: str | None
    """The next page's cursor or address."""
    more: str | None
    """Where the answer says that a page follows, whether or not the table's paging looks there."""

    def records(self) -> list[Record]:
        records: list[Record] = pickle.loads(zlib.decompress(self.packed))
        return records


def parse_page(body: bytes, table: ApiTable, is_first: bool) -> Page:
    """Raises ValueError, with words that follow the table's name in a message."""
    try:
        answer = json.loads(body, parse_float=Decimal, parse_int=_whole, parse_constant=_refuse)
    except (ValueError, ArithmeticError, RecursionError) as error:
        where = f" at line {error.lineno}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        where = f" (it has {error})" if isinstance(error, FloatingPointError) else where
        what = "HTML or XML" if body.lstrip().startswith(b"<") else f"text that is not valid JSON{where}"
        raise ValueError(f"answered with {what if body else 'nothing'}, where a list of records was expected") from None
    try:
        records = [{key: _plain(value) for key, value in found.items()} for found in _listed(answer, table)]
        orjson.dumps(records, default=_digits)  # refuses half of a surrogate pair, which SQLite cannot hold
    except orjson.JSONEncodeError as error:
        raise ValueError(f"answered with JSON that cannot be stored: {error}") from None
    numeric: dict[str, bool] = {}
    for record in records:
        for key, value in record.items():
            if numeric.get(key, True):
                numeric[key] = value is None or _is_exact_number(value)
    first, last = (_identity(records[end], table) for end in (0, -1)) if records else (None, None)
    packed = zlib.compress(pickle.dumps(records), 1)
    total, following = _total(answer, table), _next(answer, table, is_first)
    return Page(packed, len(records), len(body), numeric, first, last, total, following, _more(answer))


def _whole(digits: str) -> int | Decimal:
    return int(digits) if len(digits) <= 20 and -(2**63) <= int(digits) < 2**63 else Decimal(digits)


def _refuse(constant: str) -> None:
    raise FloatingPointError(constant)


def _digits(number: Decimal) -> orjson.Fragment:
    return orjson.Fragment(str(number))


def _plain(value: Any) -> Any:
    return orjson.dumps(value, default=_digits).decode() if isinstance(value, dict | list) else value


def _is_exact_number(value: object) -> bool:
    if isinstance(value, Decimal):
        return value.adjusted() < 15 and Decimal(repr(float(value))) == value
    return isinstance(value, int)


def _at(value: Any, path: str) -> Any:
    """The value at a dotted path. A key may have dots of its own, as @odata.nextLink does."""
    if not isinstance(value, dict):
        return _ABSENT
    head, dot, rest = path.partition(".")
    return value.get(path, _at(value.get(head), rest) if dot else _ABSENT)


def _paths(value: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The dotted paths of an answer, three levels deep, for messages that suggest one."""
    for key, inner in value.items() if isinstance(value, dict) and prefix.count(".") < 3 else ():
        yield prefix + key, inner
        yield from _paths(inner, f"{prefix}{key}.")


def _listed(answer: Any, table: ApiTable) -> list[dict[str, Any]]:
    found = _at(answer, table.records) if table.records else answer
    if not isinstance(found, list):
        lists = [quote(path) for path, value in _paths(answer) if isinstance(value, list)]
        hint = f"; set records to the path of the list: {', '.join(lists[:5])}" if lists else ""
        hint = "; the answer is itself a list, so leave records out" if isinstance(answer, list) else hint
        raise ValueError(f"answered with no list{f' at {quote(table.records)}' if table.records else ''}{hint}")
    if not all(isinstance(record, dict) for record in found):
        raise ValueError("answered with a list whose items are not all records with keys")
    return found


def _identity(record: Record, table: ApiTable) -> object:
    if table.key and record.get(table.key) is None:
        raise ValueError(f"gave a record with no {quote(table.key)}, which the table names as its key")
    return record[table.key] if table.key else record


def _total(answer: Any, table: ApiTable) -> int | None:
    if not table.paging.total:
        return None
    if (total := as_count(_at(answer, table.paging.total))) is None:
        raise ValueError(f"answered with no number of records at {quote(table.paging.total)}")
    return total


def as_count(value: object) -> int | None:
    """A stated number of records, or None for anything else, such as the -1 that means unknown."""
    return int(str(value)) if re.fullmatch("[0-9]{1,18}", str(value)) else None


def _more(answer: Any) -> str | None:
    for path, value in _paths(answer):
        is_address = path == "next" and isinstance(value, str) and "?" in value
        if is_address or (_MORE.fullmatch(path) and isinstance(value, str | int) and value not in ("", 0, -1, "false")):
            return path
    return None


def _next(answer: Any, table: ApiTable, is_first: bool) -> str | None:
    if table.paging.type != "cursor":
        return None
    found = _at(answer, table.paging.next)
    # A last page may leave the key out, but a mistyped path must not make the first page pass for the whole table.
    if found is _ABSENT and is_first:
        for path, value in _paths(answer):
            if value and isinstance(value, str) and _LIKE_A_CURSOR.search(path):
                raise ValueError(f"answered with no {quote(table.paging.next)}; set next: {path} under paging")
    if isinstance(found, dict | list):
        raise ValueError(f"answered with more than a cursor at {quote(table.paging.next)}; give the path inside it")
    return None if found is _ABSENT or found in (None, "", False) else str(found)
