"""Differ as it is deployed: `differ serve` with default settings, timed by its own record of each run."""

import json
import re
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import psutil

from benchmarks.bench import Bench, BenchmarkError
from benchmarks.race import Contender
from benchmarks.report import DIFFER
from benchmarks.workloads.contract import Workload
from differ.engine.runtime import Runtime
from differ.operations.queueing import submit
from differ.state import runs
from differ.state.run import UNFINISHED, Run
from tests.support.sql import Sql

T = TypeVar("T")

PATIENCE = 3600


class Service:
    """A site, and the process that serves it. `files` maps paths in the site to their bytes, or to their data."""

    def __init__(self, bench: Bench, files: Mapping[str, Any]) -> None:
        self._bench = bench
        self.folder = bench.folder()
        for name, content in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            data = content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()
            (self.folder / name).write_bytes(data)
        self.command = [*bench.differ, "-C", str(self.folder)]
        self._console = self.folder / "console"
        self._runtime = Runtime(self.folder)
        self._peak = 0.0
        bench.finally_(lambda: bench.wait(self._runtime.close()))
        bench.finally_(self.stop)
        self.start()

    def start(self) -> None:
        with self._console.open("w") as console:
            self._process = subprocess.Popen([*self.command, "serve"], stdout=console, stderr=console)
        self.until(lambda: "service.started" in self._console.read_text())

    def stop(self) -> None:
        if self._process.poll() is None:
            self.peak_megabytes()
            self._process.send_signal(signal.SIGTERM)
            try:
                self._process.wait(60)
            except subprocess.TimeoutExpired:
                self._process.kill()

    def restart(self) -> None:
        self.stop()
        self.start()

    def until(self, condition: Callable[[], T | None]) -> T:
        """The first true value of a condition. It is asked ever less often, so as not to compete for the cores."""
        began = time.monotonic()
        while not (value := condition()):
            waited = time.monotonic() - began
            if self._process.poll() is not None or waited > PATIENCE:
                raise BenchmarkError(f"the service stopped or hung:\n{self._console.read_text()[-3000:]}")
            time.sleep(min(0.05 + waited / 10, 0.5))
        return value

    def read(self, query: Callable[..., T], *arguments: object) -> T:
        """Call one of the state's queries."""
        return self._bench.wait(self._runtime.state.read(query, *arguments))

    def run(self, job: str, status: str = "success") -> Run:
        """Submit a run, and wait for it to end with that status."""
        run_id = self._bench.wait(submit(self._runtime, job, by="benchmark")).id
        self.until(lambda: self.read(runs.get, run_id).status not in UNFINISHED)
        run = self.read(runs.get, run_id)
        if run.status != status:
            raise BenchmarkError(f"a run of {job} ended as {run.status}: {run.message}")
        return run

    def runs(self, job: str | None = None) -> list[Run]:
        """All the runs of the site, or of one job."""
        return [run for run in self.read(runs.fetch, runs.runs.select()) if job in (None, run.job)]

    def _processes(self) -> list[psutil.Process]:
        service = psutil.Process(self._process.pid)
        return [service, *service.children(recursive=True)]

    def peak_megabytes(self) -> float:
        """The most memory that the service and its helpers have had resident, over all its starts."""
        statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in self._processes())
        kilobytes = sum(int(peak) for status in statuses for peak in re.findall(r"VmHWM:\s*(\d+)", status))
        self._peak = max(self._peak, kilobytes * 1024 / 1e6)
        return self._peak

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes())


def seconds(run: Run) -> float:
    assert run.started_at and run.finished_at
    return (run.finished_at - run.started_at).total_seconds()


class Differ(Contender):
    """A sync is a run of `job`."""

    name = DIFFER

    def __init__(self, bench: Bench, workload: Workload, source_url: str, target: Sql) -> None:
        super().__init__(workload, target)
        self.job = workload.tick_job
        self.service = Service(bench, workload.site(source_url, target.url))

    def sync(self) -> float:
        return seconds(self.service.run(self.job))

    def load(self) -> float:
        return seconds(self.service.run(self.workload.batch_job))
