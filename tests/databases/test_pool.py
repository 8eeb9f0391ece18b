"""How many connections are kept."""

import asyncio

from importer.databases.pool import Pool


async def test_a_burst_reuses_its_connections_and_then_gives_up_all_but_four(until):
    made, closed = [], []

    async def connect():
        made.append(object())
        return made[-1]

    async def disconnect(connection):
        closed.append(connection)

    pool, together = Pool(connect, disconnect), asyncio.Barrier(7)

    async def use():
        async with pool.lend(lambda _: together.wait()):
            pass

    for _ in range(3):
        await asyncio.gather(*(use() for _ in range(7)))
    assert len(made) == 7
    await until(lambda: len(closed) == 3)
    await pool.close()
    assert len(closed) == 7
