"""A suite is a module of this package with a function `run(bench)`, and a line here."""

from typing import NamedTuple


class Suite(NamedTuple):
    about: str
    by_default: bool = True


SUITES = {
    "tree": Suite("the headline: sections with meetings, instructors, lookups and a protected room"),
    "banner": Suite("the same work by the Banner template, on tables of Banner's shape"),
    "mariadb": Suite("the tree from PostgreSQL into MariaDB, beside a hand-written script"),
    "core": Suite("one flat table, up to a million rows"),
    "engines": Suite("the tree from SQLite, MariaDB and CSV, and into SQLite", by_default=False),
    "campuses": Suite("the tree with trimmed codes, for two campuses of three", by_default=False),
    "commands": Suite("the tree by a batch, after a restart, and by diff, explain and approve", by_default=False),
    "changes": Suite("changes and find, with a million stored changes", by_default=False),
    "distant": Suite("the tree from a source 20 ms away: time, round trips and bytes", by_default=False),
    "shapes": Suite("flat tables with text keys, wide rows, joins and many terms", by_default=False),
    "history": Suite("the rows that a tick reads from an SIS with sixty terms", by_default=False),
    "rejected": Suite("ticks while many records are rejected or held", by_default=False),
    "startup": Suite("every command's start-up, and an idle service's CPU"),
    "contention": Suite("one-second ticks during a million-row load", by_default=False),
    "jobs": Suite("1,000 jobs that each fire once a minute", by_default=False),
    "dashboard": Suite("pages and API calls with 1,000 jobs and 1,000,000 runs", by_default=False),
}
