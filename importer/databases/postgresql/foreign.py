"""Notices a foreign table that was emptied and refilled while it was being read.

A snapshot from before a TRUNCATE sees no rows at all. The other server's catalogue is out of reach, so the sign is a
table that was empty in the snapshot, and has rows straight afterwards.
"""

from collections.abc import Sequence

import orjson

from importer.databases.postgresql.link import Link
from importer.errors import DatabaseError, ReadAgainError

READ = """(
    WITH opened AS (
        SELECT oid::regclass::text AS name, relkind,
               has_schema_privilege(relnamespace, 'USAGE') AND has_any_column_privilege(oid, 'SELECT') AS is_readable
        FROM pg_class WHERE oid = ANY(ARRAY(SELECT relation FROM pg_locks WHERE pid = pg_backend_pid()))
                        AND oid >= 16384 AND relkind IN ('f', 'v', 'p'))
    SELECT json_agg(name)::text FROM opened
    WHERE is_readable AND (relkind = 'f' OR EXISTS (SELECT FROM opened WHERE relkind = 'f' AND NOT is_readable)))"""
"""An expression that lists the foreign tables which a connection has read. For one that the account cannot name, it
lists the views and partitioned tables that may stand for it."""
# An emptied table answers at once. A view that is slow without the import's conditions is not worth waiting for.
_BRIEFLY = "SET LOCAL statement_timeout = '1s'; SAVEPOINT looking"


async def empty_among(link: Link, listed: str) -> list[str]:
    """Those of the tables that `READ` has listed which have no rows in this snapshot."""
    if not listed:
        return []
    await link.run(_BRIEFLY)
    return [table for table in orjson.loads(listed) if await _is_known_empty(link, table)]


async def _is_known_empty(link: Link, table: str) -> bool:
    try:
        return not await _has_rows(link, table)
    except DatabaseError:
        await link.run("ROLLBACK TO looking")
        return False


async def require_still_empty(link: Link, tables: Sequence[str]) -> None:
    """Look again, in a later snapshot."""
    for table in tables:
        if await _has_rows(link, table):
            raise ReadAgainError(f"{link.name}: {table} was empty while it was being read, and has rows now")


async def _has_rows(link: Link, table: str) -> bool:
    return bool(await link.fetch_binary(f"SELECT 1 FROM {table} LIMIT 1"))
