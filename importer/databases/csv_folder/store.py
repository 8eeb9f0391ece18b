"""Keeps the parsed files in a private SQLite database, where they can be queried."""

import sqlite3
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from importer.databases.csv_folder.folder import File
from importer.databases.csv_folder.table import BadFile, Format, open_table
from importer.databases.staging import Staging, drop_table, replace_table
from importer.errors import UnavailableError

# An empty cell is NULL, and ="00123" is how exports keep a spreadsheet from dropping leading zeros.
_CELL = """CASE WHEN {0} >= '="' AND {0} < '=#' AND {0} GLOB '="*"' THEN nullif(substr({0}, 3, length({0}) - 3), '')
WHEN {0} <> '' THEN {0} END"""


class Store:
    """The tables of one folder. A file is parsed once for each version of it."""

    def __init__(self, folder: Path, form: Format) -> None:
        self._folder = folder
        self._format = form
        self._turn = threading.Lock()
        self.staging = Staging()
        self.files: Mapping[str, File] | None = None
        """The version of each table that was last read."""
        self.broken: Mapping[str, str] = {}
        """Why a table was left out. It troubles only the queries that use it."""

    def load(self, files: Mapping[str, File], still_true: Callable[[], bool], stop: threading.Event) -> bool:
        """Make the tables those of the files, in one step. Nothing is kept, and this is False, if they change."""
        with self._turn, self.staging.transaction() as database:
            before = self.files or {}
            broken = {table: why for table, why in self.broken.items() if files.get(table) == before[table]}
            for table in before.keys() - files.keys():
                drop_table(database, table)
            for table, file in files.items():
                if file != before.get(table) and (why := self._replace(database, table, file, stop)):
                    broken[table] = why
            if stop.is_set() or not still_true():
                return False
            database.execute("COMMIT")
            self.files, self.broken = files, broken
            return True

    def _replace(self, database: sqlite3.Connection, table: str, file: File, stop: threading.Event) -> str | None:
        try:
            with open_table(self._folder / file.name, self._format) as source:
                replace_table(database, table, dict.fromkeys(source.columns, "TEXT"), source.rows(), stop, _CELL)
        except (BadFile, PermissionError, FileNotFoundError) as error:
            drop_table(database, table)
            return f"cannot read {file.name}: {error.strerror}" if isinstance(error, OSError) else str(error)
        except OSError as error:
            # A fault of the disk or the network may pass while the file stays the same, so it is not remembered.
            raise UnavailableError(f"cannot read {self._folder / file.name}: {error.strerror}") from None
        return None
