"""Tells from row versions, with no hashing, that nobody else has written to a table.

Every row that was written since a snapshot has an xmin no older than that snapshot's, however late it committed. So
if the recent rows are just the ones that we wrote, and the count shows no deletion, nothing else happened.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from importer.databases.postgresql.link import Link
from importer.databases.target import Watched, Witness


@dataclass
class Writes:
    """What one transaction wrote."""

    added: Counter[str] = field(default_factory=Counter)
    """By table, rows inserted less rows deleted."""
    versions: Counter[str] = field(default_factory=Counter)
    """By table, rows inserted or updated."""
    transactions: set[int] = field(default_factory=set)

    def include(self, other: "Writes") -> None:
        self.added.update(other.added)
        self.versions.update(other.versions)
        self.transactions |= other.transactions


@dataclass
class RowVersions(Witness):
    watched: Sequence[Watched]
    server: object
    """When the server started: a restored database may have used the same transaction IDs for other writes."""
    horizon: int
    counts: list[tuple[int, int, int]]
    """For each table: its rows, the recent ones, and the recent ones that are not ours."""
    writes: Writes

    def vouches_since(self, earlier: Witness) -> bool:
        if not isinstance(earlier, RowVersions) or (earlier.watched, earlier.server) != (self.watched, self.server):
            return False
        expected = [
            (rows + earlier.writes.added[table.sql], earlier.writes.versions[table.sql], 0)
            for (table, _), (rows, _, _) in zip(self.watched, earlier.counts)
        ]
        return self.counts == expected and 0 <= self.horizon - earlier.horizon < 1 << 30


async def take(link: Link, watched: Sequence[Watched], earlier: Witness | None, writes: Writes) -> Witness | None:
    if not all(table.address for table, _ in watched):
        return None
    recent = ours = "false"
    if isinstance(earlier, RowVersions):
        # Frozen rows keep their xmin, so a very old one may pass for recent. That costs a scan, and misses nothing.
        recent = f"age(xmin) BETWEEN 0 AND (SELECT age('{earlier.horizon % (1 << 32)}'::xid))"
        ours = f"xmin = ANY('{{{','.join(map(str, earlier.writes.transactions))}}}'::xid[])"
    # One statement, so that age() takes its reference after the snapshot that all the counts share.
    counts = [
        f"""(SELECT ARRAY[count(*), count(*) FILTER (WHERE {recent}), count(*) FILTER (WHERE {recent} AND NOT {ours})]
             FROM {table.sql} t0 WHERE {condition})"""
        for table, condition in watched
    ]
    [(server, horizon, *found)] = await link.fetch(
        f"SELECT pg_postmaster_start_time(), pg_snapshot_xmin(pg_current_snapshot())::text::int8, {', '.join(counts)}"
    )
    return RowVersions(watched, server, horizon, list(map(tuple, found)), writes)
