"""Finds the grants that the account lacks for writing to a table."""

from collections.abc import Sequence

from importer.databases.catalog import Column, Table
from importer.databases.postgresql.link import Link

# A grant on any one column is taken for enough, since an account may be limited to those that are imported.
_ON_TABLE = """
    SELECT format('GRANT %s ON %s TO %I', string_agg(statement, ', '), $1::text, current_user)
    FROM unnest($2::text[]) statement
    WHERE NOT CASE statement WHEN 'DELETE' THEN has_table_privilege($1::text, statement)
                             ELSE has_any_column_privilege($1::text, statement) END
    HAVING count(*) > 0
"""
# Grants on each ordinary column leave out the hidden ones, by which a row is known to be unchanged.
_ON_HIDDEN_COLUMNS = """
    SELECT format('GRANT SELECT (tableoid, ctid, xmin, xmax) ON %s TO %I', $1::text, current_user)
    FROM unnest(ARRAY['tableoid', 'ctid', 'xmin', 'xmax']) hidden
    WHERE NOT has_column_privilege($1::text, hidden, 'SELECT') LIMIT 1
"""
# Those that the defaults of the unwritten columns draw on. An identity column has no default, and needs no grant.
_ON_SEQUENCES = """
    SELECT DISTINCT format('GRANT USAGE ON SEQUENCE %s TO %I', seqrelid::regclass, current_user)
    FROM pg_attrdef d JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
    JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid AND refclassid = 'pg_class'::regclass
    JOIN pg_sequence ON seqrelid = refobjid
    WHERE adrelid = $1::text::regclass AND attname <> ALL($2::text[]::name[])
      AND NOT has_sequence_privilege(seqrelid, 'USAGE, UPDATE')
    ORDER BY 1
"""


async def missing(link: Link, table: Table, statements: Sequence[str], inserted: Sequence[Column]) -> list[str]:
    rows = await link.fetch(_ON_TABLE, table.sql, list(statements))
    if table.versioned:
        rows += await link.fetch(_ON_HIDDEN_COLUMNS, table.sql)
    if "INSERT" in statements:
        rows += await link.fetch(_ON_SEQUENCES, table.sql, [column.name for column in inserted])
    return [grant for (grant,) in rows]
