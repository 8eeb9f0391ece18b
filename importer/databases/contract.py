"""What every engine provides. Adapters translate their driver's errors into those of `importer.errors`."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from importer.databases.dialect import Dialect
from importer.databases.listing import BY_SCHEME, STANDARD
from importer.databases.url import Url

if TYPE_CHECKING:
    from importer.databases.scanner import Scanner

Row = tuple[Any, ...]
"""Plain, picklable values: None, bool, int, float, Decimal, str, bytes, date, time, datetime, timedelta or UUID."""

Parameters = Mapping[str, object]
"""Values for a statement's `:name` placeholders. They are bound, never pasted in."""

BATCH = 10_000
"""The most rows in one batch of a stream."""


class Identity(NamedTuple):
    """Which database a connection reached."""

    engine: str
    version: str
    server: str
    database: str


class Position(NamedTuple):
    """How far a snapshot has got in the history that a primary shares with its standbys, or in a feed's files."""

    cluster: str
    log: int
    """Its place in the log. After a restore or a failover, the same places are used again."""
    seconds: float
    """The snapshot has all that was committed up to this time on the primary's clock, counted from 1970."""
    is_standby: bool = False
    is_paused: bool = False
    file: str = ""
    """For a table of a feed, the file that was read. `log` is then its own time, and `seconds` when it arrived."""


@dataclass(frozen=True, slots=True)
class Result:
    """What one statement gave back."""

    columns: Sequence[str] = ()
    rows: Sequence[Row] = ()
    """The first `BATCH` rows."""
    row_count: int | None = None
    notices: Sequence[str] = ()


class Reader(ABC):
    """Reads one connection, a statement at a time. Cancelling a call cancels its statement on the server."""

    has_given_rows = False
    """Whether an import has read any rows. An idle tick reads only hashes."""
    may_miss_rows = False
    """Set as an import's snapshot ends, if it could have read a table as empty because that was being refilled."""
    position: Position | None = None
    """Set as an import's snapshot ends, where the engine can tell."""
    files: Mapping[str, Position] = MappingProxyType({})
    """By table, where each is read from a file."""
    zone_fault: str | None = None
    """Why the times that a query computes may not be in the connection's zone."""

    @abstractmethod
    async def columns(self, sql: str, parameters: Parameters | None = None) -> list[str]:
        """The names of a query's columns, without reading its rows."""

    @abstractmethod
    def stream(self, sql: str, parameters: Parameters | None = None) -> AsyncGenerator[list[Row], None]:
        """A query's rows in batches. A read that is cut short raises; it never just ends.

        Without parameters, the text reaches the server untouched.
        """

    async def fetch(self, sql: str, parameters: Parameters | None = None) -> list[Row]:
        """All the rows of a small query."""
        return [row async for batch in self.stream(sql, parameters) for row in batch]

    async def pin_tables(self, queries: Sequence[str]) -> None:  # noqa: B027
        """Before anything is read, keep the tables of some queries from being swapped, where the engine needs that."""

    async def describe(self, sql: str) -> list[tuple[str, str | None]]:
        """A query's columns, each with its type where the engine's scanner needs one."""
        return [(name, None) for name in await self.columns(sql)]

    @abstractmethod
    def scanner(self) -> "Scanner":
        """What reads and hashes an import's rows."""


class Session(ABC):
    """Runs a user's own statements."""

    @abstractmethod
    async def execute(self, sql: str, parameters: Parameters | None = None) -> Result:
        """Run one statement of any kind."""


class Database(ABC):
    """A database that may be used by several tasks at once. It connects when first used, and again after a failure."""

    dialect: Dialect

    def __init__(self, name: str, url: Url, base: Path) -> None:
        """`name` is what messages call the connection, and relative paths start at `base`."""
        self.name = name
        self.url = url
        self.base = base

    @abstractmethod
    async def identify(self) -> Identity:
        """Connect, and say to what."""

    @abstractmethod
    def snapshot(self) -> AbstractAsyncContextManager[Reader]:
        """A read-only view in which all queries see the same moment."""

    def import_snapshot(self) -> AbstractAsyncContextManager[Reader]:
        """A snapshot that gives way to the database's own programs, by raising `BusyError` instead of waiting.

        Its exit raises `ReadAgainError` if a table was replaced in a way that the snapshot could not hide.
        """
        return self.snapshot()

    async def tables(self) -> list[str]:
        """The tables and views that can be read, in order. A name that needs them has standard SQL's quotes."""
        engine = BY_SCHEME.get(self.url.scheme, STANDARD)
        async with self.snapshot() as reader:
            return engine.names(await reader.fetch(engine.query))

    @abstractmethod
    def session(self, *, transaction: bool = True) -> AbstractAsyncContextManager[Session]:
        """A connection that may write: one transaction that commits on a clean exit, or one for each statement."""

    @abstractmethod
    async def close(self) -> None:
        """Close the idle connections."""
