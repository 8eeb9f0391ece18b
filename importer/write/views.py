"""Finds the IDs of rows that were inserted through a view, whose trigger need not say what it stored."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from importer.changeset import Rows
from importer.context import SyncContext
from importer.errors import DataError
from importer.schema.bound import new


async def _as_stored(context: SyncContext, inserted: Rows, positions: Sequence[int]) -> pl.DataFrame:
    """The rows, with the values at some positions read from the view's row that has the same key."""
    level, by = inserted.level, [*map(new, inserted.level.known_by)]
    columns = {new(p): level.stored[p] for p in (*level.known_by, *positions)}
    found = await context.target.of_table(level.table, columns, level.columns(level.known_by), inserted.frame[by])
    return inserted.frame.update(found.select(*columns).unique().filter(pl.len().over(by) == 1), on=by)


async def with_ids(context: SyncContext, inserted: Rows, made: Sequence[int]) -> Rows:
    """`made` are the positions that the insert was to return."""
    unknown = [p for p in made if p not in inserted.positions and inserted.frame[new(p)].has_nulls()]
    if not (inserted.level.table.is_view and unknown):
        return inserted
    return replace(inserted, frame=await _as_stored(context, inserted, unknown))


async def require_given_ids(context: SyncContext, inserted: Rows) -> None:
    """See that rows which an undo has brought back have the IDs that their children are about to refer to."""
    level = inserted.level
    ids = [p for p in level.links_below if p in inserted.positions and p not in level.known_by]
    if level.table.is_view and ids and not inserted.frame.equals(await _as_stored(context, inserted, ids)):
        names = ", ".join(column.name for column in level.columns(ids))
        raise DataError(f"the view {level.mapping.table} did not store the row's earlier {names}")
