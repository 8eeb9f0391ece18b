"""Works out which records have to be written with or after others, because their rows refer to each other."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import polars as pl

from importer.compare.align.moves import moves
from importer.compare.align.write_order import with_dependents
from importer.compare.diff import differs
from importer.databases.stored import BAD, CODE
from importer.read.formatter import Formatter
from importer.read.own_codes import offered
from importer.read.records import Records
from importer.schema.bound import BoundImport, Level, OwnLookup, Reference, new, old

_NO_TIES = pl.DataFrame(schema={"record": pl.UInt32, "other": pl.UInt32, "needed": pl.Boolean})


def settle_codes(bound: BoundImport, formatter: Formatter, aligned: Records) -> Records:
    """Decide about the codes of lookups into the import's own tables that have no row in the target yet.

    If this run is to write that row, the code stays, with that row's record as its `supplier`. Any other is unknown
    after all, and is rejected or left blank.
    """
    levels = list(aligned)
    for lookup in (each for each in bound.own_lookups if len(levels[each.level.number])):
        level, p, rows = lookup.level, lookup.position, levels[lookup.level.number]
        supplier, spelt = _suppliers(bound, formatter, lookup, rows[new(p)], aligned[lookup.other.number])
        unknown = pl.col(new(p)).str.starts_with(CODE) & pl.lit(supplier).is_null()
        reason = pl.when(unknown).then(f"{level.names[p]}: " + pl.col(f"unknown{p}").str.strip_prefix(BAD))
        levels[level.number] = rows.with_columns(
            supplier.alias(f"supplier{p}"),
            pl.when(unknown).then(f"unknown{p}").otherwise(pl.coalesce(spelt, new(p))).alias(new(p)),
            pl.when(unknown).then(pl.col(f"^unmatched{p}$")).name.keep(),
            problem=pl.coalesce("problem", reason),
        )
    return levels


def _suppliers(
    bound: BoundImport, formatter: Formatter, lookup: OwnLookup, forms: pl.Series, others: pl.DataFrame
) -> Sequence[pl.Series]:
    """For each code, the record that is to write its row, and the code as that row spells it."""
    if others.is_empty() or not forms.str.starts_with(CODE).any():
        return [pl.repeat(None, len(forms), dtype=kind, eager=True) for kind in (pl.UInt32, pl.String)]
    codes = formatter.lookups[lookup.level.fields[lookup.position]]
    others = others.filter(
        pl.col("in_source") & (pl.col("in_target") | lookup.other.inserts),
        pl.col("problem").is_null() | (codes.lookup.unknown == "reject"),
    )
    spelt = offered(bound, lookup, codes, others)
    found = others.select("record", spelt=spelt, code=codes.folded(spelt)).drop_nulls().unique("code", keep="first")
    found = codes.folded(forms).to_frame("code").join(found, on="code", how="left", maintain_order="left")
    # A code that some row spells just so stays as it is.
    return found["record"], found["spelt"].set(forms.is_in(spelt.implode()).fill_null(True), None)


def with_dependencies(bound: BoundImport, levels: Records, records: pl.DataFrame) -> pl.DataFrame:
    """The records, each with the keys of those that it comes `after`, and of those of them that it `needs`.

    One that needs a rejected record is rejected too. Rows may pass between them, so none is known to be in sync.
    """
    ties = pl.concat([_NO_TIES, *_ties(bound, levels)]).join(
        records.select(other="record", other_key="key"), on="other"
    )
    lists = (
        ties.unique(maintain_order=True)
        .group_by("record")
        .agg(after="other_key", needs=pl.col("other_key").filter("needed"))
    )
    records = records.join(lists, on="record", how="left", maintain_order="left")
    rejected = records.filter(pl.col("reason").is_not_null()).select("record", why="reason")
    reasons = records.select("record").join(
        with_dependents(records, rejected), on="record", how="left", maintain_order="left"
    )
    return records.with_columns(reason=reasons["why"], in_sync=pl.col("in_sync") & pl.col("after").is_null())


def _ties(bound: BoundImport, levels: Records) -> Iterator[pl.DataFrame]:
    for level, position, *_ in (each for each in bound.own_lookups if len(levels[each.level.number])):
        lookup, rows = level.fields[position].lookup, levels[level.number]
        needed = bool(lookup and lookup.unknown == "reject")
        written = rows.filter(pl.col(differs(position)) | ~pl.col("in_target"))
        yield written.select("record", other=f"supplier{position}", needed=needed).drop_nulls()
    for reference in bound.references:
        if len(levels[reference.level.number]) and len(levels[reference.other.number]):
            yield from _through_foreign_key(reference, levels)
    for level in (level for level in bound.movable if len(levels[level.number])):
        assert level.parent
        rows = levels[level.number].filter(moves(level))
        former = levels[level.parent.number][rows["former"]]
        # Deleting the parent that a row has yet to leave could take the row with it.
        yield former.select("record", other=rows["record"], needed="deleted")
        yield rows.select("record", other="record", needed=False)


def _through_foreign_key(reference: Reference, levels: Records) -> Iterator[pl.DataFrame]:
    """A row is written after the row that it is to refer to, and is deleted after the rows that referred to it."""
    level, positions, other, referred = reference

    def values(at: Level, columns: Sequence[int], side: Callable[[int], str], event: pl.Expr) -> pl.DataFrame:
        rows = levels[at.number].filter(event | _changes(at, columns))
        return rows.select("record", "deleted", **{f"part{n}": side(position) for n, position in enumerate(columns)})

    def tied(later: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
        # A delete could cascade to a row that still refers to it, so it needs that row's update first.
        needed = pl.col("deleted") & ~pl.col("deleted_right")
        return later.join(earlier, on=later.columns[2:]).select("record", other="record_right", needed=needed)

    is_new, is_deleted = ~pl.col("in_target"), pl.col("deleted")
    if set(referred) <= set(other.imported):
        yield tied(values(level, positions, new, is_new), values(other, referred, new, is_new))
    yield tied(values(other, referred, old, is_deleted), values(level, positions, old, is_deleted))


def _changes(level: Level, positions: Iterable[int]) -> pl.Expr:
    return pl.any_horizontal(False, *(differs(position) for position in positions if position in level.imported))
