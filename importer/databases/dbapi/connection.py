"""What an engine has to supply: a blocking connection. Every method but `interrupt` runs on the connection's thread."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from importer.databases.contract import BATCH, Identity, Result, Row
from importer.databases.dialect import Dialect
from importer.databases.placeholders import statement
from importer.databases.url import Url
from importer.errors import DatabaseError, DefinitionError

if TYPE_CHECKING:
    from importer.databases.local_scanner import Stream
    from importer.databases.scanner import Scanner

Converters = dict[int, Callable[[Any], object]]
"""What to apply to the non-NULL values of a result's columns, by position."""


def parsed_or_text(parse: Callable[[str], object]) -> Callable[[str], object]:
    """A parser that leaves what it cannot read, such as a zero date, as text for a rejection to quote."""

    def convert(text: str) -> object:
        try:
            return parse(text)
        except ValueError:
            return text

    return convert


@dataclass(frozen=True, slots=True, repr=False)
class Settings:
    """How to connect."""

    url: Url
    base: Path
    connect_timeout: float
    timeout: float
    options: dict[str, str]
    """The URL's other options, which are the engine's own."""

    @property
    def backstop(self) -> float:
        """A limit for the driver itself, which frees the thread of a call that we have given up on."""
        return max(self.timeout, self.connect_timeout) + 30


class Connection(ABC):
    """A driver's connection and the one statement that it is running."""

    module: ClassVar[str]
    """The driver's module."""
    extra: ClassVar[str]
    """The extra that installs it."""
    dialect: Dialect
    no_rows = "WHERE 1 = 0"
    """The clause that has a query described and not run."""
    locks_first = False
    """Whether a table that is swapped in after the snapshot's first read would be read as it was before."""
    certificate_remedy: ClassVar[str]
    """What to do about a server whose certificate is not trusted."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.driver: Any = None
        self.raw: Any = None
        self.cursor: Any = None
        self.zone_fault: str | None = None
        self._converters: Converters = {}
        self._cursor_in_use = threading.Lock()  # Cancelling a cursor as it is freed would crash the process.

    def open(self) -> None:
        """Import the driver and log in."""
        try:
            self.driver = import_module(self.module)
        except ModuleNotFoundError:
            remedy = f"in Differ's checkout, run: pip install --constraint constraints.txt '.[{self.extra}]'"
            raise DefinitionError(f"the driver {self.module} is not installed; {remedy}") from None
        except ImportError as error:
            raise DefinitionError(f"the driver {self.module} needs a system library: {error}") from None
        self.raw = self.connect()

    @abstractmethod
    def connect(self) -> Any:
        """The driver's connection, which does not commit by itself."""

    @abstractmethod
    def identify(self) -> Identity:
        """Say what the connection reached."""

    @abstractmethod
    def begin_snapshot(self) -> None:
        """Start a read-only view of one moment. It has to reach the server, which shows up a dead connection."""

    @abstractmethod
    def begin_session(self, transaction: bool) -> None:
        """Undo what snapshots left on the connection, and make each statement commit unless `transaction`."""

    def keep_zone(self) -> None:  # noqa: B027
        """Put the session in the connection's time zone, where the engine's adapter does that."""

    @abstractmethod
    def diagnose(self, error: Exception) -> DatabaseError:
        """The driver's error as one of ours."""

    def scanner(self, stream: "Stream") -> "Scanner":
        """What reads and hashes an import's rows, given a way to run its queries."""
        from importer.databases.local_scanner import LocalScanner  # It brings Polars, which only imports need.

        return LocalScanner(stream, self.dialect)

    def interrupt(self) -> None:
        """Make the server stop the running statement. This is called from another thread."""
        with self._cursor_in_use:
            if self.cursor is not None:
                self.cursor.cancel()

    @staticmethod
    def marker(position: int) -> str:
        """The driver's mark for a parameter."""
        return "?"

    @staticmethod
    def escape(sql: str) -> str:
        """SQL that the driver will leave as it is when given parameters."""
        return sql

    def send(self, sql: str, values: Sequence[object]) -> Converters:
        """Run a statement on `cursor`."""
        self.cursor.execute(sql, *([values] if values else []))
        return {}

    def notices(self) -> list[str]:
        """The server's notices and warnings about the result that `cursor` is on."""
        return [str(text) for _, text in getattr(self.cursor, "messages", None) or ()]

    def is_query(self, sql: str) -> bool:
        """Whether a statement starts as a query does."""
        words = (token.text.lower() for token in statement(sql, self.dialect) if token.kind == "word")
        return next(words, "") in ("select", "with")

    def start(self, sql: str, values: Sequence[object] = ()) -> list[str]:
        """Run a statement, and name the columns of its result."""
        self.finish()
        self.cursor = self.raw.cursor()
        self._converters = self.send(sql, values)
        return self._columns()

    def _columns(self) -> list[str]:
        return [column[0] for column in self.cursor.description or ()]

    def types(self) -> list[str | None]:
        """Each column's type, where that matters. A query can filter on text and int8, and float4 has few digits."""
        columns = enumerate(self.cursor.description)
        return [None if position in self._converters else self.type_of(column) for position, column in columns]

    def type_of(self, column: Any) -> str | None:
        """The type of an item of the cursor's description."""
        if column[1] is float and column[4] in (7, 24):  # ODBC gives the precision of REAL in digits or in bits
            return "float4"
        return {str: "text", int: "int8"}.get(column[1])

    def fetch(self) -> list[Row]:
        """The next batch of rows, which is empty at the end."""
        rows = self.cursor.fetchmany(BATCH)
        if not (rows and self._converters):
            return list(map(tuple, rows))
        columns: list[Sequence[object]] = list(zip(*rows))
        for position, convert in self._converters.items():
            columns[position] = [None if value is None else convert(value) for value in columns[position]]
        return list(zip(*columns))

    def finish(self) -> None:
        """Let go of the last statement."""
        with self._cursor_in_use:
            cursor, self.cursor = self.cursor, None
        if cursor is not None:
            cursor.close()

    def ask(self, sql: str) -> list[Row]:
        """Run a short statement of the adapter's own."""
        rows = self.fetch() if self.start(sql) else []
        self.finish()
        return rows

    def execute(self, sql: str, values: Sequence[object]) -> Result:
        """Run a user's statement to its end: a procedure's later steps, and their errors, follow its first result."""
        self.start(sql, values)
        columns: list[str] = []
        rows: list[Row] = []
        count: int | None = None
        notices: list[str] = []
        while True:
            if self.cursor.description and not columns:
                columns, rows = self._columns(), self.fetch()
                count = len(rows) + sum(map(len, iter(self.fetch, [])))
            elif not columns and self.cursor.rowcount >= 0:
                count = self.cursor.rowcount
            notices += self.notices()
            if not (hasattr(self.cursor, "nextset") and self.cursor.nextset()):
                break
        notices += [notice for notice in self.notices() if notice not in notices]  # Said after the last result.
        self.finish()
        return Result(columns, rows, count, notices)

    def end(self, commit: bool) -> None:
        """End the transaction."""
        self.finish()
        if commit:
            self.raw.commit()
        else:
            self.raw.rollback()

    def close(self) -> None:
        """Disconnect, keeping nothing that was not committed."""
        with suppress(Exception):
            self.end(commit=False)
        with suppress(Exception):
            self.raw.close()
