"""The tree's source on other engines. Each is a copy of the PostgreSQL original, against which targets are checked."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchmarks.bench import Bench
from benchmarks.workloads.tables import TABLES
from benchmarks.workloads.tree import SOURCE_TABLES
from tests.support.mariadb import MariaDB
from tests.support.sql import Sql

SETTLE = 2
"""The seconds for which, by default, a CSV folder has to be still. The wait is not timed."""


class Source(NamedTuple):
    url: str
    follow: Callable[[Sequence[str]], object]
    """Makes a change that the original has had, given the statements for this engine."""


def postgresql(bench: Bench, original: Sql) -> Source:
    return Source(original.url, lambda _: None)


def sqlite(bench: Bench, original: Sql) -> Source:
    copy = Sql(f"sqlite:///{bench.folder()}/sis.db")
    copy.run(SOURCE_TABLES)
    for table in TABLES:
        copy.insert(table.source, original.rows(table.source_as_text))
    return Source(copy.url, lambda statements: copy.run("; ".join(statements)))


def mariadb(bench: Bench, original: Sql) -> Source:
    server = bench.hold(MariaDB())
    url = server.new_database()
    connection = bench.hold(server.connect(url.rpartition("/")[2]))
    bench.report.versions["MariaDB"] = connection.server_version.removeprefix("5.5.5-").partition("-")[0]

    def run(statements: Sequence[str]) -> None:
        for statement in filter(str.strip, statements):
            connection.query(statement)

    run(SOURCE_TABLES.split(";"))
    for table in TABLES:
        insert = f"insert into {table.source} values ({', '.join(['%s'] * len(table.given))})"
        connection.cursor().executemany(insert, original.rows(table.source_as_text))
    return Source(url, run)


def csv(bench: Bench, original: Sql) -> Source:
    """Every file is delivered anew with each change, as a feed is."""
    folder = bench.folder()

    def deliver(_: object) -> None:
        with original.connect() as connection:
            for table in TABLES:
                with connection.cursor().copy(f"copy ({table.source_as_text}) to stdout csv header") as copy:
                    (folder / f"{table.source}.csv").write_bytes(b"".join(copy))
        time.sleep(SETTLE)

    deliver(None)
    return Source(f"csv:///{folder}", deliver)
