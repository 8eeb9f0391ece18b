"""Writes references to rows that the same run writes, through a lookup or a foreign key among the import's tables."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from importer.changeset import Changeset, Rows
from importer.context import SyncContext
from importer.databases.stored import CODE
from importer.databases.transaction import Returning
from importer.read.lookups import NO_MATCH
from importer.schema.bound import BoundImport, Level, new, old
from importer.write.checks import RefusedError


def _is_open(position: int) -> pl.Expr:
    return pl.col(new(position)).str.starts_with(CODE).fill_null(False)


def open_positions(bound: BoundImport, rows: Rows) -> list[int]:
    """The columns in which some of the rows have a code whose row is yet to be found."""
    own = (each.position for each in bound.own_lookups if each.level is rows.level and each.position in rows.positions)
    return [position for position in own if rows.frame.select(_is_open(position).any()).item()]


def blanked(frame: pl.DataFrame, positions: Sequence[int]) -> pl.DataFrame:
    """The rows with NULL for each open code, which is one whose row is yet to be found."""
    return (
        frame.with_columns(pl.when(~_is_open(p)).then(new(p)).alias(new(p)) for p in positions) if positions else frame
    )


async def with_known_ids(context: SyncContext, rows: Rows) -> tuple[SyncContext, Rows]:
    """The rows with the IDs that their open codes have by now. The context that comes with them knows those."""
    for position in open_positions(context.bound, rows):
        field, lookups = rows.level.fields[position], context.formatter.lookups
        forms = lookups[field].with_ids(rows.frame[new(position)])
        if forms.str.starts_with(CODE).any():
            codes = await lookups[field].read(context.target.transaction, object())
            context, forms = context.with_lookups({**lookups, field: codes}), codes.with_ids(forms)
        rows = replace(rows, frame=rows.frame.with_columns(forms.alias(new(position))))
    return context, rows


async def with_final_ids(context: SyncContext, rows: Rows) -> tuple[SyncContext, Rows]:
    """Like `with_known_ids`, once every row is inserted. A code that still has no row is rejected or left blank."""
    context, rows = await with_known_ids(context, rows)
    for position in (positions := open_positions(context.bound, rows)):
        codes = context.formatter.lookups[rows.level.fields[position]]
        if codes.lookup.unknown == "reject":
            unknown = rows.frame.filter(_is_open(position))
            said = context.formatter.values(rows.level, position, unknown[new(position)])
            raise RefusedError(unknown["record"], f"{codes.field.name}: " + said + NO_MATCH + codes.place)
    return context, replace(rows, frame=blanked(rows.frame, positions))


def circular(context: SyncContext, level: Level) -> list[int]:
    """The columns that have to be NULL during an insert or a delete, if the table's rows may refer to each other."""
    if not context.target.transaction.checks_each_row:
        return []
    own = (each for each in context.bound.references if each.level is level and each.other is level)
    positions = dict.fromkeys(position for each in own for position in each.positions)
    return [p for p in positions if level.stored[p].nullable and p not in (*level.identity, *level.links_below)]


async def complete(context: SyncContext, inserted: Rows, emptied: Sequence[int]) -> tuple[SyncContext, Rows]:
    """Fill in what was left NULL in new rows, since the rows that they refer to were not there yet."""
    if not (positions := [*dict.fromkeys([*open_positions(context.bound, inserted), *emptied])]):
        return context, inserted
    context, inserted = await with_final_ids(context, inserted)
    await fill_in(context, inserted, positions)
    return context, inserted


async def fill_in(context: SyncContext, inserted: Rows, positions: Sequence[int]) -> None:
    """Write some columns of rows that were inserted without them."""
    level, filled = inserted.level, pl.any_horizontal(pl.col(new(p)).is_not_null() for p in positions)
    await _set(context, level, positions, inserted.frame.filter(filled)[[*map(new, (*level.identity, *positions))]])


async def release(context: SyncContext, deleted: Rows, positions: Sequence[int]) -> None:
    """Empty some columns of rows that are about to be deleted."""
    if positions:
        referring = deleted.frame.filter(pl.any_horizontal(pl.col(old(p)).is_not_null() for p in positions))
        nothing = {new(p): pl.lit(None, pl.String) for p in positions}
        await _set(context, deleted.level, positions, referring.select(*map(old, deleted.level.identity), **nothing))


async def _set(context: SyncContext, level: Level, positions: Sequence[int], values: pl.DataFrame) -> None:
    if len(values):
        identity, columns = level.columns(level.identity), level.columns(positions)
        await context.target.transaction.update(level.table, identity, columns, values, Returning())


def without_idle_updates(written: Changeset) -> Changeset:
    """A row that was blank, and was left so after all, has not changed. Nor has a record with no other change."""
    rows = [
        replace(each, frame=each.frame.filter(pl.any_horizontal(map(each.differs, each.positions))))
        if each.edit == "update"
        else each
        for each in written.rows
    ]
    return written.with_rows(rows)
