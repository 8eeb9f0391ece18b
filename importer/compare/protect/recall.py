"""Finds the baseline of each protected value in the target's rows."""

from collections import Counter

import numpy as np
import polars as pl

from importer.compare.align import keyless
from importer.compare.diff import is_local
from importer.compare.names import identities, joined, record_keys, row_names
from importer.compare.protect.baseline_fields import RESPELT, field_name
from importer.databases.catalog import Column
from importer.databases.columns import hash_rows, map_distinct
from importer.databases.frames import extended, filled, placed, present, unlike
from importer.databases.stored import BAD, code_form, readable
from importer.read.baselines import REPORTED, Baselines
from importer.read.convert import convert_column
from importer.read.formatter import Formatter
from importer.read.records import Records
from importer.schema.bound import BoundImport, Level, earlier_value, old


def with_baselines(bound: BoundImport, formatter: Formatter, baselines: Baselines, target: Records) -> Records:
    """The target's rows, each with its `identity` and each protected field's `earlier` value, if it is `known`."""
    levels = list(target)
    for level in (level for level in bound.levels if level.protected):
        rows = levels[level.number].with_columns(identity=identities(level, old))
        for p in level.protected:
            found = _baselines(formatter, baselines, level, p, rows["identity"], rows[old(p)])
            known = present(found["row"])
            recalled = {
                f"known{p}": known,
                earlier_value(p): found["earlier"],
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
    rows = rows.with_columns(earlier.alias(earlier_value(position)), respelt, in_target=True)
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
    same = keyless.in_order(ours, theirs, "both")
    rest = keyless.in_order(keyless.unpaired(ours, same[0]), keyless.unpaired(theirs, same[1]), "name")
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
        pl.when(known).then(earlier_value(position)).otherwise(found["earlier"]).alias(earlier_value(position)),
        (known | found["row"].is_not_null()).alias(f"known{position}"),
        found["row"].alias(f"reported{position}"),
    )
