"""Keeps a sequence ahead of the IDs that an import writes into its column, so that the application can still insert."""

from collections.abc import Collection, Sequence
from typing import Any

from importer.databases.catalog import Column, Table
from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.link import Link

# Those of identity columns, and those whose next value is a column's default, whether or not the column owns them.
# A view's are those of the columns that it reads, which may have other names.
_SEQUENCES = r"""
    WITH RECURSIVE written(relation, number) AS (
        SELECT attrelid, attnum::int FROM pg_attribute
        WHERE attrelid = $1::text::regclass AND attname = ANY($2::text[]::name[])
        UNION
        SELECT refobjid, refobjsubid FROM written JOIN pg_rewrite r ON ev_class = relation AND ev_type = '1'
        JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid AND refclassid = 'pg_class'::regclass)
    SELECT attrelid::regclass::text AS table, attname AS column, seqrelid::regclass::text AS sql,
           has_column_privilege(attrelid, attnum, 'SELECT') AS shown, seqincrement > 0 AS ascends, seqmin, seqmax,
           has_sequence_privilege(seqrelid, 'SELECT') AND has_sequence_privilege(seqrelid, 'UPDATE') AS allowed,
           quote_ident(current_user) AS account
    FROM written JOIN pg_attribute ON attrelid = relation AND attnum = number
    LEFT JOIN pg_attrdef d ON adrelid = attrelid AND adnum = attnum, LATERAL (
        SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = attrelid
           AND refobjsubid = attnum AND classid = 'pg_class'::regclass AND deptype = 'i'
        UNION ALL
        SELECT refobjid FROM pg_depend WHERE classid = 'pg_attrdef'::regclass AND objid = d.oid
           AND refclassid = 'pg_class'::regclass
           AND pg_get_expr(adbin, adrelid) ~ '^\(?nextval\(''.*''::regclass\)(\)::[a-z]+(\([0-9,]+\))?)?$'
    ) used(id) JOIN pg_sequence ON seqrelid = id
    WHERE atttypid = ANY('{int2,int4,int8,numeric}'::regtype[]) OR attrelid = $1::text::regclass
"""


def may_have_one(table: Table, columns: Sequence[Column]) -> list[str]:
    """A view, which is not `versioned`, does not show its tables' defaults."""
    return [c.name for c in columns if (c.defaulted or not table.versioned) and c.kind in ("integer", "decimal")]


async def _find(link: Link, table: Table, names: Collection[str]) -> list[Any]:
    return await link.fetch(_SEQUENCES, table.sql, list(names)) if names else []


async def advance(link: Link, table: Table, names: Collection[str]) -> None:
    """Move these columns' sequences past the table's IDs, where the account may. None is ever moved back."""
    for sequence in await _find(link, table, names):
        if sequence["allowed"] and sequence["shown"]:
            column, (furthest, past) = DIALECT.name(sequence["column"]), _direction(sequence)
            # An ID at the very end of the range is a placeholder, and would leave the application with none at all.
            await link.fetch(f"""
                SELECT setval({DIALECT.text(sequence["sql"])}, id::int8) FROM {sequence["sql"]}, (
                    SELECT {furthest}({column}) FROM {sequence["table"]}
                    WHERE {column} BETWEEN {sequence["seqmin"] + (not sequence["ascends"])}
                                       AND {sequence["seqmax"] - sequence["ascends"]}) taken(id)
                WHERE id {past} last_value OR (id = last_value AND NOT is_called)
            """)


def _direction(sequence: Any) -> tuple[str, str]:
    return ("max", ">") if sequence["ascends"] else ("min", "<")


async def forbidden(link: Link, table: Table, names: Collection[str]) -> list[str]:
    """A sentence for each of these columns' sequences that the account may not move."""
    return [
        f"the import writes {sequence['column']}, and this account may not move its sequence past the imported IDs, so "
        f"the application's own inserts can fail; GRANT SELECT, UPDATE ON SEQUENCE {sequence['sql']} TO "
        f"{sequence['account']}"
        + f"; GRANT SELECT ON {sequence['table']} TO {sequence['account']}"
        * (not sequence["shown"])
        for sequence in await _find(link, table, names)
        if sequence["column"] in names and not (sequence["allowed"] and sequence["shown"])
    ]
