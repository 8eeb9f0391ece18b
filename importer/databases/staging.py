"""The private SQLite database in which files and API answers are kept as tables, so that SQL can query them."""

import asyncio
import re
import shutil
import sqlite3
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import orjson
from filelock import FileLock

from importer.databases.dialect import Dialect
from importer.databases.placeholders import statement
from importer.databases.sqlite.dialect import DIALECT
from importer.errors import UnavailableError

T = TypeVar("T")

MAX_COLUMNS = 999
ROW_NUMBER = "_rowid_"

_CELLS_PER_STATEMENT = 2000
# The file need not outlive a crash. Its write-ahead log lets a run go on reading the tables that it began with.
_SETTINGS = "PRAGMA page_size = 32768; PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF; PRAGMA journal_mode = WAL"
_REARRANGED = "/rearranged"
"""No file or list can have a slash in its name."""
_quote = Dialect().name


class Staging:
    """A temporary database. Its owner holds a lock beside it, so that a later process can delete an abandoned one."""

    def __init__(self) -> None:
        for database in Path(tempfile.gettempdir()).glob("differ-staging-*/staged.db"):
            with suppress(OSError), FileLock(database.with_name("lock"), blocking=False):
                shutil.rmtree(database.parent)
        try:
            folder = Path(tempfile.mkdtemp(prefix="differ-staging-"))
            lock = FileLock(folder / "lock", thread_local=False)
            lock.acquire()
            self.path = folder / "staged.db"
            self.path.touch()
        except OSError as error:
            raise UnavailableError(f"cannot make a temporary folder for the source's tables: {error}") from None
        self.delete = weakref.finalize(self, _delete, folder, lock)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection that writes. Nothing is kept unless the caller commits."""
        try:
            with closing(sqlite3.connect(self.path, isolation_level=None)) as database:
                database.executescript(f"{_SETTINGS}; BEGIN")
                yield database
        except sqlite3.Error as error:
            raise UnavailableError(f"cannot keep the source's tables in {self.path.parent}: {error}") from None


def commit(database: sqlite3.Connection) -> None:
    """Keep the tables, and give the planner a size for them at which it makes its own index for a correlated subquery.

    For a table that it takes to be larger, it would read all the rows again for each outer one.
    """
    database.execute("ANALYZE sqlite_master")
    database.execute("DELETE FROM sqlite_stat1")
    database.execute("INSERT INTO sqlite_stat1 SELECT name, NULL, '4000' FROM sqlite_master WHERE type = 'table'")
    database.execute("COMMIT")


def _delete(folder: Path, lock: FileLock) -> None:
    lock.release()
    shutil.rmtree(folder, ignore_errors=True)


async def in_thread(work: Callable[[threading.Event], T]) -> T:
    """Do slow work off the event loop. Its event is set if the caller is cancelled."""
    stop = threading.Event()
    try:
        return await asyncio.to_thread(work, stop)
    finally:
        stop.set()


def missing_table(error: Exception) -> str | None:
    """The table for want of which a query failed, if that is why."""
    match = re.search(r"no such table: (?:main\.)?(.*)", str(error))
    return match[1] if match else None


def with_strict_names(sql: str) -> str:
    """A query in which a "quoted name" that is no column's is an error, where SQLite would take it for text."""
    return "".join(DIALECT.requoted(text) if kind == "name" else text for kind, text in statement(sql, DIALECT))


def drop_table(database: sqlite3.Connection, table: str) -> None:
    database.execute(f"DROP TABLE IF EXISTS {_quote(table)}")


def copy_table(database: sqlite3.Connection, original: str, copy: str) -> None:
    _create_like(database, original, copy)
    database.execute(f"INSERT INTO {_quote(copy)} SELECT * FROM {_quote(original)}")


def _create_like(database: sqlite3.Connection, original: str, copy: str) -> None:
    """`CREATE TABLE AS` would rename a column that is headed True or False."""
    types = dict(database.execute("SELECT name, type FROM pragma_table_info(?)", [original]))
    _create(database, copy, types)


def _create(database: sqlite3.Connection, table: str, types: Mapping[str, str]) -> None:
    drop_table(database, table)
    columns = ", ".join(f"{_quote(name)} {type}" for name, type in types.items())
    database.execute(f"CREATE TABLE {_quote(table)} ({columns})")


def replace_table(
    database: sqlite3.Connection,
    table: str,
    types: Mapping[str, str],
    rows: Iterable[Sequence[object]],
    stop: threading.Event,
    cell: str = "{0}",
) -> None:
    """Make a table with these columns and rows, or give up once `stop` is set. `cell` is SQL around each value."""
    _create(database, table, types)
    append_rows(database, table, len(types), rows, stop, cell)


def append_rows(
    database: sqlite3.Connection,
    table: str,
    width: int,
    rows: Iterable[Sequence[object]],
    stop: threading.Event,
    cell: str,
) -> None:
    cells = ", ".join(cell.format(f"column{place}") for place in range(1, width + 1))
    rows, row = iter(rows), f"({','.join('?' * width)})"
    # Many rows go in one statement, because executemany waits for the interpreter's lock again after each row.
    while not stop.is_set() and (batch := list(islice(rows, _CELLS_PER_STATEMENT // width))):
        database.execute(
            f"INSERT INTO {_quote(table)} SELECT {cells} FROM (VALUES {','.join([row] * len(batch))})",
            list(chain.from_iterable(batch)),
        )


def rearrange(database: sqlite3.Connection, table: str, runs: Sequence[int]) -> None:
    """Keep only some runs of a table's rows, in this order. Each is its first rowid times 2^32, plus its last."""
    in_run = f"t.{ROW_NUMBER} BETWEEN run.value >> 32 AND run.value & 0xffffffff"
    rows = f"SELECT t.* FROM json_each(?) run CROSS JOIN {_quote(table)} t ON {in_run}"
    _create_like(database, table, _REARRANGED)
    database.execute(f"INSERT INTO {_quote(_REARRANGED)} {rows}", [orjson.dumps(runs).decode()])
    drop_table(database, table)
    database.execute(f"ALTER TABLE {_quote(_REARRANGED)} RENAME TO {_quote(table)}")
