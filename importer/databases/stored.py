"""A value's stored form: the one text that stands for exactly what a target column holds.

Two values of a column are the same when their stored forms are, so whole columns can be compared at once. With the
column's kind, the form gives the value back: `12` is a number in an integer column, and a looked-up room is its ID.

No text that Differ writes holds a NUL character, so one at the start marks a special form. The character after it says
which kind: a value of another type than its column's (SQLite allows that), a code that has no ID yet, or a value that
cannot be written.
"""

from collections.abc import Callable, Sequence
from typing import Any

from importer.databases.catalog import Column
from importer.databases.conversion import Bad

TAG = "\0"
BAD = TAG + "!"
CODE = TAG + "c"

_USUAL: dict[str, tuple[type, ...]] = {
    "integer": (int,),
    "number": (int, float),
    "float": (float,),
    "boolean": (bool,),
    "bytes": (bytes,),
}
_LETTERS = {int: "i", float: "f", bytes: "b", str: "s"}
_BY_LETTER: dict[str, Callable[[str], object]] = {"i": int, "f": float, "b": bytes.fromhex, "s": str}
_BY_KIND: dict[str, Callable[[str], object]] = {
    "integer": int,
    "number": lambda form: int(form) if form.removeprefix("-").isdigit() else float(form),
    "float": float,
    "boolean": "true".__eq__,
    "bytes": bytes.fromhex,
}


def usual_types(column: Column) -> tuple[type, ...]:
    """The Python types of a column's values, as `conversion` gives them."""
    return (str,) if column.opaque else _USUAL.get(column.kind, (str,))


def form_of(column: Column, value: Any) -> str | None:
    """The stored form of a converted value, or of one that was read from the column."""
    if value is None or isinstance(value, Bad):
        return value and BAD + value.reason.encode(errors="backslashreplace").decode()
    if column.kind == "boolean" and value in (0, 1):
        return "true" if value else "false"
    # Adding zero turns -0.0 into 0.0, as SQLite does.
    form = value.hex() if type(value) is bytes else str(value + 0.0 if type(value) is float else value)
    usual = type(value) in usual_types(column) and not form.startswith(TAG)
    return form if usual else TAG + _LETTERS[type(value)] + form


def value_of(column: Column, form: str | None) -> Any:
    """The value that has a stored form."""
    if form is None:
        return None
    return _BY_LETTER[form[1]](form[2:]) if form.startswith(TAG) else _BY_KIND.get(column.kind, str)(form)


def code_form(parts: Sequence[str]) -> str:
    """The form that stands for a lookup's code where there is no ID."""
    return CODE + TAG.join(parts)


def readable(form: str) -> str:
    """A stored form as people read it."""
    return form[2:].replace(TAG, " ") if form.startswith(TAG) else form
