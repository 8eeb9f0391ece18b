"""Finds out what became of the commits of runs that were cut off, without waiting for the table's next run."""

import asyncio
from contextlib import suppress

from differ.jobs.contract import Resources
from differ.jobs.sync.job import SyncJob
from differ.jobs.sync.memory import table_id
from differ.state import commits
from importer.errors import ImporterError

_SECONDS_TO_TRY = 2


async def confirm(resources: Resources) -> None:
    """One pass. A target that is away or busy is asked again by the next."""
    tables = await resources.state.read(commits.abandoned)
    for loaded in resources.site.jobs.values() if tables else ():
        if isinstance(loaded.job, SyncJob):
            with suppress(ImporterError, TimeoutError):
                updater = loaded.job.updater(resources)
                if (table := table_id(await updater.table_id())) in tables:
                    tables.remove(table)
                    async with asyncio.timeout(_SECONDS_TO_TRY):
                        await updater.confirm_earlier()
