"""The `sql` job: a statement, a stored procedure, or steps in order."""

from typing import Annotated, Any

from pydantic import Field

from differ.config.references import References
from differ.config.values import shorthand
from differ.jobs import statements
from differ.jobs.contract import Context, JobError, Result
from differ.jobs.parameters import ParameterisedJob, require
from importer.definition import Model, Sql
from importer.errors import DatabaseError, UnavailableError

_UPKEEP = {"vacuum", "analyze", "reindex", "cluster", "checkpoint", "pragma"}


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
        database, values = context.databases[self.connection], self.values(context)
        done: list[dict[str, Any]] = []
        # VACUUM cannot run inside a transaction, and such upkeep needs none.
        verbs = {verb for step in self.steps if step.active for verb in statements.verbs(database, step.sql)}
        atomic = self.transaction and not verbs <= _UPKEEP
        try:
            async with database.session(transaction=atomic) as session:
                for number, step in enumerate(self.steps, 1):
                    label = {"step": step.name or number}
                    context.progress("steps", number - 1, len(self.steps))
                    if step.active:
                        done.append(
                            label | statements.summary(await statements.execute(database, session, step.sql, values))
                        )
                    else:
                        done.append(label | {"skipped": True})
        except UnavailableError:
            raise
        except DatabaseError as error:
            raise JobError(self._failure(error, len(done), atomic)) from None
        counts = {"rows": sum(each.get("row_count", 0) for each in done)}
        if isinstance(self.sql, str):
            return Result(
                counts=counts, result={name: value for name, value in done[0].items() if name != "step"} or None
            )
        return Result(counts=counts | {"steps": sum(step.active for step in self.steps)}, result=done)

    def _failure(self, error: DatabaseError, index: int, atomic: bool) -> str:
        message = str(error)
        if len(self.steps) > 1 and index < len(self.steps):
            fate = f" (the steps before it {'were undone' if atomic else 'stay done'})" if index else ""
            message = f"step {self.steps[index].name or index + 1} failed{fate}: {message}"
        refusals = ("inside a transaction", "within a transaction", "invalid transaction termination")
        if atomic and any(refusal in message for refusal in refusals):
            message += "; set transaction: false on this job"
        return message
