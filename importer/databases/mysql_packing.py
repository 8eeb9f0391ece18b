"""Has MySQL send many values as one, since PyMySQL takes a microsecond over each."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from importer.databases.selection import Expression

MOST_BYTES = 15_000_000
"""For an aggregate of packed rows. It is under the usual limit of a packet. The server cuts off what does not fit."""

_TEXT = "CAST(CONVERT({} USING utf8mb4) AS BINARY)"
# An aggregate cuts each value to its expression's width, and a number's own may leave out its sign and its point.
_PRINTED = "CAST(CAST({} AS CHAR(400) CHARACTER SET latin1) AS BINARY)"
_AS_BYTES = {
    **dict.fromkeys(("text", "char"), _TEXT),
    **dict.fromkeys(("date", "time", "timestamp", "decimal", "hash"), _PRINTED),
    **dict.fromkeys(("integer", "int8"), _PRINTED.format("{} + 0")),  # The sum has no ZEROFILL.
}
# UTF-8 has none of these bytes, so no value can pass for one.
_TOO_LONG, ROW_END, _END, _NULL = b"\xfc", b"\xfd", b"\xfe", b"\xff"
_AS_CONTROLS = bytes.maketrans(_END + _NULL, b"\0\1")


def _form(expr: Expression) -> str:
    return _AS_BYTES.get((expr.type or "").partition("(")[0], "")


def can_pack(expr: Expression) -> bool:
    """Whether an expression's text is exact."""
    return bool(_form(expr))


def packing(exprs: Sequence[Expression]) -> str:
    """SQL for a row's values as one. It is NULL, or has a mark, where they are too long for the server."""
    null, too_long, end = (f"X'{mark.hex()}'" for mark in (_NULL, _TOO_LONG, _END))
    values = (f"COALESCE({_form(e).format(e.sql)}, IF({e.sql} IS NULL, {null}, {too_long})), {end}" for e in exprs)
    return f"CONCAT({', '.join(values)})"


def is_whole(packed: bytes, count: int, width: int) -> bool:
    """Whether packed rows have all their values. The server cuts and leaves out without an error."""
    return packed.count(_END) == count * width and _TOO_LONG not in packed


def is_not_whole(packed: str) -> str:
    """A condition that holds for the rows of a `packing` that do not arrive whole, even by themselves."""
    return f"COALESCE(INSTR({packed}, X'{_TOO_LONG.hex()}'), 1) > 0"


def unpacked(packed: bytes, width: int) -> list[pl.Series]:
    """The columns, as text, of packed rows that follow one another."""
    if b"\0" in packed or b"\1" in packed:
        texts = [None if value == _NULL else value.decode() for value in packed.split(_END)[:-1]]
        return [pl.Series(texts[n::width], dtype=pl.String) for n in range(width)]
    values = pl.Series([packed.translate(_AS_CONTROLS).decode()]).str.split("\0")[0]
    columns = (values[np.arange(n, len(values) - 1, width, dtype=np.uint32)] for n in range(width))
    return [column.set(is_null, None) if (is_null := column == "\1").any() else column for column in columns]
