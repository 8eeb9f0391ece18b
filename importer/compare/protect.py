"""Merges protected fields three ways: from the source's value, the target's, and the baseline.

The baseline is the source's value when the row was last compared. It is a stored form, kept under the row's identity.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np
import polars as pl

from importer.compare import pairing
from importer.compare.cells import RESPELT, field_name
from importer.compare.diff import PAIRED, blank, differs, is_local
from importer.compare.names import identities, joined, record_keys, row_names
from importer.databases.catalog import Column
from importer.databases.columns import hash_rows, map_distinct
from importer.databases.frames import extended, filled, placed, present, unlike, where
from importer.databases.stored import BAD, code_form, readable
from importer.read.baselines import REPORTED, SCHEMA, Baselines
from importer.read.convert import convert_column
from importer.read.formatter import Formatter
from importer.read.records import Records
from importer.schema.bound import BoundImport, Level, new, old


def recall(bound: BoundImport, formatter: Formatter, baselines: Baselines, target: Records) -> Records:
    """The target's rows, each with its `identity` and each protected field's `earlier` value, if it is `known`."""
    levels = list(target)
    for level in (level for level in bound.levels if level.protected):
        rows = levels[level.number].with_columns(identity=identities(level, old))
        for p in level.protected:
            found = _baselines(formatter, baselines, level, p, rows["identity"], rows[old(p)])
            known = present(found["row"])
            recalled = {
                f"known{p}": known,
                f"earlier{p}": found["earlier"],
                f"was_withdrawn{p}": filled(found["withdrawn"], False),
                f"stored{p}": known & ~unlike(found["value"], found["earlier"]) & ~found["doubtful"],
                f"respelt{p}": _is_respelt(baselines, level, p, rows["identity"], found["earlier"], rows[old(p)]),
            }
            rows = extended(rows, **recalled)
            if baselines.has_doubts:
                rows = rows.with_columns(found["doubtful"].fill_null(False).alias(f"doubtful{p}"))
            if baselines.has(REPORTED + level.names[p]):
                rows = _recall_by_name(bound, formatter, baselines, level, p, rows, target)
        levels[level.number] = rows
    return levels


def count_local(formatter: Formatter, baselines: Baselines, level: Level, position: int, rows: pl.DataFrame) -> int:
    """How many of some target rows have a local value in a field."""
    names = rows.select(identities(level, old))[:, 0]
    earlier = _baselines(formatter, baselines, level, position, names, rows[old(position)])["earlier"]
    respelt = _is_respelt(baselines, level, position, names, earlier, rows[old(position)])
    rows = rows.with_columns(earlier.alias(f"earlier{position}"), respelt, in_target=True)
    return len(rows.filter(is_local(position)))


def _baselines(
    formatter: Formatter, baselines: Baselines, level: Level, position: int, names: pl.Series, held: pl.Series
) -> pl.DataFrame:
    """The baseline of each named row, which holds these values."""
    field = field_name(level, position)
    if not level.has_twins:
        return _as_of_now(formatter, level, position, baselines.beside(field, names))
    return _assigned(_as_of_now(formatter, level, position, baselines.of(field, names)), names, held)


def _is_respelt(
    baselines: Baselines, level: Level, position: int, names: pl.Series, earlier: pl.Series, held: pl.Series
) -> pl.Series:
    """Whether each row holds what a trigger made of its baseline."""
    name, field = f"respelt{position}", RESPELT + field_name(level, position)
    if not baselines.has(field):
        return pl.Series(name, np.zeros(len(names), np.bool_))
    stored = baselines.of(field, names).select(joined(["row", "value"]))[:, 0]
    ours = pl.DataFrame({"row": names, "earlier": earlier, "held": held})
    return ours.select(joined(ours.columns).is_in(stored.implode()).alias(name))[:, 0]


def _as_of_now(formatter: Formatter, level: Level, position: int, stored: pl.DataFrame) -> pl.DataFrame:
    """Baselines with their `earlier` values: what the column would store of each now, or what its code now gives."""
    if not (codes := formatter.codes(level, position)):
        return extended(stored, earlier=_restated(level.stored[position], stored["value"]))
    pairs = (pair for pair in stored["value", "code"].unique().iter_rows() if pair[1] is not None)
    if not (others := [(*pair, now) for pair in pairs if (now := codes.current(*pair)) != pair[0]]):
        return extended(stored, earlier=stored["value"])
    moved = pl.DataFrame(others, schema=dict.fromkeys(("value", "code", "now"), pl.String), orient="row")
    stored = stored.join(moved, on=["value", "code"], how="left", nulls_equal=True, maintain_order="left")
    return stored.with_columns(earlier=pl.coalesce("now", "value")).drop("now")


def _restated(column: Column, forms: pl.Series) -> pl.Series:
    """Numbers in the form that the column stores now, which differs from the baseline's if it has gained decimals."""
    if column.opaque or column.kind not in ("decimal", "number", "float", "integer"):
        return forms
    now = convert_column(column, forms)
    return forms.zip_with(now.str.starts_with(BAD).fill_null(True), now)


