"""Has a MySQL target send all of a query's values as one, since PyMySQL takes a microsecond over each."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from importer.databases.selection import Expression

MOST_BYTES = 15_000_000
"""It is under the usual limit of a packet. The server cuts off what does not fit."""

_TEXT = "CAST(CONVERT({} USING utf8mb4) AS BINARY)"
# The aggregate cuts each value to its expression's width, and a number's own may leave out its sign and its point.
_PRINTED = "CAST(CAST({} AS CHAR(400) CHARACTER SET latin1) AS BINARY)"
_AS_BYTES = {
    **dict.fromkeys(("text", "char"), _TEXT),
    **dict.fromkeys(("date", "time", "timestamp", "decimal", "hash"), _PRINTED),
    "integer": _PRINTED.format("{} + 0"),  # The sum has no ZEROFILL.
}
# UTF-8 has neither byte, so no value can pass for the end of one, or for NULL.
_END, _NULL = b"\xfe", b"\xff"
_AS_CONTROLS = bytes.maketrans(_END + _NULL, b"\0\1")


def packing(exprs: Sequence[Expression]) -> str | None:
    """An aggregate of some expressions, unless the text of one would not be exact."""
    forms = [_AS_BYTES.get((expr.type or "").partition("(")[0]) for expr in exprs]
    values = [
        f"IFNULL({form.format(e.sql)}, X'{_NULL.hex()}'), X'{_END.hex()}'" for e, form in zip(exprs, forms) if form
    ]
    return f"GROUP_CONCAT({', '.join(values)} SEPARATOR '')" if exprs and all(forms) else None


def unpacked(packed: bytes, count: int, width: int) -> list[pl.Series] | None:
    """The columns of so many rows as text. None if they are not all there, or cannot be split here."""
    if packed.count(_END) != count * width or b"\0" in packed or b"\1" in packed:
        return None
    values = pl.Series([packed.translate(_AS_CONTROLS).decode()]).str.split("\0")[0]
    columns = (values[np.arange(n, count * width, width, dtype=np.uint32)] for n in range(width))
    return [column.set(is_null, None) if (is_null := column == "\1").any() else column for column in columns]
