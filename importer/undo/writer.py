"""Writes an undo's rows, in an order that keeps every reference whole."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from importer.changeset import Changeset, Rows
from importer.databases.catalog import ForeignKey, Table
from importer.databases.transaction import Returning
from importer.schema.bound import new, old
from importer.undo.triggers import keeping_protected, make_way
from importer.write import references, views
from importer.write.checks import require_singled_out
from importer.write.fills import Assignments
from importer.write.rejects import Writer
from importer.write.side_effects import sparing_referrers


class UndoWriter(Writer):
    """Its rows were locked when they were found."""

    async def _attempt(self, changes: Changeset) -> Changeset:
        context, ordered = self.context, _parents_first(changes.rows)
        # An update may free a unique value for a row that returns, or refer to one, or turn away from one that goes.
        writes = sorted((each for each in ordered if each.edit != "delete"), key=_refers_to_others)
        deletes = [each for each in reversed(ordered) if each.edit == "delete"]
        left = {table for each in writes if each.edit != "insert" for table in _referred_tables(each)}
        first = next((n for n, each in enumerate(deletes) if each.level.table.sql in left), len(deletes))
        inserts = [each for each in writes if each.edit == "insert"]
        early = {
            id(rows): self._circular(rows, group[n:])
            for group in (inserts, deletes[::-1])
            for n, rows in enumerate(group)
        }
        async with (
            context.target.transaction.attempt(rechecked=True),
            sparing_referrers(context, changes),
            keeping_protected(context, changes),
        ):
            await require_singled_out(context, changes)
            for rows in deletes:
                await references.release(context, rows, early[id(rows)])
            returned: list[Rows] = []
            for rows in (*deletes[:first], *writes, *deletes[first:]):
                if rows.edit == "insert":
                    await make_way(context, rows, returned)
                    returned.append(rows)
                await self._write(rows, early.get(id(rows), ()))
            for rows in (each for each in inserts if early[id(each)]):
                await references.fill_in(context, rows, early[id(rows)])
        return changes

    def _circular(self, rows: Rows, unwritten: Sequence[Rows]) -> list[int]:
        """The columns that have to be NULL while rows come or go, since the rows that they refer to may be absent."""
        level, checks_each_row = rows.level, self.context.target.transaction.checks_each_row
        tables = {each.level.table.sql for each in unwritten if checks_each_row or each is not rows}
        names = {name for key in level.table.foreign_keys if key.table in tables for name in key.columns}
        chosen = (p for p in rows.positions if level.stored[p].name in names and level.stored[p].nullable)
        return [p for p in chosen if p not in (*level.identity, *level.link) and not level.has_twins]

    async def _write(self, rows: Rows, emptied: Sequence[int]) -> None:
        transaction, level, values = self.context.target.transaction, rows.level, [*map(new, rows.positions)]
        columns, identity = level.columns(rows.positions), level.columns(level.identity)
        if rows.edit == "delete":
            await transaction.delete(level.table, identity, rows.frame[[*map(old, level.identity)]])
        elif rows.edit == "insert":
            given = rows.frame[values].with_columns(pl.lit(None, pl.String).alias(new(p)) for p in emptied)
            await transaction.insert(level.table, columns, given, Returning())
            await views.require_given_ids(self.context, rows)
        else:
            changed = Assignments(columns, rows.frame[[*map(old, level.identity), *values]])
            written, given, computed = changed.with_fills(level.on_write, rows.frame)
            await transaction.update(level.table, identity, written, given, Returning(), computed)


def with_ties(changes: Changeset) -> Changeset:
    """Each record with those that it comes `after`, so that a refused set is not split between a pair."""
    ties = list(_ties([each for each in changes.rows if each.edit in ("insert", "delete")]))
    if not ties:
        return changes
    others = pl.concat(ties).unique().join(changes.records.select(other="record", after="key"), on="other")
    lists = others.filter(pl.col("record") != pl.col("other")).group_by("record").agg("after")
    records = changes.records.join(lists, on="record", how="left", maintain_order="left")
    return replace(changes, records=records.with_columns(needs=pl.lit(None, pl.List(pl.String))))


def _ties(whole: Sequence[Rows]) -> Iterator[pl.DataFrame]:
    """A row returns after the one that it refers to, and goes before it."""
    for rows in whole:
        for key in rows.level.table.foreign_keys:
            for others in (each for each in whole if (each.edit, each.level.table.sql) == (rows.edit, key.table)):
                if (pairs := _referring(rows, key, others)) is not None:
                    yield pairs if rows.edit == "insert" else pairs.select(record="other", other="record")


def _referring(rows: Rows, key: ForeignKey, others: Rows) -> pl.DataFrame | None:
    def values(some: Rows, names: Sequence[str]) -> list[str]:
        places = {some.level.stored[p].name: p for p in some.positions}
        return [(new if some.edit == "insert" else old)(places[name]) for name in names if name in places]

    ours, theirs = values(rows, key.columns), values(others, key.referred)
    if not len(ours) == len(theirs) == len(key.columns):
        return None
    referred = others.frame.select(other="record", **dict(zip(ours, theirs)))
    return rows.frame.select("record", *ours).join(referred, on=ours).select("record", "other")


def _refers_to_others(rows: Rows) -> int:
    return 1 if rows.edit == "insert" else 2 * bool(_referred_tables(rows))


def _referred_tables(rows: Rows) -> set[str]:
    written = {column.name for column in rows.level.columns(rows.positions)}
    return {key.table for key in rows.level.table.foreign_keys if not written.isdisjoint(key.columns)}


class _Firmness(NamedTuple):
    """How hard it is to write a row before the one that it refers to. The fields are in order of weight."""

    is_required: bool = True
    lacks_primary_key: bool = True
    """Without one, the row may not be found again to have its key filled in."""
    cascades: bool = True
    """Such a key leads to the row's owner, which a check or a trigger may insist on."""

    @classmethod
    def of(cls, key: ForeignKey, table: Table) -> "_Firmness":
        cascades = key.on_delete == "cascade"
        if key.deferrable:
            return cls(is_required=False, lacks_primary_key=False, cascades=cascades)
        is_nullable = any(column.nullable for column in table.columns if column.name in key.columns)
        return cls(not is_nullable, not table.primary_key, cascades)


def _parents_first(rows: Sequence[Rows]) -> list[Rows]:
    """In a cycle of foreign keys, the least firm does not count."""
    above: dict[str, dict[str, _Firmness]] = {}
    for table in (each.level.table for each in rows):
        above[table.sql] = dict(sorted((key.table, _Firmness.of(key, table)) for key in table.foreign_keys))
    for level in (each.level for each in rows if each.level.number > 0):  # A view has no foreign keys.
        above[level.table.sql] |= {at.table.sql: _Firmness() for at in level.lineage}
    while True:
        try:
            order = list(TopologicalSorter(above).static_order())
        except CycleError as error:
            referred, referring = min(pairwise(error.args[1]), key=lambda pair: above[pair[1]][pair[0]])
            del above[referring][referred]
        else:
            return sorted(rows, key=lambda each: order.index(each.level.table.sql))