def _assigned(stored: pl.DataFrame, names: pl.Series, held: pl.Series) -> pl.DataFrame:
    """The baseline of each named row. Among twins, one that still holds a baseline's value takes that baseline."""
    ours = pl.DataFrame({"name": names, "value": held}).with_row_index("row").sort("value")
    theirs = stored.select(name="row", value="earlier").with_row_index("row")
    ours, theirs = (side.with_columns(both=hash_rows(side[["name", "value"]])) for side in (ours, theirs))
    same = pairing.in_order(ours, theirs, "both")
    rest = pairing.in_order(pairing.unpaired(ours, same[0]), pairing.unpaired(theirs, same[1]), "name")
    return stored[placed(len(names), *same).scatter(*rest)]


def _recall_by_name(
    bound: BoundImport,
    formatter: Formatter,
    baselines: Baselines,
    level: Level,
    position: int,
    rows: pl.DataFrame,
    target: Records,
) -> pl.DataFrame:
    """Take in baselines from state revision 0004, which are text under the names in reports."""
    levels = [frame.with_columns(parent="target_parent") if n else frame for n, frame in enumerate(target)]
    tops = levels[level.number]
    for above in reversed([each for each in bound.levels if each is not level and level in each.walk()]):
        tops = levels[above.number][tops["parent"]]
    own = row_names(formatter, level, levels[level.number], levels).fill_null("")
    names = record_keys(formatter, bound.root, tops) + "\t" + own
    stored = baselines.of(REPORTED + level.names[position], names)
    earlier = stored["value"]
    if codes := formatter.codes(level, position):
        # The text of a code of two parts may stand for two codes, and then says nothing.
        shared = [text for text, n in Counter(map(readable, codes.codes.values())).items() if n > 1]
        earlier = (stored := stored.filter(~pl.col("value").is_in(shared).fill_null(False)))["value"]
        ids = {readable(code): value for value, code in codes.codes.items()}
        earlier = map_distinct(earlier, lambda text: ids.get(text) or code_form(text.split(" ", len(codes.match) - 1)))
    found = _assigned(stored.with_columns(earlier=earlier), names, rows[old(position)])
    known = pl.col(f"known{position}")
    if baselines.has_doubts:
        rows = rows.with_columns(pl.col(f"doubtful{position}") | (~known & found["doubtful"].fill_null(False)))
    return rows.with_columns(
        pl.when(known).then(f"earlier{position}").otherwise(found["earlier"]).alias(f"earlier{position}"),
        (known | found["row"].is_not_null()).alias(f"known{position}"),
        found["row"].alias(f"reported{position}"),
    )


def protect(bound: BoundImport, compared: Records) -> Records:
    """Take out of each mask the cells whose local value stays. They are `kept`. Each gets its next `baseline`."""
    levels = list(compared)
    for level in (level for level in bound.levels if levels[level.number].width):
        for p in level.protected:
            earlier, changed = pl.col(f"earlier{p}"), pl.col(differs(p))
            respelt = pl.col(f"respelt{p}").fill_null(False)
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


def remembered(formatter: Formatter, level: Level, rows: pl.DataFrame) -> list[pl.DataFrame]:
    """The baselines to change, by `record`, for the rows that are `settled`. New rows get theirs when they have IDs."""
    written = {
        f"after{p}": pl.when(differs(p)).then(new(p)).otherwise(old(p)) for p in level.known_by if p in level.imported
    }
    after: Callable[[int], str] = lambda p: f"after{p}" if p in level.imported else old(p)  # noqa: E731
    renamed = pl.any_horizontal(False, *(differs(p) for p in level.known_by if p in level.imported))
    updates = []
    for p in level.protected:
        is_known = PAIRED | pl.col(f"known{p}")
        moved = pl.col(f"baseline{p}").ne_missing(pl.col(f"earlier{p}")) | (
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
