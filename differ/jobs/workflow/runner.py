"""Runs a workflow's steps, for a job, a record or a change event."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, Self

from differ.config.durations import spell_duration
from differ.jobs import statements
from differ.jobs.contract import JobError, Resources
from differ.jobs.parameters import by_name
from differ.jobs.service import handlers
from differ.jobs.service.calling import Caller
from differ.jobs.workflow.definition import LoadedWorkflow, Mail, Step
from differ.jobs.workflow.templates import Values, fill, render
from differ.notify.errors import DeliveryError
from importer.databases.contract import BATCH, Session
from importer.errors import ImporterError
from importer.report import Finding

if TYPE_CHECKING:
    from differ.notify.http import Http

Outcome = tuple[Any, dict[str, Any]]
"""What a step gives to later ones, and what the run keeps of it."""


def origin(resources: Resources, job: str, run: str, schedules: Sequence[str]) -> dict[str, Any]:
    """The values that every workflow is given."""
    now = resources.clock.now().astimezone(resources.site.job(job).zone)
    return {"job": job, "run": run, "schedule": ", ".join(schedules) or None, "now": now, "today": now.date()}


class Runner:
    """Keeps HTTP connections and handlers' processes from one workflow to the next."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._caller = await self._stack.enter_async_context(Caller(self._resources))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @cached_property
    def _http(self) -> Http:
        from differ.notify.http import Http

        return self._stack.push_async_exit(Http(self._resources.site.home))

    async def run(self, workflow: LoadedWorkflow, given: Values) -> list[dict[str, Any]]:
        """What each step did. Raises JobError at the first that fails.

        SQL steps that follow each other on one connection are one transaction, so a record is never left between them.
        """
        definition, values = workflow.definition, dict(given)
        done: list[dict[str, Any]] = []
        label: str | int = 1
        numbered = enumerate(definition.steps, 1)
        try:
            async with asyncio.timeout(definition.timeout.total_seconds()):
                for connection, steps in groupby(
                    numbered, lambda x: x[1].sql and (x[1].connection or definition.connection)
                ):
                    async with AsyncExitStack() as stack:
                        transaction = _Transaction(self._resources, connection or "", stack)
                        for number, step in steps:
                            label = step.name or number
                            result, kept = await self._step(step, values, transaction)
                            done.append({"step": label, **kept})
                            if step.save:
                                values[step.save.lower()] = result
        except TimeoutError:
            raise JobError(
                f"step {label} of {workflow.name} timed out after {spell_duration(definition.timeout)}"
            ) from None
        except (JobError, ImporterError, DeliveryError) as error:
            raise JobError(f"step {label} of {workflow.name} failed: {error}") from None
        except Exception as error:
            # Whatever one record's values provoke, the next record still gets its turn.
            self._resources.log.error("workflow.error", workflow=workflow.name, step=label, exc_info=error)
            raise JobError(f"step {label} of {workflow.name} failed: {type(error).__name__}: {error}") from None
        return done

    async def _step(self, step: Step, values: Values, transaction: _Transaction) -> Outcome:
        if not step.active or (step.condition and not fill(step.condition, values)):
            return None, {"skipped": True}
        parameters = fill(step.parameters, values)
        if step.sql:
            return await transaction.execute(step.sql, {**values, **by_name(parameters)}, whole=bool(step.save))
        if step.http:
            from differ.jobs.workflow.requests import send

            answer = await send(self._http, step.http, self._resources.site.settings.endpoints, values)
            return answer, {"status": answer["status"]}
        if step.mail:
            return await self._mail(step.mail, values)
        returned = await self._caller.call(step.service or "", parameters)
        return returned, {"value": returned}

    async def _mail(self, mail: Mail, values: Values) -> Outcome:
        from differ.notify.mail import send_mail

        site = self._resources.site
        if not (to := [address for text in mail.to if (address := render(text, values).strip())]):
            raise JobError("the mail has no recipient")
        await send_mail(site.settings.email, site.home, to, render(mail.subject, values), render(mail.body, values))
        return to, {"recipients": len(to)}


class _Transaction:
    """Begins with its first statement, so that steps which are skipped need no connection."""

    def __init__(self, resources: Resources, connection: str, stack: AsyncExitStack) -> None:
        self._databases = resources.databases
        self._connection = connection
        self._stack = stack
        self._session: Session | None = None

    async def execute(self, sql: str, values: Values, *, whole: bool) -> Outcome:
        database = self._databases[self._connection]
        self._session = self._session or await self._stack.enter_async_context(database.session())
        result = await statements.execute(database, self._session, sql, values)
        if whole and len(result.rows) == BATCH < (result.row_count or 0):
            raise JobError(f"it gave {result.row_count:,} rows, and save holds {BATCH:,}; use a query job for so many")
        names = [name.lower() for name in result.columns]
        rows = [dict(zip(names, row)) for row in result.rows]
        value = result.rows[0][0] if rows and names else None
        given = {"value": value, "row": rows[0] if rows else None, "rows": rows, "row_count": result.row_count}
        return given, statements.summary(result)


async def check_workflow(resources: Resources, workflow: LoadedWorkflow) -> list[Finding]:
    """What would make its steps fail, as far as can be told without running them."""
    faults: list[str] = []
    for number, step in enumerate(workflow.definition.steps, 1):
        if step.active and step.mail and not resources.site.settings.email:
            faults.append(f"step {step.name or number} sends mail, but differ.yaml has no email")
        if step.active and step.service:
            try:
                (await asyncio.to_thread(handlers.load, step.service)).check_names(step.parameters)
            except JobError as error:
                faults.append(f"step {step.name or number}: {error}")
    return [Finding("error", f"workflow {workflow.name}", fault) for fault in faults]
