"""Finds the other parents of children that move, so that both ends of a move are compared in the same run."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace

import polars as pl

from importer.definition import Scope
from importer.read.records import SourceRecords
from importer.read.source import SourceReader, Wanted
from importer.read.target import TargetReader, storable
from importer.schema.bound import Level, new, old


async def other_parents(
    source: SourceReader,
    target: TargetReader,
    scope: Scope,
    read: Sequence[SourceRecords],
    keys: pl.DataFrame,
    *,
    full: bool,
) -> pl.DataFrame:
    """The keys of the records that hold, on either side, a movable child of the records with these keys.

    `read` is what the source has of those. In a `full` comparison, a record that gains a child is a candidate anyway.
    """
    bound, found = source.bound, [keys.clear()]
    for level in bound.movable:
        ours = pl.concat(rows[[*map(new, level.key)]] for records in read for rows in records.rows_of(level))
        holders = await _in_target(target, level, level, ours)
        found.append(holders.select(**dict(zip(bound.key_names, holders.columns))))
        if level.removes and not full:
            theirs = (await _in_target(target, level, bound.root, keys))[[*map(old, level.key)]]
            if len(strays := theirs.join(ours, left_on=theirs.columns, right_on=ours.columns, how="anti")):
                found += await _holders(source, scope, level, strays)
    return pl.concat(found).unique(maintain_order=True)


async def _holders(source: SourceReader, scope: Scope, level: Level, children: pl.DataFrame) -> list[pl.DataFrame]:
    """The keys of the source's records that have one of these children."""
    bound, queries = source.bound, source.queries_for(Wanted(scope))
    async with aclosing(source.rows(queries[level.number], None, hashed=False)) as frames:
        on = [*map(new, level.key)]
        held = [rows.join(children, left_on=on, right_on=children.columns, how="semi") async for rows in frames]
    if not any(map(len, held)):
        return []
    names, key_hashes = dict(zip(bound.key_names, map(new, bound.root.key))), pl.concat(held)["source_key"].unique()
    async with aclosing(source.rows(queries[0], key_hashes.to_numpy(), hashed=False)) as frames:
        return [rows.select(**names) async for rows in frames]


async def _in_target(target: TargetReader, child: Level, level: Level, keys: pl.DataFrame) -> pl.DataFrame:
    """A child's rows in scope, each as its record's key and its own.

    Only those are read for which `level`, which is the child or the top level, has one of these `keys`.
    """
    root, keys = child.lineage[0], keys.filter(storable(keys.columns)).unique()
    columns = {f"record{position}": root.stored[position] for position in root.key}
    columns |= {old(position): child.stored[position] for position in child.key}
    if keys.is_empty():
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    in_scope = target.scanned()[0].conditions
    rows = target.queries.hashes(child).where(*in_scope, target.matching(level, level.key, keys))
    selection = replace(rows, key=(), hashed=(), columns=rows.key + target.queries.exprs(child, child.key))
    return (await target.read(selection, columns)).select(list(columns))
