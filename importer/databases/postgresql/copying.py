"""Moves rows out of and into PostgreSQL with COPY."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, suppress
from io import BytesIO
from typing import Literal

import numpy as np
import polars as pl

from importer.databases.catalog import Column, Table
from importer.databases.integers import Numbers
from importer.databases.postgresql.dialect import NATIVE
from importer.databases.postgresql.link import Link
from importer.databases.selection import Expression, Selection
from importer.errors import DataError, ImporterError

# COPY treats these types as `conversion` would: it rounds to a scale in the same way, and refuses what does not fit.
_PIPED = {*NATIVE, "bpchar", "numeric", "float4", "float8", "bool", "date", "time", "timestamp", "timestamptz", "uuid"}
_CHUNK = 2 << 20
_PIPED_CHUNK = 1 << 17
_BYTES_AHEAD = 2 << 20
_TRICKLE = 1 << 16
_TRAILER = 2


async def read(
    link: Link, query: str, format: Literal["csv", "binary"] = "csv", size: int = _CHUNK
) -> AsyncGenerator[bytes, None]:
    """A query's output in chunks of whole rows. The server works on the next while the caller has this one."""
    chunks: asyncio.Queue[bytes | Exception | None] = asyncio.Queue(_BYTES_AHEAD // size)
    gathered = BytesIO()

    async def gather(rows: bytes) -> None:
        gathered.write(rows)
        if gathered.tell() >= size:
            await hand_over()
        elif gathered.tell() > _TRICKLE > len(rows):
            # The server sends 8 kB at a time. Waking for each costs more than parsing it, so let some pile up.
            await asyncio.sleep(0.001)

    async def hand_over() -> None:
        nonlocal gathered
        chunk, gathered = gathered.getvalue(), BytesIO()
        if chunk:
            await chunks.put(chunk)

    async def copy() -> None:
        try:
            async with link.call() as connection:
                await connection.copy_from_query(query, output=gather, format=format)
            await hand_over()
            await chunks.put(None)
        except Exception as error:
            await chunks.put(error)

    copying = asyncio.create_task(copy())
    try:
        while (chunk := await chunks.get()) is not None:
            if isinstance(chunk, Exception):
                raise chunk
            yield chunk
    finally:
        if copying.cancel():
            await asyncio.wait([copying])


async def fetch_numbers(link: Link, sql: str, types: Sequence[str]) -> list[Numbers]:
    """The columns of a statement that gives only integers, of these NumPy types, and no NULL."""
    fields = [field for n, type in enumerate(types) for field in ((f"length{n}", ">i4"), (str(n), type))]
    sent = (await link.copy_binary(sql)).read()[:-_TRAILER]
    rows = np.frombuffer(sent, np.dtype([("width", ">i2"), *fields]))
    return [rows[str(n)].astype(np.int64) for n in range(len(types))]


async def _copy_in(
    link: Link,
    table: Table,
    columns: Sequence[Column],
    data: AsyncIterator[bytes] | BytesIO,
    format: Literal["csv", "binary"],
) -> int:
    names = [column.name for column in columns]
    async with link.call(timeout=None) as connection:
        status = await connection.copy_to_table(
            table.name, schema_name=table.schema, columns=names, source=data, format=format
        )
    return int(status.split()[1])


async def write(link: Link, table: Table, columns: Sequence[Column], rows: pl.DataFrame) -> None:
    """Insert rows of stored forms."""
    cells = [
        "\\x" + cell if column.kind == "bytes" else cell for column, cell in zip(columns, map(pl.col, rows.columns))
    ]
    text = BytesIO()
    # Every value is quoted, which keeps it apart from NULL and from the line that ends the data.
    rows.select(cell.alias(str(n)) for n, cell in enumerate(cells)).write_csv(
        text, include_header=False, quote_style="non_numeric"
    )
    text.seek(0)
    await _copy_in(link, table, columns, text, "csv")


def pipes(expr: Expression, column: Column) -> bool:
    """Whether a value is of its column's family."""
    return column.type in _PIPED and NATIVE.get(expr.type or "", expr.type) == NATIVE.get(column.type, column.type)


async def pipe(source: Link, rows: Selection, target: Link, table: Table, columns: Sequence[Column]) -> int:
    """Pass the source's binary COPY straight on."""
    query = rows.sql([f"{expr.sql}::{column.cast}" for expr, column in zip(rows.columns, columns)])
    # A failure on either side ends the source's query. The savepoint keeps its snapshot for the slower path.
    await source.run("SAVEPOINT pipe")
    try:
        async with aclosing(read(source, query, "binary", _PIPED_CHUNK)) as chunks:
            return await _copy_in(target, table, columns, chunks, "binary")
    except DataError:
        with suppress(ImporterError):  # The slower path meets the same fault at its first statement.
            await source.run("ROLLBACK TO pipe")
        raise
