"""Notices a table that was emptied or replaced after a snapshot was taken, and so was not read as it then stood."""

from importer.databases.postgresql.link import Link
from importer.errors import ReadAgainError

# TRUNCATE gives a table a new file, in which an older snapshot sees no rows at all. So do REFRESH and most rewrites,
# and a table may be swapped for a new one by name. The snapshot's view of the catalogue then differs from the present.
_REPLACED = """
    SELECT l.relation::regclass::text FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation
    WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation' AND l.relation >= 16384
      AND (c.oid IS NULL OR c.relfilenode <> pg_relation_filenode(l.relation))
"""


async def require_none(link: Link, *also: str) -> list[str]:
    """Check the tables that this connection has read. The expressions in `also` are fetched in the same round trip."""
    [(replaced, *values)] = await link.fetch_binary(f"SELECT {', '.join([f'({_REPLACED} LIMIT 1)', *also])}")
    if replaced:
        raise ReadAgainError(f"{link.name}: {str(replaced, 'utf-8')} was emptied or replaced while it was being read")
    return [str(value, "utf-8") for value in values]
