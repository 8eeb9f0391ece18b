"""The lock that keeps a job's SQL from overlapping itself, on each engine that needs one."""

import asyncio

from differ.jobs.fences import fence
from tests.databases import engines


async def take(database, session, job):
    rows = (await session.execute((await fence(database, job, one_transaction=True)).statement)).rows
    return not rows or bool(rows[0][0])


@engines.only(*(name for name in engines.WRITABLE if name not in ("sqlite", "oracle")))
async def test_one_session_at_a_time_has_a_jobs_fence(sis, database):
    async with database.session() as second:
        async with database.session() as first:
            assert await take(database, first, "refresh")
            assert not await take(database, second, "refresh")
            assert await take(database, second, "another")
        async with asyncio.timeout(60):
            while not await take(database, second, "refresh"):
                await asyncio.sleep(0.02)
