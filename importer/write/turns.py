"""Orders the updates of one record's rows, where one takes a unique value that another gives up.

Such rows get a column `turn`, and each turn is a statement of its own. `refused_after` says how many rows had been
written when one was last refused, since it is no use trying it again after just as many.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

import polars as pl

from importer.changeset import Changeset, Rows
from importer.databases.frames import without

_MOST_ROWS = 20
"""Finding an order by trial usually takes an attempt a row, and at worst half the square of this."""


def in_turns(rows: Rows) -> Iterator[Rows]:
    if "turn" not in rows.frame.columns:
        yield rows
        return
    for frame in rows.frame.sort("turn", maintain_order=True).partition_by("turn"):
        yield at_once(replace(rows, frame=frame))


def at_once(rows: Rows) -> Rows:
    return replace(rows, frame=without(rows.frame, "turn", "refused_after"))


def _updates(changes: Changeset, refused: Rows) -> pl.DataFrame:
    [frame] = (each.frame for each in changes.rows if (each.level, each.edit) == (refused.level, "update"))
    return frame if "turn" in frame.columns else frame.with_columns(turn=0)


def _with_updates(changes: Changeset, refused: Rows, frame: pl.DataFrame) -> Changeset:
    step = refused.level, "update"
    return replace(changes, rows=[replace(r, frame=frame) if (r.level, r.edit) == step else r for r in changes.rows])


def postponed(changes: Changeset, refused: Rows, places: Collection[int]) -> Changeset | None:
    """Let a statement's rows at fault wait for the other rows of their records. None if none has any to wait for."""
    if refused.edit != "update":
        return None
    frame, at_fault = _updates(changes, refused), pl.col("row").is_in(refused.frame["row"][list(places)].implode())
    waits = frame.select(at_fault & ~at_fault.all().over("record", "turn")).to_series()
    frame = frame.with_columns(turn=pl.when(waits).then(pl.max("turn") + 1).otherwise("turn"))
    return _with_updates(changes, refused, frame) if waits.any() else None


def reordered(record: Changeset, refused: Rows) -> Changeset | None:
    """One record with the next order to try, if there is one: a row at a time, and then each refused row later."""
    if refused.edit != "update" or not 1 < (count := len(frame := _updates(record, refused))) <= _MOST_ROWS:
        return None
    if len(refused.frame) > 1 or "refused_after" not in frame.columns:
        frame = frame.with_columns(turn=pl.int_range(count, dtype=pl.Int32), refused_after=-1)
        return _with_updates(record, refused, frame)
    is_refused = pl.col("row") == refused.frame["row"].item()
    turn = frame.filter(is_refused)["turn"].item()
    written = int((frame["turn"] < turn).sum())
    if frame.filter(pl.col("turn") > turn, pl.col("refused_after") < written).is_empty():
        return None
    # Rows that each wait for the next go in reverse, which is tried first.
    later = 2 * count - turn if turn < count else pl.max("turn") + 1
    frame = frame.with_columns(
        turn=pl.when(is_refused).then(later).otherwise("turn"),
        refused_after=pl.when(is_refused).then(written).otherwise("refused_after"),
    )
    return _with_updates(record, refused, frame)
