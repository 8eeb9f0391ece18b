"""Runs a workflow's steps, for a job, a record or a change event."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from differ.config.durations import spell_duration
from differ.jobs import statements
from differ.jobs.contract import Context, JobError, Resources
from differ.jobs.parameters import by_name
from differ.jobs.service import handlers
from differ.jobs.service.calling import Caller
from differ.jobs.stopping import finishing
from differ.jobs.transactions import Transaction
from differ.jobs.workflow.definition import LoadedWorkflow, Mail, Step, Workflow
from differ.jobs.workflow.progress import Progress, SecretError, identities, pack, unpack
from differ.jobs.workflow.templates import Values, fill, render
from differ.notify.errors import DeliveryError
from importer.databases.contract import BATCH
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


class StepError(JobError):
    """A step failed. `wait` is the fewest seconds that its server wants before another try."""

    def __init__(self, message: str, wait: float) -> None:
        super().__init__(message)
        self.wait = wait


class _Unit(NamedTuple):
    """Steps that take effect together or not at all, each with its label and its identity."""

    connection: str | None
    steps: list[tuple[str | int, str, Step]]


@dataclass
class _Place:
    """The step under way, for messages."""

    label: str | int = 1


def _units(workflow: Workflow) -> list[_Unit]:
    """SQL steps in a row on one connection are one transaction, so a record is never left between them."""
    units: list[_Unit] = []
    for number, (identity, step) in enumerate(zip(identities(workflow.steps), workflow.steps), 1):
        connection = (step.connection or workflow.connection) if step.sql else None
        if not (connection and units and units[-1].connection == connection):
            units.append(_Unit(connection, []))
        units[-1].steps.append((step.name or number, identity, step))
    return units


def can_be_half_done(workflow: Workflow) -> bool:
    """Whether some of its steps can take effect without the others."""
    return len(_units(workflow)) > 1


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

    async def run(
        self, workflow: LoadedWorkflow, given: Values, progress: Progress | None = None
    ) -> list[dict[str, Any]]:
        """Run the steps that `progress` does not have as finished, and say what each did. Raises JobError."""
        definition, values, progress = workflow.definition, dict(given), progress or Progress()
        place = _Place()
        try:
            async with asyncio.timeout(definition.timeout.total_seconds()):
                units = _units(definition)
                for unit in units:
                    work = self._unit(unit, values, progress, place, last=unit is units[-1])
                    # A stop rolls SQL back, but a request or a mail that is cut short may have gone out.
                    await (work if unit.connection else finishing(work, self._seconds_to_stop))
        except TimeoutError:
            if not progress.is_through(definition):  # The timeout may have come during the last commit.
                limit = spell_duration(definition.timeout)
                raise JobError(f"step {place.label} of {workflow.name} timed out after {limit}") from None
        except (JobError, ImporterError, DeliveryError) as error:
            wait = error.wait if isinstance(error, DeliveryError) else 0
            raise StepError(f"step {place.label} of {workflow.name} failed: {error}", wait) from None
        except Exception as error:
            # Whatever one record's values provoke, the next record still gets its turn.
            self._resources.log.error("workflow.error", workflow=workflow.name, step=place.label, exc_info=error)
            raise JobError(f"step {place.label} of {workflow.name} failed: {type(error).__name__}: {error}") from None
        return progress.report

    def _seconds_to_stop(self) -> float:
        return self._resources.stop.seconds_left() if isinstance(self._resources, Context) else 0

    async def _unit(
        self, unit: _Unit, values: dict[str, Any], progress: Progress, place: _Place, *, last: bool
    ) -> None:
        texts = [step.sql or "" for _, _, step in unit.steps if step.active]
        transaction = Transaction(self._resources, unit.connection, texts) if unit.connection and texts else None
        report: list[dict[str, Any]] = []
        finished: dict[str, Any] = {}
        is_due = any(step.active and identity not in progress.finished for _, identity, step in unit.steps)
        announce, is_final = progress.before_effect if is_due else None, not (transaction and transaction.can_roll_back)
        try:
            async with transaction or nullcontext():
                if announce and is_final:
                    await announce(transaction, {})
                for label, identity, step in unit.steps:
                    place.label = label
                    if identity in progress.finished:
                        result, kept = unpack(progress.finished[identity]["result"]), {"earlier": True}
                    else:
                        result, kept = await self._step(step, values, transaction)
                        if "skipped" not in kept:
                            with suppress(SecretError):  # Such a step, a login for example, is repeated instead.
                                finished[identity] = {"result": pack(result) if step.save else None}
                    report.append({"step": label, **kept})
                    if step.save:
                        values[step.save.lower()] = result
                if announce and not is_final:
                    await announce(transaction, finished)
        finally:
            # Also when a stop has come during the commit.
            if transaction.committed if transaction else len(report) == len(unit.steps):
                progress.report += report
                progress.finished |= finished
                if finished and progress.store and not last:
                    await progress.store()

    async def _step(self, step: Step, values: Values, transaction: Transaction | None) -> Outcome:
        if not step.active or (step.condition and not fill(step.condition, values)):
            return None, {"skipped": True}
        parameters = fill(step.parameters, values)
        if step.sql and transaction:
            return await _execute(transaction, step.sql, {**values, **by_name(parameters)}, whole=bool(step.save))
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


async def _execute(transaction: Transaction, sql: str, values: Values, *, whole: bool) -> Outcome:
    result = await transaction.execute(sql, values)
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
