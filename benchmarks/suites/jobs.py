"""Many jobs that are all due at the same instant, over and over, beside one that ticks every second."""

import math
import time

from benchmarks.bench import Bench, BenchmarkError
from benchmarks.punctuality import report_lateness
from benchmarks.service import Service
from differ.state.run import UNFINISHED


def run(bench: Bench) -> None:
    count, period = (50, 5) if bench.quick else (1000, 60)
    target = bench.postgres("target")
    target.run("create table fired (job integer, at timestamptz default clock_timestamp())")
    schedules = {"always": {"every": f"{period}s"}}
    jobs = {
        f"job-{n}": {
            "type": "sql",
            "connection": "target",
            "sql": f"insert into fired values ({n})",
            "schedules": schedules,
        }
        for n in range(count)
    }
    tick = {"type": "sql", "connection": "target", "sql": "select 1", "schedules": {"always": {"every": "1s"}}}
    files = {"configs/differ.yaml": {"connections": {"target": target.url}}}
    began = time.monotonic()
    service = Service(bench, {**files, "schedules/jobs.yaml": {"jobs": jobs | {"tick": tick}}})
    title = f"{count:,} jobs every {period} s"
    bench.report.figure(f"{title}: starting the service", time.monotonic() - began, "s")

    first = math.ceil(time.time() / period) * period
    end = first + period * len(bench.repeats(2))
    time.sleep(max(0, first - 0.1 - time.time()))
    cpu = service.cpu_seconds()
    time.sleep(end - 0.5 - time.time())
    cpu = service.cpu_seconds() - cpu
    due = [run for run in service.runs() if first <= run.scheduled_for.timestamp() < end]
    runs, ticks = [run for run in due if run.job in jobs], [run for run in due if run.job == "tick"]
    fired = target.value("select count(*) from fired where at >= to_timestamp(?) and at < to_timestamp(?)", first, end)
    if not any(run.status in UNFINISHED for run in runs) and fired < sum(run.status == "success" for run in runs):
        raise BenchmarkError(f"only {fired} statements ran, fewer than the runs that are recorded as successes")

    report_lateness(bench.report, title, runs, count * (end - first) // period, at_most=min(10, period / 2))
    report_lateness(bench.report, "One-second ticks beside them", ticks, end - first, at_most=0.25)
    bench.report.figure(f"{title}: CPU for each run", 1000 * cpu / max(len(due), 1), "ms")
    bench.report.figure(f"{title}: peak memory of the service", service.peak_megabytes(), "MB")
