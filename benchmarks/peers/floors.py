"""Floors do none of a sync's work. Each times only what Differ cannot go without, to show how near it is to that."""

import asyncio
import os
import sqlite3
import sys
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import closing
from io import BytesIO
from itertools import chain, islice
from unittest.mock import patch

import asyncpg

from benchmarks.bench import Bench
from benchmarks.race import timed, timed_command
from benchmarks.workloads.tables import TABLES
from importer.concurrency import together
from tests.support.sql import Sql

_LIBRARIES = "asyncpg, numpy, polars, pydantic, sqlalchemy, typer, yaml"
_ROWS_A_STATEMENT = 200


def loading_libraries() -> float:
    """The seconds that Python takes to start and import what a command that compares records uses."""
    script = f"import gc, os; gc.disable(); import {_LIBRARIES}; os._exit(0)"
    return timed_command([sys.executable, "-c", script])[0]


def reading_both_sides(bench: Bench, source: Sql, target: Sql) -> float:
    """The seconds that it takes to get the tables of both sides into frames, on connections that are open."""
    with patch.dict(os.environ):  # Polars leaves its allocator's settings there, and Differ would inherit them.
        import polars as pl

    async def read(connection: asyncpg.Connection, tables: list[str]) -> None:
        for table in tables:
            text = BytesIO()
            await connection.copy_from_table(table, output=_writer(text), format="csv")
            await asyncio.to_thread(pl.read_csv, text.getvalue(), has_header=False, infer_schema=False)

    connections = [bench.wait(asyncpg.connect(side.url)) for side in (source, target)]
    names = [table.source for table in TABLES], [table.name for table in TABLES]
    seconds = timed(lambda: bench.wait(together(*map(read, connections, names))))
    bench.wait(together(*(connection.close() for connection in connections)))
    return seconds


def _writer(file: BytesIO) -> Callable[[bytes], Awaitable[None]]:
    """Given the file itself, the driver would write each piece in a thread."""

    async def write(data: bytes) -> None:
        file.write(data)

    return write


def _insert(database: sqlite3.Connection, table: str, rows: Iterable[Sequence[object]]) -> None:
    """By the quickest way that Python's driver has."""
    remaining = iter(rows)
    while some := list(islice(remaining, _ROWS_A_STATEMENT)):
        marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        database.execute(f"insert into {table} values {marks}", list(chain.from_iterable(some)))


def filling_sqlite(finished: Sql, empty: Sql) -> float:
    """The seconds that it takes to insert the finished rows, with their IDs, from Python's memory."""
    rows = {table.name: finished.rows(f"select * from {table.name}") for table in TABLES}

    def fill(database: sqlite3.Connection) -> None:
        for table, some in rows.items():
            _insert(database, table, some)
        database.commit()

    with closing(empty.connect()) as database:
        database.execute("pragma foreign_keys = on")
        return timed(lambda: fill(database))
