"""How fast one, two and three servers get through a burst of runs."""

import statistics
from datetime import UTC, datetime, timedelta

from tests.support.servers import Postgres
from tests.support.site import Site, wait_until

JOBS = 600
ROUNDS = 3
WORK = {"quick": "select 1", "waiting": "select pg_sleep(0.1)"}


def _burst(site, sql):
    """Runs a second, and the share of the busiest server."""
    at = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=5)
    job = {"type": "sql", "connection": "db", "sql": sql, "schedules": {"burst": {"once": at.isoformat()}}}
    site.define(**{f"job-{number}": job for number in range(JOBS)})
    query = "select count(*), max(finished_at) from runs where scheduled_for = ? and status = 'success' group by server"
    wait_until(lambda: sum(count for count, _ in site.state.rows(query, at)) == JOBS, "the burst", 120, every=1)
    counts, ends = zip(*site.state.rows(query, at))
    return JOBS / (max(ends) - at).total_seconds(), max(counts) / JOBS


def measure(folder):
    print(f"{JOBS} sql jobs due at one instant; medians of {ROUNDS}")
    with Postgres(max_connections=300) as postgres:
        site = Site(folder / "site", state=postgres.new_database(), connections={"db": postgres.new_database()})
        try:
            for servers in (1, 2, 3):
                site.serve()
                for sql in WORK.values():
                    rates, shares = zip(*(_burst(site, sql) for _ in range(ROUNDS)))
                    rate, share = statistics.median(rates), statistics.median(shares)
                    print(f"Servers: {servers}, {sql:22} {rate:5.0f} runs a second, {share:.0%} on the busiest")
        finally:
            for process in site.processes:
                process.kill()
