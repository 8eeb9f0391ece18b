"""reladiff finds the keys by bisecting checksums. It writes nothing, so the script's code applies them."""

import logging
from importlib.metadata import version

import reladiff

from benchmarks.bench import Bench
from benchmarks.peers.flat.script import Script
from benchmarks.race import timed
from benchmarks.workloads.flat import Flat
from tests.support.sql import Sql

THREADS = 2


class Reladiff(Script):
    name = "reladiff"

    def __init__(self, bench: Bench, workload: Flat, source: Sql, target: Sql) -> None:
        super().__init__(bench, workload, source, target)
        bench.report.versions["reladiff"] = version("reladiff")
        logging.getLogger("hashdiff_tables").setLevel(logging.ERROR)
        self._tables = []
        for database in (source, target):
            table = reladiff.connect_to_table(
                database.url, "section", workload.key, THREADS, extra_columns=tuple(workload.compared)
            )
            bench.finally_(table.database.close)
            self._tables.append(table)

    def sync(self) -> float:
        self._tables = [table.with_schema() for table in self._tables]  # Read once, when there are rows to sample.
        return timed(self._diff_and_apply)

    def _diff_and_apply(self) -> None:
        keys: dict[str, set[tuple[int]]] = {"-": set(), "+": set()}
        # With changes all over the table, a second level of checksums only reads everything again.
        segments = 32
        with reladiff.diff_tables(
            *self._tables,
            max_threadpool_size=2 * THREADS,
            bisection_factor=segments,
            bisection_threshold=max(self.workload.rows // 16, 2 * segments),
            validate_unique_key=False,
            skip_sort_results=True,
        ) as differences:
            for sign, row in differences:
                keys[sign].add((int(row[0]),))
        self._wait(self._apply(list(keys["-"]), list(keys["+"] - keys["-"])))
