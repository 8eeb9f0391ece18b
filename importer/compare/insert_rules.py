"""The rules for rows that are about to be written: `on_new: skip`, and the values for `on_insert` and `on_write`."""

import polars as pl

from importer.compare.edits import edited
from importer.databases.stored import BAD
from importer.read.records import Records
from importer.schema.bound import BoundImport


def without_skipped(bound: BoundImport, aligned: Records) -> Records:
    """Drop the new rows that are not to be inserted, with all below them. A new top row stays, to be counted."""
    if all(level.inserts for level in bound.levels):
        return aligned
    levels: Records = []
    places: list[pl.Series] = []
    """For each level, the new position of each row whose children stay."""
    for level, rows in zip(bound.levels, aligned):
        if level.parent and rows.is_empty():
            levels.append(rows)
            places.append(pl.Series())
            continue
        stays = pl.col("in_target") | level.inserts
        if level.parent:
            rows = rows.with_columns(parent=places[level.parent.number].gather(rows["parent"]))
            if level.unique_key:
                rows = rows.with_columns(former=places[level.parent.number].gather(rows["former"]))
            stays &= pl.col("parent").is_not_null()
            rows = rows.with_columns(row=pl.when(stays).then(stays.cum_sum() - 1))
            levels.append(rows.drop_nulls("row") if rows["row"].count() else pl.DataFrame())
        else:
            levels.append(rows.with_columns(pl.when(stays).then(pl.col(r"^(problem|unmatched\d+)$")).name.keep()))
        places.append(rows.select(pl.when(stays).then("row")).to_series())
    return levels


def with_bad_fills(bound: BoundImport, compared: Records) -> Records:
    """A value that its column cannot take is a problem only for a row that is about to be given it."""
    levels = list(compared)
    for level in (level for level in bound.levels if level.copied and levels[level.number].width):
        inserted = ~pl.col("in_target") & level.inserts
        reasons = [
            pl.when(written & pl.col(each.place).str.starts_with(BAD)).then(
                f"{level.named(each.column.name)}: " + pl.col(each.place).str.strip_prefix(BAD)
            )
            for fills, written in ((level.on_insert, inserted), (level.on_write, pl.col("in_target") & edited(level)))
            for each in fills
            if each.source
        ]
        levels[level.number] = levels[level.number].with_columns(problem=pl.coalesce("problem", *reasons))
    return levels
