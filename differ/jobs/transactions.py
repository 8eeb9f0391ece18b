"""Runs a user's statements on one connection, never beside an earlier run's, and finds out if they committed."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any, Self

from differ.jobs import statements
from differ.jobs.contract import Context, JobError, Resources
from differ.jobs.fences import fence
from differ.jobs.stopping import finishing
from importer.databases import placeholders
from importer.databases.contract import Database, Parameters, Result, Session
from importer.databases.postgresql import commits
from importer.databases.postgresql.commits import Ticket
from importer.errors import DatabaseError, UnavailableError

TIME_TO_COMMIT = 60
"""The seconds for which a stop waits for a commit that is under way."""
TIME_TO_ASK = 10

_OWN_TRANSACTIONS = {"commit", "rollback", "transaction", "isolation"}


async def was_committed(database: Database, ticket: Ticket | None, patience: float) -> bool | None:
    """Ask about a transaction whose client is gone. None means that the answer is not to be had in so many seconds.

    One that is still open can only roll back, unless it is committing, so it is ended now and frees its locks.
    """
    if not ticket:
        return None

    async def fetch(sql: str) -> Sequence[Sequence[Any]]:
        async with database.snapshot() as reader:
            return await reader.fetch(sql)

    with suppress(TimeoutError, DatabaseError):
        async with asyncio.timeout(patience):
            while True:
                with suppress(UnavailableError):
                    if (fate := await commits.fate(fetch, ticket)) != "open":
                        return None if fate == "unknown" else fate == "committed"
                    await commits.abandon(fetch, ticket)
                await asyncio.sleep(0.1)
    return None


def in_doubt(ticket: Ticket | None) -> str:
    hint = f"; to find out, run: select txid_status({ticket.transaction})" if ticket else ""
    return f"it is unknown whether its work was committed{hint}"


class _Marked(Session):
    def __init__(self, session: Session, mark: str) -> None:
        self._session = session
        self._mark = mark

    async def execute(self, sql: str, parameters: Parameters | None = None) -> Result:
        return await self._session.execute(self._mark + sql, parameters)


class Transaction:
    """Connects for its first statement, and commits on a clean exit. A stop lets that commit finish.

    In a run, it first waits for any statement that an earlier run of the job has left in the database.
    """

    def __init__(self, resources: Resources, connection: str, texts: Iterable[str], *, atomic: bool = True) -> None:
        """`texts` are the statements to come. Unless `atomic`, each commits by itself."""
        self._resources = resources
        self.connection = connection
        self._database = database = resources.databases[connection]
        self._atomic = atomic
        self._stack = AsyncExitStack()
        self._session: Session | None = None
        words = {token.text.lower() for text in texts for token in placeholders.tokens(text, database.dialect)}
        self.all_or_nothing = atomic and not words & _OWN_TRANSACTIONS
        """Whether only the exit commits, as far as the statements show."""
        self.can_roll_back = self.all_or_nothing and database.url.scheme in ("postgresql", "sqlite")
        """Whether that is certain. On other engines a procedure may commit by itself."""
        self.ticket: Ticket | None = None
        self.committed: bool | None = False
        """None while that is unknown."""
        self.begun = asyncio.Event()

    async def __aenter__(self) -> Self:
        return self

    async def execute(self, sql: str, values: Mapping[str, Any]) -> Result:
        self._session = self._session or await self._begin()
        self.begun.set()
        return await statements.execute(self._database, self._session, sql, values)

    async def _connect(self, *, atomic: bool) -> Session:
        await self._stack.aclose()
        return await self._stack.enter_async_context(self._database.session(transaction=atomic))

    async def _begin(self) -> Session:
        context = self._resources
        if isinstance(context, Context):
            try:
                return await self._begin_alone(context)
            except UnavailableError:
                raise
            except DatabaseError as error:
                message = f"this run cannot lock out an earlier one that may still be in the database: {error}"
                context.log.warning("fence.refused", message=message)
        return await self._connect(atomic=self._atomic)

    async def _begin_alone(self, context: Context) -> Session:
        if not (guard := await fence(self._database, context.run.job, one_transaction=self.all_or_nothing)):
            return await self._connect(atomic=self._atomic)
        while True:
            session = await self._connect(atomic=self._atomic and not guard.mark)
            free, *ticket = next(iter((await session.execute(guard.statement)).rows), [1])
            if free:
                break
            await self._stack.aclose()
            context.progress(f"waiting for what an earlier run left running in {self._database.name}", 0, None)
            await asyncio.sleep(0.25)
        self.ticket = Ticket(*ticket) if ticket and ticket[0] else None
        if guard.mark and self._atomic:
            # A new transaction, since the job's first statement may be one that has to come before any query.
            session = await self._connect(atomic=True)
        return _Marked(session, guard.mark)

    async def __aexit__(self, *failure: Any) -> None:
        if failure[0] or not self._session:
            await self._stack.__aexit__(*failure)
            self.committed = not failure[0]
        else:
            await finishing(self._commit(), lambda: TIME_TO_COMMIT)

    async def _commit(self) -> None:
        self.committed = None
        try:
            await self._stack.aclose()
        except UnavailableError as error:
            if self._database.url.scheme == "sqlite":
                self.committed = False
                raise
            self.committed = not self._atomic or await was_committed(self._database, self.ticket, TIME_TO_ASK)
            if not self.committed:
                fate = "the database says that nothing was" if self.committed is False else in_doubt(self.ticket)
                raise JobError(f"{error}, while its work was being committed; {fate}") from None
        except DatabaseError:
            self.committed = False
            raise
        self.committed = True
