"""The names under which baselines are kept: those of protected fields, and those of what write-backs note of them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from importer.compare.names import SEPARATOR, identities, joined
from importer.read.baselines import ROWS, SCHEMA, Baselines
from importer.schema.bound import Level, old

SENDING = "sending"
"""The `field` that has, by record, the values that are on their way to the source."""
SENT = "sent "
"""With a field after it: each row and value that was set locally and sent back. For a set, each parent and key."""
RESPELT = "respelt "
"""Followed by a field: by row, a value that an import wrote, together with what a trigger stored in its place."""
UNCERTAIN = "uncertain"
"""The local values that no person is known to have chosen over the source's. The `code` of each says why."""
SEEN = "seen "
"""With a protected child after it: the records that have been compared, since an empty set leaves no baseline."""

_UPDATES = pl.Schema([("record", pl.UInt32()), *SCHEMA.items()])


class Cell(NamedTuple):
    """A local value of a protected field. Where a set of rows is the value, it is one row's key."""

    field: str
    """The field's name among the baselines."""
    value: str | None
    removed: bool = False
    """Whether the local set lacks that row."""


class Baseline(NamedTuple):
    """One update of the baselines. One that is not `known` drops those of its row."""

    record: int
    field: str
    row: str
    value: str | None = None
    code: str | None = None
    withdrawn: bool = False
    known: bool = True


def as_updates(baselines: Iterable[Baseline]) -> list[pl.DataFrame]:
    rows = list(baselines)
    return [pl.DataFrame(rows, schema=_UPDATES, orient="row")] if rows else []


def columns_named(level: Level, positions: Sequence[int]) -> str:
    """It goes into a baseline's `field`, so that after a change of keys no row takes the baseline of another."""
    return ", ".join(column.name for column in level.columns(positions))


def field_name(level: Level, position: int) -> str:
    """What the baselines call a protected field. Two children's rows in one table may share a key, but not an ID."""
    name = f"{level.table.name}.{level.stored[position].name} by {columns_named(level, level.known_by)}"
    return f"{name} in {level.path}" if level.parent and (level.mapping.key or level.has_twins) else name


def field_of(level: Level) -> str:
    """What the baselines call a protected child's rows."""
    assert level.parent
    key, parent = columns_named(level, level.by_name(level.key)), columns_named(level.parent, level.parent.known_by)
    return f"{ROWS}{level.table.name}({key}) in {level.path} by {parent}"


def or_none(form: str | None) -> str | None:
    """A stored form, or None if it is blank, so that all blanks compare as equal."""
    return form if form and form.strip() else None


def sent_name(level: Level, value: pl.Expr) -> pl.Expr:
    """The name under which a sent value is kept: its row's identity and the value.

    A row that has no key of any kind is named by its parent, since its own values may change.
    """
    row = joined([*map(old, level.link)]) if level.has_twins else identities(level, old)
    return pl.concat_str(row, value, separator=SEPARATOR).alias("row")


def with_sent(baselines: Baselines, level: Level, positions: Sequence[int], rows: pl.DataFrame) -> pl.DataFrame:
    """Target rows with whether each field's value was set locally and then `sent`, so that the source has it too."""
    for p in positions:
        sent = np.zeros(len(rows), np.bool_)
        if baselines.has(name := SENT + field_name(level, p)):
            sent = baselines.count(name, rows.select(sent_name(level, pl.col(old(p))))["row"]) > 0
        rows = rows.hstack([pl.Series(f"sent{p}", sent)])
    return rows
