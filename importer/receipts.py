"""Finds out what became of a commit that nobody confirmed, because its run was killed or never heard the answer.

A receipt has the transaction's ID, which settles it where the engine keeps track. Where it does not, or has been
through a crash since, a few of the written rows are looked for: a transaction is kept whole or not at all.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import orjson

from importer.changeset import Changeset, Rows
from importer.databases.catalog import Table
from importer.databases.dialect import Dialect
from importer.databases.selection import Expression
from importer.databases.transaction import TargetTransaction
from importer.entries import Edit
from importer.errors import DefinitionError
from importer.memory import Memory
from importer.read.target import holding
from importer.schema.bound import new, old

MOST_PROBES = 20
_ROWS_OF_A_KIND = 5

Values = Mapping[str, str | None]
"""Stored forms, by column."""


class Probe(NamedTuple):
    """A row to look for, with the vote that its presence or its absence gives: 1 for committed, -1 for not, or 0."""

    table: str
    values: Values
    if_present: int
    if_absent: int


def probes(written: Changeset) -> list[Probe]:
    return list(islice((probe for rows in written.written() for probe in _probes(rows)), MOST_PROBES))


def _probes(rows: Rows) -> Iterator[Probe]:
    level = rows.level
    for row in rows.frame.head(_ROWS_OF_A_KIND).iter_rows(named=True):
        changed = [p for p in rows.positions if rows.edit in ("update", "mark") and row[old(p)] != row[new(p)]]
        # Not every type can be compared in SQL.
        known = (*level.lasting, *level.row_number, *changed)
        positions = [p for p in known if not level.stored[p].opaque or p in level.identity]
        before = {level.stored[p].name: row.get(old(p)) for p in positions}
        after = {level.stored[p].name: row.get(new(p), row.get(old(p))) for p in positions}
        yield from about(rows.edit, level.mapping.table, before, after)


def about(edit: Edit, table: str, before: Values, after: Values) -> list[Probe]:
    """The probes for one written row."""
    if edit == "insert":
        return [Probe(table, after, 1, -1)]
    if edit == "delete":
        return [Probe(table, before, -1, 1)]
    return [Probe(table, after, 1, 0), Probe(table, before, -1, 0)] if before != after else []


def receipt(transaction_id: str | None, found: Sequence[Probe]) -> str:
    return orjson.dumps({"transaction": transaction_id, "signs": [*map(tuple, found)]}).decode()


async def was_committed(transaction: TargetTransaction, dialect: Dialect, text: str | None) -> bool:
    """Whether the transaction with this receipt was committed. Raises `BusyError` if it has yet to end."""
    if text is None:
        return False
    stored = orjson.loads(text)
    if stored["transaction"] and (known := await transaction.has_committed(stored["transaction"])) is not None:
        return known
    # A tie counts as committed: an extra entry in the history does less harm than a missing one.
    return await Poll(transaction, dialect).votes([Probe(*probe) for probe in stored["signs"]]) >= 0


class Poll:
    """Looks for probes' rows in the target."""

    def __init__(self, transaction: TargetTransaction, dialect: Dialect) -> None:
        self._transaction, self._dialect = transaction, dialect
        self._tables: dict[str, Table] = {}

    async def votes(self, found: Sequence[Probe]) -> int:
        async with self._transaction.reading():
            return sum([await self._vote(probe) for probe in found])

    async def _vote(self, probe: Probe) -> int:
        transaction, dialect = self._transaction, self._dialect
        try:
            table = self._tables[probe.table] = self._tables.get(probe.table) or await transaction.table(probe.table)
        except DefinitionError:
            return 0
        columns = [column for column in (*table.columns, *table.address) if column.name in probe.values]
        if not columns:
            return 0
        exprs = [Expression(dialect.name(column.name), column.type) for column in columns]
        condition = holding(transaction, exprs, columns, [probe.values[column.name] for column in columns])
        is_there = await transaction.fetch(f"SELECT 1 FROM {table.sql} WHERE {condition} {dialect.limit(1)}")
        return probe.if_present if is_there else probe.if_absent


async def confirm_earlier(transaction: TargetTransaction, dialect: Dialect, memory: Memory, table: str) -> None:
    """Confirm every earlier commit to a table. The transaction has to hold the table's lock, so that all have ended."""
    for commit_id, text in (await memory.unconfirmed(table)).items():
        await memory.confirm(table, commit_id, committed=await was_committed(transaction, dialect, text))
