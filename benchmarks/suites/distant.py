"""A source behind a relay that adds 20 ms to every round trip, and counts what crosses it."""

from collections import defaultdict
from collections.abc import Callable
from statistics import median

from benchmarks.bench import Bench
from benchmarks.lineup import tree_lineup
from benchmarks.race import Contender, Race, new_source
from benchmarks.report import DIFFER, NO_SLOWER
from benchmarks.workloads.tree import USUAL, Tree
from tests.support.proxy import Proxy

DELAY = 0.020
MOST_KILOBYTES_WHEN_IDLE = 100


def run(bench: Bench) -> None:
    for rows in bench.sizes(USUAL):
        with bench.scope():
            _at_size(bench, Tree(rows))


def _at_size(bench: Bench, workload: Tree) -> None:
    source, title = new_source(bench, workload), f"{workload.rows:,} sections"
    proxy = bench.hold(Proxy(source.url, DELAY))
    race, _ = tree_lineup(bench, workload, ("duckdb", "script"), source, proxy.url)
    race.first_loads(range(1))
    race.warm_up()
    _traffic(race, proxy, f"{title}, nothing changed", lambda: None, MOST_KILOBYTES_WHEN_IDLE)
    _traffic(race, proxy, f"{title}, 0.1% changed", lambda: race.change(*workload.change(1000, race.turn)))


def _traffic(
    race: Race, proxy: Proxy, title: str, change: Callable[[], object], most_kilobytes: int | None = None
) -> None:
    trips: dict[str, list[int]] = defaultdict(list)
    moved: dict[str, list[int]] = defaultdict(list)

    def counted(contender: Contender) -> float:
        proxy.round_trips = proxy.bytes = 0
        seconds = contender.sync()
        trips[contender.name].append(proxy.round_trips)
        moved[contender.name].append(proxy.bytes)
        return seconds

    report = race.bench.report
    report.times(title, race.time(race.bench.repeats(), change, step=counted), NO_SLOWER)
    for name in trips:
        report.figure(f"{title}: round trips of {name}", median(trips[name]), "")
        report.figure(
            f"{title}: moved by {name}",
            median(moved[name]) / 1000,
            "kB",
            most_kilobytes if name == DIFFER else None,
        )
