"""What an engine provides so that an import can write to it. Values come and go as their stored forms."""

from abc import abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import NamedTuple

import polars as pl

from importer.databases.catalog import Column, Table
from importer.databases.contract import Reader
from importer.databases.scanner import Batch
from importer.databases.selection import Expression, Selection
from importer.errors import DatabaseError


class ConflictError(DatabaseError):
    """A row that was to be updated or deleted may have changed since it was read."""


class Watched(NamedTuple):
    """The rows of one table that a `WriteMarker` watches."""

    table: Table
    condition: str


class WriteMarker:
    """A cheap proof that nobody else has written to some tables."""

    unchanged: Sequence[bool]
    """For each table, whether it is as the run that took the earlier marker left it."""


class Storage(NamedTuple):
    """Where some data is stored, and a count that only grows. A new place or a lower count shows a restore."""

    place: str
    progress: int = 0


class Returning(NamedTuple):
    """What to give back for each written row, as a `Selection` of these columns would."""

    key: Sequence[Column] = ()
    hashed: Sequence[Column] = ()
    columns: Sequence[Column] = ()
    required: str | None = None
    """A condition. Whether each row meets it is given as one more column, of booleans."""


Computed = Sequence[tuple[Column, str]]
"""More columns to write, each with a user's SQL expression that the target evaluates for every row.

An expression comes in brackets. In an update it may name the row's own columns, with no table before them.
"""


class TargetTransaction(Reader):
    """One run's connection to a target. Its writes are one transaction, which only `commit` keeps."""

    checks_each_row = False
    """Whether foreign keys are checked row by row, so that rows which refer to each other cannot go in together."""

    def reading(self, *selections: Selection) -> AbstractAsyncContextManager[None]:
        """Surrounds every read. Until the first write, no lock on a table outlasts it.

        Name the `selections` that are to be read if they may join large tables.
        """
        return nullcontext()

    reads_beside = False
    """Whether `beside` usually gives a connection."""

    def beside(self) -> "Beside":
        """A second connection that only reads, and sees none of this one's writes. None if there is none to be had."""
        return nullcontext()

    @abstractmethod
    async def table(self, name: str) -> Table:
        """Describe a table."""

    @abstractmethod
    async def referrers(self, table: Table) -> Sequence[str]:
        """The names of the tables that have a foreign key to a table."""

    @abstractmethod
    async def behind(self, table: Table) -> Sequence[str]:
        """The names of other tables in which deleting its rows may delete some, such as those that a view reads."""

    @abstractmethod
    async def schema_version(self, names: Sequence[str]) -> Hashable:
        """Something that changes when the definition of one of the tables does."""

    async def as_compared(self, rows: Selection, expr: Expression) -> Column:
        """A query's column of text, with the differences in spelling that the engine overlooks in it."""
        return Column("", "text")

    async def versions(self, selections: Sequence[Selection]) -> Sequence[Hashable]:
        """For each small selection, something that changes when its columns' values do."""
        return [hash(repr(await self.fetch(each.sql([expr.sql for expr in each.columns])))) for each in selections]

    @abstractmethod
    async def write_marker(self, watched: Sequence[Watched], earlier: WriteMarker | None) -> WriteMarker | None:
        """Take a marker, which goes on to account for this transaction's own writes."""

    @abstractmethod
    async def storage(self, tables: Sequence[Table]) -> Mapping[str, Storage]:
        """All that can show a restore of these tables, each under a name that stays the same from run to run."""

    @abstractmethod
    def matching(self, exprs: Sequence[Expression], columns: Sequence[Column], rows: pl.DataFrame) -> str:
        """A condition: the expressions, one for each column, hold one of these rows. No value may be NULL."""

    async def normalise(self, column: Column, values: Sequence[str]) -> Sequence[str]:
        """The values as an opaque column would store them. Raises DataError if it cannot take one."""
        return values

    @abstractmethod
    def attempt(self, *, rechecked: bool = False) -> AbstractAsyncContextManager[None]:
        """Writes that are kept or undone together. A deferred constraint fails here, and not at the commit.

        An update or a delete raises `ConflictError` unless the engine can tell that its rows are as they were when
        this transaction began. With `rechecked`, the caller has made sure of that itself, through `lock`.
        A row that another program holds raises `BusyError`.
        """

    @abstractmethod
    async def lock(self, table: Table, selection: Selection) -> Batch:
        """Lock and read the selected rows of a table, passing over those that another program holds."""

    async def hold_for_delete(self, table: Table, selection: Selection) -> None:
        """Lock the selected rows so that no other row can come to refer to them. Raises `BusyError` if one is about to.

        An engine whose attempts hold the whole database need do nothing.
        """

    @abstractmethod
    async def insert(
        self, table: Table, columns: Sequence[Column], rows: pl.DataFrame, returning: Returning, computed: Computed = ()
    ) -> Batch:
        """Insert rows, and give what is asked for each, in the same order. The primary key may be `computed`."""

    @abstractmethod
    async def update(
        self,
        table: Table,
        identity: Sequence[Column],
        columns: Sequence[Column],
        rows: pl.DataFrame,
        returning: Returning,
        computed: Computed = (),
    ) -> pl.Series:
        """Update rows, each given as its identity and then its new values. Gives each row's new hash.

        That is NULL for a row that the engine may have passed over, as a trigger or a policy can have it do.
        """

    @abstractmethod
    async def delete(self, table: Table, identity: Sequence[Column], rows: pl.DataFrame) -> None:
        """Delete the rows with these identities."""

    def can_pipe(self, columns: Sequence[Column], source: Reader, rows: Selection) -> bool:
        """Whether a source's rows can go straight into these columns, with no conversion."""
        return False

    async def pipe(self, table: Table, columns: Sequence[Column], source: Reader, rows: Selection) -> int:
        """Insert such rows, and give their count."""
        raise NotImplementedError

    async def culprits(
        self, error: Exception, table: Table, columns: Sequence[Column], rows: pl.DataFrame
    ) -> list[int]:
        """The positions of the rows that break the constraint which `error` names, where one query can tell."""
        return []

    def refusals(self, error: Exception) -> Mapping[int, Exception]:
        """By position, rows of a refused statement that are surely at fault, if the engine has tried each one."""
        return {}

    async def reason(self, error: Exception, table: Table) -> str:
        """The text of a refusal, with the condition of a check that the engine only names."""
        return str(error)

    async def index_starts(self, table: Table) -> Collection[str] | None:
        """The columns with which a table's indexes begin. None for a view, or where the engine is not asked."""
        return None

    async def sequence_faults(self, table: Table, columns: Sequence[Column]) -> list[str]:
        """Why values that are written into these columns would leave the target's own numbering behind."""
        return []

    async def missing_grants(self, table: Table, statements: Sequence[str], inserted: Sequence[Column]) -> list[str]:
        """The GRANTs that the account lacks for these statements, such as INSERT, where the engine is asked."""
        return []

    async def transaction_id(self) -> str | None:
        """What `has_committed` knows this transaction by, where the engine keeps track."""
        return None

    async def has_committed(self, transaction_id: str) -> bool | None:
        """Whether an earlier transaction, which has ended, was committed. None if the engine cannot be sure."""
        return None

    @abstractmethod
    async def commit(self) -> None:
        """Keep the writes. After `UnavailableError`, they may or may not have been kept."""


Beside = AbstractAsyncContextManager[TargetTransaction | None]
