"""Inserts, updates and deletes through SQLAlchemy Core. A frame's columns have the names of the table's."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import polars as pl
import sqlalchemy as sa

from importer.databases.catalog import Column, Table
from importer.databases.generic import forms
from importer.databases.generic.backend import Backend, Element, Statement, TypeName
from importer.databases.transaction import Computed, ConflictError

_ROWS_A_STATEMENT = 250
_ROWS_AN_INSERT = 5_000
_BYTES_A_STATEMENT = 1 << 19
"""Of values. With what stands between them, a statement fits into a packet of 1 MB."""


class Statements:
    """The writes to one table."""

    def __init__(self, backend: Backend, table: Table) -> None:
        self._backend = backend
        self._table = table
        self._columns = {column.name: column for column in table.columns}
        self._core = _core_table(table, backend.default_schema)

    def matching(self, rows: pl.DataFrame) -> str:
        """A condition that lets through at least these rows."""
        exprs = list(map(self._backend.dialect.name, rows.columns))
        return forms.matching(self._backend, exprs, [self._columns[name] for name in rows.columns], rows)

    def _parameters(self, rows: pl.DataFrame, prefix: str) -> tuple[dict[str, Element], list[dict[str, Any]]]:
        """A parameter for each column, and each row's values for them."""
        names = {f"differ_{prefix}{n}": self._columns[name] for n, name in enumerate(rows.columns)}
        columns = map(forms.arguments, names.values(), rows.get_columns())
        marks = {column.name: forms.parameter(self._backend, column, name) for name, column in names.items()}
        return marks, [dict(zip(names, row)) for row in zip(*columns)]

    def _inserting(self, rows: pl.DataFrame, computed: Computed) -> tuple[sa.Insert, list[dict[str, Any]]]:
        marks, values = self._parameters(rows, "v")
        return self._core.insert().values(marks | dict(_expressions(computed))), values

    def insert(self, rows: pl.DataFrame, computed: Computed) -> None:
        if self._backend.takes_literals:
            for sql in self._spelt_out(rows, computed):
                self._backend.connection.ask(sql)
            return
        statement, values = self._inserting(rows, computed)
        self._backend.core.execute(statement.inline(), values)

    def _spelt_out(self, rows: pl.DataFrame, computed: Computed) -> Iterator[str]:
        """Statements that insert the rows, with their values as literals."""
        names = ", ".join(map(self._backend.dialect.name, [*rows.columns, *(column.name for column, _ in computed)]))
        values = [self._to_store(column) for column in rows.get_columns()]
        lines = pl.select(pl.concat_str([*values, *(pl.lit(sql) for _, sql in computed)], separator=", ")).to_series()
        for some in _slices(lines.to_frame(), _ROWS_AN_INSERT):
            yield f"INSERT INTO {self._table.sql} ({names}) VALUES ({lines[some].str.join('), (').item()})"

    def insert_returning_keys(self, rows: pl.DataFrame, computed: Computed) -> pl.DataFrame:
        """Insert rows, and give their primary keys in the same order."""
        if self._backend.takes_literals:
            returning = f" RETURNING {', '.join(map(self._backend.dialect.name, self._table.primary_key))}"
            statements = self._spelt_out(rows, computed)
            return self._keys([key for sql in statements for key in self._backend.fetch(sql + returning)])
        statement, values = self._inserting(rows, computed)
        key = (self._core.c[name] for name in self._table.primary_key)
        result = self._backend.core.execute(statement.returning(*key, sort_by_parameter_order=True), values)
        return self._keys(result.all())

    def insert_singly(self, rows: pl.DataFrame, computed: Computed) -> pl.DataFrame:
        """Insert rows one by one, and give the key that the engine numbered for each."""
        statement, values = self._inserting(rows, computed)
        return self._keys([self._backend.core.execute(statement, row).inserted_primary_key or () for row in values])

    def _keys(self, rows: Sequence[Sequence[Any]]) -> pl.DataFrame:
        held = zip(self._table.primary_key, zip(*rows))
        return pl.DataFrame({name: forms.as_forms(self._columns[name].type, values) for name, values in held})

    def update(self, keys: pl.DataFrame, rows: pl.DataFrame, computed: Computed) -> None:
        """Give new values to the rows that a unique key singles out."""
        # MySQL assigns from left to right, so no row is found by its key once a part of that has been assigned.
        in_key = [name for name in rows.columns if name in keys.columns]
        if self._backend.takes_literals and len(in_key) <= 1:
            rows = rows[[*(name for name in rows.columns if name not in in_key), *in_key]]
            for some in _slices(rows):
                cases = self._cases(keys[some], rows[some])
                self._backend.core.execute(self._updating(cases, computed).where(_sql(self.matching(keys[some]))))
            return
        (same, found_by), (marks, values) = self._parameters(keys, "k"), self._parameters(rows, "v")
        statement = self._updating(marks, computed).where(*(self._core.c[name] == mark for name, mark in same.items()))
        self._backend.core.execute(statement, [key | row for key, row in zip(found_by, values)])

    def _cases(self, keys: pl.DataFrame, rows: pl.DataFrame) -> dict[str, Element]:
        """For each column, an expression that gives each of the rows its own value."""
        tests = (f"{self._backend.dialect.name(key.name)} = " + self._literals(key) for key in keys.get_columns())
        when = pl.select("WHEN " + pl.concat_str(tests, separator=" AND ") + " THEN ").to_series()
        cases = {}
        for new in rows.get_columns():
            each = when + self._to_store(new)
            cases[new.name] = _sql(f"CASE {' '.join(each)} END")
        return cases

    def _literals(self, values: pl.Series) -> pl.Series:
        return forms.literals(self._backend, self._columns[values.name], values)

    def _to_store(self, values: pl.Series) -> pl.Series:
        return forms.literals(self._backend, self._columns[values.name], values, to_store=True).fill_null("NULL")

    def _updating(self, values: dict[str, Element], computed: Computed) -> sa.Update:
        # MySQL assigns from left to right, so an expression has to come first to see the row's old values.
        assigned = [*_expressions(computed), *values.items()]
        return self._core.update().ordered_values(*((self._core.c[name], value) for name, value in assigned))

    def update_each(self, identities: pl.DataFrame, rows: pl.DataFrame, computed: Computed, *, twins: bool) -> None:
        """Give new values to rows that no unique key singles out. Of identical `twins`, any one will do."""
        marks, values = self._parameters(rows, "v")
        for identity, row in zip(identities.iter_slices(1), values):
            self._write_one(self._updating(marks, computed), identity, row, twins)

    def delete(self, keys: pl.DataFrame) -> None:
        """Delete the rows that a unique key singles out."""
        for some in _slices(keys):
            self._backend.core.execute(self._core.delete().where(_sql(self.matching(keys[some]))))

    def delete_each(self, identities: pl.DataFrame, *, twins: bool) -> None:
        for identity in identities.iter_slices(1):
            self._write_one(self._core.delete(), identity, {}, twins)

    def _write_one(self, statement: Statement, identity: pl.DataFrame, values: dict[str, Any], twins: bool) -> None:
        backend, tests = self._backend, [self.matching(identity)]
        for held in identity.get_columns():
            column = self._columns[held.name]
            if column.type in ("text", "char") and not held.has_nulls():
                sides = (backend.dialect.name(column.name), self._literals(held).item())
                tests.append(" = ".join(backend.exactly(column, side) for side in sides))
        condition = " AND ".join(tests)
        limited = backend.one_row(statement, condition) if twins else statement.where(_sql(condition))
        count, table = backend.core.execute(limited, values).rowcount, self._table
        # A trigger adds to the count on some engines, and our own cascade may have taken the row already.
        if not table.alters and (count > 1 or (count == 0 and not table.foreign_keys)):
            raise ConflictError(f"rows of {table.sql} were changed by another program, or have the same key")


