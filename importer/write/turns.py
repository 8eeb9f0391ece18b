"""Orders the updates of one record's rows, where one takes a unique value that another gives up.

Such rows get a column `turn`, and each turn is a statement of its own.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

import polars as pl

from importer.changeset import Changeset, Rows

_MOST_ROWS = 12
"""Finding an order by trial takes up to half the square of this in attempts."""


def in_turns(rows: Rows) -> Iterator[Rows]:
    if "turn" not in rows.frame.columns:
        yield rows
        return
    for frame in rows.frame.sort("turn", maintain_order=True).partition_by("turn", include_key=False):
        yield replace(rows, frame=frame)


def _updates(changes: Changeset, refused: Rows) -> pl.DataFrame:
    [frame] = (each.frame for each in changes.rows if (each.level, each.edit) == (refused.level, "update"))
    return frame if "turn" in frame.columns else frame.with_columns(turn=0)


def _with_updates(changes: Changeset, refused: Rows, frame: pl.DataFrame) -> Changeset:
    step = refused.level, "update"
    return replace(changes, rows=[replace(r, frame=frame) if (r.level, r.edit) == step else r for r in changes.rows])


def _last(frame: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    return frame.with_columns(
        turn=pl.when(pl.col("row").is_in(rows.implode())).then(pl.max("turn") + 1).otherwise("turn")
    )


def postponed(changes: Changeset, refused: Rows, places: Collection[int]) -> Changeset | None:
    """Let a statement's rows at fault wait for the other rows of their records. None if none has any to wait for."""
    if refused.edit != "update":
        return None
    frame, at_fault = _updates(changes, refused), pl.col("row").is_in(refused.frame["row"][list(places)].implode())
    waiting = frame.filter(at_fault, ~at_fault.all().over("record", "turn"))
    return _with_updates(changes, refused, _last(frame, waiting["row"])) if len(waiting) else None


def reordered(record: Changeset, refused: Rows) -> Changeset | None:
    """One record with the next order to try: a row at a time, and then each refused row last. None if there is none."""
    if refused.edit != "update" or not 1 < (count := len(frame := _updates(record, refused))) <= _MOST_ROWS:
        return None
    if len(refused.frame) > 1:
        return _with_updates(record, refused, frame.with_columns(turn=pl.int_range(count, dtype=pl.Int32)))
    last = frame.sort("turn").row(-1, named=True)
    if last["row"] == refused.frame["row"].item() or last["turn"] >= count * (count + 1) // 2:
        return None
    return _with_updates(record, refused, _last(frame, refused.frame["row"]))
