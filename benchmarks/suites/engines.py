"""The tree from and into the other engines, beside DuckDB and a hand-written script."""

from functools import partial

from benchmarks import sources
from benchmarks.bench import Bench
from benchmarks.lineup import heavy_change, tree_lineup
from benchmarks.peers import floors
from benchmarks.race import new_source, new_target
from benchmarks.report import FLOOR, NO_SLOWER
from benchmarks.workloads.tree import USUAL, Tree

PAIRINGS = {
    "SQLite to PostgreSQL": (sources.sqlite, "postgresql"),
    "MariaDB to PostgreSQL": (sources.mariadb, "postgresql"),
    "CSV to PostgreSQL": (sources.csv, "postgresql"),
    "PostgreSQL to SQLite": (sources.postgresql, "sqlite"),
    "SQLite to SQLite": (sources.sqlite, "sqlite"),
}


def run(bench: Bench) -> None:
    for rows in bench.sizes(USUAL):
        for name in PAIRINGS:
            with bench.scope():
                _pairing(bench, Tree(rows), name)


def _pairing(bench: Bench, workload: Tree, name: str) -> None:
    copy, engine = PAIRINGS[name]
    original = new_source(bench, workload)
    source = copy(bench, original)
    race, differ = tree_lineup(bench, workload, ("duckdb", "script"), original, source.url, engine)
    title, report = f"{workload.rows:,} sections, {name}", bench.report

    def change(every: int) -> None:
        statements = workload.change(every, race.turn, source.url.partition(":")[0])
        race.change(*workload.change(every, race.turn))
        source.follow(statements)

    race.first_loads(range(1))  # So that everybody is timed warm.
    loads = race.first_loads(bench.repeats(1), before=lambda: source.follow([]))
    if engine == "sqlite":
        loads[FLOOR] = [floors.filling_sqlite(differ.target, new_target(bench, workload, engine))]
    report.times(f"{title}: first load", loads, NO_SLOWER)
    race.warm_up()
    report.times(f"{title}: nothing changed", race.time(bench.repeats()), NO_SLOWER)
    report.times(f"{title}: 0.1% changed", race.time(bench.repeats(), partial(change, 1000)), NO_SLOWER)
    heavy_change(race, differ, f"{title}: 10% changed", partial(change, 10), NO_SLOWER)
