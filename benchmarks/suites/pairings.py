"""The other engines. A source is a copy of a PostgreSQL table, against which every target is checked."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchmarks.bench import Bench
from benchmarks.peers.script import Script, Side
from benchmarks.peers.sides import CsvSide, MySqlSide
from benchmarks.race import Contender, Race, new_source, new_target
from benchmarks.report import Goal
from benchmarks.service import Differ
from benchmarks.workloads import Workload
from tests.support.mariadb import MariaDB
from tests.support.sql import Sql

SETTLE = 2
"""The seconds for which, by default, a CSV folder has to be still. The wait is not timed."""


class Source(NamedTuple):
    url: str
    for_script: Sql | Side
    follow: Callable[[Sequence[str]], object]
    """Makes the change that the statements made to the original. A file is written anew, so it is parsed anew."""


def _text(original: Sql, workload: Workload) -> list[tuple[str, ...]]:
    return original.rows(f"select {', '.join(f'{name}::text' for name in workload.types)} from section")


def _postgresql(bench: Bench, original: Sql, workload: Workload) -> Source:
    return Source(original.url, original, lambda _: None)


def _sqlite(bench: Bench, original: Sql, workload: Workload) -> Source:
    copy = Sql(f"sqlite:///{bench.folder()}/sis.db")
    copy.run(workload.source_table)
    copy.insert("section", _text(original, workload))
    return Source(copy.url, copy, lambda statements: copy.run("; ".join(statements)))


def _mysql(bench: Bench, original: Sql, workload: Workload) -> Source:
    server = bench.hold(MariaDB())
    url = server.new_database()
    writer, reader = (bench.hold(server.connect(url.rpartition("/")[2])) for _ in range(2))
    bench.report.versions["MariaDB"] = writer.server_version.removeprefix("5.5.5-").partition("-")[0]
    writer.query(workload.source_table.replace("timestamp", "datetime").replace(" text", " varchar(100)"))
    writer.cursor().executemany(
        f"insert into section values ({', '.join(['%s'] * len(workload.types))})", _text(original, workload)
    )
    return Source(url, MySqlSide(reader, workload), lambda statements: [writer.query(sql) for sql in statements])


def _csv(bench: Bench, original: Sql, workload: Workload) -> Source:
    path = bench.folder() / "section.csv"

    def export(_: object) -> None:
        with original.connect() as connection, connection.cursor().copy("copy section to stdout csv header") as copy:
            path.write_bytes(b"".join(copy))
        time.sleep(SETTLE)

    export(None)
    return Source(f"csv:///{path.parent}", CsvSide(path), export)


PAIRINGS = {
    "SQLite to PostgreSQL": (_sqlite, "postgresql"),
    "PostgreSQL to SQLite": (_postgresql, "sqlite"),
    "SQLite to SQLite": (_sqlite, "sqlite"),
    "MySQL to PostgreSQL": (_mysql, "postgresql"),
    "CSV to PostgreSQL": (_csv, "postgresql"),
}


def run(bench: Bench) -> None:
    for rows in bench.sizes(50_000):
        for name in PAIRINGS:
            with bench.scope():
                _pairing(bench, Workload(rows), name)


def _pairing(bench: Bench, workload: Workload, name: str) -> None:
    make_source, engine = PAIRINGS[name]
    original = new_source(bench, workload)
    source = make_source(bench, original, workload)
    contenders: list[Contender] = [Differ(bench, workload, source.url, new_target(bench, workload, engine))]
    if bench.wants("script"):
        contenders.append(Script(bench, workload, source.for_script, new_target(bench, workload, engine)))
    race, title, goal = Race(bench, original, contenders), f"{workload.rows:,} rows, {name}", Goal("script", 1)
    race.first_loads(range(1))  # The script is warm, so the service should be too.
    bench.report.times(
        f"{title}: first load", race.first_loads(bench.repeats(1), before=lambda: source.follow([])), goal
    )
    race.warm_up()
    bench.report.times(f"{title}: nothing changed", race.time(bench.repeats()), goal)
    bench.report.times(
        f"{title}: 0.1% changed", race.time(bench.repeats(), lambda: source.follow(race.mixed_change())), goal
    )
