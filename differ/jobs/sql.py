"""The `sql` job: a statement, a stored procedure, or steps in order."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import Annotated, Any

from pydantic import Field

from differ.config.references import References
from differ.config.values import shorthand
from differ.jobs import statements
from differ.jobs import steps as durable
from differ.jobs.contract import Context, JobError, Resources, Result
from differ.jobs.parameters import ParameterisedJob, require
from differ.jobs.transactions import Transaction, in_doubt, was_committed
from differ.state import steps
from differ.state.errors import StateError
from differ.state.run import Run
from importer.databases.postgresql.commits import Ticket
from importer.definition import Model, Sql
from importer.errors import DatabaseError, DataError, ImporterError, InTransactionError, UnavailableError
from importer.wording import no_break_hint

_UPKEEP = {"vacuum", "analyze", "reindex", "cluster", "checkpoint", "pragma"}
_FIRST_TRACE = 0.01
_TRACE_EVERY = 0.5
_BEHIND = timedelta(seconds=0.25)
_TIME_TO_ASK_AFTER_A_CRASH = 3


class Statement(Model):
    """One step of a sql job."""

    sql: Sql
    """What to run."""
    name: str | None = None
    """What results and errors call it. Default: its number."""
    active: bool = True
    """Whether it runs."""


class SqlJob(ParameterisedJob):
    """Runs SQL on one connection."""

    summary = "Runs a statement, a stored procedure, or steps in order."

    connection: str
    """The connection to run on."""
    sql: Sql | Annotated[tuple[Annotated[Statement, shorthand("sql")], ...], Field(min_length=1)]
    """A statement, or a list of steps. :name stands for a parameter."""
    transaction: bool = True
    """Whether all the steps are one transaction. Without one, each statement commits by itself."""

    @property
    def steps(self) -> tuple[Statement, ...]:
        return (Statement(sql=self.sql),) if isinstance(self.sql, str) else self.sql

    def load(self, references: References) -> None:
        statements.require_writable(references, self.connection, "connection")
        for index, step in enumerate(self.steps):
            key = "sql" if isinstance(self.sql, str) else ("sql", index)
            if step.active:
                require(
                    references, statements.used_names(references, self.connection, step.sql, key), self.parameters, key
                )

    async def run(self, context: Context) -> Result:
        # The lost server's commit may have ended only after the run was queued again.
        if context.run.crashes:
            if not (earlier := await self._ask(context, context.run, self.timeout.total_seconds())).failed:
                return earlier
            await durable.save(context, {context.run.id: {}})
        texts = [step.sql for step in self.steps if step.active]
        # VACUUM cannot run inside a transaction, and such upkeep needs none.
        verbs = {verb for text in texts for verb in statements.verbs(context.databases[self.connection], text)}
        atomic = self.transaction and not verbs <= _UPKEEP
        transaction = Transaction(context, self.connection, texts, atomic=atomic)
        done: list[dict[str, Any]] = []
        tracing = asyncio.create_task(_leave_trace(context, transaction, done))
        try:
            async with transaction:
                await self._execute(context, transaction, done)
        except asyncio.CancelledError:
            if not transaction.committed:
                context.stop.note = self._cut_short(transaction, done, atomic)
                raise
        except UnavailableError as error:
            note = self._cut_short(transaction, done, atomic)
            raise JobError(f"{error}; {note}" if note else str(error)) from None
        except DatabaseError as error:
            raise JobError(self._failure(error, len(done), atomic)) from None
        finally:
            tracing.cancel()
        counts = {"rows": sum(each.get("row_count", 0) for each in done)}
        if isinstance(self.sql, str):
            return Result(
                counts=counts, result={name: value for name, value in done[0].items() if name != "step"} or None
            )
        return Result(counts=counts | {"steps": len(texts)}, result=done)

    async def _execute(self, context: Context, transaction: Transaction, done: list[dict[str, Any]]) -> None:
        values = self.values(context)
        for number, step in enumerate(self.steps, 1):
            context.progress("steps", number - 1, len(self.steps))
            kept = statements.summary(await transaction.execute(step.sql, values)) if step.active else {"skipped": True}
            done.append({"step": step.name or number, **kept})

    def _cut_short(self, transaction: Transaction, done: list[dict[str, Any]], atomic: bool) -> str | None:
        """What is to be said of a run that ended in mid-statement. Nothing, if it was all rolled back."""
        if not transaction.begun.is_set() or (transaction.all_or_nothing and transaction.committed is False):
            return None
        if atomic:
            return in_doubt(transaction.ticket)
        if len(done) == len(self.steps):
            return durable.that_stay(durable.labels_of(done))
        cut = f"step {self.steps[len(done)].name or len(done) + 1} was cut short, and keeps whatever it had committed"
        return f"{durable.that_stay(durable.labels_of(done))}; {cut}"

    async def after_crash(self, resources: Resources, run: Run) -> Result:
        return await self._ask(resources, run, _TIME_TO_ASK_AFTER_A_CRASH)

    async def _ask(self, resources: Resources, run: Run, patience: float) -> Result:
        """What became of the work of a run whose server was lost, judged by what `_leave_trace` stored."""
        trace = (await resources.state.read(steps.load, run)).get(run.id, {})
        ticket = Ticket(*trace["ticket"]) if trace.get("ticket") else None
        committed = None
        with suppress(ImporterError):
            committed = await was_committed(resources.databases[self.connection], ticket, patience)
        if committed:
            return Result(message="the database says that its work was committed")
        if committed is False:
            return Result(failed=True, message="the database says that nothing was committed")
        if trace.get("done") and not self.transaction:
            return Result(failed=True, message=f"{durable.that_stay(trace['done'])}, and it is unknown if any more do")
        return Result(failed=True, message=in_doubt(ticket))

    def _failure(self, error: DatabaseError, index: int, atomic: bool) -> str:
        message = str(error)
        if index < len(self.steps) and not isinstance(error, UnavailableError | DataError):
            message += no_break_hint(self.steps[index].sql)
        if len(self.steps) > 1 and index < len(self.steps):
            fate = f" (the steps before it {'were undone' if atomic else 'stay done'})" if index else ""
            message = f"step {self.steps[index].name or index + 1} failed{fate}: {message}"
        if atomic and isinstance(error, InTransactionError):
            message += "; set transaction: false on this job"
        return message


async def _leave_trace(context: Context, transaction: Transaction, done: list[dict[str, Any]]) -> None:
    """Keep storing how far a run has got, for whoever finds its server dead. The run never waits for this."""
    stored: dict[str, Any] = {"ticket": None, "done": []}
    # A server that is behind its schedule, as in a burst, spends no write on a run that is over in a moment.
    is_behind = context.run.trigger == "schedule" and context.clock.now() - context.run.scheduled_for > _BEHIND
    await transaction.begun.wait()
    await asyncio.sleep(_TRACE_EVERY if is_behind else _FIRST_TRACE)
    with suppress(JobError, StateError):
        while True:
            if (
                trace := {"ticket": transaction.ticket and list(transaction.ticket), "done": durable.labels_of(done)}
            ) != stored:
                await durable.save(context, {context.run.id: trace})
                stored = trace
            await asyncio.sleep(_TRACE_EVERY)
