"""The usual race: Differ and the peers that can do the work, from PostgreSQL to PostgreSQL."""

from collections.abc import Collection

from benchmarks.bench import Bench
from benchmarks.peers.script import Script
from benchmarks.race import Contender, Race, new_source, new_target
from benchmarks.report import Goal
from benchmarks.service import Differ
from benchmarks.workloads import Workload
from tests.support.sql import Sql

MOST_IN_MEMORY = 2_000_000
"""The script and reladiff hold both sides in memory, at about 1 GB for each million rows."""


def peers(bench: Bench, workload: Workload, source: Sql, names: Collection[str]) -> list[Contender]:
    """Those of the named peers that are wanted, each with a new target."""
    wanted = {name for name in names if bench.wants(name) and (name == "duckdb" or workload.rows <= MOST_IN_MEMORY)}
    found: list[Contender] = []
    # Each is imported only if wanted, so that the others need not be installed.
    if "duckdb" in wanted:
        from benchmarks.peers.duck import DuckDB

        found.append(DuckDB(bench, workload, source, new_target(bench, workload)))
    if "reladiff" in wanted:
        from benchmarks.peers.bisecting import Reladiff

        found.append(Reladiff(bench, workload, source, new_target(bench, workload)))
    if "script" in wanted:
        found.append(Script(bench, workload, source, new_target(bench, workload)))
    return found


def lineup(bench: Bench, workload: Workload, names: Collection[str] = ("duckdb", "script")) -> tuple[Race, Differ]:
    source = new_source(bench, workload)
    differ = Differ(bench, workload, source.url, new_target(bench, workload))
    return Race(bench, source, [differ, *peers(bench, workload, source, names)]), differ


def ticks(race: Race, title: str, repeats: range, idle: Goal | None, changed: Goal | None) -> None:
    """Report full comparisons of filled targets, with nothing changed and with 0.1% changed."""
    race.warm_up()
    race.bench.report.times(f"{title}: nothing changed", race.time(repeats), idle)
    race.bench.report.times(f"{title}: 0.1% changed", race.time(repeats, race.mixed_change), changed)
