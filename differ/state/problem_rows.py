"""A problem as the text columns of its row, and back."""

from collections.abc import Sequence
from itertools import starmap
from typing import Any

import orjson

from differ.state.records import storable
from differ.state.schema import to_json
from importer.problems import Change, DisplacedRows, DisplacedValue, Group, Problem
from importer.report import FieldChange

_TEXTS = ("kind", "key", "cause", "term", "campus", "owner", "reason", "digest")
_DETAILS = ("subjects", "counted", "changes", "reach", "values", "rows")
COLUMNS = (*_TEXTS, "fields", "details")


def encode(problem: Problem) -> list[str | None]:
    details = {name: value for name in _DETAILS if (value := getattr(problem, name))}
    texts = [getattr(problem, name) for name in _TEXTS]
    if any("\0" in text for text in texts if text):
        details |= dict(zip(_TEXTS, texts))
        texts = [text and storable(text) for text in texts]
    return [*texts, to_json(problem.fields), to_json(details) if details else None]


def exact_key(key: str, details: str | None) -> str:
    """A row's key. One that has a NUL is kept exactly among the details."""
    return str(orjson.loads(details).get("key", key)) if details and "\\0" in key else key


def _fields(lists: Sequence[Any]) -> list[FieldChange]:
    return list(starmap(FieldChange, lists))


def decode(row: Sequence[Any]) -> Problem:
    *texts, fields, more = row
    found: dict[str, Any] = dict(zip(_TEXTS, texts)) | (orjson.loads(more) if more else {})
    if "counted" in found:
        found["counted"] = [(Group(*group), count) for group, count in found["counted"]]
    if "changes" in found:
        found["changes"] = list(starmap(Change, found["changes"]))
    for name, kind in (("values", DisplacedValue), ("rows", DisplacedRows)):
        if name in found:
            found[name] = [kind._make([*work, _fields(shown)]) for *work, shown in found[name]]
    return Problem(**found, fields=_fields(orjson.loads(fields)))
