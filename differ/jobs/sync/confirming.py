"""Finds out what became of the commits of runs that were cut off, without waiting for the table's next run."""

import asyncio
from contextlib import suppress

from differ.jobs.contract import Resources
from differ.jobs.sync.job import imports_of
from differ.state import commits
from importer.errors import ImporterError

_SECONDS_TO_TRY = 2


async def confirm(resources: Resources) -> None:
    """One pass. A target that is away or busy is asked again by the next."""
    tables = await resources.state.read(commits.abandoned)
    for _, part in imports_of(resources.site) if tables else ():
        with suppress(ImporterError, TimeoutError):
            if (table := part.table_id(resources)) in tables:
                tables.remove(table)
                async with asyncio.timeout(_SECONDS_TO_TRY):
                    await part.updater(resources).confirm_earlier()
