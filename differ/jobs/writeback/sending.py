"""Runs the workflow for an edit, at most once.

An edit is stored as `sending` just before a step that cannot be taken back. It is tried again only where it is
certain that the step had no effect. Otherwise it waits for the source to show it, like any that was sent.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import httpx
import orjson

from differ.jobs.contract import Context, JobError
from differ.jobs.outages import causes
from differ.jobs.stopping import finishing
from differ.jobs.transactions import TIME_TO_ASK, Transaction, was_committed
from differ.jobs.workflow.progress import Progress, SecretError, pack, unpack
from differ.jobs.workflow.runner import Runner, origin
from differ.jobs.writeback.definition import WritebackDefinition
from differ.jobs.writeback.memory import StoredEdits
from differ.notify.errors import DeliveryError
from differ.state.records import Record
from importer.databases.postgresql.commits import Ticket
from importer.errors import BusyError, UnavailableError
from importer.problems import covers
from importer.writeback.edits import Edit
from importer.writeback.finding import Found

Fate = Literal["denied", "not taken", "unknown"]

_NOT_TAKEN = (401, 403, 408, 429, 503)
"""HTTP statuses which mean that the server has not acted on the edit, so that it can be sent again."""
_FROM_A_GATEWAY = (502, 504)
_CUT_SHORT = "It may not have arrived, since its workflow was cut short."


class Sender:
    def __init__(self, job: WritebackDefinition, context: Context, edits: StoredEdits, runner: Runner) -> None:
        self._job, self._context, self._edits, self._runner = job, context, edits, runner
        self.sent: list[Edit] = []
        self.denied: list[Edit] = []
        self.locked = 0
        """How many edits are left for the next run, because their rows are locked in the source."""

    async def take_over(self, running: Collection[str]) -> None:
        """Find out what became of the edits that a run was sending when it ended, and finish their workflows."""
        job = self._job
        for edit in await self._edits.load():
            is_ours = covers(job.terms, edit.term) and covers(job.campuses, edit.campus)
            if not is_ours or edit.owner != job.sent_fields.owner or edit.run in running:
                continue
            if edit.status == "sending":
                await self._edits.replace([(edit, edit := await self._as_it_ended(edit))])
            if edit.status == "waiting" and edit.progress.get("finished") and edit.progress.get("values"):
                await self._finishing(edit, unpack(edit.progress["values"]))

    async def _as_it_ended(self, edit: Edit) -> Edit:
        progress = dict(edit.progress)
        commit, committed = progress.pop("commit", None), None
        if commit and commit["connection"] in self._context.databases:
            database = self._context.databases[commit["connection"]]
            committed = await was_committed(database, Ticket(*commit["ticket"]), TIME_TO_ASK)
        if committed is None:
            return replace(edit, status="sent", reason=_CUT_SHORT, progress={})
        progress["finished"] = progress["finished"] | (commit["finished"] if committed else {})
        return replace(edit, status="waiting", progress=progress)

    async def send(self, found: Found) -> None:
        """Raises `JobError` if the source cannot be reached, so that the other edits wait too."""
        old = {"old": dict(found.source)} | {f"old_{name}": value for name, value in found.source.items()}
        await self._finishing(found.edit, {"key": found.edit.key, **old, **found.source, **found.local})

    async def _finishing(self, edit: Edit, values: Mapping[str, Any]) -> None:
        await finishing(self._send(edit, values), self._context.stop.seconds_left)

    async def _send(self, edit: Edit, values: Mapping[str, Any]) -> None:
        context, run = self._context, self._context.run
        attempt = _Attempt(context, self._edits, edit, values)
        given = origin(context, run.job, run.id, run.schedules) | self._job.values(context) | dict(values)
        try:
            await self._runner.run(self._job.loaded, given, attempt.progress)
        except JobError as error:
            fate = attempt.fate(error)
            if fate == "denied":
                reason = f"{str(error)[:1].upper()}{str(error)[1:].rstrip('.')}."
                await attempt.store(Record(edit.key, "failed", edit.fields, str(error)), status="denied", reason=reason)
                self.denied.append(edit)
            elif fate == "unknown":
                await attempt.store(
                    Record(edit.key, "failed", edit.fields, str(error)), status="sent", reason=_CUT_SHORT
                )
                raise JobError(f"{error}. The edit of {edit.key} may have arrived, so it is not sent again") from error
            else:
                await attempt.store(status="waiting")
                if not any(isinstance(cause, BusyError) for cause in causes(error)):
                    raise
                self.locked += 1
        else:
            await attempt.store(Record(edit.key, "sent", edit.fields), status="sent")
            self.sent.append(edit)
            context.counts["updated"] = len({each.key for each in self.sent})


class _Attempt:
    """Stores how far one run of the workflow has got."""

    def __init__(self, context: Context, edits: StoredEdits, edit: Edit, values: Mapping[str, Any]) -> None:
        self._context, self._edits, self._edit = context, edits, edit
        self._values = None
        with suppress(SecretError):
            self._values = pack(values)
        self._transaction: Transaction | None = None
        self.progress = Progress(dict(edit.progress.get("finished", {})), self._between_steps, self._before_effect)

    async def store(self, *outcomes: Record, commit: Mapping[str, Any] | None = None, **changes: Any) -> None:
        finished, progress = self.progress.finished, {}
        if changes["status"] != "sent" and (finished or commit):
            # Through JSON, so that it compares equal to what is read back from the state.
            progress = orjson.loads(orjson.dumps({"finished": finished, "values": self._values, "commit": commit}))
        now, run = self._context.clock.now().timestamp(), self._context.run.id
        after = replace(self._edit, progress=progress, at=now, run=run, **changes)
        await self._edits.replace([(self._edit, after)], outcomes)
        self._edit = after

    async def _between_steps(self) -> None:
        await self.store(status="waiting")

    async def _before_effect(self, transaction: Transaction | None, finished: Mapping[str, Any]) -> None:
        self._transaction, commit = transaction, None
        if transaction and transaction.can_roll_back and transaction.ticket:
            commit = {"connection": transaction.connection, "ticket": list(transaction.ticket), "finished": finished}
        await self.store(status="sending", commit=commit)

    def fate(self, error: JobError) -> Fate:
        """What a failure says of the step that was under way."""
        chain, transaction = list(causes(error)), self._transaction
        status = next((each.status for each in chain if isinstance(each, DeliveryError)), None)
        if status:
            return "not taken" if status in _NOT_TAKEN else "unknown" if status in _FROM_A_GATEWAY else "denied"
        if not any(isinstance(each, UnavailableError | DeliveryError | TimeoutError) for each in chain):
            return "denied"
        unsent = (BusyError, httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, httpx.LocalProtocolError)
        if self._edit.status != "sending" or any(isinstance(each, unsent) for each in chain):
            return "not taken"
        if (
            transaction
            and transaction.committed is False
            and (transaction.can_roll_back or not transaction.begun.is_set())
        ):
            return "not taken"
        return "unknown"
