"""Ticks that find far more than usual."""

from benchmarks.bench import Bench, BenchmarkError, maintain
from benchmarks.lineup import lineup
from benchmarks.race import Race, checksum
from benchmarks.report import DIFFER, Goal
from benchmarks.service import Differ, seconds
from benchmarks.workloads import Workload


def run(bench: Bench) -> None:
    for rows in bench.sizes(50_000):
        with bench.scope():
            race, differ = lineup(bench, Workload(rows))
            race.first_loads(range(1))
            for percent in (10, 100):
                _changed(race, differ, percent)
            _rejected(race, differ)
            print()
            bench.report.figure(f"{rows:,} rows: peak memory of the service", differ.service.peak_megabytes(), "MB")


def _changed(race: Race, differ: Differ, percent: int) -> None:
    title, after = f"{differ.workload.rows:,} rows: {percent}% changed", []

    def change() -> None:
        # What a tick writes, the next one compares again. That cost is reported by itself.
        after.append(differ.sync())
        race.change(f"update section set enrolled = enrolled + 1 where section_id % 100 < {percent}")
        for database in (race.source, *(contender.target for contender in race.contenders)):
            maintain(database, "vacuum analyze")

    race.bench.report.times(title, race.time(race.bench.repeats(), change), Goal("DuckDB", 1))
    race.bench.report.times(f"{title}, the tick after", {DIFFER: [*after[1:], differ.sync()]})
    race.check(differ)


def _rejected(race: Race, differ: Differ) -> None:
    """The peers give up at the first bad row, so Differ runs alone."""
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
