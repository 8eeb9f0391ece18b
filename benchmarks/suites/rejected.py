"""Ticks in which many records are rejected or held. The peers do neither, so Differ runs alone."""

from benchmarks.bench import Bench, BenchmarkError
from benchmarks.lineup import flat_lineup, tree_lineup
from benchmarks.race import Race, checksum, new_source
from benchmarks.report import DIFFER
from benchmarks.service import Differ, seconds
from benchmarks.workloads.flat import Flat
from benchmarks.workloads.tree import Tree

_REFUSING = """
    create function refuse() returns trigger language plpgsql as $$ begin raise 'the room is taken'; end $$;
    create trigger refuse before update on meeting for each row when (new.section_id % 20 = 0) execute function refuse()
"""
_FIRST_FIVE = "term = '202710' and crn < '10005'"


def run(bench: Bench) -> None:
    for rows in bench.sizes(50_000):
        with bench.scope():
            race, differ = flat_lineup(bench, Flat(rows), ())
            race.first_loads(range(1))
            _rejected(race, differ)
            print()
            bench.report.figure(f"{rows:,} rows: peak memory of the service", differ.service.peak_megabytes(), "MB")
        with bench.scope():
            _set_aside_in_a_tree(bench, Tree(rows))


def _set_aside_in_a_tree(bench: Bench, workload: Tree) -> None:
    race, differ = tree_lineup(bench, workload, (), new_source(bench, workload))
    race.first_loads(range(1))
    race.warm_up()

    def tick(outcome: str, expected: int) -> float:
        run = differ.service.run(differ.job, "completed_with_errors")
        if run.counts[outcome] != expected:
            raise BenchmarkError(f"{expected} records should have been {outcome}, but the counts are {run.counts}")
        return seconds(run)

    def report(work: str, outcome: str, expected: int, repeats: range = range(1)) -> None:
        bench.report.times(f"{workload.rows:,} sections: {work}", {DIFFER: [tick(outcome, expected) for _ in repeats]})

    race.change(f"update class set subject = lower(subject) where {_FIRST_FIVE}")
    tick("rejected", 5)
    report("nothing changed, and five stay rejected", "rejected", 5, bench.repeats(7))
    race.change(f"update class set subject = upper(subject) where {_FIRST_FIVE}")

    differ.target.run(_REFUSING)
    differ.sync()
    race.change(*workload.change(1, race.turn))
    report("all changed, and a trigger refuses 5%", "rejected", workload.rows // 20)
    differ.target.run("drop function refuse cascade")
    race.time(range(1))

    tables = ("class", "class_meeting", "class_instructor")
    race.change(*(f"delete from {table} where {workload.one_in(5)}" for table in tables))
    for work in ("20% are removed and held", "the holds are met again", "and again"):
        report(work, "held", workload.rows // 5)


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
