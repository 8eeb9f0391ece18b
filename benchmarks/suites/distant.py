"""A source behind a relay that adds 20 ms to every round trip, and counts what crosses it."""

from collections import defaultdict
from statistics import median

from benchmarks.bench import Bench
from benchmarks.lineup import peers
from benchmarks.race import Contender, Race, new_source, new_target
from benchmarks.report import DIFFER, Goal
from benchmarks.service import Differ
from benchmarks.workloads import Workload
from tests.support.proxy import Proxy
from tests.support.sql import Sql

DELAY = 0.020


def run(bench: Bench) -> None:
    for rows in bench.sizes(50_000):
        with bench.scope():
            workload = Workload(rows)
            source = new_source(bench, workload)
            proxy = bench.hold(Proxy(source.url, DELAY))
            differ = Differ(bench, workload, proxy.url, new_target(bench, workload))
            race = Race(bench, source, [differ, *peers(bench, workload, Sql(proxy.url), ("duckdb", "script"))])
            race.first_loads(range(1))
            race.warm_up()
            _traffic(race, proxy, f"{rows:,} rows, nothing changed", changed=False)
            _traffic(race, proxy, f"{rows:,} rows, 0.1% changed", changed=True)


def _traffic(race: Race, proxy: Proxy, title: str, *, changed: bool) -> None:
    trips: dict[str, list[int]] = defaultdict(list)
    moved: dict[str, list[int]] = defaultdict(list)

    def counted(contender: Contender) -> float:
        proxy.round_trips = proxy.bytes = 0
        seconds = contender.sync()
        trips[contender.name].append(proxy.round_trips)
        moved[contender.name].append(proxy.bytes)
        return seconds

    report = race.bench.report
    report.times(
        title, race.time(race.bench.repeats(), lambda: changed and race.mixed_change(), step=counted), Goal("DuckDB", 1)
    )
    for name in trips:
        report.figure(f"{title}: round trips of {name}", median(trips[name]), "")
        # "Kilobytes" is taken to mean fewer than a hundred.
        report.figure(
            f"{title}: moved by {name}",
            median(moved[name]) / 1000,
            "kB",
            100 if name == DIFFER and not changed else None,
        )
