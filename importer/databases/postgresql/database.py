"""The PostgreSQL adapter. All that it sets lasts one transaction, so it works behind PgBouncer."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from importer.databases.contract import Identity, Reader, Session
from importer.databases.pool import Pool
from importer.databases.postgresql import locking, position, replaced
from importer.databases.postgresql.answers import Answers
from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.link import Link
from importer.databases.postgresql.plans import Plans
from importer.databases.postgresql.reader import PostgresReader
from importer.databases.postgresql.second import ALLOWED, SecondConnection, SecondConnections
from importer.databases.target import Target
from importer.databases.url import Url
from importer.errors import DatabaseError, UnavailableError

if TYPE_CHECKING:
    from importer.databases.transaction import TargetTransaction

_SETTINGS = (
    "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 1; "
    # Compiling a query takes longer than any that we run, and cursors are read to their end.
    "SET LOCAL jit = off; SET LOCAL cursor_tuple_fraction = 1; "
    # Lets the workers of a parallel scan do the hashing, with no sort after it.
    "SET LOCAL parallel_tuple_cost = 0.001; SET LOCAL enable_gathermerge = off; SET LOCAL work_mem = '32MB'; "
    "SET LOCAL min_parallel_table_scan_size = '3MB'; "
    "SET LOCAL lock_timeout = '60s'"
)
# Well under the server's deadlock_timeout of a second, so that in a deadlock it is always we who give up.
_GIVING_WAY = "SET LOCAL lock_timeout = '100ms'"
# Otherwise the planner reads a large target table whole for each part of a run, whose rows mostly lie together.
_BY_INDEX = "SET LOCAL random_page_cost = 1.1"
# A scan takes at most two of the server's cores, so that frequent ticks leave the others to its own users.
_ONE_WORKER = f"SELECT set_config('max_parallel_workers_per_gather', '1', true) WHERE {ALLOWED}"
# It tells one server from another, such as a standby that a balancer has chosen.
_SERVER = f"SELECT pg_postmaster_start_time() WHERE {ALLOWED}"
_SNAPSHOT = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_SETTINGS}"


class PostgreSQL(Target):
    dialect = DIALECT

    def __init__(self, name: str, url: Url, base: Path) -> None:
        super().__init__(name, url, base)
        self._pool = Pool(lambda: Link(name, url).open(), Link.close)
        self._tells_position: bool | None = None
        # Casts, now() and current_date then agree with how timestamps are read and written.
        self._zone = f"; SET LOCAL TimeZone = {DIALECT.text(url.timezone.key)}" if url.timezone else ""
        self._importing = f"{_SNAPSHOT}; {_GIVING_WAY}{self._zone}"
        self._seconds = SecondConnections()
        self._plans, self._answers = Plans(), Answers()

    @asynccontextmanager
    async def _transaction(self, begin: str) -> AsyncIterator[Link]:
        async with self._pool.lend(lambda link: link.run(begin, link.connect_timeout)) as link:
            yield link
            if not link.connection.is_closed() and link.connection.is_in_transaction():
                await link.run("ROLLBACK")

    async def identify(self) -> Identity:
        async with self.snapshot() as reader:
            [(version, database)] = await reader.fetch("SELECT current_setting('server_version'), current_database()")
        return Identity("PostgreSQL", version.split()[0], self._server, database)

    @property
    def _server(self) -> str:
        return f"{self.url.host or self.url.options.get('host', 'localhost')}:{self.url.port or 5432}"

    def address(self, table: str) -> str:
        name = table.replace('"', "").lower().removeprefix("public.")
        return (
            f"postgresql://{self.url.options.get('known_as') or self._server}/{self.url.path or self.url.user}#{name}"
        )

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Reader]:
        async with self._transaction(_SNAPSHOT) as link:
            yield PostgresReader(link)

    @asynccontextmanager
    async def import_snapshot(self) -> AsyncIterator[Reader]:
        note = f"; {position.NOTE}" if await self._can_tell_position() else ""
        async with self._transaction(f"{self._importing}{note}; {_ONE_WORKER}") as link:
            async with AsyncExitStack() as stack:
                second = SecondConnection(self._seconds, link, self._also_importing, stack)
                yield (reader := PostgresReader(link, self._plans, self._answers, second))
            foreign = replaced.HAS_FOREIGN if reader.has_given_rows else "NULL"
            noted, has_foreign = await replaced.require_none(link, position.NOTED, foreign)
        reader.may_miss_rows = bool(has_foreign)
        reader.position = position.parse(noted)

    def _also_importing(self, statement: str) -> AbstractAsyncContextManager[Link]:
        return self._transaction(f"{self._importing}; {statement}")

    async def _can_tell_position(self) -> bool:
        """Some hosted servers have no such log, and an account may be denied these functions."""
        if self._tells_position is None:
            async with self._transaction(f"{_SNAPSHOT}; {_GIVING_WAY}") as link:
                try:
                    await link.run(position.NOTE)
                except UnavailableError:
                    raise
                except DatabaseError:
                    self._tells_position = False
                else:
                    self._tells_position = True
        return self._tells_position

    @asynccontextmanager
    async def session(self, *, transaction: bool = True) -> AsyncIterator[Session]:
        async with self._transaction("BEGIN" if transaction else "SELECT 1") as link:
            yield PostgresReader(link)
            if link.connection.is_in_transaction():
                await link.run("COMMIT", timeout=None)
            await link.run("DISCARD ALL")  # whatever the user's statements set must not reach an import

    @asynccontextmanager
    async def transaction(self, lock: Sequence[str]) -> AsyncIterator["TargetTransaction"]:
        from importer.databases.postgresql.transaction import PostgresTransaction  # It brings Polars.

        begin = f"BEGIN ISOLATION LEVEL READ COMMITTED {'' if lock else 'READ ONLY'}{self._zone}"
        settings = f"{_SETTINGS}; {_GIVING_WAY}; {_BY_INDEX}; {locking.SETTINGS}; {_ONE_WORKER}"
        async with self._transaction(f"{begin}; {settings}") as link:
            await locking.acquire(link, lock)
            keeper = asyncio.create_task(locking.keep_alive(link))
            try:
                yield await PostgresTransaction(link, self._beside).begin()
                await link.turn.acquire()  # a ping is never cut off halfway
                link.turn.release()
            finally:
                keeper.cancel()

    @asynccontextmanager
    async def _beside(self, first: "TargetTransaction") -> AsyncIterator["TargetTransaction | None"]:
        async with AsyncExitStack() as stack:
            server = await first.fetch(_SERVER)
            second = await self._seconds.open(stack, lambda: self.transaction([])) if server else None
            yield second if second and await second.fetch(_SERVER) == server else None

    async def close(self) -> None:
        await self._pool.close()
