"""Keeps a target's joins from taking quadratic time when its statistics are out of date.

The planner takes a new term, or a table that was vacuumed while it was being filled, for a single row. It may then
read one table again for each row of another, which takes minutes where a hash join would take milliseconds.
"""

from collections.abc import AsyncIterator, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from importer.databases.postgresql.link import Link
from importer.databases.postgresql.plans import explain
from importer.databases.selection import Selection


@asynccontextmanager
async def running(link: Link, queries: Iterable[str]) -> AsyncIterator[None]:
    """Turn nested loops off for a while, if one of the queries would have such a loop.

    After a failure, the rollback to a savepoint turns them on again.
    """
    if loops := any([(await explain(link, sql)).loops for sql in queries]):
        await link.run("SET LOCAL enable_nestloop = off")
    yield
    if loops:
        await link.run("SET LOCAL enable_nestloop TO DEFAULT")


def reading(link: Link, selections: Iterable[Selection]) -> AbstractAsyncContextManager[None]:
    """The same for some selections."""
    queries = (rows.sql([expr.sql for expr in (*rows.key, *rows.hashed, *rows.columns)]) for rows in selections)
    return running(link, (sql for sql in queries if any(map(sql.upper().__contains__, ("JOIN", "EXISTS")))))
