"""Keeps the parsed files in a private SQLite database, where they can be queried."""

import sqlite3
import threading
from collections.abc import Callable, Mapping
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from importer.databases.csv_folder.folder import File
from importer.databases.csv_folder.scratch import Scratch
from importer.databases.csv_folder.table import BadFile, Format, open_table
from importer.databases.dialect import Dialect
from importer.errors import UnavailableError

# An empty cell is NULL, and ="00123" is how exports keep a spreadsheet from dropping leading zeros.
_CELL = """CASE WHEN {0} >= '="' AND {0} < '=#' AND {0} GLOB '="*"' THEN nullif(substr({0}, 3, length({0}) - 3), '')
WHEN {0} <> '' THEN {0} END"""
_CELLS_PER_STATEMENT = 2000
# The file need not outlive a crash. Its log is what lets a run go on reading the feed that it began with.
_SETTINGS = "PRAGMA page_size = 32768; PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF; PRAGMA journal_mode = WAL"


def _insert(database: sqlite3.Connection, table: str, rows: list[list[str]]) -> None:
    """Many rows to a statement: executemany waits for the interpreter's lock again after each one."""
    cells = ", ".join(_CELL.format(f"column{place}") for place in range(1, len(rows[0]) + 1))
    marks = ",".join([f"({','.join('?' * len(rows[0]))})"] * len(rows))
    database.execute(f"INSERT INTO {table} SELECT {cells} FROM (VALUES {marks})", list(chain.from_iterable(rows)))


class Store:
    """The tables of one folder. A file is parsed once for each version of it."""

    def __init__(self, folder: Path, form: Format) -> None:
        self._folder = folder
        self._format = form
        self._turn = threading.Lock()
        try:
            self.scratch = Scratch()
        except OSError as error:
            raise UnavailableError(f"cannot make a temporary folder for the parsed feed: {error}") from None
        self.path = self.scratch.database
        self.files: Mapping[str, File] | None = None
        """The version of each table that was last read."""
        self.broken: Mapping[str, str] = {}
        """Why a table was left out. It troubles only the queries that use it."""

    def load(self, files: Mapping[str, File], still_true: Callable[[], bool], stop: threading.Event) -> bool:
        """Make the tables those of the files, in one step. Nothing is kept, and this is False, if they change."""
        try:
            with self._turn, closing(sqlite3.connect(self.path, isolation_level=None)) as database:
                database.executescript(f"{_SETTINGS}; BEGIN")
                before = self.files or {}
                broken = {table: why for table, why in self.broken.items() if files.get(table) == before[table]}
                for table in before.keys() - files.keys():
                    database.execute(f"DROP TABLE IF EXISTS {Dialect().name(table)}")
                for table, file in files.items():
                    if file != before.get(table) and (why := self._replace(database, table, file, stop)):
                        broken[table] = why
                if stop.is_set() or not still_true():
                    return False
                database.execute("COMMIT")
                self.files, self.broken = files, broken
                return True
        except sqlite3.Error as error:
            raise UnavailableError(f"cannot keep the parsed feed in {self.path.parent}: {error}") from None

    def _replace(self, database: sqlite3.Connection, table: str, file: File, stop: threading.Event) -> str | None:
        quote = Dialect().name
        drop = f"DROP TABLE IF EXISTS {quote(table)}"
        database.execute(drop)
        try:
            with open_table(self._folder / file.name, self._format) as source:
                columns = ", ".join(f"{quote(name)} TEXT" for name in source.columns)
                database.execute(f"CREATE TABLE {quote(table)} ({columns})")
                rows, size = source.rows(), _CELLS_PER_STATEMENT // len(source.columns)
                while not stop.is_set() and (batch := list(islice(rows, size))):
                    _insert(database, quote(table), batch)
        except (BadFile, PermissionError, FileNotFoundError) as error:
            database.execute(drop)
            return f"cannot read {file.name}: {error.strerror}" if isinstance(error, OSError) else str(error)
        except OSError as error:
            # A fault of the disk or the network may pass while the file stays the same, so it is not remembered.
            raise UnavailableError(f"cannot read {self._folder / file.name}: {error.strerror}") from None
        return None
