"""Widens a run of some records to those that they refer to and the target lacks, such as a cross-listed partner."""

from collections.abc import Iterator, Sequence
from contextlib import aclosing

import polars as pl

from importer.context import SyncContext
from importer.databases.columns import hash_rows
from importer.databases.stored import CODE
from importer.read.own_codes import offered
from importer.read.source import Wanted
from importer.read.target import storable
from importer.schema.bound import BoundImport, Level, OwnLookup, Reference, new

_Rows = dict[Level, pl.DataFrame]


async def with_needed(context: SyncContext, keys: pl.DataFrame) -> pl.DataFrame:
    """These keys, as the target holds them, and those of all the records that they need and the target lacks."""
    bound, source = context.bound, context.source
    ties: list[OwnLookup | Reference] = [*bound.own_lookups, *_foreign_keys(bound)]
    if not ties or keys.is_empty():
        return keys
    asked, referring = await source.find(keys, context.scope), [each.level for each in ties]
    lacking = await _lacking(context, await _read(context, referring, asked))
    if lacking.is_empty():
        return keys
    rows = await _read(context, [bound.root, *referring, *(each.other for each in ties)], Wanted(context.scope))
    needs = (await _lacking(context, rows)).join(pl.concat(_offers(context, rows)), on=["tie", "value"])
    others = dict(needs.group_by("source_key").agg("source_key_right").iter_rows())
    reached, unvisited = set[int](), lacking["source_key"].to_list()
    while unvisited:
        if (record := unvisited.pop()) not in reached:
            reached.add(record)
            unvisited += others.get(record, ())
    tops = rows[bound.root].filter(pl.col("source_key").is_in(list(reached)))
    found = tops.select(**dict(zip(bound.key_names, map(new, bound.root.key))))
    return pl.concat([keys, found]).unique(maintain_order=True)


def _foreign_keys(bound: BoundImport) -> list[Reference]:
    """The foreign keys among the import's tables for which the source gives the values at both ends."""
    return [
        each
        for each in bound.references
        if {*each.positions} <= {*each.level.imported} and {*each.referred} <= {*each.other.imported}
    ]


async def _read(context: SyncContext, levels: Sequence[Level], wanted: Wanted) -> _Rows:
    source, queries, found = context.source, context.source.queries_for(wanted), {}
    for level in dict.fromkeys(levels):
        async with aclosing(source.rows(queries[level.number], wanted.key_hashes, hashed=False)) as frames:
            found[level] = pl.concat([source.no_rows(level), *[rows async for rows in frames]], how="diagonal_relaxed")
    return found


def _values(tie: str, rows: pl.DataFrame, columns: pl.DataFrame) -> pl.DataFrame:
    return rows.select("source_key").with_columns(tie=pl.lit(tie), value=hash_rows(columns))


async def _lacking(context: SyncContext, rows: _Rows) -> pl.DataFrame:
    """By record, the values that its rows refer to and that no row of the target has."""
    found = []
    for n, (level, position, *_) in enumerate(context.bound.own_lookups):
        open_rows = rows[level].filter(pl.col(new(position)).str.starts_with(CODE))
        forms = context.formatter.lookups[level.fields[position]].folded(open_rows[new(position)])
        found.append(_values(f"lookup {n}", open_rows, forms.to_frame()))
    for n, (level, positions, other, referred) in enumerate(_foreign_keys(context.bound)):
        names, columns = [*map(new, positions)], other.columns(referred)
        if len(some := rows[level].filter(storable(names))):
            held = await context.target.of_table(other.table, dict(zip(names, columns)), columns, some[names].unique())
            some = some.join(held[names], on=names, how="anti")
        found.append(_values(f"key {n}", some, some[names]))
    return pl.concat(found)


def _offers(context: SyncContext, rows: _Rows) -> Iterator[pl.DataFrame]:
    for n, lookup in enumerate(context.bound.own_lookups):
        codes, others = context.formatter.lookups[lookup.level.fields[lookup.position]], rows[lookup.other]
        yield _values(f"lookup {n}", others, codes.folded(offered(context.bound, lookup, codes, others)).to_frame())
    for n, (_, _, other, referred) in enumerate(_foreign_keys(context.bound)):
        yield _values(f"key {n}", rows[other], rows[other][[*map(new, referred)]])
