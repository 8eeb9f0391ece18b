"""The floor for a first load: one psql's COPY piped to another's."""

import subprocess
from pathlib import Path

from benchmarks.race import Contender, timed
from benchmarks.workloads import Workload
from tests.support.servers import program
from tests.support.sql import Sql


class Pipe(Contender):
    name = "COPY"

    def __init__(self, workload: Workload, source: Sql, target: Sql) -> None:
        super().__init__(workload, target)
        # Debian's psql on the PATH is a Perl wrapper, whose start-up would count against the floor.
        folder = Path(program("initdb", "postgresql", "/usr/lib/postgresql/*/bin")).resolve().parent
        psql = [str(folder / "psql"), "--no-psqlrc", "--quiet"]
        self._out = [*psql, source.url, "-c", f"copy ({workload.query}) to stdout (format binary)"]
        self._in = [*psql, target.url, "-c", "copy section from stdin (format binary)"]

    def sync(self) -> float:
        return timed(self._pipe)

    def _pipe(self) -> None:
        with subprocess.Popen(self._out, stdout=subprocess.PIPE) as reader:
            subprocess.run(self._in, stdin=reader.stdout, check=True)
