"""The connection to the state database, and its transactions.

A transaction is a plain function whose first argument is the connection: `await state.write(runs.finish, run)`.
It runs whole in a thread, so it never blocks the event loop, and a cancelled caller never leaves it half done.
"""

import asyncio
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from differ.state import migrations
from differ.state.errors import OutageError, StateError
from differ.state.schema import metadata
from importer.databases.url import Url

P = ParamSpec("P")
T = TypeVar("T")

THREADS = 4
ABANDONED_AFTER = "10s"
"""PostgreSQL ends a transaction that is left idle this long, so that a frozen server holds no lock for good."""

_JUST_USED = 0.05

# Without these, a connection to a host that has vanished waits for hours.
_NETWORK = {"connect_timeout": "5", "keepalives_idle": "10", "keepalives_interval": "3", "tcp_user_timeout": "20000"}


def sqlite_engine(path: Path, **pool: Any) -> sa.Engine:
    """An engine on a file that only its owner can read, whose readers never wait for a writer."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    url = sa.URL.create("sqlite", database=str(path))
    engine = sa.create_engine(url, connect_args={"timeout": 30}, **pool)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript("pragma synchronous = normal; pragma foreign_keys = on")

    return engine


def postgresql_engine(url: Url, **pool: Any) -> sa.Engine:
    # With no client encoding, the driver gives bytes for the text of a SQL_ASCII database.
    options = {"application_name": "differ", "client_encoding": "utf8", **_NETWORK, **url.options}
    address = sa.URL.create("postgresql+psycopg", url.user, url.password, url.host, url.port, url.path, options)
    engine = sa.create_engine(address, **pool)
    _test_idle_connections(engine)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sa.engine.interfaces.DBAPIConnection, _: object) -> None:
        timeout = f"set idle_in_transaction_session_timeout = '{ABANDONED_AFTER}'"
        connection.cursor().execute(f"{timeout}; set search_path = {migrations.SCHEMA}")
        connection.commit()

    return engine


def _test_idle_connections(engine: sa.Engine) -> None:
    """Like `pool_pre_ping`, but a connection that worked a moment ago is trusted. That saves many round trips."""

    @sa.event.listens_for(engine, "checkin")
    def note_use(_connection: object, entry: sa.pool.ConnectionPoolEntry) -> None:
        entry.info["used_at"] = time.monotonic()

    @sa.event.listens_for(engine, "checkout")
    def test(connection: sa.engine.interfaces.DBAPIConnection, entry: sa.pool.ConnectionPoolEntry, _: object) -> None:
        if "used_at" in entry.info and time.monotonic() - entry.info["used_at"] > _JUST_USED:
            try:
                engine.dialect.do_ping(connection)
            except engine.dialect.loaded_dbapi.Error as error:
                raise sa.exc.InvalidatePoolError(str(error)) from None


def _connect_when_back(dialect: sa.Dialect, _record: object, arguments: Any, options: Any) -> Any:
    while True:
        with suppress(dialect.loaded_dbapi.OperationalError), ExitStack() as on_failure:
            connection = dialect.connect(*arguments, **options)
            on_failure.callback(connection.close)
            connection.cursor().execute("select 1")  # A pooler accepts connections while its database is away.
            connection.commit()
            on_failure.pop_all()
            return connection
        time.sleep(0.5)


def _is_absent(path: Path) -> bool:
    """A file that this user may not see is not absent."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


class State:
    """The state database. It is created and migrated when first used."""

    def __init__(self, url: Url, base: Path) -> None:
        self.url = url
        self.path = base / url.path if url.scheme == "sqlite" else None
        """The file, on SQLite."""
        self._engine: sa.Engine | None = None
        self._opening = threading.Lock()
        self._readers = ThreadPoolExecutor(THREADS, "state-read")
        # SQLite has one writer at a time, and a queue is fairer and quicker than its sleeping on a lock.
        self._writers = ThreadPoolExecutor(1 if self.path else THREADS, "state-write")

    async def read(self, work: Callable[Concatenate[sa.Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `work`, which only reads."""
        return await self._submit(self._readers, False, lambda db: work(db, *args, **kwargs))

    async def write(self, work: Callable[Concatenate[sa.Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `work` in one transaction, which commits unless it raises."""
        return await self._submit(self._writers, True, lambda db: work(db, *args, **kwargs))

    async def _submit(self, threads: ThreadPoolExecutor, writing: bool, work: Callable[[sa.Connection], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(threads, partial(self._call, writing, work))

    def _call(self, writing: bool, work: Callable[[sa.Connection], T]) -> T:
        with self.transaction(writing=writing) as db:
            return work(db)

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[sa.Connection]:
        """A transaction in the caller's own thread."""
        if not writing and self.path and not self._engine and _is_absent(self.path):
            # Reading a site that has never run must create no file, so it reads empty tables in memory.
            with sa.create_engine("sqlite://", poolclass=sa.NullPool).begin() as db:
                metadata.create_all(db)
                yield db
            return
        with self._plain_errors(), self._open().begin() as db:
            if writing and self.path:
                # Taking the lock later, after a read, would fail at once instead of waiting for it.
                db.exec_driver_sql("begin immediate")
            yield db

    def _open(self) -> sa.Engine:
        with self._opening:
            if self._engine is None:
                # The connection that was last used goes first, so that few of them fill their caches.
                pool = {"pool_size": 2 * THREADS, "max_overflow": -1, "pool_use_lifo": True}
                engine = sqlite_engine(self.path, **pool) if self.path else postgresql_engine(self.url, **pool)
                try:
                    migrations.upgrade(engine, self.path)
                except BaseException:
                    engine.dispose()
                    raise
                self._engine = engine
            return self._engine

    def queue_engines(self) -> tuple[sa.Engine, sa.Engine]:
        """Two engines for the queue's tables: one that fails while PostgreSQL is away, and one that waits for it."""
        pool = {"max_overflow": 0, "pool_timeout": 10**7, "pool_use_lifo": True}
        if self.path is None:
            patient = postgresql_engine(self.url, pool_size=THREADS, **pool)
            sa.event.listen(patient, "do_connect", _connect_when_back)
            return self._open(), patient
        # A file of its own, so that its writes never wait for ours, and one connection, so that its threads take turns.
        engine = sqlite_engine(self.path.with_name(f"{self.path.name}.queue"), pool_size=1, **pool)
        with engine.connect() as db:
            db.exec_driver_sql("pragma journal_mode = wal")
        return engine, engine

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.IntegrityError:
            raise
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, OSError) as error:
            raise self._failure(getattr(error, "orig", error)) from None
        except Exception as error:
            # COPY goes to the driver directly, so its errors come unwrapped.
            if type(error).__module__.startswith("psycopg"):
                raise self._failure(error) from None
            raise

    def _failure(self, error: BaseException) -> StateError:
        cause = self.url.redact(str(error).strip().partition("\n")[0])
        name = f"the state database ({self.path or self.url})"
        if type(error) is sqlite3.DatabaseError:
            return StateError(f"{name} is damaged: {cause}. Move it away, and restore a backup")
        if any(kind.__name__ in ("DataError", "ProgrammingError") for kind in type(error).__mro__):
            return StateError(f"{name} refused a statement: {cause}")
        return OutageError(f"{name} is not available: {cause}")

    def close(self) -> None:
        self._readers.shutdown(wait=False, cancel_futures=True)
        self._writers.shutdown(wait=False)
        if self._engine:
            self._engine.dispose()
