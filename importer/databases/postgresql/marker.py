"""Tells from transaction IDs, with no hashing, that nobody else has written to a table.

Every row that was written since a snapshot has an xmin no older than that snapshot's, however late it committed. So
if the recent rows are just the ones that we wrote, and the count shows no deletion, nothing else happened. And if the
server has given out no transaction IDs but ours, the rows need not even be counted.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from importer.databases.catalog import Table
from importer.databases.postgresql.commits import STATISTICS_RESET
from importer.databases.postgresql.dialect import DIALECT, NOT_IN_PARALLEL
from importer.databases.postgresql.link import Link
from importer.databases.transaction import Storage, Watched, WriteMarker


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
    """Whether it may have written over a row that somebody else had added since the marker was taken."""

    def include(self, other: "Writes") -> None:
        self.added.update(other.added)
        self.versions.update(other.versions)
        self.transactions |= other.transactions
        self.side_effects |= other.side_effects
        self.uncounted |= other.uncounted


@dataclass
class RowVersions(WriteMarker):
    origin: object
    """What is watched, and where it is stored. A restored or a copied table may have as many old rows, but others."""
    oldest_running: int
    next_to_end: int
    rows: list[int]
    writes: Writes
    unchanged: Sequence[bool]


def written_before(alias: str, transaction: int) -> str:
    """A condition: the row was last written by an earlier transaction than this one."""
    return f"age({alias}.xmin) > (SELECT age('{transaction % (1 << 32)}'::xid))"


def _files(table: Table) -> str:
    """An expression for the files that hold a table's rows."""
    oid = f"{DIALECT.text(table.sql)}::regclass"
    return (
        f"pg_relation_filenode({oid}) || ' ' || ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = {oid})::text"
    )


async def storage(link: Link, tables: Sequence[Table]) -> dict[str, Storage]:
    """A dump is restored into new files. A copy of the cluster has a new timeline, or gives out old IDs again."""
    places = ", ".join(f"concat({DIALECT.text(table.sql)}::regclass::oid, ' ', {_files(table)})" for table in tables)
    [(cluster, progress, files)] = await link.fetch(f"""
        SELECT concat_ws(' ', (SELECT system_identifier FROM pg_control_system()),
                         (SELECT timeline_id FROM pg_control_checkpoint()),
                         (SELECT oid FROM pg_database WHERE datname = current_database())),
               greatest(txid_snapshot_xmax(txid_current_snapshot()), txid_current_if_assigned() + 1), ARRAY[{places}]
    """)
    return {"": Storage(cluster, progress)} | {table.sql: Storage(place) for table, place in zip(tables, files)}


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
    recent = f"NOT {written_before('t0', earlier.oldest_running)} AND age(xmin) >= 0"
    own = f"count(*) FILTER (WHERE {ours})" if earlier.writes.side_effects else "-1"
    return f"count(*), count(*) FILTER (WHERE {recent} AND NOT {ours}), {own}"


async def take(
    link: Link, watched: Sequence[Watched], before: WriteMarker | None, writes: Writes
) -> RowVersions | None:
    if not all(table.address for table, _ in watched):
        return None
    earlier = before if isinstance(before, RowVersions) and not before.writes.uncounted else None
    counts = ", ".join(f"(SELECT ARRAY[{_counts(earlier)}] FROM {t.sql} t0 WHERE {where})" for t, where in watched)
    files = ", ".join(_files(table) for table, _ in watched)
    # One statement, so that age() takes its reference after the snapshot that all the counts share. Starting a worker
    # for each table would take as long as it saved.
    [(stored, oldest, next_to_end, found)] = await link.fetch(f"""
        SELECT concat_ws(' ', pg_postmaster_start_time(), {STATISTICS_RESET}, {files},
                         (SELECT oid FROM pg_database WHERE datname = current_database())),
               pg_snapshot_xmin(pg_current_snapshot())::text::int8, pg_snapshot_xmax(pg_current_snapshot())::text::int8,
               CASE WHEN NOT ({_quiet(earlier) if earlier else "false"}) THEN ARRAY[{counts}] END
        WHERE {NOT_IN_PARALLEL}
    """)
    origin, unchanged = (watched, stored), [False] * len(watched)
    if earlier and earlier.origin == origin and 0 <= oldest - earlier.oldest_running < 1 << 30:
        done = earlier.writes
        expected = [
            [rows + done.added[table.sql], 0, done.versions[table.sql] if done.side_effects else -1]
            for (table, _), rows in zip(watched, earlier.rows)
        ]
        found = found or expected
        unchanged = [counted == due for counted, due in zip(found, expected)]
    return (
        RowVersions(origin, oldest, next_to_end, [rows for rows, _, _ in found], writes, unchanged) if found else None
    )