@lru_cache(maxsize=256)  # SQLAlchemy keeps a statement's compiled form for as long as it meets the same table.
def _core_table(table: Table, default_schema: str) -> sa.Table:
    schema = None if table.schema == default_schema else sa.quoted_name(table.schema, True)
    columns = (_core_column(column, column.name in table.primary_key) for column in table.columns)
    return sa.Table(sa.quoted_name(table.name, True), sa.MetaData(), *columns, schema=schema, implicit_returning=False)


def _core_column(column: Column, in_key: bool) -> sa.Column[Any]:
    """As much as SQLAlchemy needs to know in order to get a new row's key."""
    name = sa.quoted_name(column.name, True)
    if column.numbered:
        return sa.Column(name, sa.BigInteger, sa.Identity(), primary_key=in_key, autoincrement=True)
    other = sa.String if in_key else TypeName(column.cast)
    type: Any = {"integer": sa.BigInteger, "bytes": sa.LargeBinary}.get(column.kind, other)
    return sa.Column(name, type, sa.FetchedValue(), primary_key=in_key, autoincrement=False)


def _sql(text: str) -> Element:
    return sa.literal_column(text)


def _expressions(computed: Computed) -> list[tuple[str, Element]]:
    return [(column.name, _sql(sql)) for column, sql in computed]


def _slices(rows: pl.DataFrame, most: int = _ROWS_A_STATEMENT) -> Iterator[slice]:
    """Runs of rows that are small enough for one statement."""
    widest = rows.select(pl.sum_horizontal(pl.all().str.len_bytes()).max()).item() or 1
    step = max(1, min(most, _BYTES_A_STATEMENT // widest))
    return (slice(start, start + step) for start in range(0, len(rows), step))
