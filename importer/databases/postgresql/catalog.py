"""Describes PostgreSQL tables."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from importer.databases.catalog import Column, ForeignKey, Ignored, Kind, Table
from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.link import Link
from importer.errors import DefinitionError

_KINDS: dict[str, Kind] = {
    "text": "text",
    "varchar": "text",
    "citext": "text",
    "bpchar": "char",
    "int2": "integer",
    "int4": "integer",
    "int8": "integer",
    "numeric": "decimal",
    "float4": "float",
    "float8": "float",
    "bool": "boolean",
    "date": "date",
    "time": "time",
    "timestamp": "timestamp",
    "timestamptz": "instant",
    "bytea": "bytes",
}
_ADDRESS = tuple(
    Column(name, "text", type, cast=type) for name, type in (("tableoid", "oid"), ("ctid", "tid"), ("xmin", "xid"))
)

_TABLE = """
    SELECT c.oid, c.oid::regclass::text AS sql, c.relname, c.relkind::text, c.relhasrules,
           (SELECT nspname FROM pg_namespace n WHERE n.oid = c.relnamespace),
           c.relhasrules OR row_security_active(c.oid) OR EXISTS (
               SELECT FROM pg_trigger g WHERE NOT g.tgisinternal AND g.tgenabled <> 'D'
               AND (g.tgrelid = c.oid OR g.tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid)))) AS intervenes,
           EXISTS (SELECT FROM pg_constraint WHERE confrelid = c.oid
                   AND (confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd'))) AS cascades,
           has_any_column_privilege(c.oid, 'UPDATE') AND pg_relation_is_updatable(c.oid, false) & 4 > 0 AS lockable,
           has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(c.relnamespace, 'USAGE') AS readable,
           row_security_active(c.oid) AND (
               SELECT bool_or(polpermissive AND passes) AND bool_and(polpermissive OR passes)
               FROM pg_policy, LATERAL (SELECT pg_get_expr(polqual, polrelid) = 'true' AS passes) p
               WHERE polrelid = c.oid AND polcmd IN ('r', '*') AND polqual IS NOT NULL
                 AND EXISTS (SELECT FROM unnest(polroles) r WHERE r = 0 OR pg_has_role(nullif(r, 0), 'USAGE'))
           ) IS NOT TRUE AS hides_rows,
           c.relkind = 'r' AND c.relhassubclass AS inherited
    FROM pg_class c WHERE c.oid = {table}
"""
# Each kind of statement that rules replace, with their parsed actions. A view's own query is its rule for SELECT.
_RULES = """
    SELECT (ARRAY['SELECT', 'UPDATE', 'INSERT', 'DELETE'])[ev_type::text::int], string_agg(ev_action::text, ' ')
    FROM pg_rewrite WHERE ev_class = $1 AND is_instead AND ev_enabled IN ('O', 'A') GROUP BY ev_type
"""
# What FOR UPDATE refuses in a parsed query: an outer join, an aggregate, a window, grouping, DISTINCT or a union.
_UNLOCKABLE = re.compile(r":jointype [123]|:has(Aggs|WindowFuncs) true|:(group|distinct)Clause \(|:setOperations \{")
_COLUMNS = """
    WITH RECURSIVE typed AS (
        SELECT attnum, attname, atttypid AS type, atttypmod AS modifier, attnotnull, attgenerated <> '' AS generated,
               atthasdef OR attidentity <> '' AS defaulted, attcollation
        FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT attnum, attname, t.typbasetype, t.typtypmod, attnotnull OR t.typnotnull, generated, defaulted,
               attcollation
        FROM typed JOIN pg_type t ON t.oid = type WHERE t.typtype = 'd')
    SELECT typed.*, t.typname, format_type(type, modifier) AS declared, format_type(type, -1) AS cast,
           (SELECT oid::regcollation::text FROM pg_collation
            WHERE oid = attcollation AND NOT collisdeterministic
              AND has_schema_privilege(collnamespace, 'USAGE')) AS loose
    FROM typed JOIN pg_type t ON t.oid = type WHERE t.typtype <> 'd' ORDER BY attnum
"""
_UNIQUE = """
    SELECT indisprimary, (indkey::int2[])[:indnkeyatts - 1] AS columns FROM pg_index
    WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
"""
_INDEX_STARTS = """
    SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
    WHERE indrelid = $1::text::regclass AND indisvalid
"""
_FOREIGN_KEYS = """
    SELECT conkey, confrelid::regclass::text,
           ARRAY(SELECT attname::text FROM unnest(confkey) WITH ORDINALITY k(n, place)
                 JOIN pg_attribute ON attrelid = confrelid AND attnum = n ORDER BY place),
           CASE WHEN confdeltype = 'c' THEN 'cascade' WHEN confdeltype IN ('n', 'd') THEN 'unlink' END,
           condeferrable AND confdeltype <> 'r'
    FROM pg_constraint k WHERE conrelid = $1 AND contype = 'f'
      AND NOT EXISTS (SELECT FROM pg_constraint whole WHERE whole.oid = k.conparentid AND whole.conrelid = $1)
    ORDER BY conname
"""
_REFERRERS = """
    SELECT DISTINCT conrelid::regclass::text FROM pg_constraint
    WHERE confrelid = {table} AND conparentid = 0 ORDER BY 1
"""
# What a rule for deletes names, the table that it is a partition of, and its own partitions that are referred to. For a
# view, the first table in its parsed query, which is the one in its FROM, or all if a trigger or a rule deletes for it.
_BEHIND = """
    WITH given(oid) AS (SELECT {table})
    SELECT c.oid::regclass::text FROM pg_class c, given
    WHERE c.oid <> given.oid AND relkind IN ('r', 'p', 'v') AND c.oid IN (
        SELECT refobjid FROM given, pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid
        WHERE ev_class = given.oid AND refclassid = 'pg_class'::regclass AND (ev_type = '4' OR ev_type = '1' AND (
            EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ev_class AND tgtype & 72 = 72)
            OR EXISTS (SELECT FROM pg_rewrite d WHERE d.ev_class = r.ev_class AND d.ev_type = '4')
            OR refobjid = (SELECT m[1]::oid FROM regexp_matches(ev_action::text, ':relid ([1-9][0-9]*)', 'g') m
                           WHERE m[1]::oid <> ev_class LIMIT 1)))
        UNION ALL
        SELECT relid FROM given, pg_partition_ancestors(given.oid)
        UNION ALL
        SELECT inhrelid FROM given, pg_inherits JOIN pg_class part ON part.oid = inhrelid
        WHERE inhparent = given.oid
          AND (relhassubclass OR EXISTS (SELECT FROM pg_constraint WHERE confrelid = inhrelid AND conparentid = 0)))
    ORDER BY 1
"""
_VERSIONS = """
    SELECT (SELECT string_agg(attrelid || ':' || xmin, ',') FROM pg_attribute WHERE attrelid = named),
           (SELECT string_agg(xmin::text, ',') FROM pg_trigger WHERE tgrelid = named),
           (SELECT string_agg(xmin::text, ',') FROM pg_rewrite WHERE ev_class = named),
           (SELECT string_agg(xmin::text, ',') FROM pg_index WHERE indrelid = named),
           (SELECT string_agg(e.xmin::text, ',' ORDER BY e.oid)
            FROM pg_attribute JOIN pg_enum e ON enumtypid = atttypid WHERE attrelid = named),
           (SELECT ARRAY[relhasrules, relhassubclass]::text FROM pg_class WHERE oid = named),
           row_security_active(named), has_any_column_privilege(named, 'UPDATE')
    FROM unnest(ARRAY[{tables}]) named
"""


def oid_of(name: str) -> str:
    """An expression for a table's OID, or NULL: by its name as typed, or failing that in lower case."""
    parts = [quoted.replace('""', '"') or bare for quoted, bare in re.findall(r'"((?:[^"]|"")+)"|([^.]+)', name)]
    return f"coalesce({_named(*parts[-2:])}, {_named(*map(str.lower, parts[-2:]))})::oid"


def _named(first: str = " ", second: str | None = None) -> str:
    if second is None:
        return f"to_regclass({DIALECT.text(DIALECT.name(first))})"
    # `to_regclass` would fail on a schema that the account may not use, where a table may still refer to ours.
    schema = f"(SELECT oid FROM pg_namespace WHERE nspname = {DIALECT.text(first)})"
    return f"(SELECT oid FROM pg_class WHERE relname = {DIALECT.text(second)} AND relnamespace = {schema})"


async def schema_version(link: Link, names: Sequence[str]) -> tuple[Any, ...]:
    return tuple(map(tuple, await link.fetch(_VERSIONS.format(tables=", ".join(map(oid_of, names))))))


async def describe(link: Link, name: str) -> Table:
    found = await link.fetch(_TABLE.format(table=oid_of(name)))
    if not found:
        raise DefinitionError(f"{link.name} has no table {name!r}; create it, or give its schema as schema.table")
    [table] = found
    rows = await link.fetch(_COLUMNS, table["oid"])
    columns = {row["attnum"]: _column(row) for row in rows}
    for n, collation in ((row["attnum"], row["loose"]) for row in rows if row["loose"]):
        columns[n] = replace(columns[n], ignores_case=await ignored(link, f"SELECT '' COLLATE {collation} WHERE false"))
    indexes = [(row[0], tuple(columns[n].name for n in row[1])) for row in await link.fetch(_UNIQUE, table["oid"])]
    stored = table["relkind"] in "rp"
    rounds = any(row["modifier"] >= 0 and row["typname"] not in _KINDS for row in rows)
    rules = {row[0]: row[1] for row in await link.fetch(_RULES, table["oid"])} if table["relhasrules"] else {}
    query = rules.pop("SELECT", "")
    return Table(
        sql=table["sql"],
        schema=table["nspname"],
        name=table["relname"],
        columns=tuple(columns.values()),
        primary_key=next((names for primary, names in indexes if primary), ()),
        unique=tuple(frozenset(names) for _, names in indexes),
        # A write that is routed to a partition cannot always return the row's hidden columns.
        address=_ADDRESS if table["relkind"] == "r" else (),
        alters=table["intervenes"] or rounds or not stored,
        cascades=table["cascades"],
        versioned=stored,
        lockable=table["lockable"] and not ("UPDATE" in rules and _UNLOCKABLE.search(query)),
        readable=table["readable"],
        hides_rows=table["hides_rows"],
        is_view=table["relkind"] == "v",
        without_returning=frozenset(verb for verb, actions in rules.items() if ":returningList (" not in actions),
        inherited=table["inherited"],
        foreign_keys=tuple(
            ForeignKey(tuple(columns[n].name for n in ours), other, tuple(theirs), on_delete, deferrable)
            for ours, other, theirs, on_delete, deferrable in await link.fetch(_FOREIGN_KEYS, table["oid"])
        ),
    )


async def ignored(link: Link, query: str) -> Ignored | None:
    """What an empty query's one column ignores in text. A union compares by that column's type and collation."""

    async def tells_apart(letters: str) -> int:
        each = " UNION ".join(f"SELECT {DIALECT.text(letter)}" for letter in letters)
        return int((await link.fetch(f"SELECT count(*) FROM ({query} UNION {each}) u"))[0][0])

    if await tells_apart("aAiI") > 2:
        return None
    # Many languages take some accented letters for letters of their own.
    is_unicode = link.connection.get_settings().server_encoding == "UTF8"
    return "accents" if is_unicode and await tells_apart("aáåäcçčnñńoösšuüzż") == len("acnosuz") else "all"


async def referrers(link: Link, table: Table) -> list[str]:
    return [name for (name,) in await link.fetch(_REFERRERS.format(table=oid_of(table.sql)))]


async def behind(link: Link, table: Table) -> list[str]:
    return [name for (name,) in await link.fetch(_BEHIND.format(table=oid_of(table.sql)))]


async def index_starts(link: Link, table: Table) -> list[str]:
    return [name for (name,) in await link.fetch(_INDEX_STARTS, table.sql)]


def _column(row: Any) -> Column:
    type, kind = row["typname"], _KINDS.get(row["typname"], "text")
    limits = [int(number) for number in re.findall(r"-?\d+", row["declared"])] if type in _KINDS else []
    size = scale = None
    if kind == "integer":
        size = 8 * int(type[-1])
    elif kind in ("time", "timestamp", "instant"):
        scale = limits[0] if limits else 6
    elif limits:
        size, scale = limits[0], limits[1] if kind == "decimal" else None
    return Column(
        name=row["attname"],
        kind=kind,
        type=type,
        declared=row["declared"],
        cast=row["cast"],
        size=size,
        scale=scale,
        nullable=not row["attnotnull"],
        defaulted=row["defaulted"],
        generated=row["generated"],
        opaque=kind == "float" or type not in _KINDS,
        ignores_case="all" if type == "citext" else None,
    )
