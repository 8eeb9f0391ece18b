"""A small job that ticks every second, in a service that is busy with a large one."""

import math

from benchmarks.bench import Bench
from benchmarks.punctuality import report_lateness
from benchmarks.race import Contender, Race, new_source, new_target
from benchmarks.service import Service, seconds
from benchmarks.workloads.flat import Flat
from differ.state.run import UNFINISHED


class _Job(Contender):
    name = "Differ"
    service: Service

    def sync(self) -> float:
        return seconds(self.service.run("batch"))


def run(bench: Bench) -> None:
    for rows in bench.sizes(1_000_000):
        with bench.scope():
            _at_size(bench, Flat(rows), Flat(1000))


def _at_size(bench: Bench, large: Flat, small: Flat) -> None:
    source, job = new_source(bench, large), _Job(large, new_target(bench, large))
    files = large.site(source.url, job.target.url)
    files["configs/differ.yaml"]["connections"] |= {
        "few": new_source(bench, small).url,
        "copy": new_target(bench, small).url,
    }
    files["configs/small.yaml"] = small.import_file("few", "copy")
    every_second = {"type": "realtime", "config": "small.yaml", "schedules": {"always": {"every": "1s"}}}
    files["schedules/small.yaml"] = {"jobs": {"small": every_second}}
    service = job.service = Service(bench, files)
    service.until(lambda: sum(run.status == "success" for run in service.runs("small")) > 1)

    title = f"a load of {large.rows:,} rows"
    bench.report.times(f"{title}, beside one-second ticks", Race(bench, source, [job]).first_loads(bench.repeats()))
    loads = [(run.started_at, run.finished_at) for run in service.runs("batch")]
    due = {at for start, end in loads for at in range(math.floor(start.timestamp()), math.ceil(end.timestamp()) + 1)}
    service.until(lambda: any(run.scheduled_for.timestamp() > max(due) + 1 for run in service.runs("small")))
    ticks = [
        run for run in service.runs("small") if run.scheduled_for.timestamp() in due and run.status not in UNFINISHED
    ]
    print()
    report_lateness(bench.report, f"ticks during {title}", ticks, len(due), at_most=0.5)
    bench.report.figure(
        f"ticks during {title}: longest",
        max(map(seconds, (run for run in ticks if run.started_at)), default=0) * 1000,
        "ms",
    )
