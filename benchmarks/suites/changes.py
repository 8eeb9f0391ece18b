"""`differ changes` and `differ find` on 50,000 records, each of which has changed twenty times.

A command is timed from outside, start-up included. Its processor time is given too, which a busy machine moves less.
"""

import resource
from statistics import median

from benchmarks.bench import Bench, BenchmarkError
from benchmarks.race import timed_command
from tests.support import jobs
from tests.support.site import Site
from tests.support.sql import Sql

RECORDS = 50_000
ROUNDS = 20
SECONDS_AT_MOST = 1

# Each command's arguments, and a text that it has to print.
COMMANDS = {
    "changes": "updated",
    "changes --since 1d --where subject=S7": "S7 ",
    "changes --where crn=10007 --json": "Title 7",
    "changes --where title=none": "loaded",
    "changes --until 1d": "No change matches",
    "find s7 title 107": "Title 107",
    "find title": "more",
    "find title --json": "Title 107",
}


def _site(bench: Bench, rows: int) -> Site:
    site = Site(bench.folder() / "site")
    source, target = (Sql(f"sqlite:///{site.folder}/{name}.db") for name in ("sis", "scheduling"))
    table = "create table section (term text, crn text, subject text, title text, seats int, primary key (term, crn))"
    for database in (source, target):
        database.run(table)
    source.insert("section", [("202710", str(10000 + n), f"S{n % 100}", f"Title {n}", 0) for n in range(rows)])
    site.configure(connections={"source": source.url, "target": target.url})
    definition = {"table": "section", "key": ["term", "crn"], "term": "term", "query": "select * from section"}
    site.write("configs/sections.yaml", {"import": definition | {"label": "{{ subject }} {{ title }}", "guard": "off"}})
    site.define(sections={"type": "batch", "config": "sections.yaml", "terms": ["202710"]})
    jobs.run(site, "sections")
    for _ in range(ROUNDS):
        source.run("update section set seats = seats + 1")
        if jobs.run(site, "sections").counts["updated"] != rows:
            raise BenchmarkError("a run did not update every record")
    return site


def _processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def run(bench: Bench) -> None:
    for rows in bench.sizes(RECORDS):
        site = _site(bench, rows)
        for line, expected in COMMANDS.items():
            name, *options = line.split()
            elapsed, used = [], []
            for _ in bench.repeats():
                before = _processor_seconds()
                seconds, printed = timed_command([*bench.differ, "-C", str(site.folder), name, "sections", *options])
                if expected not in printed:
                    raise BenchmarkError(f"{line} did not print {expected!r}:\n{printed[:1000]}")
                elapsed.append(seconds)
                used.append(_processor_seconds() - before)
            title = f"{rows * ROUNDS:,} changes: {line}"
            bench.report.figure(title, median(elapsed), "s", SECONDS_AT_MOST)
            bench.report.figure(f"{title}, processor", median(used), "s", SECONDS_AT_MOST)
