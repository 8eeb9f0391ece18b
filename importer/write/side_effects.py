"""Finds the local work that the target's triggers take away while records are written."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

import polars as pl

from importer.changeset import Changeset, Rows
from importer.context import SyncContext
from importer.schema.bound import Level, new, old
from importer.write.checks import InUseError
from importer.write.respellings import as_respelt
from importer.write.watch import Taken, found, is_changed, recognised_by


@asynccontextmanager
async def sparing_referrers(context: SyncContext, changes: Changeset) -> AsyncIterator[None]:
    """Surrounds the writes. A trigger may do what a foreign key does not declare, and so get past the guard.

    The records that set it off are left out. The key is taken to pass deletes on from then, so the next try holds them.
    """
    referring = await context.cascades.plain_referrers(changes)
    yield
    if touched := [each.rows["record"] for each in referring if await context.cascades.learn_from(each)]:
        raise InUseError(pl.concat(touched).unique())


def with_lost_values(written: Changeset, taken: Sequence[Taken]) -> Changeset:
    """A changeset with the protected values and the rows that triggers have taken.

    Each becomes a change, which an undo can put back. Those of protected tables are listed for review.
    """
    rows, baselines = list(written.rows), [written.baselines]
    for lost in (each for some in taken for each in _as_changes(some) if len(each.frame)):
        level, unwritten = lost.level, lost.frame
        for n, each in ((n, each) for n, each in enumerate(rows) if each.level is level):
            if each.edit == "protected":
                rows[n] = _without(each, lost)
            elif lost.edit == "update" and each.edit in ("update", "mark"):
                rows[n], ours = _together(each, lost)
                unwritten = unwritten.join(ours, _known_by(level), "anti", maintain_order="left")
                if f"baseline{lost.positions[0]}" in ours.columns:
                    baselines.append(as_respelt(level, lost.positions[0], ours))
        rows.append(replace(lost, frame=unwritten))
        if level.mapping.protect:
            rows.append(Rows(level, "review", tuple(lost.reported()), lost.frame))
    return replace(written, rows=[each for each in rows if len(each.frame)], baselines=pl.concat(baselines))


def _known_by(level: Level) -> list[str]:
    return [*map(old, recognised_by(level))]


def _as_changes(taken: Taken) -> Iterator[Rows]:
    """An update for each field, and a delete. What became of the values that were written is known already."""
    level, changed, deleted = taken
    named = ["record", "name", r"^old\d+$"]
    for p in level.replaceable:
        rows = changed.filter(is_changed(p), pl.col(new(p)).eq_missing(pl.col(old(p)))).sort("record")
        values = pl.col(found(p)).alias(new(p)), pl.lit(False).alias(f"overwrites{p}")
        yield Rows(level, "update", (p,), rows.select(*named, *values))
    positions = tuple(p for p, column in enumerate(level.stored) if column in level.table.columns)
    yield Rows(level, "delete", positions, deleted.select(*named, "^unimported .*$", lost=False).sort("record"))


def _together(written: Rows, lost: Rows) -> tuple[Rows, pl.DataFrame]:
    """Updates with the value that a trigger changed in the same rows, and the rows in which it did."""
    frame, identity, [p] = written.frame, _known_by(lost.level), lost.positions
    values = lost.frame.select(*identity, before=old(p), after=new(p), is_met=True)
    met = frame[identity].join(values, identity, "left", maintain_order="left")
    if not (is_met := met["is_met"].is_not_null()).any():
        return written, frame.select(identity).clear()
    before = frame.get_column(old(p), default=met["before"])
    after = met["after"].zip_with(is_met, frame.get_column(new(p), default=before))
    frame = frame.with_columns(before.alias(old(p)), after.alias(new(p)))
    return replace(written, positions=tuple(sorted({*written.positions, p})), frame=frame), frame.filter(is_met)


def _without(kept: Rows, lost: Rows) -> Rows:
    """Local values that have stayed, of those which were meant to."""
    frame, identity = kept.frame, _known_by(kept.level)
    met = frame[identity].join(lost.frame.select(*identity, is_lost=True), identity, "left", maintain_order="left")
    is_lost = met["is_lost"].is_not_null()
    stayed = (
        frame[old(p)].zip_with(is_lost, frame[new(p)]).alias(new(p)) for p in {*lost.positions} & {*kept.positions}
    )
    rest = replace(kept, frame=frame.with_columns(stayed))
    return replace(rest, frame=rest.frame.filter(pl.any_horizontal(map(rest.differs, rest.positions))))
