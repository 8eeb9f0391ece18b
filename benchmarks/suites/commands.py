"""The tree's other work: a batch, the first tick after a restart, `diff`, `explain` and `approve`.

A command is timed from outside, start-up included, and so is the script that it is timed beside.
"""

import csv
import sys
from collections import defaultdict
from operator import add
from pathlib import Path

from benchmarks.bench import Bench, BenchmarkError
from benchmarks.lineup import tree_lineup
from benchmarks.peers.floors import loading_libraries, reading_both_sides
from benchmarks.race import Contender, Race, Samples, new_source, timed_command
from benchmarks.report import DIFFER, FLOOR, NO_SLOWER
from benchmarks.service import Differ
from benchmarks.workloads.tree import USUAL, Tree

PEER = [sys.executable, "-m", "benchmarks.peers.tree.commands"]
DIFFERENCES_FOUND = 3
"""The exit status of `differ diff`."""


def run(bench: Bench) -> None:
    for rows in bench.sizes(USUAL):
        with bench.scope():
            _at_size(bench, Tree(rows))


def _at_size(bench: Bench, workload: Tree) -> None:
    race, differ = tree_lineup(bench, workload, ["duckdb"], new_source(bench, workload))
    race.first_loads(range(1))
    race.warm_up()

    def report(work: str, samples: Samples) -> None:
        bench.report.times(f"{workload.rows:,} sections: {work}", samples, NO_SLOWER)

    differ.job = workload.batch_job
    floor = {FLOOR: [reading_both_sides(bench, race.source, differ.target) for _ in bench.repeats()]}
    report("a batch over a filled target", race.time(bench.repeats()) | floor)
    differ.job = workload.tick_job
    report("first tick after a restart", race.time(bench.repeats(), differ.service.restart) | floor)

    chosen = race.source.rows(f"select term || ',' || crn, title from class where {workload.one_in(10, race.turn)}")
    race.change(*workload.change(10, race.turn))
    reading, floor = floor[FLOOR], {FLOOR: [loading_libraries() for _ in bench.repeats()]}
    report("diff, with 10% changed", _diff(race, differ, len(chosen)) | {FLOOR: list(map(add, reading, floor[FLOOR]))})
    report("explain", _explain(race, differ, *chosen[-1]) | floor)
    report("approve, with 25% held", _approve(race, differ, workload) | floor)


def _sections_listed(path: Path, *key: str) -> int:
    with path.open(newline="") as file:
        return len({tuple(row[name] for name in key) for row in csv.DictReader(file)})


def _diff(race: Race, differ: Differ, changed: int) -> Samples:
    """Each writes the differences to CSV, and has to list every changed section."""
    samples: Samples = defaultdict(list)
    for _ in race.bench.repeats():
        for contender in race.contenders:
            folder = race.bench.folder()
            if contender is differ:
                command = [*differ.service.command, "diff", differ.job, "--csv", f"{folder}/section.csv"]
                seconds, _ = timed_command(command, DIFFERENCES_FOUND)
            else:
                seconds, _ = timed_command([*PEER, "diff", race.source.url, contender.target.url, str(folder)])
            listed = _sections_listed(folder / "section.csv", *(["key"] if contender is differ else ["term_id", "crn"]))
            if listed != changed:
                raise BenchmarkError(f"{contender.name} listed {listed} sections, and {changed} had changed")
            samples[contender.name].append(seconds)
    return samples


def _explain(race: Race, differ: Differ, key: str, title: str) -> Samples:
    """Each has to show the section. The script only reads, so it can use Differ's target."""
    commands = {DIFFER: [*differ.service.command, "explain", differ.job, key, "--all"]}
    if race.bench.wants("script"):
        commands["script"] = [*PEER, "explain", race.source.url, differ.target.url, key]
    samples: Samples = defaultdict(list)
    for _ in race.bench.repeats():
        for name, command in commands.items():
            seconds, printed = timed_command(command)
            if title not in printed:
                raise BenchmarkError(f"{name} did not show the title of {key}:\n{printed}")
            samples[name].append(seconds)
    return samples


def _approve(race: Race, differ: Differ, workload: Tree) -> Samples:
    """A quarter of the titles go blank, which the guard holds. DuckDB holds nothing, and just applies them."""

    def hold() -> None:
        race.change("update class set title = 'Back again' where title is null")
        race.time(range(1))
        race.change(f"update class set title = null where {workload.one_in(4)}")
        if not differ.service.run(differ.job, "completed_with_errors").counts["held"]:
            raise BenchmarkError("the guard held nothing")

    def approve(contender: Contender) -> float:
        if contender is differ:
            return timed_command([*differ.service.command, "approve", differ.job])[0]
        return timed_command([*PEER, "sync", race.source.url, contender.target.url, str(race.bench.folder())])[0]

    return race.time(race.bench.repeats(), hold, step=approve)
