"""What a table's definition suggests: its surrogate ID, its natural key, and the tables that refer to it."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from importer.databases.catalog import Column, ForeignKey, Table
from importer.databases.transaction import TargetTransaction
from importer.errors import DefinitionError

TERM = re.compile(r"(term|session|semester)(_?(id|code))?", re.IGNORECASE)
_TERM_PART = re.compile(r"(academic_)?(year|term|season|campus|initiative)", re.IGNORECASE)
_ID = re.compile(r"(unique|row|\w+_)?[uo]?id|pk", re.IGNORECASE)
_CODES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(external|ext|sis|source)_?(u?id|key|code)",
        r"code|crn|reference",
        r"\w+_code",
        r"\w*(abbreviation|abbv|abbr)",
        r"name|label",
    )
]
"""Names of columns that tend to identify a row, the likeliest first."""


class Key(NamedTuple):
    columns: list[Column]
    is_guessed: bool = False
    """Whether it is guessed from the columns' names, since no unique index shows it."""


def own_id(table: Table) -> Column | None:
    """The primary key, if it is a number of the application's own and no source would have it."""
    if len(table.primary_key) != 1 or reference(table, table.primary_key[0]):
        return None
    column = next(column for column in table.columns if column.name == table.primary_key[0])
    is_number = column.kind in ("integer", "decimal", "number")
    return column if column.defaulted or (is_number and _ID.fullmatch(column.name)) else None


def reference(table: Table, name: str) -> ForeignKey | None:
    """The foreign key that is made of just this column."""
    return next((key for key in table.foreign_keys if key.columns == (name,)), None)


def key_of(table: Table, link: Collection[str] = ()) -> Key:
    """A table's natural key, which may have no columns. With a `link`, it is the key within the parent."""
    id = own_id(table)
    indexes = [
        [column for column in table.columns if column.name in unique]
        for unique in table.unique
        if not (id and id.name in unique)
    ]
    if indexes:

        def rank(columns: list[Column]) -> tuple[bool, bool, bool, int]:
            names = {column.name for column in columns}
            optional = any(column.nullable for column in columns)
            return (
                not names.issuperset(link),
                optional,
                names != set(table.primary_key),
                table.columns.index(columns[0]),
            )

        return Key(min(indexes, key=rank))
    plain = [column for column in table.columns if column is not id and not reference(table, column.name)]
    if TERM.fullmatch(table.name.rstrip("sS")) and len(parts := [c for c in plain if _TERM_PART.fullmatch(c.name)]) > 1:
        return Key(parts, is_guessed=True)
    code = next((column for pattern in _CODES for column in plain if pattern.fullmatch(column.name)), None)
    terms = [column for column in table.columns if TERM.fullmatch(column.name) and column.name not in link]
    return Key(list(dict.fromkeys([*terms[:1], code])) if code else [], is_guessed=True)


class Tables:
    """Describes each table once."""

    def __init__(self, transaction: TargetTransaction) -> None:
        self._transaction = transaction
        self._known: dict[str, Table] = {}

    async def named(self, name: str) -> Table:
        if name not in self._known:
            self._known[name] = await self._transaction.table(name)
        return self._known[name]

    async def named_by(self, table: Table, column: Column) -> Table | None:
        """The table that a column such as session_id is named after, for a schema that leaves out its foreign key."""
        stem = re.fullmatch(r"(\w+)_id", column.name, re.IGNORECASE)
        if not stem or column.kind not in ("integer", "decimal") or column is own_id(table):
            return None
        for name in (stem[1], f"{stem[1]}s"):
            with suppress(DefinitionError):
                return await self.named(f"{table.schema}.{name}")
        return None

    async def referring_to(self, table: Table) -> list[tuple[Table, ForeignKey]]:
        """The other tables that refer to one, each with the foreign key that is likeliest to mean "belongs to"."""
        found = []
        for other in [await self.named(name) for name in await self._transaction.referrers(table)]:
            optional = {column.name for column in other.columns if column.nullable}
            keys = [key for key in other.foreign_keys if key.table == table.sql]
            keys.sort(key=lambda key: (not optional.isdisjoint(key.columns), key.on_delete != "cascade"))
            found += [(other, key) for key in keys[:1] if other.sql != table.sql]
        return found
