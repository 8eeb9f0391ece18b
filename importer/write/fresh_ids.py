"""Keeps a new row from getting a deleted one's ID, as SQLite would have it, while that row's children remain."""

from dataclasses import replace

import polars as pl

from importer.changeset import Rows
from importer.context import SyncContext
from importer.schema.bound import Level, new


async def with_fresh_ids(context: SyncContext, rows: Rows) -> Rows:
    """New rows with IDs of their own, if a child links to one of those that the target would give out next."""
    level = rows.level
    given = [*level.columns(rows.positions), *(each.column for each in level.on_insert)]
    made = [p for p in level.primary if level.stored[p] not in given and level.stored[p].kind == "integer"]
    if not (level.table.reuses_ids and len(level.primary) == 1 and made and made[0] in level.links_below):
        return rows

    def highest(at: Level, position: int) -> str:
        column = context.target.dialect.name(at.stored[position].name)
        # Even a column of integers may hold text, which sorts after them all.
        numbers = column if at.stored[position].kind == "integer" else f"CAST({column} AS integer)"
        return f"coalesce(CAST((SELECT max({numbers}) FROM {at.table.sql} WHERE {numbers} < '') AS integer), 0)"

    [id] = made
    links = [
        highest(at, ours) for at in level.children for ours, theirs in zip(at.link, at.parent_link) if theirs == id
    ]
    [(last, *linked)] = await context.target.transaction.fetch(f"SELECT {', '.join([highest(level, id), *links])}")
    if max(linked) <= last:
        return rows
    ids = (pl.int_range(pl.len()) + max(linked) + 1).cast(pl.String)
    return replace(rows, positions=(*rows.positions, id), frame=rows.frame.with_columns(ids.alias(new(id))))
