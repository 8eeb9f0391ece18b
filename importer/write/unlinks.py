"""Finds out what foreign keys have left in the rows that a delete unlinked, so that the history and an undo know it.

That is a column's default under SET DEFAULT, and its old value where SET NULL names only the key's other columns. A
trigger that stands in for a key may treat each row differently.
"""

from dataclasses import replace

import polars as pl

from importer.changeset import Rows
from importer.context import SyncContext
from importer.schema.bound import new, old


async def as_left(context: SyncContext, rows: Rows) -> list[Rows]:
    """Call this after the deletes."""
    if rows.edit in ("cascade", "unlink") and rows.level.primary and context.cascades.referrers.has_triggered:
        return await _as_triggered(context, rows) if rows.positions else [rows]
    return [await _as_unlinked(context, rows) if rows.edit == "unlink" else rows]


async def _as_triggered(context: SyncContext, rows: Rows) -> list[Rows]:
    """Those of the rows that are gone, and those that have ceased to refer to what they did."""
    level, names = rows.level, [*map(old, rows.level.primary)]
    referring = {name for key in level.table.foreign_keys for name in key.columns}
    positions = tuple(p for p in rows.positions if level.stored[p].name in referring)
    columns = {old(p): level.stored[p] for p in level.primary} | {new(p): level.stored[p] for p in positions}
    found = await context.target.of_table(level.table, columns, level.columns(level.primary), rows.frame[names])
    before = rows.frame.drop(r"^new\d+$")
    gone = Rows(level, "cascade", level.imported, before.join(found, names, "anti", maintain_order="left"))
    left = Rows(level, "unlink", positions, before.join(found.select(*columns), names, maintain_order="left"))
    left = replace(left, frame=left.frame.filter(pl.any_horizontal(False, *map(left.differs, positions))))
    return [each for each in (gone, left) if len(each.frame)]


async def _as_unlinked(context: SyncContext, rows: Rows) -> Rows:
    """A row that cannot be told from others that now differ is taken to hold NULL."""
    level, frame = rows.level, rows.frame
    known = [p for p in level.lasting if p not in rows.positions]
    by = [p for p in known if level.primary or not (level.stored[p].opaque or frame[old(p)].has_nulls())]
    if not by or (len(rows.positions) == 1 and not level.stored[rows.positions[0]].defaulted):
        return rows
    names = [*map(old, known)]
    columns = {old(p): level.stored[p] for p in known} | {new(p): level.stored[p] for p in rows.positions}
    found = await context.target.of_table(level.table, columns, level.columns(by), frame[[*map(old, by)]].unique())
    found = found.select(*columns).unique().filter(pl.len().over(names) == 1)
    after = frame[names].join(found.with_columns(met=True), names, "left", nulls_equal=True, maintain_order="left")
    # Another record's delete may have emptied the row's other columns.
    values = (
        after[new(p)].zip_with(after["met"].is_not_null() & rows.differs(p), frame[new(p)]) for p in rows.positions
    )
    return replace(rows, frame=frame.with_columns(values))
