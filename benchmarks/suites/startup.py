"""How long each command takes on a small site, and what a service with nothing to do costs."""

import time
from statistics import median

from benchmarks.bench import Bench
from benchmarks.lineup import flat_lineup
from benchmarks.race import timed_command
from benchmarks.workloads.flat import Flat
from differ.cli.app import COMMANDS

HELP, READING = 0.2, 0.6


def run(bench: Bench) -> None:
    _, differ = flat_lineup(bench, Flat(1000), ())
    service, report = differ.service, bench.report
    run_id = service.run("batch").id

    pause = 2 if bench.quick else 10
    time.sleep(1)  # What follows a run is not idleness.
    before = service.cpu_seconds()
    time.sleep(pause)
    report.figure("an idle service", 100 * (service.cpu_seconds() - before) / pause, "% of a core", 2)

    reading = ["jobs", "next tick", "history", f"show {run_id}", "servers", "audit", "holds tick", "rejected tick"]
    reading += ["diff tick", "explain tick 7", "changes tick", "find tick 7"]
    others = ["check", "run tick", "submit tick --in 1h", "disable tick", "enable tick", "reload"]
    for lines, limit in ((["--help"], HELP), (reading, READING), (others, None)):
        for line in lines:
            samples = [timed_command([*service.command, *line.split()])[0] for _ in bench.repeats(3 if limit else 1)]
            report.figure(f"differ {line.replace(run_id, 'RUN')}", median(samples), "s", limit)

    # Asking a command for its help loads it, without the effects of running it.
    for name in sorted(COMMANDS.keys() - {line.split()[0] for line in reading + others}):
        samples = [timed_command([*service.command, name, "--help"])[0] for _ in bench.repeats(1)]
        report.figure(f"differ {name} --help", median(samples), "s")
