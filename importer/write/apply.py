"""Writes a changeset with one statement for each table and kind of edit."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from importer.candidates import fingerprint
from importer.changeset import Changeset, Rows
from importer.compare.align.write_order import are_tied
from importer.compare.names import identities, unwritten
from importer.compare.protect.fields import baselines_of
from importer.compare.protect.new_codes import baselines_with_ids
from importer.context import SyncContext
from importer.databases.catalog import Column
from importer.databases.columns import stored_forms
from importer.databases.frames import extended, filled
from importer.databases.stored import BAD
from importer.databases.transaction import Returning
from importer.errors import DataError
from importer.read.convert import convert_column
from importer.schema.bound import Level, new, old
from importer.write import references, steps, turns, unlinks, views
from importer.write.checks import (
    RefusedError,
    have_children,
    require_keys,
    require_removed,
    require_same_reach,
    require_singled_out,
    require_updated,
)
from importer.write.codes import with_new_codes
from importer.write.fills import Assignments, insert
from importer.write.fresh_ids import with_fresh_ids


class StatementError(DataError):
    """The target refused a statement. This says which rows were in it, so that the ones at fault can be looked for."""

    def __init__(self, cause: DataError, rows: Rows, columns: Sequence[Column], values: pl.DataFrame) -> None:
        super().__init__(str(cause))
        self.cause, self.rows, self.columns, self.values = cause, rows, columns, values
        self.table, self.records = rows.level.table, rows.frame["record"]


@asynccontextmanager
async def _statement(rows: Rows, columns: Sequence[Column], values: pl.DataFrame) -> AsyncIterator[None]:
    try:
        yield
    except DataError as error:
        raise StatementError(error, rows, columns, values) from None


async def apply(context: SyncContext, changes: Changeset, *, hashed: bool) -> tuple[SyncContext, Changeset]:
    """Write a changeset, and give it back with the IDs of its new rows, their baselines and, if `hashed`, fingerprints.

    The context that comes with it knows the lookup rows that were created.
    """
    compared_with = changes.formatter
    context, changes = await with_new_codes(context, changes)
    edits = {(rows.edit, rows.level): rows for rows in changes.written()}
    await require_singled_out(context, changes)
    await require_same_reach(context, changes)
    baselines, adopts = [changes.baselines], any(rows.relinks for rows in edits.values())
    is_tied = are_tied(changes.records)
    circular = {level: references.circular(context, level) if is_tied else [] for _, level in edits}
    for step in steps.in_order(context.bound, edits, is_tied=is_tied):
        rows, parents = edits[step], [each for each in edits.values() if each.level is step[1].parent]
        if rows.edit == "delete":
            await references.release(context, rows, circular[rows.level])
            edits[step] = await _delete(context, rows)
        elif rows.edit == "insert":
            context, rows = await references.with_known_ids(context, _linked(rows, parents))
            rows = await with_fresh_ids(context, rows)
            edits[step] = rows = await _insert(context, rows, circular[rows.level], hashed)
            adopts = adopts or await have_children(context, rows)
            baselines = _with_baselines(context, baselines, rows)
        else:
            context, rows = await references.with_final_ids(
                context, _linked(rows, parents) if steps.moves(rows) else rows
            )
            edits[step] = await _update(context, rows, hashed)
    for step in (step for step in edits if step[0] == "insert"):
        context, edits[step] = await references.complete(context, edits[step], circular[step[1]])
    written = [edits.get((rows.edit, rows.level), rows) for rows in changes.rows]
    written = [left for rows in written for left in await unlinks.as_left(context, rows)]
    updates = pl.concat(baselines)
    if context.formatter is not compared_with:
        updates = baselines_with_ids(context.bound, context.formatter, updates)
    changes = replace(changes, formatter=context.formatter, rows=written, baselines=updates)
    changes = references.without_idle_updates(changes) if context.bound.own_lookups else changes
    changes = replace(changes, records=extended(changes.records, to_verify=adopts or context.bound.alters))
    if context.bound.alters:
        await require_keys(context, changes)
    return context, _with_fingerprints(changes) if hashed else changes


def _with_baselines(context: SyncContext, baselines: list[pl.DataFrame], inserted: Rows) -> list[pl.DataFrame]:
    """Add the baselines of rows that were just inserted, and file their children's under the new rows' identities."""
    level, (compared, *others) = inserted.level, baselines
    has_families = level.parent and any(child.keeps_rows for child in level.children)
    if not (level.protected or has_families):
        return baselines
    rows = inserted.frame.with_columns(identities(level, new))
    if has_families:
        compared = compared.with_columns(pl.col("row").replace(*rows.select(unwritten(level), "identity")))
    from_source = rows.filter(~pl.col("added")) if level.keeps_rows else rows
    return [compared, *others, *(baselines_of(context.formatter, level, p, from_source) for p in level.protected)]


async def _delete(context: SyncContext, rows: Rows) -> Rows:
    level = rows.level
    identity, values = level.columns(level.identity), rows.frame[[*map(old, level.identity)]]
    async with _statement(rows, identity, values):
        await context.target.transaction.delete(level.table, identity, values)
    if level.table.alters and level.parent:
        await require_removed(context, rows)
    return replace(rows, frame=rows.frame.with_columns(written_hash=pl.lit(0, pl.Int64)))


def _hashes(level: Level, hashed: bool) -> Returning:
    """What a write is to return for the fingerprints.

    A statement cannot return a term or a campus that has no column. Such a record is hashed when it is read back.
    """
    return (
        Returning(level.columns(() if level.parent else level.key), level.columns(level.hashed))
        if hashed and not level.derived
        else Returning()
    )


async def _update(context: SyncContext, rows: Rows, hashed: bool) -> Rows:
    statements = (some for turn in turns.in_turns(rows) for some in _by_columns(turn))
    done = [(await _update_together(context, some, hashed)).frame for some in statements]
    return replace(rows, frame=done[0] if len(done) == 1 else pl.concat(done).sort("row"))


def _by_columns(rows: Rows) -> Iterator[Rows]:
    """A trigger on a column fires whenever a statement names it, so a row is given only the columns that change."""
    if rows.edit == "mark" or not rows.level.table.alters:
        yield rows
        return
    masks = {f"writes{position}": rows.differs(position) for position in rows.positions}
    for chosen, frame in rows.frame.with_columns(**masks).partition_by(*masks, as_dict=True).items():
        yield Rows(rows.level, rows.edit, tuple(compress(rows.positions, chosen)), frame.drop(masks))


async def _update_together(context: SyncContext, rows: Rows, hashed: bool) -> Rows:
    level = rows.level
    given = Assignments(
        level.columns(rows.positions), rows.frame[[*map(old, level.identity), *map(new, rows.positions)]]
    )
    identity, (columns, values, computed) = level.columns(level.identity), given.with_fills(level.on_write, rows.frame)
    async with _statement(rows, (*identity, *columns), values):
        hashes = await context.target.transaction.update(
            level.table, identity, columns, values, _hashes(level, hashed), computed
        )
    if level.table.alters and rows.edit == "mark":
        await require_removed(context, rows)
    elif level.table.alters and hashes.has_nulls():
        await require_updated(context, replace(rows, frame=rows.frame.filter(hashes.is_null())))
    return replace(rows, frame=extended(rows.frame, written_hash=filled(hashes, 0)))


def _linked(rows: Rows, parents: Sequence[Rows]) -> Rows:
    """New or moved rows with their links to parents that have just been inserted, or given other linking values."""
    level, frame = rows.level, rows.frame
    link = {ours: theirs for ours, theirs in zip(level.link, level.parent_link) if ours in rows.positions}
    for written in (each for each in parents if each.edit == "insert" or each.relinks):
        links = {new(ours): new(theirs) for ours, theirs in link.items() if new(theirs) in written.frame.columns}
        found = frame.select("parent").join(
            written.frame.select(parent="row", **links), on="parent", how="left", maintain_order="left"
        )
        frame = frame.with_columns(pl.coalesce(found[name], name) for name in links)
    for ours, theirs in link.items():
        column = level.stored[ours]
        if level.parent and column.kind != level.parent.stored[theirs].kind:
            frame = frame.with_columns(convert_column(column, frame[new(ours)]).alias(new(ours)))
            if len(bad := frame.filter(pl.col(new(ours)).str.starts_with(BAD))):
                raise RefusedError(bad["record"], f"{level.names[ours]}: " + bad[new(ours)].str.strip_prefix(BAD))
    if link and len(loose := frame.filter(pl.any_horizontal(pl.col(new(p)).is_null() for p in link))):
        raise RefusedError(loose["record"], f"{level.path} cannot be linked, since the parent's linking column is NULL")
    return replace(rows, frame=frame)


async def _insert(context: SyncContext, rows: Rows, emptied: Sequence[int], hashed: bool) -> Rows:
    level = rows.level
    unfinished = references.open_positions(context.bound, rows)
    given = references.blanked(rows.frame[[*map(new, rows.positions)]], unfinished)
    given = given.with_columns(pl.lit(None, pl.String).alias(new(p)) for p in emptied) if emptied else given
    values = Assignments(level.columns(rows.positions), given).with_fills(level.on_insert, rows.frame)
    made = _made_by_the_target(level, rows.positions, level.identity if unfinished or emptied else ())
    returning = _hashes(level, hashed)._replace(columns=level.columns(made), required=level.mapping.target_where)
    async with _statement(rows, values.columns, values.rows):
        returned = await insert(context.target.transaction, level.table, values, returning)
    if returning.required and not all(returned.columns[-1]):
        outside = rows.frame["record"].filter([not inside for inside in returned.columns[-1]])
        raise RefusedError(outside, f"the new row of {level.mapping.table} would be outside target_where")
    held = {new(p): stored_forms(level.stored[p], given) for p, given in zip(made, returned.columns)}
    hashes = {"target_key": pl.Series(returned.key_hashes), "written_hash": pl.Series(returned.hashes)}
    rows = replace(rows, frame=rows.frame.with_columns(**held, **hashes, target_hash=pl.lit(0, pl.Int64)))
    return await views.with_ids(context, rows, made)


def _made_by_the_target(level: Level, given: Sequence[int], more: Sequence[int]) -> list[int]:
    """What has to be known of a new row and only the target can say, such as its ID."""
    links = level.links_below
    wanted = dict.fromkeys([*level.lasting, *level.row_number, *links, *more])
    return [position for position in wanted if position not in given or (level.table.alters and position in links)]


def _with_fingerprints(changes: Changeset) -> Changeset:
    """Update the target fingerprints: subtract each written row's old hash, and add its new one."""
    records = changes.records
    for rows in (each for each in changes.written() if each.level.watched):
        name, at = fingerprint("target", rows.level.number), changes.places(rows.frame)
        sums = records[name].to_numpy(writable=True)
        np.add.at(sums, at.to_numpy(), rows.frame["written_hash"].to_numpy() - rows.frame["target_hash"].to_numpy())
        records = extended(records, **{name: pl.Series(sums)})
        if rows.edit == "insert" and not rows.level.parent:
            records = records.with_columns(records["target_key"].clone().scatter(at, rows.frame["target_key"]))
    return replace(changes, records=records)
