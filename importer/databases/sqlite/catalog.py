"""Describes SQLite tables. SQLite would store nearly anything, so the declared types are enforced for it."""

import re
from dataclasses import replace
from itertools import groupby

from importer.databases.catalog import ON_DELETE, Column, ForeignKey, Kind, Table
from importer.databases.placeholders import named_in, tokens
from importer.databases.sqlite.dialect import DIALECT
from importer.databases.sqlite.link import Link
from importer.errors import DefinitionError

# The first pattern to match the declared type decides, as in SQLite's own rules for a column's affinity.
_KINDS: list[tuple[str, Kind]] = [
    ("int", "integer"),
    ("char|clob|text", "text"),
    ("blob|bytea|binary", "bytes"),
    ("real|floa|doub", "float"),
    ("bool", "boolean"),
    ("timestamptz|timestamp.* with time", "instant"),
    ("timestamp|datetime", "timestamp"),
    ("date", "date"),
    ("time", "time"),
    ("numeric|decimal|number|money", "number"),
]
_ROWID = (Column("rowid", "integer"),)
_TABLE = "SELECT name, type, sql FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type IN ('table', 'view')"
_TABLES = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
_TRIGGERS = "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE"
_CASELESS = """
    SELECT c.name FROM pragma_index_list(?) i, pragma_index_xinfo(i.name) c
    WHERE i."unique" AND c.key AND upper(c.coll) = 'NOCASE'
"""
_INDEX_STARTS = "SELECT c.name FROM pragma_index_list(?) i, pragma_index_info(i.name) c WHERE c.seqno = 0"
_REFERRERS = """
    SELECT DISTINCT t.name FROM sqlite_master t, pragma_foreign_key_list(t.name) k
    WHERE t.type = 'table' AND k."table" = ? COLLATE NOCASE ORDER BY 1
"""
_FOREIGN_KEYS = """
    SELECT k.id, t.name, k.on_delete, k."from", c.name
    FROM pragma_foreign_key_list(?) k JOIN sqlite_master t ON t.name = k."table" COLLATE NOCASE AND t.type = 'table'
    JOIN pragma_table_info(t.name) c ON c.name = k."to" COLLATE NOCASE OR (k."to" IS NULL AND c.pk = k.seq + 1)
    ORDER BY k.id, k.seq
"""


async def describe(link: Link, name: str) -> Table:
    bare = name.removeprefix("main.").strip('"`[]')
    found = await link.fetch(_TABLE, bare)
    if not found:
        raise DefinitionError(f"{link.name} has no table {name!r}; create it first")
    bare, type, sql = found[0]
    rows = await link.fetch('SELECT name, type, "notnull", hidden, pk, dflt_value FROM pragma_table_xinfo(?)', bare)
    caseless = {name for (name,) in await link.fetch(_CASELESS, bare)}
    for column in (row[0] for row in rows if "nocase" in sql.lower()):
        if await ignores_case(link, f"SELECT {DIALECT.name(column)} FROM {DIALECT.name(bare)} WHERE 0"):
            caseless.add(column)
    columns = tuple(replace(_column(*row), ignores_case="ascii" if row[0] in caseless else None) for row in rows)
    primary_key = tuple(row[0] for row in sorted(rows, key=lambda row: row[4]) if row[4])
    unique = [frozenset(primary_key)] if primary_key else []
    for (index,) in await link.fetch('SELECT name FROM pragma_index_list(?) WHERE "unique" AND NOT partial', bare):
        unique.append(frozenset(row[0] for row in await link.fetch("SELECT name FROM pragma_index_info(?)", index)))
    triggers = await link.fetch(_TRIGGERS, bare)
    # A type that SQLite does not know, such as JSON or STRING, turns text that looks like a number into one.
    strict = "strict" in sql.rpartition(")")[2].lower()
    guesses = not strict and any(column.kind == "any" and column.declared for column in columns)
    address = _ROWID if type == "table" else ()
    alters, keys = bool(triggers) or guesses, await _foreign_keys(link, bare)
    return Table(
        DIALECT.name(bare),
        "main",
        bare,
        columns,
        primary_key,
        tuple(unique),
        address,
        alters,
        foreign_keys=keys,
        is_view=not address,
        reuses_ids=bool(address) and "autoincrement" not in sql.lower(),
    )


async def ignores_case(link: Link, query: str) -> bool:
    """Of an empty query's one column. A union takes the collation of its first query, and tells rows apart by it."""
    [(count,)] = await link.fetch(f"SELECT count(*) FROM ({query} UNION SELECT 'a' UNION SELECT 'A')")
    return bool(count == 1)


async def referrers(link: Link, table: Table) -> list[str]:
    return [name for (name,) in await link.fetch(_REFERRERS, table.name)]


async def behind(link: Link, view: Table) -> list[str]:
    """A view is written only by its triggers, so these are the tables that those for deletes name."""
    triggers = (
        sql for (sql,) in await link.fetch(_TRIGGERS, view.name) if re.search(r"\bdelete\b", sql, re.IGNORECASE)
    )
    # SQLite takes a name in single quotes too.
    words = " ".join(DIALECT.name(text.strip("'\"`[]")) for sql in triggers for _, text in tokens(sql, DIALECT))
    return named_in(words, (name for (name,) in await link.fetch(_TABLES)), DIALECT)


async def index_starts(link: Link, table: Table) -> list[str]:
    """A primary key that is the row's number needs no index."""
    return [*table.primary_key[:1], *(name for (name,) in await link.fetch(_INDEX_STARTS, table.name))]


async def _foreign_keys(link: Link, table: str) -> tuple[ForeignKey, ...]:
    found = []
    for (_, other, action), parts in groupby(await link.fetch(_FOREIGN_KEYS, table), lambda row: row[:3]):
        ours, theirs = zip(*(part[3:] for part in parts))
        found.append(ForeignKey(ours, DIALECT.name(other), theirs, ON_DELETE.get(action)))
    return tuple(found)


def _column(name: str, declared: str, not_null: int, hidden: int, primary: int, default: str | None) -> Column:
    kind: Kind = next((kind for pattern, kind in _KINDS if re.search(pattern, declared, re.IGNORECASE)), "any")
    limits = [int(number) for number in re.findall(r"\d+", declared.partition("(")[2])]
    size = limits[0] if limits and kind in ("text", "number") else None
    scale = (*limits, 0)[1] if limits and kind == "number" else None
    if limits and kind in ("time", "timestamp", "instant") and limits[0] < 6:
        scale = limits[0]
    numbered = bool(primary) and declared.lower() == "integer"  # where a NULL would be stored as a new ID
    return Column(
        name,
        kind,
        declared=declared,
        size=size,
        scale=scale,
        nullable=not (not_null or numbered),
        defaulted=default is not None or bool(hidden) or numbered,
        generated=hidden > 1,
    )
