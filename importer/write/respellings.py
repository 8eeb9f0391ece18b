"""Remembers what a trigger made of a protected value that an import wrote, so that it does not pass for an edit.

Each is kept under its row, together with the value that was written. It counts while that is still the row's baseline.
"""

from collections.abc import Iterator, Sequence

import polars as pl

from importer.changeset import Rows
from importer.compare.diff import blank
from importer.compare.names import identities, joined
from importer.compare.notices import noted
from importer.compare.protect.baseline_fields import RESPELT, field_name
from importer.schema.bound import Level, new, old


def respellings(written: Sequence[Rows], kept: Sequence[Rows]) -> Iterator[pl.DataFrame]:
    """The updates for the values that were just written, and that a second comparison takes for local ones."""
    pairs = ((ours, theirs) for ours in written for theirs in kept if ours.level is theirs.level)
    for ours, theirs in (pair for pair in pairs if pair[0].edit in ("insert", "update")):
        level, is_new = ours.level, ours.edit == "insert"
        for p in () if level.has_twins else {*level.protected} & {*ours.positions} & {*theirs.positions}:
            held = theirs.frame.filter(theirs.differs(p)).select(new(p), key=identities(level, old), stored=old(p))
            rows = ours.frame.filter(ours.differs(p), ~blank(new(p)))
            rows = rows.with_columns(key=identities(level, new if is_new else old)).join(held, on=["key", new(p)])
            if not is_new:  # A local value that the trigger has kept in place is still local.
                rows = rows.filter(~pl.col(f"overwrites{p}") | pl.col("stored").ne_missing(pl.col(old(p))))
            yield noted(RESPELT + field_name(level, p), rows.with_columns(value=joined([new(p), "stored"])))


def as_respelt(level: Level, p: int, rows: pl.DataFrame) -> pl.DataFrame:
    """The updates for rows in which a trigger has put a `new` value, although the import wrote only other fields."""
    key = identities(level, lambda q: new(q) if new(q) in rows.columns else old(q))
    named = rows.with_columns(key=key, value=joined([f"baseline{p}", new(p)]))
    return noted(RESPELT + field_name(level, p), named)
