"""The tree as the templates import it: with trimmed codes, by jobs that cover some terms and two campuses of three."""

from typing import Any

from benchmarks import sources
from benchmarks.bench import Bench, BenchmarkError
from benchmarks.race import new_source, new_target
from benchmarks.report import DIFFER
from benchmarks.service import Differ, seconds
from benchmarks.workloads.tree import USUAL, Tree

SOURCES = {"PostgreSQL": sources.postgresql, "MariaDB": sources.mariadb, "SQLite": sources.sqlite}


class TwoCampuses(Tree):
    def site(self, source: str, target: str) -> dict[str, Any]:
        site = super().site(source, target)
        site["configs/import.yaml"]["import"]["trim"] = True
        for job in site["schedules/jobs.yaml"]["jobs"].values():
            job.update(terms=self.terms, campuses=["M", "N"])
        return site


def run(bench: Bench) -> None:
    for rows in bench.sizes(USUAL):
        for name in SOURCES:
            with bench.scope():
                _from_source(bench, TwoCampuses(rows), name)


def _from_source(bench: Bench, workload: Tree, name: str) -> None:
    original = new_source(bench, workload)
    source = SOURCES[name](bench, original)
    differ = Differ(bench, workload, source.url, new_target(bench, workload))

    def timed(job: str, updated: int = 0) -> float:
        if (run := differ.service.run(job)).counts["updated"] != updated:
            raise BenchmarkError(f"{updated} sections should have been updated, but the counts are {run.counts}")
        return seconds(run)

    def changed(turn: int) -> float:
        original.run("; ".join(workload.change(1000, turn)))
        source.follow(workload.change(1000, turn, source.url.partition(":")[0]))
        ours = f"select count(*) from class where campus in ('M', 'N') and {workload.one_in(1000, turn)}"
        return timed(differ.job, original.value(ours))

    def edited(turn: int) -> float:
        differ.target.run(f"update section set capacity = 0 where id = {1 + turn}")
        return timed(differ.job, 1)

    def report(work: str, samples: list[float]) -> None:
        bench.report.times(f"{workload.rows:,} sections from {name}: {work}", {DIFFER: samples})

    differ.load()
    for _ in range(3):
        differ.sync()
    report("nothing changed", [timed(differ.job) for _ in bench.repeats(5)])
    report("a section edited in the target", list(map(edited, bench.repeats(5))))
    report("0.1% changed", list(map(changed, bench.repeats(5))))
    report("a batch", [timed(workload.batch_job) for _ in bench.repeats()])
