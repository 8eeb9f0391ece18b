"""Tells one person's edit from another's, when both have had a form open at once.

A form carries a digest of each key as it was when the form was opened. The values themselves may hold secrets.
"""

from collections.abc import Mapping
from typing import Any

import orjson

from differ.config.references import digest
from differ.web.forms.fields import Fields


def _mark(key: str, value: Any) -> str:
    return f"{key}:{digest(orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode())[:12]}"


def note_opening(form: Fields, keys: Mapping[str, Any], version: str) -> None:
    form.put({"opened": " ".join(_mark(*each) for each in keys.items()), "version": version})


def since_opening(form: Fields, keys: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that differ from when the form was opened. If it carries no digests, they are compared with `stored`."""
    opened = form.one("opened").split() or [_mark(*each) for each in stored.items()]
    return {key: value for key, value in keys.items() if _mark(key, value) not in opened}
