"""Keeps the parsed files in a private SQLite database, where they can be queried."""

import hashlib
import sqlite3
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from importer.databases.csv_folder.folder import File, Source
from importer.databases.csv_folder.table import BadFile, Format, Table
from importer.databases.csv_folder.text import open_text
from importer.databases.sqlite.kept import KeptScans
from importer.databases.staging import (
    ROW_NUMBER,
    Staging,
    append_rows,
    commit,
    copy_table,
    drop_table,
    rearrange,
    replace_table,
)
from importer.errors import UnavailableError

if TYPE_CHECKING:
    from importer.databases.csv_folder.sieve import Known, Sieve

# An empty cell is NULL, and ="00123" is how exports keep a spreadsheet from dropping leading zeros.
_CELL = """CASE WHEN {0} >= '="' AND {0} < '=#' AND {0} GLOB '="*"' THEN nullif(substr({0}, 3, length({0}) - 3), '')
WHEN {0} <> '' THEN {0} END"""
# For each table, a digest of what it was parsed from. No file or sheet can have a slash in its name.
_VERSIONS = '"/versions"'


def open_table(path: Path, sheet: str | None, form: Format, sieve: "Sieve") -> AbstractContextManager[Table]:
    if path.suffix.lower() != ".xlsx":
        return open_text(path, form, sieve)
    from importer.databases.csv_folder import workbook  # most feeds never need its libraries

    if sheet is None and not workbook.sheet_names(path):
        raise BadFile(f"{path.name} has no worksheet")
    return workbook.open_sheet(path, sheet or workbook.sheet_names(path)[0], form)


def _sheets(folder: Path, file: File) -> list[str]:
    from importer.databases.csv_folder import workbook

    # Why a workbook cannot be read is told to the queries that use it, when it is loaded.
    with suppress(BadFile, OSError):
        return workbook.sheet_names(folder / file.name)
    return []


def _version(path: Path, sheet: str | None) -> str:
    """All that decides what is parsed from a file. A feed often delivers one again with the same content."""
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()} {path.suffix.lower()} {sheet}"


class Store:
    """The tables of one folder. Only the lines that have changed are parsed again."""

    def __init__(self, folder: Path, form: Format) -> None:
        self._folder = folder
        self._format = form
        self._turn = threading.Lock()
        self.sheets = lru_cache(256)(partial(_sheets, folder))
        """The names of a workbook's sheets."""
        self.staging = Staging()
        self.scans = KeptScans(f"SELECT name, version FROM {_VERSIONS}")
        self.sources: Mapping[str, Source] | None = None
        """The version of each table that was last read."""
        self.broken: Mapping[str, str] = {}
        """Why a table was left out. It troubles only the queries that use it."""
        self._known: dict[tuple[str, str], Known] = {}
        """By a table's name and version. Like the tables, this changes only when a load commits."""

    def load(self, sources: Mapping[str, Source], still_true: Callable[[], bool], stop: threading.Event) -> bool:
        """Make the tables those of the files, in one step. Nothing is kept, and this is False, if they change."""
        with self._turn, self.staging.transaction() as database:
            database.execute(f"CREATE TABLE IF NOT EXISTS {_VERSIONS} (name TEXT PRIMARY KEY, version TEXT)")
            versions = dict(database.execute(self.scans.versions_query))
            before, known = self.sources or {}, dict(self._known)
            broken = {table: why for table, why in self.broken.items() if sources.get(table) == before[table]}
            for table in before.keys() - sources.keys():
                drop_table(database, table)
                versions.pop(table, None)
            parsed: dict[Source, str] = {}
            for table, source in sources.items():
                if source == before.get(table):
                    continue
                if source in parsed:
                    copy_table(database, parsed[source], table)
                    versions[table] = versions[parsed[source]]
                elif why := self._refresh(database, table, source, versions, known, stop):
                    broken[table] = why
                else:
                    parsed[source] = table
            if stop.is_set() or not still_true():
                return False
            database.execute(f"DELETE FROM {_VERSIONS}")
            database.executemany(f"INSERT INTO {_VERSIONS} VALUES (?, ?)", versions.items())
            commit(database)
            self.sources, self.broken = sources, broken
            self._known = {each: lines for each, lines in known.items() if each in versions.items()}
            return True

    def _refresh(
        self,
        database: sqlite3.Connection,
        table: str,
        source: Source,
        versions: dict[str, str],
        known: "dict[tuple[str, str], Known]",
        stop: threading.Event,
    ) -> str | None:
        """Bring one table, its version and its known lines up to date. Gives the reason if its file cannot be used."""
        file, earlier = source.file, versions.pop(table, None)
        try:
            if (version := _version(self._folder / file.name, source.sheet)) != earlier:
                lines = known.pop((table, earlier or ""), None)
                if lines := self._parse(database, table, source, lines, stop):
                    known[table, version] = lines
            versions[table] = version
        except (BadFile, PermissionError, FileNotFoundError) as error:
            drop_table(database, table)
            return f"cannot read {file.name}: {error.strerror}" if isinstance(error, OSError) else str(error)
        except OSError as error:
            # A fault of the disk or the network may pass while the file stays the same, so it is not remembered.
            raise UnavailableError(f"cannot read {self._folder / file.name}: {error.strerror}") from None
        return None

    def _parse(
        self, database: sqlite3.Connection, table: str, source: Source, earlier: "Known | None", stop: threading.Event
    ) -> "Known | None":
        """Make a table that of a file. If its `earlier` lines turn out to be no help, the whole file is parsed."""
        from importer.databases.csv_folder.sieve import Sieve  # It brings Polars.

        sieve = Sieve(earlier)
        try:
            with open_table(self._folder / source.file.name, source.sheet, self._format, sieve) as opened:
                if not len(sieve.kept):
                    replace_table(database, table, dict.fromkeys(opened.columns, "TEXT"), opened.rows(), stop, _CELL)
                else:
                    append_rows(database, table, len(opened.columns), opened.rows(), stop, _CELL)
            sifted = None if stop.is_set() or ROW_NUMBER in map(str.lower, opened.columns) else sieve.finish(opened)
        except BadFile:
            if not len(sieve.kept):
                raise
            sifted = None  # Only a whole reading can name the line at fault.
        if not len(sieve.kept):
            return sifted.known if sifted else None
        if not sifted:
            return self._parse(database, table, source, None, stop)
        rearrange(database, table, sifted.runs)
        return sifted.known
