"""Keeps joins from taking quadratic time when the planner expects far too few rows.

It takes a new term, or a table that was vacuumed while it was being filled, for a single row. It does the same when our
conditions come on top of a source query's own. It may then read one table again for each row of another, which takes
minutes where a hash join would take milliseconds.
"""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from importer.databases.postgresql.link import Link
from importer.databases.postgresql.plans import explain
from importer.databases.selection import Selection

_FEW_RECORDS = 200
_UNDERESTIMATE = 10


@asynccontextmanager
async def without_loops(link: Link, wanted: bool) -> AsyncIterator[None]:
    """Turn nested loops off for a while, if that is `wanted`.

    After a failure, the rollback to a savepoint turns them on again.
    """
    if wanted:
        await link.run("SET LOCAL enable_nestloop = off")
    yield
    if wanted:
        await link.run("SET LOCAL enable_nestloop TO DEFAULT")


@asynccontextmanager
async def reading(link: Link, selections: Iterable[Selection]) -> AsyncIterator[None]:
    """Surrounds the reading of some selections, any of which may have such a loop."""
    queries = (rows.sql([expr.sql for expr in (*rows.key, *rows.hashed, *rows.columns)]) for rows in selections)
    joins = (sql for sql in queries if any(map(sql.upper().__contains__, ("JOIN", "EXISTS"))))
    async with without_loops(link, any([(await explain(link, sql)).loops for sql in joins])):
        yield


@asynccontextmanager
async def selecting(link: Link, sql: str, records: int) -> AsyncIterator[None]:
    """Surrounds a source's query that is known to select about so many records."""
    loops = records > _FEW_RECORDS and (await explain(link, sql)).looped_rows * _UNDERESTIMATE < records
    async with without_loops(link, loops):
        yield
