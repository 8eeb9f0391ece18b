"""Keeps joins from taking quadratic time when the planner expects far too few rows.

It takes a new term, or a table that was vacuumed while it was being filled, for a single row. It does the same when our
conditions come on top of a source query's own. It may then read one table again for each row of another, which takes
minutes where a hash join would take milliseconds.
"""

import re
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager

from importer.databases.placeholders import tokens
from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.link import Link
from importer.databases.postgresql.plans import Plan, called_in, explain
from importer.databases.selection import Selection
from importer.errors import DefinitionError

_FEW_RECORDS = 200
_UNDERESTIMATE = 10
_SOMEWHAT = 2
# A function in standard SQL has no text of its own.
_BODIES = """
    SELECT coalesce(nullif(prosrc, ''), pg_get_functiondef(oid)) FROM pg_proc
    WHERE pronamespace <> 'pg_catalog'::regnamespace"""
_FROM = re.compile(r"\bfrom\b", re.IGNORECASE)
_FROM_NO_TABLE = re.compile(
    r"\b(?:distinct\s+|(?:extract|overlay|substring|trim)\s*\((?:[^()]|\([^()]*\))*?)\bfrom\b", re.IGNORECASE
)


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


async def _can_do_without(link: Link, plans: Mapping[str, Plan]) -> bool:
    """Whether queries can be planned with no nested loops, and their subqueries do not suffer from it.

    What runs once for each row, as a subquery or a lateral join does, may need such loops to use its indexes.
    """
    async with without_loops(link, True):
        others = [(await explain(link, sql), plan) for sql, plan in plans.items()]
    return not any(new.has_nested_loops or new.subquery_cost > _SOMEWHAT * old.subquery_cost for new, old in others)


def _without_comments(body: str) -> str:
    """Its strings stay, since one may be run as a statement."""
    try:
        return "".join(" " if kind == "comment" else text for kind, text in tokens(body, DIALECT))
    except DefinitionError:  # It is in another language.
        return body


async def _calls_functions(link: Link, sql: str) -> bool:
    """Whether a query calls a function that reads tables, even by way of others. No plan shows if that needs loops."""
    if not await link.fetch("SELECT WHERE has_table_privilege('pg_proc', 'SELECT')"):
        return False
    texts = [sql, *(line for (line,) in await link.fetch(f"EXPLAIN (VERBOSE, COSTS OFF) {sql}"))]
    seen = set[str]()
    while names := {name for text in texts for name in called_in(text)} - seen:
        seen |= names
        bodies = await link.fetch(f"{_BODIES} AND {DIALECT.among('proname', [*names])}")
        texts = [_without_comments(body) for (body,) in bodies]
        if any(_FROM.search(_FROM_NO_TABLE.sub(" ", text)) for text in texts):
            return True
    return False


@asynccontextmanager
async def reading(link: Link, selections: Iterable[Selection]) -> AsyncIterator[None]:
    """Surrounds the reading of some of a target's selections, any of which may have such a loop."""
    queries = (rows.sql([expr.sql for expr in (*rows.key, *rows.hashed, *rows.columns)]) for rows in selections)
    joins = (sql for sql in queries if any(map(sql.upper().__contains__, ("JOIN", "EXISTS"))))
    plans = {sql: await explain(link, sql) for sql in joins}
    async with without_loops(link, any(plan.loops for plan in plans.values()) and await _can_do_without(link, plans)):
        yield


@asynccontextmanager
async def selecting(link: Link, sql: str, records: int) -> AsyncIterator[None]:
    """Surrounds a source's query that is known to select about so many records."""
    loops = False
    if records > _FEW_RECORDS:
        plan = await explain(link, sql)
        if max(plan.rows, plan.looped_rows) * _UNDERESTIMATE < records:
            loops = await _can_do_without(link, {sql: plan}) and not await _calls_functions(link, sql)
    async with without_loops(link, loops):
        yield
