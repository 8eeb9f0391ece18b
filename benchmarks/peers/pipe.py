"""The floor for a first load: one psql's COPY piped to another's, for each table."""

import subprocess
from pathlib import Path

from benchmarks.race import Contender, timed
from benchmarks.workloads.contract import Workload
from tests.support.servers import program
from tests.support.sql import Sql


class Pipe(Contender):
    """`finished` is a database that holds the tables just as the target is to have them, IDs included."""

    name = "COPY"

    def __init__(self, workload: Workload, finished: Sql, target: Sql) -> None:
        super().__init__(workload, target)
        self._finished = finished
        # Debian's psql on the PATH is a Perl wrapper, whose start-up would count against the floor.
        folder = Path(program("initdb", "postgresql", "/usr/lib/postgresql/*/bin")).resolve().parent
        self._psql = [str(folder / "psql"), "--no-psqlrc", "--quiet"]

    def sync(self) -> float:
        return sum(timed(lambda table=table: self._pipe(table)) for table in self.workload.tables)

    def _pipe(self, table: str) -> None:
        read = [*self._psql, self._finished.url, "-c", f"copy {table} to stdout (format binary)"]
        write = [*self._psql, self.target.url, "-c", f"copy {table} from stdin (format binary)"]
        with subprocess.Popen(read, stdout=subprocess.PIPE) as reader:
            subprocess.run(write, stdin=reader.stdout, check=True)
