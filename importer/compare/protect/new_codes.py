"""Puts IDs into baselines that were worked out while their codes had no lookup rows yet."""

from collections.abc import Sequence

import polars as pl

from importer.compare.names import SEPARATOR
from importer.compare.protect.baseline_fields import field_name, field_of
from importer.databases.stored import CODE
from importer.read.formatter import Formatter
from importer.schema.bound import BoundImport, Level


def _with_ids(formatter: Formatter, level: Level, positions: Sequence[int], texts: pl.Series) -> pl.Series:
    """Each text begins with a row's values at these positions."""
    lookups = [formatter.codes(level, position) for position in positions]
    if not (any(lookups) and texts.str.contains(CODE, literal=True).any()):
        return texts
    *forms, rest = texts.str.splitn(SEPARATOR, len(positions) + 1).struct.unnest()
    forms = [codes.with_ids(some) if codes else some for codes, some in zip(lookups, forms)]
    joined = pl.select(pl.concat_str([*forms, rest], separator=SEPARATOR, ignore_nulls=True)).to_series()
    return joined.set(texts.is_null(), None).alias(texts.name)


def baselines_with_ids(bound: BoundImport, formatter: Formatter, updates: pl.DataFrame) -> pl.DataFrame:
    """Updates of the baselines as a later comparison will look for them, now that their codes have been created."""
    fields = {name: rows for (name,), rows in updates.partition_by("field", as_dict=True).items()}
    for level in bound.levels:
        # By field: the level whose rows it is kept under, and the positions of the values that it has.
        kept = {field_name(level, p): (level, [p]) for p in level.protected}
        if level.parent and level.keeps_rows:
            kept[field_of(level)] = level.parent, [*level.natural_key, *level.protected]
        for name, (owner, positions) in kept.items():
            if (rows := fields.get(name)) is not None:
                fields[name] = rows.with_columns(
                    _with_ids(formatter, owner, owner.known_by, rows["row"]),
                    _with_ids(formatter, level, positions, rows["value"]),
                )
    return pl.concat([updates.clear(), *fields.values()])
