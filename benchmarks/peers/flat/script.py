"""The script that an integration engineer writes: both sides into dictionaries, then one bulk write."""

import asyncio
from collections.abc import Sequence
from typing import Any

import asyncpg

from benchmarks.bench import Bench
from benchmarks.race import Contender, timed
from benchmarks.workloads.flat import Flat
from tests.support.sql import Sql

Rows = Sequence[Sequence[Any]]


def on_conflict(workload: Flat) -> str:
    updates = ", ".join(f"{name} = excluded.{name}" for name in workload.types if name not in workload.key)
    return f"on conflict ({', '.join(workload.key)}) do update set {updates}"


class Script(Contender):
    """It stays connected between syncs, as the service does."""

    name = "script"
    workload: Flat

    def __init__(self, bench: Bench, workload: Flat, source: Sql, target: Sql) -> None:
        super().__init__(workload, target)
        self._wait = bench.wait
        self._source, self._target = (bench.wait(asyncpg.connect(side.url)) for side in (source, target))
        bench.finally_(lambda: bench.wait(self._source.close()))
        bench.finally_(lambda: bench.wait(self._target.close()))
        arrays = (f"${place}::{workload.types[name].split()[0]}[]" for place, name in enumerate(workload.key, 1))
        self._has_key = f"({', '.join(workload.key)}) in (select * from unnest({', '.join(arrays)}))"

    def sync(self) -> float:
        return timed(lambda: self._wait(self._sync()))

    def load(self) -> float:
        return timed(lambda: self._wait(self._load()))

    async def _load(self) -> None:
        await self._target.copy_records_to_table("section", records=await self._source.fetch(self.workload.query))

    async def _sync(self) -> None:
        columns, width = ", ".join([*self.workload.key, *self.workload.compared]), len(self.workload.key)

        async def by_key(connection: asyncpg.Connection, query: str) -> dict[tuple[object, ...], object]:
            return {row[:width]: row[width:] for row in await connection.fetch(f"select {columns} from ({query}) q")}

        source, target = await asyncio.gather(
            by_key(self._source, self.workload.query), by_key(self._target, "table section")
        )
        changed = [key for key, values in source.items() if target.pop(key, None) != values]
        await self._apply(changed, list(target))

    async def _apply(self, changed: Rows, gone: Rows) -> None:
        if not changed and not gone:
            return
        async with self._target.transaction():
            if gone:
                await self._target.execute(f"delete from section where {self._has_key}", *zip(*gone))
            if changed:
                wanted = f"select * from ({self.workload.query}) q where {self._has_key}"
                rows = await self._source.fetch(wanted, *zip(*changed))
                await self._target.execute("create temp table incoming (like section) on commit drop")
                await self._target.copy_records_to_table("incoming", records=rows)
                await self._target.execute(f"insert into section table incoming {on_conflict(self.workload)}")
