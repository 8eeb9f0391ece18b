"""Loads a run's baselines, and corrects them for a restore of the target or an edit of a child's `target_where`."""

import polars as pl

from importer.compare.protect import shares
from importer.compare.protect.baseline_fields import field_name, field_of
from importer.context import SyncContext
from importer.read.baselines import Correction
from importer.restores import lost_commits
from importer.restores.storage import find_restores


async def load_baselines(context: SyncContext) -> None:
    """Afterwards they are the connector's `baselines`."""
    await context.connector.load_stored_baselines()
    await _follow_restore(context)
    _follow_shares(context)


async def _follow_restore(context: SyncContext) -> None:
    """If the target has just been restored, take the baselines back to the time of its backup."""
    connector, target = context.connector, context.target
    if not ((await find_restores(context)).is_news and (history := connector.memory.history(connector.table))):
        return
    # An empty table has been emptied on purpose or is yet to be filled, and its lack of rows says nothing.
    if await target.has_rows_in([level for level in context.bound.levels if level.mapping.protect]):
        connector.correct_baselines(await lost_commits.find(context.bound, connector.baselines, target, history))


def _follow_shares(context: SyncContext) -> None:
    connector = context.connector
    if not connector.neighbours.name:  # Outside a site, a share that seems to have ended may be another import's.
        return
    for level in context.bound.levels[1:]:
        for name in [*(field_name(level, p) for p in level.protected), *[field_of(level)] * level.keeps_rows]:
            if updates := [*shares.inherited(connector.baselines, level, name, connector.neighbours.filled)]:
                connector.correct_baselines(Correction(pl.concat(updates)))
