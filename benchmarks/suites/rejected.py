"""Ticks in which the target refuses every row. The peers give up at the first, so Differ runs alone."""

from benchmarks.bench import Bench, BenchmarkError
from benchmarks.lineup import flat_lineup
from benchmarks.race import Race, checksum
from benchmarks.report import DIFFER
from benchmarks.service import Differ, seconds
from benchmarks.workloads.flat import Flat


def run(bench: Bench) -> None:
    for rows in bench.sizes(50_000):
        with bench.scope():
            race, differ = flat_lineup(bench, Flat(rows), ())
            race.first_loads(range(1))
            _rejected(race, differ)
            print()
            bench.report.figure(f"{rows:,} rows: peak memory of the service", differ.service.peak_megabytes(), "MB")


def _rejected(race: Race, differ: Differ) -> None:
    rows, target = differ.workload.rows, differ.target
    before = checksum(target, "table section")
    target.run("alter table section add check (enrolled < 1000)")
    race.change("update section set enrolled = enrolled + 1000")

    def tick() -> float:
        run = differ.service.run("tick", "completed_with_errors")
        if run.counts["rejected"] != rows or checksum(target, "table section") != before:
            raise BenchmarkError(
                f"every row should have been rejected and none written, but the counts are {run.counts}"
            )
        return seconds(run)

    race.bench.report.times(f"{rows:,} rows: every row rejected", {DIFFER: [tick()]})
    race.bench.report.times(
        f"{rows:,} rows: every row rejected again", {DIFFER: [tick() for _ in race.bench.repeats(1)]}
    )
