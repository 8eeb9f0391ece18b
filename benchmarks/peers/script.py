"""The script that an integration engineer writes: both sides into dictionaries, then one bulk write."""

import asyncio

import asyncpg

from benchmarks.bench import Bench
from benchmarks.peers.sides import CsvSide, MySqlSide, PostgresSide, Rows, SqliteSide
from benchmarks.race import Contender, timed
from benchmarks.workloads import Workload
from tests.support.sql import Sql

Side = PostgresSide | SqliteSide | MySqlSide | CsvSide


def side(bench: Bench, workload: Workload, database: Sql, query: str, *, text: bool) -> PostgresSide | SqliteSide:
    if database.engine == "sqlite":
        connection = database.connect()
        bench.finally_(connection.close)
        return SqliteSide(connection, workload)
    remote = bench.wait(asyncpg.connect(database.url))
    bench.finally_(lambda: bench.wait(remote.close()))
    return PostgresSide(remote, workload, query, text)


class Script(Contender):
    """It stays connected between syncs, as the service does."""

    name = "script"

    def __init__(self, bench: Bench, workload: Workload, source: Sql | Side, target: Sql) -> None:
        super().__init__(workload, target)
        text = not (isinstance(source, Sql) and source.engine == target.engine == "postgresql")
        self._wait = bench.wait
        self._source = side(bench, workload, source, workload.query, text=text) if isinstance(source, Sql) else source
        self._target = side(bench, workload, target, "select * from section", text=text)

    def sync(self) -> float:
        return timed(lambda: self._wait(self._sync()))

    def load(self) -> float:
        return timed(lambda: self._wait(self._load()))

    async def _load(self) -> None:
        await self._target.load(await self._source.read(list(self.workload.types)))

    async def _sync(self) -> None:
        columns, width = [*self.workload.key, *self.workload.compared], len(self.workload.key)

        async def by_key(database: Side) -> dict[tuple[object, ...], object]:
            return {tuple(row[:width]): tuple(row[width:]) for row in await database.read(columns)}

        source, target = await asyncio.gather(by_key(self._source), by_key(self._target))
        changed = [key for key, values in source.items() if target.pop(key, None) != values]
        await self._apply(changed, list(target))

    async def _apply(self, changed: Rows, gone: Rows) -> None:
        if changed or gone:
            rows = await self._source.read(list(self.workload.types), changed) if changed else []
            await self._target.write(rows, gone)
