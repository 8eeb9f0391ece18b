"""Keeps what was read from an API as tables in a private SQLite database."""

import threading
from collections.abc import Iterator, Sequence
from decimal import Decimal

from importer.databases.api.paging import Reading
from importer.databases.staging import MAX_COLUMNS, Staging, commit, replace_table
from importer.errors import DatabaseError
from importer.wording import quote

NO_COLUMNS = "(no records)"
"""The one column of a table about which nothing is known, since SQLite needs one."""


class Tables:
    """One run uses them at a time. A table is written again only when its pages have changed."""

    def __init__(self) -> None:
        self.staging = Staging()
        self._versions: dict[str, object] = {}

    def load(
        self, label: str, table: str, readings: Sequence[Reading], declared: Sequence[str], stop: threading.Event
    ) -> None:
        """Make a table hold these records, with the `declared` columns whether or not any record has them."""
        version = ([(each.overlap, page.packed) for each in readings for page in each.pages], list(declared))
        if version == self._versions.get(table):
            return
        numeric = _columns(label, readings, declared)
        # With a declared type, SQLite finds the number 202710 equal to the text '202710', as a query's author expects.
        types = {name: "NUMERIC" if is_numeric else "TEXT" for name, is_numeric in numeric.items()}
        with self.staging.transaction() as database:
            replace_table(database, table, types or {NO_COLUMNS: "TEXT"}, _rows(readings, numeric), stop)
            if not stop.is_set():
                commit(database)
                self._versions[table] = version


def _columns(label: str, readings: Sequence[Reading], declared: Sequence[str]) -> dict[str, bool]:
    """Each column, and whether it holds only numbers."""
    numeric: dict[str, bool] = {}
    for page in (page for reading in readings for page in reading.pages):
        numeric.update({name: holds and numeric.get(name, True) for name, holds in page.numeric.items()})
    spellings: dict[str, str] = {}
    for name in numeric:
        if "\0" in name:
            raise DatabaseError(f"{label} has the key {quote(name)}, which cannot name a column")
        if (other := spellings.setdefault(name.lower(), name)) != name:
            raise DatabaseError(f"{label} has the keys {quote(other)} and {quote(name)}, which SQL takes for one")
    for name in declared:
        numeric.setdefault(spellings.setdefault(name.lower(), name), False)
    if len(numeric) > MAX_COLUMNS:
        raise DatabaseError(f"{label} has {len(numeric):,} different keys, and the limit is {MAX_COLUMNS}")
    return numeric


def _rows(readings: Sequence[Reading], numeric: dict[str, bool]) -> Iterator[Sequence[object]]:
    columns = [(name, float if is_numeric else str) for name, is_numeric in numeric.items()]
    for record in (record for reading in readings for record in reading.records()):
        yield [form(value) if type(value := record.get(name)) is Decimal else value for name, form in columns] or [None]
