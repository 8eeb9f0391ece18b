"""One run's transaction on a generic target. Rows are locked and read again before they are written."""

import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Hashable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

import polars as pl

from importer.databases.catalog import Column, Table
from importer.databases.contract import Parameters, Row
from importer.databases.dbapi.database import bound, without_rows
from importer.databases.generic import catalog, forms
from importer.databases.generic.link import TargetLink
from importer.databases.generic.scanner import GenericScanner, batches
from importer.databases.generic.writer import TableWriter
from importer.databases.integers import NO_NUMBERS
from importer.databases.scanner import Batch
from importer.databases.selection import Expression, Selection
from importer.databases.transaction import (
    Computed,
    ConflictError,
    Returning,
    Storage,
    TargetTransaction,
    Watched,
    WriteMarker,
)
from importer.errors import BusyError, DatabaseError, DataError, DefinitionError, ImporterError, UnavailableError

_VALUES_A_QUERY = 200


class GenericTransaction(TargetTransaction):
    checks_each_row = True

    def __init__(self, link: TargetLink) -> None:
        self._link = link
        self._backend = link.backend
        self._rechecked = self._has_written = False
        self._lost: ImporterError | None = None
        """Why the server has undone the writes of earlier attempts."""

    async def columns(self, sql: str, parameters: Parameters | None = None) -> list[str]:
        connection = self._backend.connection
        query = bound(connection, without_rows(connection, sql), parameters)
        return await self._link.call(lambda: connection.start(*query))

    async def describe(self, sql: str) -> list[tuple[str, str | None]]:
        connection = self._backend.connection
        query = without_rows(connection, sql)
        described = await self._link.call(lambda: list(zip(connection.start(query), connection.types())))
        # The other types are a source's, and would be taken for those of a table's columns.
        return [(name, type if type == "int8" else None) for name, type in described]

    async def stream(self, sql: str, parameters: Parameters | None = None) -> AsyncGenerator[list[Row], None]:
        connection = self._backend.connection

        def read() -> list[list[Row]]:
            connection.start(*bound(connection, sql, parameters))
            return list(iter(connection.fetch, []))

        for rows in await self._link.call(read):
            yield rows

    def scanner(self) -> GenericScanner:
        return GenericScanner(self._link)

    async def table(self, name: str) -> Table:
        if table := await self._link.call(lambda: catalog.describe(self._backend, name)):
            return table
        raise DefinitionError(f"{self._link.name} has no table {name!r}; create it, or give its schema as schema.table")

    async def referrers(self, table: Table) -> Sequence[str]:
        if grant := await self._link.call(lambda: self._backend.grant_to_see_all(table.schema)):
            raise DefinitionError(
                f"{self._link.name} may be hiding tables that refer to {table.name} from this account, so nothing "
                f"shows what a delete would take along; have the DBA run: {grant} TO the account"
            )
        found = await self._link.call(lambda: self._backend.referrers(table.schema, table.name))
        return [catalog.quoted(self._backend, *each) for each in found]

    async def behind(self, table: Table) -> Sequence[str]:
        return await self._link.call(lambda: catalog.behind(self._backend, table)) if table.is_view else ()

    async def sequence_faults(self, table: Table, columns: Sequence[Column]) -> list[str]:
        behind = await self._link.call(lambda: self._backend.left_behind(table))
        return [
            f"the import writes {column.name}, and its sequence is not moved past the imported IDs, so the "
            "application's own inserts can fail; restart the sequence above any ID that the source will use"
            for column in columns
            if column.name in behind
        ]

    async def schema_version(self, names: Sequence[str]) -> Hashable:
        backend = self._backend

        def version(name: str) -> Hashable:
            return (found := backend.find(*backend.parts(name))) and backend.version(*found)

        return await self._link.call(lambda: tuple(map(version, dict.fromkeys(names))))

    async def as_compared(self, rows: Selection, expr: Expression) -> Column:
        return await self._link.call(lambda: self._backend.as_compared(rows, expr))

    async def versions(self, selections: Sequence[Selection]) -> Sequence[Hashable]:
        backend = self._backend
        if not backend.sums_hashes:
            return await super().versions(selections)
        sums = [f"({each.sql([f'SUM({backend.hash_of(each.columns)})'])})" for each in selections]
        return await self._link.call(lambda: backend.values(*sums))

    async def write_marker(self, watched: Sequence[Watched], earlier: WriteMarker | None) -> WriteMarker | None:
        return None

    async def storage(self, tables: Sequence[Table]) -> Mapping[str, Storage]:
        return await self._link.call(
            lambda: {table.sql: Storage(self._backend.place(table.schema, table.name)) for table in tables}
        )

    def matching(self, exprs: Sequence[Expression], columns: Sequence[Column], rows: pl.DataFrame) -> str:
        return forms.matching(self._backend, [expr.sql for expr in exprs], columns, rows)

    async def normalise(self, column: Column, values: Sequence[str]) -> Sequence[str]:
        backend, form = self._backend, forms.form_function(column.type) or str
        if column.kind in ("decimal", "float"):
            return list(map(form, values))
        given = forms.literals(backend, column, pl.Series(values, dtype=pl.String))
        printed = [backend.printed(Expression(literal, column.type)) for literal in given]
        held: list[object] = []
        for start in range(0, len(printed), _VALUES_A_QUERY):
            some = printed[start : start + _VALUES_A_QUERY]
            held += await self._link.call(lambda some=some: backend.values(*some))  # type: ignore[misc]
        if None in held:
            raise DataError(f"{self._link.name} cannot convert it")
        return list(map(form, held))

    def _require_whole(self) -> None:
        if self._lost:
            raise self._lost

    @asynccontextmanager
    async def attempt(self, *, rechecked: bool = False) -> AsyncIterator[None]:
        self._require_whole()
        self._link.is_writing, self._rechecked = True, rechecked
        await self._link.call(self._backend.savepoint)
        try:
            yield
            await self._link.call(self._backend.release)
        except (DataError, ConflictError, BusyError) as error:
            await self._undo(error)
            raise
        self._has_written = True

    async def _undo(self, cause: DatabaseError) -> None:
        """Undo an attempt. A deadlock or a trigger may have undone the earlier ones too, and then nothing is kept."""
        if not self._has_written:
            self._link.is_writing = False
            await self._link.call(lambda: self._backend.connection.end(commit=False))
            return
        try:
            await self._link.call(self._backend.roll_back)
        except UnavailableError:
            raise
        except DatabaseError:
            kind = BusyError if isinstance(cause, BusyError) else DatabaseError
            self._lost = kind(f"{cause}; it rolled the whole transaction back")
            raise self._lost from None

    async def lock(self, table: Table, selection: Selection) -> Batch:
        backend, alias = self._backend, selection.tables.rpartition(" ")[2]
        names = [expr.sql for expr in dict.fromkeys(selection.columns)]

        def read(rows: Selection, *, lock: bool = False) -> pl.DataFrame:
            exprs = tuple(dict.fromkeys(rows.columns))
            schema = {"hash": pl.Int64} | {expr.sql: pl.String for expr in exprs}
            found = batches(backend, replace(rows, columns=exprs), lock=lock)
            frames = (pl.DataFrame(dict(zip(schema, [batch.hashes, *batch.columns]))) for batch in found)
            return pl.concat([pl.DataFrame(schema=schema), *frames])

        def work() -> pl.DataFrame:
            if selection.tables == f"{table.sql} {alias}":
                return read(selection, lock=True)
            # A lock does not reach the rows behind a derived table, so it is taken on the table itself.
            own = {sql: c for c in table.columns if (sql := f"{alias}.{backend.dialect.name(c.name)}") in names}
            exprs = tuple(Expression(sql, column.type) for sql, column in own.items())
            same = self.matching(exprs, list(own.values()), read(selection)[list(own)])
            locked = read(Selection((), (), exprs, f"{table.sql} {alias}", (same,)), lock=True)
            return read(selection).join(locked, on=list(own), how="semi", nulls_equal=True)

        found = await self._link.call(work)
        return Batch(NO_NUMBERS, found["hash"].to_numpy(), [found[expr.sql] for expr in selection.columns])

    async def hold_for_delete(self, table: Table, selection: Selection) -> None:
        await self._link.call(lambda: self._backend.fetch(self._backend.holding(selection)))

    def _writer(self, table: Table, *, of_old_rows: bool = False) -> TableWriter:
        if table.unwritable:
            raise DefinitionError(table.unwritable)
        if of_old_rows and not self._rechecked:
            raise ConflictError(f"{table.sql} does not say when its rows were written")
        return TableWriter(self._backend, table)

    async def insert(
        self, table: Table, columns: Sequence[Column], rows: pl.DataFrame, returning: Returning, computed: Computed = ()
    ) -> Batch:
        writer = self._writer(table)
        return await self._link.call(lambda: writer.insert(columns, rows, returning, computed))

    async def update(
        self,
        table: Table,
        identity: Sequence[Column],
        columns: Sequence[Column],
        rows: pl.DataFrame,
        returning: Returning,
        computed: Computed = (),
    ) -> pl.Series:
        writer = self._writer(table, of_old_rows=True)
        return await self._link.call(lambda: writer.update(identity, columns, rows, returning, computed))

    async def delete(self, table: Table, identity: Sequence[Column], rows: pl.DataFrame) -> None:
        writer = self._writer(table, of_old_rows=True)
        await self._link.call(lambda: writer.delete(identity, rows))

    async def transaction_id(self) -> str:
        """The name of a lock that lasts as long as the transaction. These engines keep no record of how one ended."""
        self._require_whole()
        while not await self._link.try_lock(name := f"differ {uuid.uuid4().hex}"):
            pass
        return name

    async def has_committed(self, transaction_id: str) -> bool | None:
        if not await self._link.try_lock(transaction_id):
            raise BusyError(f"{self._link.name} has not yet finished an earlier run's commit")
        return None

    async def commit(self) -> None:
        self._require_whole()
        if self._link.is_writing:
            await self._link.call(lambda: self._backend.connection.end(commit=True))
            self._link.is_writing = self._has_written = False
