"""Tells from transaction IDs, with no hashing, that nobody else has written to a table.

Every row that was written since a snapshot has an xmin no older than that snapshot's, however late it committed. So
if the recent rows are just the ones that we wrote, and the count shows no deletion, nothing else happened. And if the
server has given out no transaction IDs but ours, the rows need not even be counted.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from importer.databases.postgresql.link import Link
from importer.databases.target import Watched, WriteMarker


@dataclass
class Writes:
    """What one transaction wrote."""

    added: Counter[str] = field(default_factory=Counter)
    """By table, rows inserted less rows deleted."""
    versions: Counter[str] = field(default_factory=Counter)
    """By table, rows inserted or updated."""
    transactions: set[int] = field(default_factory=set)
    """Its ID and those of its savepoints, in 32 bits as rows hold them."""
    side_effects: bool = False
    """Whether a trigger or a cascade may have written more."""
    uncounted: bool = False
    """Whether it wrote over a row that somebody else had added since the witness was taken."""

    def include(self, other: "Writes") -> None:
        self.added.update(other.added)
        self.versions.update(other.versions)
        self.transactions |= other.transactions
        self.side_effects |= other.side_effects
        self.uncounted |= other.uncounted


@dataclass
class RowVersions(WriteMarker):
    subject: object
    """What is watched, and when the server started: a restored database may have used the same IDs for other writes."""
    oldest_running: int
    next_to_end: int
    rows: list[int]
    writes: Writes
    vouches: bool

    def counted(self, alias: str) -> str:
        """A condition: the row is old enough to be among those that were counted."""
        return f"age({alias}.xmin) > (SELECT age('{self.oldest_running % (1 << 32)}'::xid))"


def _quiet(earlier: RowVersions) -> str:
    """A condition: no transaction has ended since the earlier snapshot, except ours."""
    ours = range(earlier.next_to_end, earlier.next_to_end + len(earlier.writes.transactions))
    known = earlier.oldest_running == earlier.next_to_end and not earlier.writes.side_effects
    if not known or {n % (1 << 32) for n in ours} != earlier.writes.transactions:
        return "false"
    return f"pg_snapshot_xmax(pg_current_snapshot()) = '{ours.stop}'::xid8"


def _counts(earlier: RowVersions | None) -> str:
    """A table's rows, the recent ones that are not ours, and our own if a side effect could have added to them."""
    if not earlier:
        return "count(*), 0, 0"
    ours = f"xmin = ANY('{{{','.join(map(str, earlier.writes.transactions))}}}'::xid[])"
    # Frozen rows keep their xmin, so a very old one may pass for recent. That costs a scan, and misses nothing.
    recent = f"NOT {earlier.counted('t0')} AND age(xmin) >= 0"
    own = f"count(*) FILTER (WHERE {ours})" if earlier.writes.side_effects else "-1"
    return f"count(*), count(*) FILTER (WHERE {recent} AND NOT {ours}), {own}"


async def take(
    link: Link, watched: Sequence[Watched], before: WriteMarker | None, writes: Writes
) -> RowVersions | None:
    if not all(table.address for table, _ in watched):
        return None
    earlier = before if isinstance(before, RowVersions) and not before.writes.uncounted else None
    counts = ", ".join(f"(SELECT ARRAY[{_counts(earlier)}] FROM {t.sql} t0 WHERE {where})" for t, where in watched)
    # One statement, so that age() takes its reference after the snapshot that all the counts share.
    [(started, oldest, next_to_end, found)] = await link.fetch(f"""
        SELECT pg_postmaster_start_time(), pg_snapshot_xmin(pg_current_snapshot())::text::int8,
               pg_snapshot_xmax(pg_current_snapshot())::text::int8,
               CASE WHEN NOT ({_quiet(earlier) if earlier else "false"}) THEN ARRAY[{counts}] END
    """)
    subject = (watched, started)
    if not earlier or earlier.subject != subject or not 0 <= oldest - earlier.oldest_running < 1 << 30:
        return (
            RowVersions(subject, oldest, next_to_end, [rows for rows, _, _ in found], writes, False) if found else None
        )
    done = earlier.writes
    expected = [
        [rows + done.added[table.sql], 0, done.versions[table.sql] if done.side_effects else -1]
        for (table, _), rows in zip(watched, earlier.rows)
    ]
    found = found or expected
    return RowVersions(subject, oldest, next_to_end, [rows for rows, _, _ in found], writes, found == expected)
