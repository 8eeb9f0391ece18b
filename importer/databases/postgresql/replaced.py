"""Notices a table that was emptied or replaced after a snapshot was taken, and so was not read as it then stood."""

from importer.databases.postgresql.link import Link
from importer.errors import ReadAgainError

_OPENED = "SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384"
# A catalogue's row that the snapshot sees, and that a transaction which has committed since has replaced or deleted.
_OUTDATED = """
    CASE WHEN {0}.xmax <> '0' AND age({0}.xmax) <= age((oldest % 4294967296)::text::xid)
    THEN txid_status(oldest + age((oldest % 4294967296)::text::xid) - age({0}.xmax)) = 'committed' END"""
# Rows come from the snapshot, but names, views, partitions and files from the present catalogue. TRUNCATE gives a
# table a new file, in which an older snapshot sees no rows, and a table that is swapped in may have been filled since.
_REPLACED = f"""
    SELECT relation::regclass::text
    FROM ({_OPENED}) l LEFT JOIN pg_class c ON c.oid = relation, txid_snapshot_xmin(txid_current_snapshot()) oldest
    WHERE c.oid IS NULL OR c.relfilenode <> pg_relation_filenode(relation) OR {_OUTDATED.format("c")}
       OR (SELECT {_OUTDATED.format("n")} FROM pg_namespace n WHERE n.oid = relnamespace)
       OR relhassubclass AND (SELECT bool_or({_OUTDATED.format("i")}) FROM pg_inherits i WHERE inhparent = relation)
"""
HAS_FOREIGN = f"(SELECT 'yes' FROM pg_class WHERE relkind = 'f' AND oid = ANY(ARRAY({_OPENED})) LIMIT 1)"
"""An expression that is NULL unless a foreign table was read. The other server's catalogue is out of reach."""


async def require_none(link: Link, *also: str) -> list[str]:
    """Check the tables that this connection has read. The expressions in `also` are fetched in the same round trip."""
    [(replaced, *values)] = await link.fetch_binary(f"SELECT {', '.join([f'({_REPLACED} LIMIT 1)', *also])}")
    if replaced:
        raise ReadAgainError(f"{link.name}: {str(replaced, 'utf-8')} was emptied or replaced while it was being read")
    return [str(value, "utf-8") for value in values]
