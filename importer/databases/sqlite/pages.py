"""Has SQLite give a query's rows a page at a time, with each column as one JSON list.

Python's driver takes four times as long to hand over the values one by one, and needs the interpreter's lock for each.
"""

import itertools
import sqlite3
from collections.abc import AsyncGenerator, Container, Sequence
from contextlib import aclosing, suppress

import orjson
import polars as pl

from importer.concurrency import paced, prefetched
from importer.databases.columns import Values, as_series
from importer.databases.sqlite.link import Link
from importer.errors import DatabaseError, UnavailableError

_FIRST_ROWS = 2_000
_BYTES_A_PAGE = 2 << 20
_WITHOUT_BLOBS = "CASE WHEN {0} >= x'' THEN 0.5 ELSE {0} END"
# Older versions refuse a BLOB. Newer ones would take some for JSON in its binary form, so it is made a REAL for them.
_ITEM = _WITHOUT_BLOBS if sqlite3.sqlite_version_info >= (3, 45) else "{0}"
_numbers = itertools.count()


async def read(link: Link, sql: str, width: int, as_lists: Container[int]) -> AsyncGenerator[list[Values], None]:
    """The rows of a query whose columns are `c0`, `c1` and so on. They wait in a temporary table.

    A column of only text or only integers is a series, unless it is among `as_lists`.
    """
    table, names = f"temp.differ_rows_{next(_numbers)}", [f"c{n}" for n in range(width)]
    # With the plus, a column gets no declared type, and so keeps every value as it is.
    await link.fetch(f"CREATE TABLE {table} AS SELECT {', '.join(f'+{name} {name}' for name in names)} FROM ({sql})")
    with suppress(GeneratorExit):
        async with aclosing(prefetched(_packed(link, table, names), 1)) as pages:
            async for rows, count, packed in pages:
                page = await paced(count, _unpacked, packed, as_lists)
                if inexact := [n for n in range(width) if n not in page]:
                    found = await link.fetch(f"SELECT {', '.join(names[n] for n in inexact)} FROM {rows}")
                    page |= dict(zip(inexact, zip(*found)))
                yield [page[n] for n in range(width)]
    await link.fetch(f"DROP TABLE {table}")


async def _packed(link: Link, table: str, names: Sequence[str]) -> AsyncGenerator[tuple[str, int, list[bytes]], None]:
    """For each page: SQL for its rows, their number, and their lists, of which there are none if it has a BLOB."""
    lists = ", ".join(f"CAST(json_group_array({_ITEM.format(name)}) AS BLOB)" for name in names)
    [(total,)] = await link.fetch(f"SELECT ifnull(max(rowid), 0) FROM {table}")
    done, wanted = 0, _FIRST_ROWS
    while count := min(wanted, total - done):
        rows, packed = f"{table} WHERE rowid BETWEEN {done + 1} AND {done + count}", []
        try:
            packed = list((await link.fetch(f"SELECT {lists} FROM {rows}"))[0])
            wanted = 1 + _BYTES_A_PAGE * count // sum(map(len, packed))
        except DatabaseError as error:
            if isinstance(error, UnavailableError):
                raise
        done += count
        yield rows, count, packed


def _unpacked(packed: Sequence[bytes], as_lists: Container[int]) -> dict[int, Values]:
    """By number, the columns whose lists are exact. One of REALs has only 15 of their digits."""
    page: dict[int, Values] = {}
    for n, listed in enumerate(packed):
        with suppress(orjson.JSONDecodeError):  # The text is not UTF-8, or a REAL is infinite.
            values = orjson.loads(listed)
            if n not in as_lists and (series := _series(listed, values)) is not None:
                page[n] = series
            elif float not in set(map(type, values)):
                page[n] = values
    return page


def _series(listed: bytes, values: list[object]) -> pl.Series | None:
    if b'"' not in listed:
        return as_series(values)
    with suppress(TypeError):
        return pl.Series(values, dtype=pl.String)
    return None
