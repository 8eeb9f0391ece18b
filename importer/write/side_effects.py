"""Finds the local work that the target's triggers take away while records are written."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import polars as pl

from importer.changeset import Changeset, Rows
from importer.context import SyncContext
from importer.read.records import Records
from importer.schema.bound import new, old
from importer.write.checks import InUseError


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
    """A changeset that says which local values a trigger has replaced, given the target's rows `after` the writes.

    Each becomes an update, which an undo can put back, and is listed for review.
    """
    rows, lost = [], []
    for each in written.rows:
        level = each.level
        can_tell = each.edit == "protected" and not (level.has_twins or level.is_one_value)
        for position in (p for p in each.positions if can_tell and p in level.protected):
            each, update = _split(each, position, after[level.number])
            lost += [update] if len(update.frame) else []
        rows += [each] if len(each.frame) else []
    return replace(written, rows=[*rows, *lost, *(replace(each, edit="review") for each in lost)]) if lost else written


def _split(kept: Rows, p: int, after: pl.DataFrame) -> tuple[Rows, Rows]:
    """Local values without those that have changed in one field, and an update that stands for those changes."""
    level, frame = kept.level, kept.frame
    identity = [*map(old, level.primary or level.lasting)]
    stored = after.select(*identity, now=old(p), is_there=True).unique(identity)
    found = frame[identity].join(stored, on=identity, how="left", maintain_order="left")
    is_lost = kept.differs(p) & found["is_there"].is_not_null() & found["now"].ne_missing(frame[old(p)])
    update = frame.with_columns(found["now"].alias(new(p)), pl.lit(True).alias(f"overwrites{p}")).filter(is_lost)
    rest = replace(kept, frame=frame.with_columns(frame[old(p)].zip_with(is_lost, frame[new(p)]).alias(new(p))))
    staying = rest.frame.filter(pl.any_horizontal(map(rest.differs, rest.positions)))
    return replace(rest, frame=staying), Rows(level, "update", (p,), update)
