"""The usual races, of Differ and the peers that can do the work, and the steps that several suites take."""

from collections.abc import Callable, Collection

from benchmarks.bench import Bench, maintain
from benchmarks.peers.flat.script import Script
from benchmarks.peers.tree import contenders
from benchmarks.race import Contender, Race, new_source, new_target
from benchmarks.report import DIFFER, Goal
from benchmarks.service import Differ
from benchmarks.workloads.flat import Flat
from benchmarks.workloads.tree import Tree
from tests.support.sql import Sql

MOST_IN_MEMORY = 2_000_000
"""The script and reladiff hold both sides in memory, at about 1 GB for each million rows."""


def _flat_peers(bench: Bench, workload: Flat, source: Sql, names: Collection[str]) -> list[Contender]:
    """Those of the named peers that are wanted, each with a new target."""
    wanted = {name for name in names if bench.wants(name) and (name == "duckdb" or workload.rows <= MOST_IN_MEMORY)}
    found: list[Contender] = []
    # Each is imported only if wanted, so that the others need not be installed.
    if "duckdb" in wanted:
        from benchmarks.peers.flat.duck import DuckDB

        found.append(DuckDB(bench, workload, source, new_target(bench, workload)))
    if "reladiff" in wanted:
        from benchmarks.peers.flat.bisecting import Reladiff

        found.append(Reladiff(bench, workload, source, new_target(bench, workload)))
    if "script" in wanted:
        found.append(Script(bench, workload, source, new_target(bench, workload)))
    return found


def flat_lineup(bench: Bench, workload: Flat, names: Collection[str] = ("duckdb", "script")) -> tuple[Race, Differ]:
    source = new_source(bench, workload)
    differ = Differ(bench, workload, source.url, new_target(bench, workload))
    return Race(bench, source, [differ, *_flat_peers(bench, workload, source, names)]), differ


def tree_lineup(
    bench: Bench,
    workload: Tree,
    names: Collection[str],
    source: Sql,
    url: str | None = None,
    engine: str = "postgresql",
) -> tuple[Race, Differ]:
    """The contenders read `url`, if that is given in place of the source's own, and write to targets of this engine."""
    url = url or source.url
    differ = Differ(bench, workload, url, new_target(bench, workload, engine))
    kinds = [kind for name, kind in contenders.BY_NAME.items() if name in names and bench.wants(name)]
    peers = [kind(bench, workload, url, new_target(bench, workload, engine)) for kind in kinds]
    return Race(bench, source, [differ, *peers]), differ


def flat_ticks(race: Race, workload: Flat, title: str, repeats: range, idle: Goal | None, changed: Goal | None) -> None:
    """Report full comparisons of filled targets, with nothing changed and with 0.1% changed."""
    race.warm_up()
    race.bench.report.times(f"{title}: nothing changed", race.time(repeats), idle)
    samples = race.time(repeats, lambda: race.change(*workload.mixed_change(race.turn)))
    race.bench.report.times(f"{title}: 0.1% changed", samples, changed)


def heavy_change(race: Race, differ: Differ, title: str, change: Callable[[], object], goal: Goal | None) -> None:
    """Report syncs of a change to many rows.

    What a tick writes, the next one may compare again. That cost is reported by itself.
    """
    after: list[float] = []

    def tick_again() -> None:
        after.extend(race.time(range(1), among=[differ])[DIFFER])

    def prepare() -> None:
        tick_again()
        change()
        for database in (race.source, *(contender.target for contender in race.contenders)):
            if database.engine == "postgresql":  # Or autovacuum would run during somebody's turn.
                maintain(database, "vacuum analyze")

    race.bench.report.times(title, race.time(race.bench.repeats(), prepare), goal)
    tick_again()
    race.bench.report.times(f"{title}, the tick after", {DIFFER: after[1:]})
