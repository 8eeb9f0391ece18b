"""Finds the local work that the target's triggers take away while records are written."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

import polars as pl

from importer.changeset import Changeset, Rows
from importer.context import SyncContext
from importer.read.records import Records
from importer.schema.bound import Level, new, old
from importer.write.checks import InUseError
from importer.write.respellings import as_respelt


@asynccontextmanager
async def sparing_referrers(context: SyncContext, changes: Changeset) -> AsyncIterator[None]:
    """Surrounds the writes. A trigger may do what a foreign key does not declare, and so get past the guard.

    The records that set it off are left out. The key is taken to pass deletes on from then, so the next try holds them.
    """
    referring = await context.cascades.plain_referrers(changes)
    yield
    if touched := [each.rows["record"] for each in referring if await context.cascades.learn_from(each)]:
        raise InUseError(pl.concat(touched).unique())


def with_lost_values(written: Changeset, after: Records) -> Changeset:
    """A changeset with the protected values and local rows that a trigger has taken, given the target's rows `after`.

    Each becomes a change, which an undo can put back, and is listed for review.
    """
    rows, lost, baselines = list(written.rows), list[Rows](), [written.baselines]
    for level in (at for at in dict.fromkeys(each.level for each in rows) if at.number >= 0 and not at.has_twins):
        found = (each for find in (_lost_values, _lost_rows) for each in find(level, written.rows, after[level.number]))
        for change in (each for each in found if len(each.frame)):
            lost.append(change)
            rows = [
                _without(each, change) if each.level is level and each.edit == "protected" else each for each in rows
            ]
            if change.edit == "update" and len(ours := change.frame.filter("is_ours")):
                baselines.append(as_respelt(level, change.positions[0], ours))
    if not lost:
        return written
    rows = [*(each for each in rows if len(each.frame)), *lost, *(replace(each, edit="review") for each in lost)]
    return replace(written, rows=rows, baselines=pl.concat(baselines))


def _known_by(level: Level) -> list[str]:
    return [*map(old, level.known_by if level.is_one_value else level.primary or level.lasting)]


def _lost_values(level: Level, written: Sequence[Rows], after: pl.DataFrame) -> Iterator[Rows]:
    """An update for each field.

    Only in a row that the run has updated, which `is_ours`, is it certain that no person made the change meanwhile.
    """
    identity, own = _known_by(level), [each for each in written if each.level is level]
    for p in level.protected:
        names = list(dict.fromkeys(["record", "name", *identity, *map(old, level.known_by), old(p)]))
        watched: list[pl.DataFrame] = []
        for each in own:
            if each.edit == "update" and level.exposed:
                unwritten = each.frame.filter(~each.differs(p)) if p in each.positions else each.frame
                watched.insert(0, unwritten.select(*names, f"baseline{p}", is_ours=True))
            elif each.edit == "protected" and p in each.positions:
                watched.append(each.frame.filter(each.differs(p)).select(*names, is_ours=False))
        if watched:
            rows = pl.concat(watched, how="diagonal").unique(identity, keep="first", maintain_order=True)
            rows = rows.join(after.select(*identity, pl.col(old(p)).alias(new(p))).unique(identity), on=identity)
            rows = rows.filter(pl.col(new(p)).ne_missing(pl.col(old(p)))).sort("record")
            yield Rows(level, "update", (p,), rows.with_columns(pl.lit(False).alias(f"overwrites{p}")))


def _lost_rows(level: Level, written: Sequence[Rows], after: pl.DataFrame) -> Iterator[Rows]:
    """A delete of the rows that a person had added."""
    identity = _known_by(level)
    for kept in (each for each in written if each.level is level and each.edit == "protected" and level.keeps_rows):
        rows = kept.frame.filter("local").drop_nulls(identity).join(after, identity, "anti", maintain_order="left")
        positions = [p for p, column in enumerate(level.stored) if column in level.table.columns]
        known = tuple(p for p in positions if old(p) in rows.columns)
        yield Rows(level, "delete", known, rows.drop(r"^new\d+$").with_columns(lost=False))


def _without(kept: Rows, lost: Rows) -> Rows:
    """Local values that have stayed, of those which were meant to."""
    frame, identity = kept.frame, _known_by(kept.level)
    found = frame[identity].join(lost.frame.select(*identity, is_lost=True), identity, "left", maintain_order="left")
    is_lost = found["is_lost"].is_not_null()
    stayed = (
        frame[old(p)].zip_with(is_lost, frame[new(p)]).alias(new(p)) for p in {*lost.positions} & {*kept.positions}
    )
    rest = replace(kept, frame=frame.with_columns(stayed))
    return replace(rest, frame=rest.frame.filter(pl.any_horizontal(map(rest.differs, rest.positions))))
