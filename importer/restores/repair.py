"""Loads a run's baselines. If the target has just been restored, they are those from the time of its backup."""

from importer.context import SyncContext
from importer.restores import lost_commits
from importer.restores.storage import find_restores


async def load_baselines(context: SyncContext) -> None:
    """Afterwards they are the connector's `baselines`."""
    connector, target = context.connector, context.target
    await connector.load_stored_baselines()
    if not ((await find_restores(context)).is_news and (history := connector.memory.history(connector.table))):
        return
    # An empty table has been emptied on purpose or is yet to be filled, and its lack of rows says nothing.
    if await target.has_rows_in([level for level in context.bound.levels if level.mapping.protect]):
        connector.correction = await lost_commits.find(context.bound, connector.baselines, target, history)
        connector.baselines = connector.baselines.with_updates(connector.correction.updates)
