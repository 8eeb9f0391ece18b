"""Finds out what became of a commit that nobody confirmed, because its run was killed or never heard the answer.

A receipt has the transaction's ID, which settles it where the engine keeps track. Where it does not, or has been
through a crash since, a few of the written rows are looked for: a transaction is kept whole or not at all.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import orjson

from importer.changeset import Changeset, Rows
from importer.databases.dialect import Dialect
from importer.databases.selection import Expression
from importer.databases.transaction import TargetTransaction
from importer.errors import DefinitionError
from importer.memory import Memory
from importer.read.target import holding
from importer.schema.bound import new, old

MOST_PROBES = 20
_ROWS_OF_A_KIND = 5


class Probe(NamedTuple):
    """A row to look for, with the vote that its presence or its absence gives: 1 for committed, -1 for not, or 0."""

    table: str
    values: Mapping[str, str | None]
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
        if rows.edit == "insert":
            yield Probe(level.mapping.table, after, 1, -1)
        elif rows.edit == "delete":
            yield Probe(level.mapping.table, before, -1, 1)
        elif before != after:
            yield from (Probe(level.mapping.table, after, 1, 0), Probe(level.mapping.table, before, -1, 0))


def receipt(transaction_id: str | None, found: Sequence[Probe]) -> str:
    return orjson.dumps({"transaction": transaction_id, "signs": [*map(tuple, found)]}).decode()


async def was_committed(transaction: TargetTransaction, dialect: Dialect, text: str | None) -> bool:
    """Whether the transaction with this receipt was committed. Raises `BusyError` if it has yet to end."""
    if text is None:
        return False
    stored = orjson.loads(text)
    if stored["transaction"] and (known := await transaction.has_committed(stored["transaction"])) is not None:
        return known
    async with transaction.reading():
        # A tie counts as committed: an extra entry in the history does less harm than a missing one.
        return sum([await _vote(transaction, dialect, Probe(*probe)) for probe in stored["signs"]]) >= 0


async def _vote(transaction: TargetTransaction, dialect: Dialect, probe: Probe) -> int:
    try:
        table = await transaction.table(probe.table)
    except DefinitionError:
        return 0
    columns = [column for column in (*table.columns, *table.address) if column.name in probe.values]
    if not columns:
        return 0
    exprs = [Expression(dialect.name(column.name), column.type) for column in columns]
    condition = holding(transaction, exprs, columns, [probe.values[column.name] for column in columns])
    return (
        probe.if_present
        if await transaction.fetch(f"SELECT 1 FROM {table.sql} WHERE {condition} {dialect.limit(1)}")
        else probe.if_absent
    )


async def confirm_earlier(transaction: TargetTransaction, dialect: Dialect, memory: Memory, table: str) -> None:
    """Confirm every earlier commit to a table. The transaction has to hold the table's lock, so that all have ended."""
    for commit_id, text in (await memory.unconfirmed(table)).items():
        await memory.confirm(table, commit_id, committed=await was_committed(transaction, dialect, text))
