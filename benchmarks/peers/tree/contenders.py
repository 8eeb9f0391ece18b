"""The peers as contenders in a race. They stay connected between syncs, so they are timed warm."""

from importlib.metadata import version

from benchmarks.bench import Bench
from benchmarks.peers.tree import script, sides
from benchmarks.race import Contender, timed
from benchmarks.workloads.tree import Tree
from tests.support.sql import Sql


class DuckDB(Contender):
    name = "DuckDB"

    def __init__(self, bench: Bench, workload: Tree, source: str, target: Sql) -> None:
        from benchmarks.peers.tree.duck import DuckSync  # Only now, so that the other peers work without DuckDB.

        super().__init__(workload, target)
        bench.report.versions["DuckDB"] = version("duckdb")
        if target.engine == "sqlite":  # Otherwise a large update waits for ever for DuckDB's own readers.
            target.rows("pragma journal_mode = wal")
        self._duck = DuckSync(source, target.url, workload.queries, bench.folder())
        bench.finally_(self._duck.close)
        self._duck.prepare()

    def sync(self) -> float:
        return timed(self._duck.sync)


class Script(Contender):
    name = "script"

    def __init__(self, bench: Bench, workload: Tree, source: str, target: Sql) -> None:
        super().__init__(workload, target)
        self._wait = bench.wait
        self._source, self._target = (bench.wait(sides.connect(url)) for url in (source, target.url))
        bench.finally_(lambda: bench.wait(self._source.close()))
        bench.finally_(lambda: bench.wait(self._target.close()))

    def sync(self) -> float:
        return timed(lambda: self._wait(script.sync(self._source, self._target)))


BY_NAME = {"duckdb": DuckDB, "script": Script}
