"""Has SQLite give each row of a scan as one line of JSON, so that only the lines that are new have to be taken apart.

Python's driver takes longer to hand over a row's values than SQLite takes to write them all out.
"""

from collections.abc import AsyncIterable, Callable, Sequence
from itertools import chain
from types import NoneType
from typing import NamedTuple

import numpy as np
import orjson

from importer.databases.columns import NO_NUMBERS, Numbers, places_among, sort_order
from importer.databases.local_scanner import Listing, Row
from importer.databases.selection import Expression, Selection

MOST_COLUMNS = 100
"""A function takes no more arguments than this in older versions of SQLite."""


class Lines(NamedTuple):
    """What a scan found, in the order of the hashes of its rows' lines."""

    hashes: Numbers
    listing: Listing


NO_LINES = Lines(NO_NUMBERS, Listing.joined([]))


def query(selection: Selection, exprs: Sequence[Expression]) -> str:
    """A row with a BLOB gives a line that is no JSON."""
    has_blob = " OR ".join(f"{expr.sql} >= x''" for expr in exprs)
    return selection.sql([f"CASE WHEN {has_blob} THEN '?' ELSE json_array({', '.join(e.sql for e in exprs)}) END"])


async def read(
    stream: AsyncIterable[list[Row]], earlier: Lines, listed: Callable[[list[Row]], Listing]
) -> Lines | None:
    """`listed` is given the rows that are new. The answer is None if some line does not give its values exactly."""
    seen, new_hashes, new_rows = [NO_NUMBERS], [], []
    async for lines in stream:
        hashes = np.fromiter(map(hash, lines), np.int64, len(lines))
        places = places_among(hashes, earlier.hashes)
        seen.append(places[places >= 0])
        if len(new := np.flatnonzero(places < 0)):
            if not (rows := _values([lines[n][0] for n in new.tolist()])):
                return None
            new_hashes.append(hashes[new])
            new_rows.append(listed(rows))
    places = np.repeat(np.arange(len(earlier.hashes)), np.bincount(np.concatenate(seen), minlength=len(earlier.hashes)))
    hashes = np.concatenate([earlier.hashes[places], *new_hashes])
    order = np.argsort(hashes, kind="stable") if 2 * len(places) > len(hashes) else sort_order(hashes)
    return Lines(hashes[order], Listing.joined([earlier.listing.at(places), *new_rows]).at(order))


def _values(lines: Sequence[str]) -> list[Row] | None:
    """None if there is a BLOB, or a REAL, of which a line has only 15 digits."""
    try:
        rows = list(map(tuple, orjson.loads(f"[{','.join(lines)}]")))
    except orjson.JSONDecodeError:
        return None
    return rows if {str, int, NoneType}.issuperset(map(type, chain.from_iterable(rows))) else None
