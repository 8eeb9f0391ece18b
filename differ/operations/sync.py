"""One record of a batch or real-time job: its two sides, and its history."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from differ.engine.runtime import Runtime
from differ.jobs.contract import JobError
from differ.jobs.sync.job import SyncJob
from differ.jobs.sync.moves import require_same_server
from differ.jobs.writeback.job import WritebackJob
from differ.operations import records
from differ.state import changes
from differ.state import problems as stored_problems
from differ.state.changes import Change
from differ.state.keys import key_json, qualified
from differ.state.problems import Listing
from importer import keys
from importer.errors import DefinitionError
from importer.report import Explanation


@dataclass(frozen=True, slots=True)
class Story:
    """One record as it is now, with its history."""

    now: Explanation
    history: list[Change]
    """Newest first."""

    def as_json(self) -> dict[str, Any]:
        history = [change.as_json() for change in self.history]
        fields = [view._asdict() for view in self.now.fields]
        return asdict(self.now) | key_json(self.now.key) | {"fields": fields, "history": history}


async def explain(runtime: Runtime, name: str, key: str, *, limit: int = 10, short: bool = False) -> Story:
    """A record on both sides, what a run would do about it, and its last changes by any job.

    People know a section by its CRN, so a `short` key may leave out the term where the job covers only one.
    """
    await require_same_server(importing := await records.sync_job(runtime, name), runtime.resources())
    part, now = await _explained(runtime, _candidates(importing, key, short=short))
    table = part.table_id(runtime.resources())
    history = await runtime.state.read(changes.of_record, table, now.key, max(limit, 1))
    _, rejections = await runtime.state.read(stored_problems.listed, Listing(table), "rejected", keys=[now.key])
    for each in rejections:
        _take_in_refusal(now, each.problem.reason, each.problem.fields)
    if isinstance(job := await records.listing_job(runtime, name), WritebackJob):
        _, held = await runtime.state.read(
            stored_problems.listed, job.listing(runtime.resources()), "held", keys=[now.key]
        )
        for each in held:
            now.status = "held"
            now.reasons.append(f"Its edit waits for approval before it is sent: {each.problem.reason}.")
    now.key = qualified(part.name_in_job, now.key)
    return Story(now, history[:limit])


async def _explained(runtime: Runtime, candidates: Sequence[tuple[SyncJob, str]]) -> tuple[SyncJob, Explanation]:
    """Of the imports that a key may be of, the last that knows the record."""
    found = [(part, await part.updater(runtime.resources()).explain(key)) for part, key in candidates]
    *others, (part, now) = [each for each in found if each[1].status != "unknown"] or found[-1:]
    now.reasons += [f"{qualified(other.name_in_job, its.key)} has the same key." for other, its in others]
    return part, now


def _candidates(job: SyncJob, typed: str, *, short: bool) -> list[tuple[SyncJob, str]]:
    """The imports that a key may be of, each with the whole key there."""
    parts, key = job.parts_for(typed)
    if short and (found := [(part, whole) for part in parts if (whole := _with_term(part, key)) is not None]):
        return found
    try:
        return [(part, key) for part, [key] in job.keys_by_part([typed])]
    except JobError as error:
        raise DefinitionError(str(error)) from None


def _with_term(part: SyncJob, key: str) -> str | None:
    """The key, with the job's only term if it lacks that. None if it then has too few or too many parts."""
    plan, given = part.sync.definition, keys.split(key)
    if plan.term in plan.key and part.terms and len(part.terms) == 1 and len(given) == len(plan.key) - 1:
        given.insert(plan.key.index(plan.term), part.terms[0])
    return keys.join(given) if len(given) == len(keys.names(plan)) else None


async def key_on_record(runtime: Runtime, name: str, short: str) -> str:
    """A key that may lack its term, made whole for the last import that knows it. It reads only the state."""
    candidates = _candidates(await records.sync_job(runtime, name), short, short=True)
    whole = [qualified(part.name_in_job, key) for part, key in candidates]
    return ([key for key in whole if await history(runtime, name, key, limit=1)] or whole)[-1]


async def history(runtime: Runtime, name: str, key: str, *, limit: int, offset: int = 0) -> list[Change]:
    """What any job has done to a record, newest first. It reads only the state."""
    parts, key = (await records.sync_job(runtime, name)).parts_for(key)
    table = parts[-1].table_id(runtime.resources())
    return (await runtime.state.read(changes.of_record, table, key, offset + limit))[offset:]


def _take_in_refusal(now: Explanation, reason: str | None, fields: Sequence[Any] | None) -> None:
    """Show a record as rejected if the target refused it in a run, and the source still has the same values.

    Comparing cannot find that out, since only a write shows what the target's constraints refuse.
    """
    if now.status not in ("differs", "new", "missing") or not fields:
        return
    offered = {(view.field, view.source) for view in now.fields}
    if not now.in_source or all((name, new) in offered for name, _, new, _ in fields if new is not None):
        now.status, now.reasons = "rejected", [f"It is rejected: {reason}.", "Every run tries it again."]


async def codes(runtime: Runtime, name: str) -> tuple[list[str], list[str]]:
    """The terms and the campuses in a job's source."""
    return await codes_of(runtime, await records.sync_job(runtime, name))


async def codes_of(runtime: Runtime, job: SyncJob) -> tuple[list[str], list[str]]:
    found = [await part.updater(runtime.resources()).codes() for part in job.parts]
    return sorted({code for terms, _ in found for code in terms}), sorted({code for _, some in found for code in some})
