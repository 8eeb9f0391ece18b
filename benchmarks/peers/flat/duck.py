"""DuckDB with both databases attached: a full join finds the changes, which it then applies."""

import duckdb

from benchmarks.bench import Bench
from benchmarks.peers.attaching import attached
from benchmarks.peers.flat.script import Rows, on_conflict
from benchmarks.race import Contender, timed
from benchmarks.workloads.flat import Flat
from tests.support.sql import Sql

_FEW = 0.02
"""Up to this share of the rows, fetching them by key beats a second scan."""


class DuckDB(Contender):
    """It stays attached between syncs, so it is timed warm."""

    name = "DuckDB"
    workload: Flat

    def __init__(self, bench: Bench, workload: Flat, source: Sql, target: Sql) -> None:
        super().__init__(workload, target)
        bench.report.versions["DuckDB"] = duckdb.__version__
        target.run("create unlogged table incoming (like section)")
        self._duck = bench.hold(attached(source.url, target.url, bench.folder()))
        self._duck.execute("use sis.public")

    def load(self) -> float:
        return timed(lambda: self._duck.execute(f"insert into target.section {self.workload.query}"))

    def sync(self) -> float:
        return timed(self._sync)

    def _sync(self) -> None:
        workload, run = self.workload, self._duck.execute
        key, first = ", ".join(workload.key), workload.key[0]
        differs = " or ".join(f"s.{name} is distinct from t.{name}" for name in [first, *workload.compared])
        ((count,),) = run(f"""
            create or replace temp table changes as select {key}, s.{first} is null as gone
            from ({workload.query}) s full join target.section t using ({key}) where {differs}""").fetchall()
        if not count:
            return
        gone = run(f"select {key} from changes where gone").fetchall()
        if count > _FEW * workload.rows:
            rows = f"select s.* from ({workload.query}) s semi join changes using ({key})"
        else:
            changed = run(f"select {key} from changes where not gone").fetchall()
            rows = f"from postgres_query('sis', $$select * from ({workload.query}) s where {self._among(changed)}$$)"
        apply = f"""delete from section where {self._among(gone)};
            insert into section table incoming {on_conflict(workload)}; delete from incoming"""
        run(f"begin; insert into target.incoming {rows}; call postgres_execute('target', $${apply}$$); commit")

    def _among(self, keys: Rows) -> str:
        values = ", ".join(f"({', '.join(map(repr, key))})" for key in keys)
        return f"({', '.join(self.workload.key)}) in (values {values})" if keys else "false"
