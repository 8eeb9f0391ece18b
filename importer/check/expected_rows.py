"""The rows that earlier imports would write, so that a preview or a check of a later one knows their codes."""

from typing import NamedTuple

import polars as pl

from importer.changeset import Changeset
from importer.databases.catalog import Table
from importer.databases.dialect import Dialect
from importer.databases.stored import CODE
from importer.journal import Journal
from importer.read.lookups import Codes, Expected
from importer.schema.bound import new


class _Rows(NamedTuple):
    supplier: str
    table: Table
    values: pl.DataFrame
    """Stored forms by column name, as far as they are known."""
    are_new: bool


class ExpectedRows(Journal):
    """Collects the rows that the dry runs of a job's imports would write into one target."""

    wants_loaded = True

    def __init__(self) -> None:
        self.supplier = ""
        """The name of the import that is being previewed."""
        self._rows: list[_Rows] = []

    async def store(self, commit_id: str, changes: Changeset) -> None:
        for rows in (each for each in changes.rows if each.edit in ("insert", "update")):
            level = rows.level
            values = rows.frame.select(**{level.stored[p].name: new(p) for p in rows.positions if p in level.imported})
            self._rows.append(_Rows(self.supplier, level.table, values, rows.edit == "insert"))
        for field, codes in changes.formatter.lookups.items():
            if codes.table and len((changes.new_codes or {}).get(field.name, ())):
                self._rows.append(_Rows(self.supplier, codes.table, pl.DataFrame(), True))

    def for_lookup(self, codes: Codes, dialect: Dialect) -> Expected | None:
        """The further codes that a lookup will find once the collected rows are written. None if there are none."""
        names = [] if codes.lookup.query else [column.name for column in codes.match]
        found = [
            each
            for each in self._rows
            if codes.looks_in(each.table, dialect) and (each.are_new or not {*names}.isdisjoint(each.values.columns))
        ]
        if not found:
            return None
        suppliers = " and ".join(dict.fromkeys(each.supplier for each in found))
        if not (names and all({*names} <= {*each.values.columns} for each in found)):
            return Expected(suppliers, None)
        values = pl.concat(each.values[names] for each in found)
        if values.select(pl.any_horizontal(pl.all().str.starts_with(CODE)).any()).item():
            return Expected(suppliers, None)
        return Expected(suppliers, frozenset(codes.forms(values.get_columns()).drop_nulls()))
