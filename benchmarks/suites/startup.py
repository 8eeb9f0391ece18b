"""How long each command takes on a small site, and what a service with nothing to do costs."""

import subprocess
import time
from collections.abc import Sequence
from statistics import median

from benchmarks.bench import Bench, BenchmarkError
from benchmarks.lineup import flat_lineup
from benchmarks.race import timed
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
    reading += ["diff tick", "explain tick 7"]
    others = ["check", "run tick", "submit tick --in 1h", "disable tick", "enable tick", "reload"]
    for lines, limit in ((["--help"], HELP), (reading, READING), (others, None)):
        for line in lines:
            samples = [_time([*service.command, *line.split()]) for _ in bench.repeats(3 if limit else 1)]
            report.figure(f"differ {line.replace(run_id, 'RUN')}", median(samples), "s", limit)

    # Asking a command for its help loads it, without the effects of running it.
    for name in sorted(COMMANDS.keys() - {line.split()[0] for line in reading + others}):
        report.figure(
            f"differ {name} --help", median(_time([*service.command, name, "--help"]) for _ in bench.repeats(1)), "s"
        )


def _time(command: Sequence[str]) -> float:
    def call() -> None:
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode:
            raise BenchmarkError(f"{' '.join(command)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")

    return timed(call)
