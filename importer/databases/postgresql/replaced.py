"""Notices a table that was emptied or replaced after a snapshot was taken, and so was not read as it then stood.

Rows come from the snapshot, but files, names, views and partitions from the present catalogue. TRUNCATE gives a table a
new file, in which an older snapshot sees no rows, and a table that is swapped in may have been filled since.
"""

from importer.databases.postgresql.link import Link
from importer.errors import ReadAgainError

_OPENED = "SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384"
_HAS_NEW_FILE = f"""
    SELECT relation::regclass::text FROM ({_OPENED}) l LEFT JOIN pg_class c ON c.oid = relation
    WHERE c.oid IS NULL OR c.relfilenode <> pg_relation_filenode(relation)"""
# Whether a transaction has committed since the snapshot that replaced or deleted one of these rows of a catalogue.
_OUTDATED = """(
    SELECT bool_or(txid_status(oldest + age((oldest % 4294967296)::text::xid) - age(e.xmax)) = 'committed')
    FROM {} e, txid_snapshot_xmin(txid_current_snapshot()) oldest
    WHERE {} = relation AND e.xmax <> '0' AND age(e.xmax) <= age((oldest % 4294967296)::text::xid))"""
_IS_SWAPPED = f"""
    CASE WHEN relkind NOT IN ('i', 'I') THEN (pg_identify_object('pg_class'::regclass, relation, 0)).identity
        <> (SELECT format('%I.%I', nspname, relname) FROM pg_namespace n WHERE n.oid = relnamespace) END
    OR relkind = 'v' AND {_OUTDATED.format("pg_rewrite", "ev_class")}
    OR relhassubclass AND {_OUTDATED.format("pg_inherits", "inhparent")}"""
_MAY_SEE_SWAPS = """
    has_table_privilege('pg_namespace', 'SELECT') AND has_table_privilege('pg_rewrite', 'SELECT')
    AND has_table_privilege('pg_inherits', 'SELECT') AND has_function_privilege('txid_status(bigint)', 'EXECUTE')
    AND has_function_privilege('txid_current_snapshot()', 'EXECUTE')
    AND has_function_privilege('pg_identify_object(oid, oid, integer)', 'EXECUTE')"""
HAS_FOREIGN = f"(SELECT 'yes' FROM pg_class WHERE relkind = 'f' AND oid = ANY(ARRAY({_OPENED})) LIMIT 1)"
"""An expression that is NULL unless a foreign table was read. The other server's catalogue is out of reach."""


async def require_none(link: Link, *also: str) -> list[str]:
    """Check the tables that this connection has read. The expressions in `also` are fetched in the same round trip."""
    query = f"{_HAS_NEW_FILE} OR {_IS_SWAPPED}" if await link.is_granted(_MAY_SEE_SWAPS) else _HAS_NEW_FILE
    [(replaced, *values)] = await link.fetch_binary(f"SELECT {', '.join([f'({query} LIMIT 1)', *also])}")
    if replaced:
        raise ReadAgainError(f"{link.name}: {str(replaced, 'utf-8')} was emptied or replaced while it was being read")
    return [str(value, "utf-8") for value in values]
