"""Fills a PostgreSQL table with COPY."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any, Literal

from importer.databases.postgresql.dialect import NATIVE
from importer.databases.postgresql.link import Link
from importer.databases.selection import Selection
from importer.databases.target import Column, Table

_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
# COPY treats these types as `conversion` would: it rounds to a scale in the same way, and refuses what does not fit.
_PIPED = {*NATIVE, "bpchar", "numeric", "float4", "float8", "bool", "date", "time", "timestamp", "timestamptz", "uuid"}
_CHUNKS_AHEAD = 16


async def _copy_in(
    link: Link, table: Table, columns: Sequence[Column], data: AsyncIterator[bytes], format: Literal["text", "binary"]
) -> int:
    names = [column.name for column in columns]
    async with link.call(timeout=None) as connection:
        status = await connection.copy_to_table(
            table.name, schema_name=table.schema, columns=names, source=data, format=format
        )
    return int(status.split()[1])


def _cells(column: Column, values: Sequence[Any]) -> Sequence[str]:
    if column.kind == "bytes":
        return ["\\N" if value is None else "\\\\x" + value.hex() for value in values]
    if column.kind in ("integer", "boolean"):
        return ["\\N" if value is None else str(value) for value in values]
    if column.kind in ("text", "char") and any(map("".join(filter(None, values)).__contains__, "\\\t\n\r")):
        values = [value and value.translate(_ESCAPES) for value in values]
    return ["\\N" if value is None else value for value in values] if None in values else values


async def load(link: Link, table: Table, columns: Sequence[Column], batches: AsyncIterator[list[Sequence[Any]]]) -> int:
    async def lines() -> AsyncIterator[bytes]:
        async for batch in batches:
            yield ("\n".join(map("\t".join, zip(*map(_cells, columns, batch)))) + "\n").encode()

    return await _copy_in(link, table, columns, lines(), "text")


async def pipe(source: Link, rows: Selection, target: Link, table: Table, columns: Sequence[Column]) -> int | None:
    """Pass the source's binary COPY straight on, if each value is of its column's family."""
    for term, column in zip(rows.terms, columns):
        if column.type not in _PIPED or NATIVE.get(term.type or "", term.type) != NATIVE.get(column.type, column.type):
            return None
    query = rows.sql([f"{term.sql}::{column.cast}" for term, column in zip(rows.terms, columns)])
    chunks: asyncio.Queue[bytes | BaseException | None] = asyncio.Queue(_CHUNKS_AHEAD)
    abandoned = False

    async def put(chunk: bytes) -> None:
        if not abandoned:
            await chunks.put(chunk)

    async def read() -> None:
        try:
            async with source.call(timeout=None) as connection:
                await connection.copy_from_query(query, output=put, format="binary", timeout=source.timeout)
            await chunks.put(None)
        except Exception as error:
            await chunks.put(error)

    async def data() -> AsyncIterator[bytes]:
        while (chunk := await chunks.get()) is not None:
            if isinstance(chunk, BaseException):
                raise chunk
            yield chunk

    reading = asyncio.create_task(read())
    try:
        return await _copy_in(target, table, columns, data(), "binary")
    except Exception:
        # Cancelling the read would end the source's snapshot, which the slower path is about to need.
        abandoned = True
        while not chunks.empty():
            chunks.get_nowait()
        await reading
        raise
    finally:
        reading.cancel()
