"""Merges protected fields three ways: from the source's value, the target's, and the baseline.

The baseline is the source's value when the row was last compared. It is a stored form, kept under the row's identity.
"""

from collections.abc import Callable

import polars as pl

from importer.compare.diff import PAIRED, blank, differs
from importer.compare.names import identities
from importer.compare.protect.baseline_fields import RESPELT, field_name
from importer.databases.columns import map_distinct
from importer.databases.frames import where
from importer.read.baselines import REPORTED, SCHEMA
from importer.read.formatter import Formatter
from importer.read.records import Records
from importer.schema.bound import BoundImport, Level, earlier_value, new, old


def protect(bound: BoundImport, compared: Records) -> Records:
    """Clear `differs` where the target's value stays, and flag that value as `kept`. Each gets its next `baseline`."""
    levels = list(compared)
    for level in (level for level in bound.levels if levels[level.number].width):
        for p in level.protected:
            earlier, changed = pl.col(earlier_value(p)), pl.col(differs(p))
            respelt = pl.col(f"respelt{p}").fill_null(False)
            # The target follows the source if it is blank at first sight, if the source has blanked a value that nobody
            # edited, or if the source has a new value.
            follows = (
                pl.when(~changed).then(True)
                .when(~pl.col(f"known{p}")).then(blank(old(p)))
                .when(blank(new(p))).then((pl.col(old(p)).eq_missing(earlier) | respelt) & ~pl.col(f"was_withdrawn{p}"))
                .otherwise(pl.col(new(p)).ne_missing(earlier))
            )  # fmt: skip
            if f"doubtful{p}" in levels[level.number].columns:
                # The source may have changed since, and then a person may have chosen this very value.
                follows &= ~changed | ~pl.col(f"doubtful{p}") | blank(old(p))
            # A blank that is not written keeps the old baseline, or the return of the source's old value would look
            # like a change.
            withdrawn = pl.when("in_source").then(blank(new(p)) & ~follows).otherwise(f"was_withdrawn{p}")
            levels[level.number] = levels[level.number].with_columns(
                (changed & follows).alias(differs(p)),
                (~follows & ~respelt & ~(blank(old(p)) & blank(new(p)))).alias(f"kept{p}"),
                pl.when(withdrawn | ~pl.col("in_source")).then(earlier).otherwise(new(p)).alias(f"baseline{p}"),
                withdrawn.alias(f"withdrawn{p}"),
            )
    return levels


def baseline_updates(formatter: Formatter, level: Level, rows: pl.DataFrame) -> list[pl.DataFrame]:
    """The baselines to change, by `record`, for the rows that are `settled`. New rows get theirs when they have IDs."""
    written = {
        f"after{p}": pl.when(differs(p)).then(new(p)).otherwise(old(p)) for p in level.known_by if p in level.imported
    }
    after: Callable[[int], str] = lambda p: f"after{p}" if p in level.imported else old(p)  # noqa: E731
    renamed = pl.any_horizontal(False, *(differs(p) for p in level.known_by if p in level.imported))
    updates = []
    for p in level.protected:
        is_known = PAIRED | pl.col(f"known{p}")
        moved = pl.col(f"baseline{p}").ne_missing(pl.col(earlier_value(p))) | (
            pl.col(f"withdrawn{p}") != pl.col(f"was_withdrawn{p}")
        )
        stale = pl.col("deleted") | renamed | (is_known & (moved | ~pl.col(f"stored{p}")))
        # Twins' baselines are replaced all together, and a new row may be a twin too.
        stale = (stale | ~pl.col("in_target")).any().over("record") if level.has_twins else stale
        chosen = where(rows, rows.select(stale & pl.col("in_target") & pl.col("settled")).to_series())
        if chosen.is_empty():
            continue
        name = field_name(level, p)
        updates.append(forgotten(name, chosen.filter(pl.col("deleted") | renamed), "identity"))
        if chosen[f"respelt{p}"].any():
            updates.append(forgotten(RESPELT + name, chosen.filter("deleted", f"respelt{p}"), "identity"))
        if f"reported{p}" in chosen.columns:
            updates.append(forgotten(REPORTED + level.names[p], chosen.drop_nulls(f"reported{p}"), f"reported{p}"))
        staying = chosen.filter(~pl.col("deleted") & is_known).with_columns(**written)
        updates.append(baselines_of(formatter, level, p, staying.with_columns(identity=identities(level, after))))
    return updates


def baselines_of(formatter: Formatter, level: Level, position: int, rows: pl.DataFrame) -> pl.DataFrame:
    """The next baselines of rows that have a `record` and an `identity`."""
    values, codes = rows[f"baseline{position}"], formatter.codes(level, position)
    code = map_distinct(values, codes.code) if codes else pl.lit(None, pl.String)
    name = pl.lit(field_name(level, position))
    return rows.select(
        "record", field=name, row="identity", value=values, code=code, withdrawn=f"withdrawn{position}", known=True
    )


def forgotten(field: str, rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """Updates that drop the baselines of the rows which a column names."""
    return rows.select(
        "record", field=pl.lit(field), row=name, value=None, code=None, withdrawn=False, known=False
    ).cast(SCHEMA)
