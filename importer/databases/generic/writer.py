"""Writes a table's rows and reads them back, which takes the place of RETURNING.

That also catches whatever an engine would round, cut short or replace without a word: such a row is refused.
"""

from collections.abc import Sequence

import polars as pl

from importer.databases.catalog import Column, Table
from importer.databases.columns import dense_range
from importer.databases.conversion import shown
from importer.databases.generic.backend import Backend
from importer.databases.generic.scanner import batches
from importer.databases.generic.statements import Statements
from importer.databases.scanner import Batch
from importer.databases.selection import Expression, Selection, is_met
from importer.databases.stored import readable
from importer.databases.transaction import Computed, ConflictError, Returning
from importer.errors import DataError

# These are beside the table's own columns, whose names hold no NUL.
_KEY_HASH, _HASH, _INSIDE, _FOUND, _TWIN = (f"\0{name}" for name in ("key hash", "hash", "inside", "found", "twin"))


def _named(columns: Sequence[Column], values: Sequence[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({column.name: held for column, held in zip(columns, values)})


class TableWriter:
    """Writes one table. The caller has locked the rows to update or delete, and checked that they are unchanged."""

    def __init__(self, backend: Backend, table: Table) -> None:
        self._backend = backend
        self._table = table
        self._statements = Statements(backend, table)

    def insert(self, columns: Sequence[Column], rows: pl.DataFrame, returning: Returning, computed: Computed) -> Batch:
        given = _named(columns, rows.get_columns())
        with self._backend.writing(columns):
            given = self._insert(given, computed)
        self._backend.advance(self._table, columns)
        held = self._read_back(given, returning)
        lost = not held[_FOUND].all()
        if lost and (not self._table.alters or any(column.name not in given for column in returning.columns)):
            raise self._not_stored()
        # A row that was not found has been changed by a trigger, which shows when its record is compared again.
        wanted = [
            held[c.name].zip_with(held[_FOUND], given[c.name]) if lost else held[c.name] for c in returning.columns
        ]
        wanted += [held[_INSIDE].ne_missing("0")] if returning.required else []
        return Batch(held[_KEY_HASH].fill_null(0).to_numpy(), held[_HASH].fill_null(0).to_numpy(), wanted)

    def _insert(self, rows: pl.DataFrame, computed: Computed) -> pl.DataFrame:
        """Insert rows, and give them back with their primary keys, if the table has one."""
        table, statements = self._table, self._statements
        made = [column for column in table.columns if column.name in table.primary_key and column.name not in rows]
        if not made:
            statements.insert(rows, computed)
            return rows
        is_numbered = all(column.numbered and column not in dict(computed) for column in made)
        if self._backend.can_return(table.alters, bool(computed)):
            keys = statements.insert_returning_keys(rows, computed)
        elif is_numbered and len(table.primary_key) == 1 and (table.alters or len(rows) == 1):
            keys = statements.insert_singly(rows, computed)
        else:
            keys = self._insert_and_look(rows, computed)
        if len(keys) != len(rows):
            raise DataError(f"a trigger on {table.sql} discarded the row")
        return rows.with_columns(keys.get_columns())

    def _insert_and_look(self, rows: pl.DataFrame, computed: Computed) -> pl.DataFrame:
        """With no RETURNING, the new rows are those that have these values now and did not have them before."""
        key, twin = list(self._table.primary_key), pl.int_range(pl.len()).over(rows.columns).alias(_TWIN)
        before = self._read(rows, [*key, *rows.columns], Returning())
        self._statements.insert(rows, computed)
        new = self._read(rows, [*key, *rows.columns], Returning()).join(before, on=key, how="anti")
        new = new.join(rows, on=rows.columns, how="semi", nulls_equal=True, maintain_order="left")
        if len(new) > len(rows):
            raise ConflictError(f"another program is adding the same rows to {self._table.sql}")
        on = [*rows.columns, _TWIN]
        paired = rows.with_columns(twin).join(new.with_columns(twin), on=on, nulls_equal=True, maintain_order="left")
        if len(paired) < len(rows):
            raise self._not_stored()
        return paired[key]

    def update(
        self,
        identity: Sequence[Column],
        columns: Sequence[Column],
        rows: pl.DataFrame,
        returning: Returning,
        computed: Computed,
    ) -> pl.Series:
        old, new = _named(identity, rows.get_columns()), _named(columns, rows.get_columns()[len(identity) :])
        with self._backend.writing(columns):
            if key := self._unique_key(old):
                self._statements.update(old[key], new, computed)
            else:
                self._statements.update_each(old, new, computed, twins=self._table.has_twins_by(identity))
        self._backend.advance(self._table, columns)
        known = old[key] if key else old.drop([column.name for column, _ in computed], strict=False)
        held = self._read_back(known.with_columns(new.get_columns()), returning)
        # A row that is not there has gone with a cascade. With no hash, its record is compared again.
        if not (held[_FOUND].all() or self._table.alters or self._table.foreign_keys):
            raise self._not_stored()
        return held[_HASH].fill_null(0)

    def delete(self, identity: Sequence[Column], rows: pl.DataFrame) -> None:
        old = _named(identity, rows.get_columns())
        if key := self._unique_key(old):
            self._statements.delete(old[key])
        else:
            self._statements.delete_each(old, twins=self._table.has_twins_by(identity))

    def _unique_key(self, rows: pl.DataFrame) -> list[str]:
        """Some of the columns that single out each of these rows, if any do."""
        usable = {column.name for column in rows.get_columns() if not column.has_nulls()}
        keys = (self._table.primary_key, *map(sorted, self._table.unique))
        return next((list(key) for key in keys if key and usable.issuperset(key)), [])

    def _read(self, among: pl.DataFrame, names: Sequence[str], returning: Returning) -> pl.DataFrame:
        """Some columns, and what `returning` asks for, of at least the rows that have these values."""
        by_name = {column.name: column for column in self._table.columns}

        def exprs(columns: Sequence[Column]) -> tuple[Expression, ...]:
            return tuple(Expression(self._backend.dialect.name(column.name), column.type) for column in columns)

        wanted = [by_name[name] for name in (*names, *(column.name for column in returning.columns))]
        read = {column.name: expr for column, expr in zip(wanted, exprs(wanted))}
        if returning.required:
            read[_INSIDE] = Expression(is_met(returning.required), "integer")
        selection = Selection(exprs(returning.key), exprs(returning.hashed), tuple(read.values()), self._table.sql)
        schema = {_KEY_HASH: pl.Int64, _HASH: pl.Int64} | dict.fromkeys(read, pl.String)
        frames = (
            pl.DataFrame(dict(zip(schema, [batch.key_hashes, batch.hashes, *batch.columns])))
            for batch in batches(self._backend, selection.where(self._around(among)))
        )
        return pl.concat([pl.DataFrame(schema=schema), *frames])

    def _around(self, rows: pl.DataFrame) -> str:
        """A condition that lets through these rows, and few others."""
        first = next(column for column in self._table.columns if column.name == rows.columns[0])
        if first.kind == "integer" and (ends := dense_range(rows.to_series())):
            return f"{self._backend.dialect.name(first.name)} BETWEEN {ends[0]} AND {ends[1]}"
        return self._statements.matching(rows)

    def _read_back(self, written: pl.DataFrame, returning: Returning) -> pl.DataFrame:
        """What the table holds for each written row, in the same order, and whether it was found."""
        key = self._unique_key(written) or written.columns
        held = self._read(written[key], written.columns, returning).with_columns(pl.lit(True).alias(_FOUND))
        held = held.sort(_INSIDE, descending=True) if returning.required else held
        held = written[key].join(
            held.unique(key, keep="first"), on=key, how="left", nulls_equal=True, maintain_order="left"
        )
        held = held.with_columns(pl.col(_FOUND).fill_null(False))
        for meant in () if self._table.alters else written.get_columns():
            for row in (held[_FOUND] & held[meant.name].ne_missing(meant)).arg_true()[:1]:
                given, kept = (
                    "NULL" if form is None else shown(readable(form)) for form in (meant[row], held[meant.name][row])
                )
                raise DataError(f"{self._table.name}.{meant.name} would store {given} as {kept}")
        return held

    def _not_stored(self) -> DataError:
        return DataError(f"{self._table.name} would not store the row as it was written")
