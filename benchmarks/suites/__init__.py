"""A suite is a module of this package with a function `run(bench)`, and a line here."""

from typing import NamedTuple


class Suite(NamedTuple):
    about: str
    by_default: bool = True


SUITES = {
    "core": Suite("the headline targets, PostgreSQL to PostgreSQL"),
    "shapes": Suite("text keys, wide rows, joins, many terms, children and lookups", by_default=False),
    "churn": Suite("10% and 100% changed, and every row rejected", by_default=False),
    "pairings": Suite("SQLite both ways, MySQL and CSV, beside a hand-written script", by_default=False),
    "distant": Suite("a source 20 ms away: time, round trips and bytes"),
    "startup": Suite("every command's start-up, and an idle service's CPU"),
    "contention": Suite("one-second ticks during a million-row load", by_default=False),
    "jobs": Suite("1,000 jobs that each fire once a minute", by_default=False),
    "dashboard": Suite("pages and API calls with 1,000 jobs and 1,000,000 runs", by_default=False),
}
