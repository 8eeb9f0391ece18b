"""Writes a changeset with one statement for each table and kind of edit."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from importer.candidates import fingerprint
from importer.changeset import Changeset, Rows
from importer.compare.names import identities
from importer.compare.protect import baselines_of
from importer.context import SyncContext
from importer.databases.catalog import Column, Table
from importer.databases.columns import map_where, stored_forms
from importer.databases.stored import BAD, CODE
from importer.databases.transaction import Returning
from importer.errors import DataError
from importer.read.convert import convert_column
from importer.read.lookups import Codes
from importer.schema.bound import Field, Level, new, old
from importer.write.checks import RefusedError, have_children, require_keys, require_removed


class StatementError(DataError):
    """The target refused a statement. This says which rows were in it, so that the ones at fault can be looked for."""

    def __init__(
        self, cause: DataError, table: Table, columns: Sequence[Column], rows: pl.DataFrame, records: pl.Series
    ) -> None:
        super().__init__(str(cause))
        self.cause, self.table, self.columns, self.rows, self.records = cause, table, columns, rows, records


@asynccontextmanager
async def _statement(rows: Rows, positions: Sequence[int], values: pl.DataFrame) -> AsyncIterator[None]:
    try:
        yield
    except DataError as error:
        raise StatementError(
            error, rows.level.table, rows.level.columns(positions), values, rows.frame["record"]
        ) from None


async def apply(context: SyncContext, changes: Changeset, *, hashed: bool) -> tuple[SyncContext, Changeset]:
    """Write a changeset, and give it back with the IDs of its new rows, their baselines and, if `hashed`, fingerprints.

    The context that comes with it knows the lookup rows that were created.
    """
    context, changes = await _with_new_codes(context, changes)
    levels, edits = context.bound.levels, {(rows.edit, rows.level): rows for rows in changes.written()}
    # Deleting from the bottom up and inserting from the top down keeps every reference whole.
    for level in reversed(levels):
        if rows := edits.get(("delete", level)):
            edits["delete", level] = await _delete(context, rows)
    updates = [each for each in edits.values() if each.edit in ("update", "mark")]
    for rows in _in_order(updates):
        edits[rows.edit, rows.level] = await _update(context, rows, hashed)
    baselines, adopts = [changes.baselines], any(rows.relinks for rows in updates)
    for level in levels:
        if rows := edits.get(("insert", level)):
            parents = [each for each in edits.values() if each.level is level.parent]
            edits["insert", level] = rows = await _insert(context, _linked(rows, parents), hashed)
            adopts = adopts or await have_children(context, rows)
            named = rows.frame.with_columns(identity=identities(level, new)) if level.protected else rows.frame
            baselines += [baselines_of(context.formatter, level, position, named) for position in level.protected]
    changes = replace(
        changes, rows=[edits.get((r.edit, r.level), r) for r in changes.rows], baselines=pl.concat(baselines)
    )
    changes = replace(changes, records=changes.records.with_columns(to_verify=adopts or context.bound.alters))
    if context.bound.alters:
        await require_keys(context, changes)
    return context, _with_fingerprints(changes) if hashed else changes


def _in_order(updates: Sequence[Rows]) -> list[Rows]:
    """From the top down, except where a parent's update could change what a child's row is found by."""
    relinked = {rows.level for rows in updates if rows.relinks}

    def may_move(level: Level) -> bool:
        by_address = any(column in level.table.address for column in level.columns(level.identity))
        return any(above in relinked or (by_address and above.table.alters) for above in level.lineage[:-1])

    return sorted(updates, key=lambda rows: -rows.level.number if may_move(rows.level) else 0)


def with_ids(forms: pl.Series, codes: Codes) -> pl.Series:
    """A looked-up column, with IDs in place of the codes that have one by now."""
    return map_where(forms, forms.str.starts_with(CODE), lambda code: codes.ids.get(code, code))


async def _with_new_codes(context: SyncContext, changes: Changeset) -> tuple[SyncContext, Changeset]:
    lookups: dict[Field, Codes] = dict(context.formatter.lookups)
    for rows in changes.written():
        for position, codes in _creating(rows, lookups).items():
            wanted = (changes.new_codes or {})[codes.field.name]
            if len(wanted := wanted.join(rows.frame, on=new(position), how="semi", maintain_order="left")):
                lookups[codes.field] = await codes.create(context.target.transaction, wanted)
                # Another field may look in the same table.
                for field, other in lookups.items():
                    if other.table == codes.table and field is not codes.field and lookups[codes.field] is not codes:
                        lookups[field] = await other.read(context.target.transaction, object())
    if not any(map(len, (changes.new_codes or {}).values())):
        return context, changes
    context, root = context.with_lookups(lookups), context.bound.root

    def resolved(rows: Rows) -> Rows:
        columns = {new(p): with_ids(rows.frame[new(p)], codes) for p, codes in _creating(rows, lookups).items()}
        return replace(rows, frame=rows.frame.with_columns(**columns))

    keys = zip(context.bound.key_names, (context.formatter.codes(root, position) for position in root.key))
    records = changes.records.with_columns(
        **{name: with_ids(changes.records[name], codes) for name, codes in keys if codes}
    )
    return context, replace(changes, formatter=context.formatter, records=records, rows=[*map(resolved, changes.rows)])


def _creating(rows: Rows, lookups: Mapping[Field, Codes]) -> dict[int, Codes]:
    """The columns with new values that are filled by a lookup which creates rows."""
    fields = (
        (p, rows.level.fields[p]) for p in rows.positions if p in rows.level.imported and new(p) in rows.frame.columns
    )
    return {p: lookups[field] for p, field in fields if field.lookup and field.lookup.unknown == "create"}


async def _delete(context: SyncContext, rows: Rows) -> Rows:
    level = rows.level
    await context.target.transaction.delete(
        level.table, level.columns(level.identity), rows.frame[[*map(old, level.identity)]]
    )
    if level.table.alters and level.parent:
        await require_removed(context, rows)
    return replace(rows, frame=rows.frame.with_columns(written_hash=pl.lit(0, pl.Int64)))


def _hashes(level: Level, hashed: bool) -> Returning:
    return (
        Returning(level.columns(() if level.parent else level.key), level.columns(level.hashed))
        if hashed
        else Returning()
    )


async def _update(context: SyncContext, rows: Rows, hashed: bool) -> Rows:
    if rows.edit == "mark" or not rows.level.table.alters:
        return await _update_together(context, rows, hashed)
    # A trigger on a column fires whenever a statement names it, so a row is given only the columns that change.
    masks, done = {f"writes{position}": rows.differs(position) for position in rows.positions}, []
    for chosen, frame in rows.frame.with_columns(**masks).partition_by(*masks, as_dict=True).items():
        some = Rows(rows.level, rows.edit, tuple(compress(rows.positions, chosen)), frame.drop(masks))
        done.append((await _update_together(context, some, hashed)).frame)
    return replace(rows, frame=pl.concat(done).sort("row"))


async def _update_together(context: SyncContext, rows: Rows, hashed: bool) -> Rows:
    level = rows.level
    values = rows.frame[[*map(old, level.identity), *map(new, rows.positions)]]
    identity, columns = level.columns(level.identity), level.columns(rows.positions)
    async with _statement(rows, (*level.identity, *rows.positions), values):
        hashes = await context.target.transaction.update(level.table, identity, columns, values, _hashes(level, hashed))
    if level.table.alters and rows.edit == "mark":
        await require_removed(context, rows)
    return replace(rows, frame=rows.frame.with_columns(written_hash=hashes))


def _linked(rows: Rows, parents: Sequence[Rows]) -> Rows:
    """New rows with their links to parents that have just been inserted, or given other linking values."""
    level, frame = rows.level, rows.frame
    for written in (each for each in parents if each.edit == "insert" or each.relinks):
        pairs = zip(map(new, level.link), map(new, level.parent_link))
        links = {ours: theirs for ours, theirs in pairs if theirs in written.frame.columns}
        found = frame.select("parent").join(
            written.frame.select(parent="row", **links), on="parent", how="left", maintain_order="left"
        )
        frame = frame.with_columns(pl.coalesce(found[link], link) for link in links)
    for ours, theirs in zip(level.link, level.parent_link):
        column = level.stored[ours]
        if level.parent and column.kind != level.parent.stored[theirs].kind:
            frame = frame.with_columns(convert_column(column, frame[new(ours)]).alias(new(ours)))
            if len(bad := frame.filter(pl.col(new(ours)).str.starts_with(BAD))):
                raise RefusedError(bad["record"], f"{level.names[ours]}: " + bad[new(ours)].str.strip_prefix(BAD))
    if level.link and len(loose := frame.filter(pl.any_horizontal(pl.col(new(p)).is_null() for p in level.link))):
        raise RefusedError(loose["record"], f"{level.path} cannot be linked, since the parent's linking column is NULL")
    return replace(rows, frame=frame)


async def _insert(context: SyncContext, rows: Rows, hashed: bool) -> Rows:
    level, values = rows.level, rows.frame[[*map(new, rows.positions)]]
    made = _made_by_the_target(level, rows.positions)
    returning = _hashes(level, hashed)._replace(columns=level.columns(made), required=level.mapping.target_where)
    async with _statement(rows, rows.positions, values):
        returned = await context.target.transaction.insert(
            level.table, level.columns(rows.positions), values, returning
        )
    if returning.required and not all(returned.columns[-1]):
        outside = rows.frame["record"].filter([not inside for inside in returned.columns[-1]])
        raise RefusedError(outside, f"the new row of {level.mapping.table} would be outside target_where")
    filled = {new(p): stored_forms(level.stored[p], held) for p, held in zip(made, returned.columns)}
    hashes = {"target_key": pl.Series(returned.key_hashes), "written_hash": pl.Series(returned.hashes)}
    return replace(rows, frame=rows.frame.with_columns(**filled, **hashes, target_hash=pl.lit(0, pl.Int64)))


def _made_by_the_target(level: Level, given: Sequence[int]) -> list[int]:
    """What has to be known of a new row and only the target can say, such as its ID."""
    links = level.links_below
    wanted = dict.fromkeys([*level.lasting, *level.row_number, *links])
    return [position for position in wanted if position not in given or (level.table.alters and position in links)]


def _with_fingerprints(changes: Changeset) -> Changeset:
    """Each written row's old hash is taken out of its record's fingerprint, and its new one put in."""
    records = changes.records
    for rows in (each for each in changes.written() if each.level.watched):
        name, at = fingerprint("target", rows.level.number), records["record"].search_sorted(rows.frame["record"])
        sums = records[name].to_numpy(writable=True)
        np.add.at(sums, at.to_numpy(), rows.frame["written_hash"].to_numpy() - rows.frame["target_hash"].to_numpy())
        records = records.with_columns(pl.Series(name, sums))
        if rows.edit == "insert" and not rows.level.parent:
            records = records.with_columns(records["target_key"].clone().scatter(at, rows.frame["target_key"]))
    return replace(changes, records=records)
