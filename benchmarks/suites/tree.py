"""The headline figures: sections with meetings, instructors and lookups, from PostgreSQL to PostgreSQL."""

from functools import partial
from itertools import product

from benchmarks.bench import Bench
from benchmarks.lineup import heavy_change, tree_lineup
from benchmarks.peers.pipe import Pipe
from benchmarks.race import Samples, new_source, new_target
from benchmarks.report import DIFFER, Goal
from benchmarks.workloads.tree import USUAL, Tree

GOALS = {
    "first load": Goal("COPY", 1.5),
    "nothing changed": Goal("DuckDB", 1 / 4),
    "0.1% changed": Goal("DuckDB", 1 / 2),
    "10% changed": Goal("DuckDB", 1 / 1.5),
    "all changed": Goal("DuckDB", 1.5),
}
MOST_MEGABYTES = {USUAL: 300, 10 * USUAL: 500}
GROWTH_ALLOWED = 1.2
"""Ten times the sections may take twelve times as long."""


def run(bench: Bench, shape: type[Tree] = Tree) -> None:
    least, *larger = sizes = sorted(bench.sizes(USUAL))
    for rows in sizes:
        with bench.scope():
            _at_size(bench, shape(rows))
    for rows, work in product(larger, GOALS):
        small, large = (bench.report.medians(f"{each:,} sections: {work}") for each in (least, rows))
        print(f"\n{work}: {rows:,} sections against {least:,}")
        for name in small:
            limit = GROWTH_ALLOWED * rows / least if name == DIFFER else None
            bench.report.figure(f"  {name}, {work}", large[name] / small[name], "times as long", limit)


def _at_size(bench: Bench, workload: Tree) -> None:
    race, differ = tree_lineup(bench, workload, ["duckdb"], new_source(bench, workload))
    title, repeats = f"{workload.rows:,} sections", bench.repeats(5 if workload.rows <= USUAL else 3)

    def report(work: str, samples: Samples) -> None:
        bench.report.times(f"{title}: {work}", samples, GOALS[work])

    def change(every: int) -> None:
        race.change(*workload.change(every, race.turn))

    loaders = list(race.contenders)
    if bench.wants("copy"):  # Differ loads first, and so its target has the finished tables.
        loaders.append(Pipe(workload, differ.target, new_target(bench, workload)))
    report("first load", race.first_loads(bench.repeats(), loaders))
    race.warm_up()
    report("nothing changed", race.time(repeats))
    report("0.1% changed", race.time(repeats, partial(change, 1000)))
    for work, every in (("10% changed", 10), ("all changed", 1)):
        heavy_change(race, differ, f"{title}: {work}", partial(change, every), GOALS[work])

    print()
    limit = next((megabytes for rows, megabytes in MOST_MEGABYTES.items() if workload.rows <= rows), None)
    bench.report.figure(f"{title}: peak memory of the service", differ.service.peak_megabytes(), "MB", limit)
