"""What an engine provides beyond `contract` in order to be written to."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Hashable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from importer.databases.contract import Database, Reader, Row
from importer.databases.dialect import Dialect
from importer.databases.selection import Selection

Kind = Literal[
    "text",
    "char",  # text whose trailing spaces mean nothing
    "integer",
    "decimal",  # exact, held as text
    "number",  # an integer or a double, whichever is exact
    "float",
    "boolean",
    "date",
    "time",
    "timestamp",
    "instant",  # a timestamp with a zone
    "bytes",
    "any",  # takes what it is given
]


@dataclass(frozen=True, slots=True)
class Column:
    """A target column. Its values are held as `conversion` gives them, so that equal values are stored alike."""

    name: str
    kind: Kind
    type: str = ""
    """The engine's short name for the type."""
    declared: str = ""
    """The type as people know it, such as numeric(4,2)."""
    cast: str = ""
    """The type as a cast that cuts nothing short."""
    size: int | None = None
    """The most characters, the most digits, or an integer's bits."""
    scale: int | None = None
    """Digits after the point, of a number or of a second."""
    nullable: bool = True
    defaulted: bool = False
    generated: bool = False
    opaque: bool = False
    """Only the server knows how it stores a value: see `TargetTransaction.normalise`."""


@dataclass(frozen=True, slots=True)
class Table:
    """A target table."""

    sql: str
    schema: str
    name: str
    columns: tuple[Column, ...]
    primary_key: tuple[str, ...]
    unique: tuple[frozenset[str], ...]
    address: tuple[Column, ...]
    """Hidden columns that single out a row when there is no primary key."""
    alters: bool
    """Whether it may store something other than what is written, as a trigger can."""
    cascades: bool = False
    """Whether a foreign key passes its changes on to other rows."""


class Watched(NamedTuple):
    """The rows of one table that a `WriteMarker` watches."""

    table: Table
    condition: str


class WriteMarker:
    """A cheap proof that nobody else has written to some tables."""

    vouches: bool
    """Whether the tables are as they were when the run that took the earlier witness committed."""


class TargetTransaction(Reader):
    """One run's hold on a target. Its writes are one transaction, which only `commit` keeps."""

    @abstractmethod
    async def table(self, name: str) -> Table:
        """Describe a table."""

    @abstractmethod
    async def schema_version(self, names: Sequence[str]) -> Hashable:
        """Something that changes when the definition of one of the tables does."""

    async def version(self, sql: str) -> Hashable:
        """Something that changes when a small query's rows do."""
        return tuple(await self.fetch(sql))

    @abstractmethod
    async def witness(self, watched: Sequence[Watched], earlier: WriteMarker | None) -> WriteMarker | None:
        """Take a witness, which goes on to account for this workspace's own writes."""

    @abstractmethod
    def matching(self, alias: str, columns: Sequence[Column], keys: Sequence[Row]) -> str:
        """A condition: the columns hold one of these rows of converted values, none of them NULL."""

    async def normalise(self, column: Column, values: Sequence[str]) -> Sequence[str]:
        """The values as an opaque column would store them. Raises DataError if it cannot take one."""
        return values

    @abstractmethod
    def attempt(self) -> AbstractAsyncContextManager[None]:
        """Writes that are kept or undone together. A deferred constraint fails here, and not at the commit."""

    @abstractmethod
    async def insert(
        self, table: Table, columns: Sequence[Column], rows: Sequence[Row], returning: Sequence[Column], owned: str
    ) -> Sequence[Row]:
        """Insert rows. Each result row holds the `returning` columns and then the truth of the condition `owned`.

        With no `returning` and no `owned`, the result is empty.
        """

    @abstractmethod
    async def update(
        self, table: Table, identity: Sequence[Column], columns: Sequence[Column], rows: Sequence[Row]
    ) -> None:
        """Update rows, each given as its identity and then its new values."""

    @abstractmethod
    async def delete(self, table: Table, identity: Sequence[Column], rows: Sequence[Row]) -> None:
        """Delete the rows with these identities."""

    @abstractmethod
    async def load(self, table: Table, columns: Sequence[Column], batches: AsyncIterator[list[Sequence[Any]]]) -> int:
        """Insert batches, each a list of columns of converted values, as fast as the engine can. Gives the count."""

    async def pipe(self, table: Table, columns: Sequence[Column], source: Reader, rows: Selection) -> int | None:
        """Like `load`, straight from a source whose values need no conversion. None if that cannot be done."""
        return None

    async def culprits(
        self, error: Exception, table: Table, columns: Sequence[Column], rows: Sequence[Row]
    ) -> set[int]:
        """The positions of the rows that break the constraint which `error` names, where one query can tell."""
        return set()

    @abstractmethod
    async def commit(self) -> None:
        """Keep the writes."""


class Target(Database):
    """A database that imports can write to."""

    dialect: Dialect

    @abstractmethod
    def workspace(self, lock: Sequence[str]) -> AbstractAsyncContextManager[TargetTransaction]:
        """Wait until no other updater holds the named tables, and hold them. With none named, it only reads."""

    @abstractmethod
    def address(self, table: str) -> str:
        """Names a table among all tables on all servers, with no secret and without connecting."""
