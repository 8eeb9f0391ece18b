"""What a person has ticked in the inbox, and approving, declining or ticking off exactly what they then confirmed."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Collection, Set
from datetime import datetime
from typing import Literal, NamedTuple

import sqlalchemy as sa

from differ.engine.runtime import Runtime
from differ.operations import inbox, requests
from differ.operations.errors import ConflictError, NotFoundError, UsageError
from differ.operations.inbox import Filter, Line, Status
from differ.state import audit, problems, unsaved_forms
from differ.state.run import Run

Action = Literal["approve", "decline", "tick-off"]
APPLIES_TO: dict[Action, tuple[Status, ...]] = {
    "approve": ("held", "declined"),
    "decline": ("held",),
    "tick-off": ("review",),
}
SELECTABLE: tuple[Status, ...] = ("held", "declined", "review")

_NONE_SELECTED: dict[Action, str] = {
    "approve": "no held or declined change is selected, so nothing was approved",
    "decline": "no held change is selected, so nothing was declined",
    "tick-off": "no review is selected, so nothing was ticked off",
}
_LAPSED = "what you selected has ended or changed since you saw it, so nothing was done. The list is now up to date"


class Proposal(NamedTuple):
    """An action that waits for a person to confirm it."""

    action: Action
    lines: list[Line]
    """What it would be done to."""
    lapsed: int
    """How many of those that were selected have ended or changed since they were seen."""
    others: int
    """How many of them it does not apply to."""


def _name(user: str, proposal: str = "") -> str:
    return f"selection {proposal} {user}"


async def selected(runtime: Runtime, user: str) -> set[str]:
    """The IDs of the lines that a user has ticked within the last day. Some may have ended since."""
    return set(await runtime.state.read(unsaved_forms.get, _name(user), runtime.clock.now()) or ())


async def change(
    runtime: Runtime, user: str, *, add: Collection[str] = (), remove: Collection[str] | None = ()
) -> None:
    """Take some IDs out of a user's selection, or with None all of them, and then put some in."""

    def write(db: sa.Connection) -> None:
        before = set(unsaved_forms.get(db, _name(user), now) or ())
        if (after := (set() if remove is None else before.difference(remove)).union(add)) != before:
            unsaved_forms.add(db, _name(user), sorted(after), now)

    now = runtime.clock.now()
    await runtime.state.write(write)


async def unchanged(runtime: Runtime, ids: Collection[str]) -> list[Line]:
    """The lines with these IDs. One whose problem has ended or changed has another ID by now, and is left out."""
    return (await inbox.find(runtime, Filter(statuses=SELECTABLE, ids=ids))).lines if ids else []


async def propose(runtime: Runtime, user: str, action: Action, ids: Set[str]) -> str:
    """Note what a person is to be asked to confirm, and give an ID for that. Later ticks do not add to it."""
    lines = await unchanged(runtime, ids)
    if lapsed := ids - {line.id for line in lines}:
        await change(runtime, user, remove=lapsed)
    fitting = [line for line in lines if line.status in APPLIES_TO[action]]
    if not (chosen := [line.id for line in await _without_overtaken(runtime, fitting)]):
        if fitting:
            raise ConflictError("a later change to the same record is held; approve or decline that first")
        raise ConflictError(_LAPSED) if lapsed else UsageError(_NONE_SELECTED[action])
    proposal_id = secrets.token_hex(6)
    content = {"action": action, "ids": chosen, "lapsed": len(lapsed), "others": len(lines) - len(chosen)}
    await runtime.state.write(unsaved_forms.add, _name(user, proposal_id), content, runtime.clock.now())
    return proposal_id


async def _without_overtaken(runtime: Runtime, lines: list[Line]) -> list[Line]:
    """Leave out a declined change whose record also has a hold, since an approval of that key would apply the hold."""
    if not (keys := {line.outline.key for line in lines if line.status == "declined"}):
        return lines
    holds = (await inbox.find(runtime, Filter(statuses=["held"], keys=keys))).lines
    held = {(line.outline.table_id, line.outline.key) for line in holds}
    return [line for line in lines if line.status == "held" or (line.outline.table_id, line.outline.key) not in held]


async def proposal(runtime: Runtime, user: str, proposal_id: str) -> Proposal:
    """A stored proposal, less the lines that have ended or changed since."""
    if not (kept := await runtime.state.read(unsaved_forms.get, _name(user, proposal_id), runtime.clock.now())):
        raise NotFoundError("this confirmation is no longer open; select the records in the inbox again")
    lines = await unchanged(runtime, kept["ids"])
    return Proposal(kept["action"], lines, kept["lapsed"] + len(kept["ids"]) - len(lines), kept["others"])


class Done(NamedTuple):
    action: Action
    asked: int
    runs: list[Run]
    """Those that carry out an approval or a decline, one for each job. They may not have ended."""
    outcomes: Counter[str]
    """What they have done to the records."""


async def carry_out(runtime: Runtime, user: str, proposal_id: str, *, seen: int) -> Done:
    """`seen` is how many lines the person was shown. If there are fewer by now, they have to be asked again."""
    as_of, found = runtime.clock.now(), await proposal(runtime, user, proposal_id)
    if not found.lines or len(found.lines) != seen:
        raise ConflictError("some of these have ended or changed since you opened this page, so nothing was done")
    runs = []
    if found.action == "tick-off":
        await runtime.state.write(_tick_off, found.lines, user, as_of)
    else:
        keys = defaultdict(list)
        for item in await inbox.items(runtime, found.lines):
            keys[item.job].append(item.problem.key)
        for job, some in keys.items():
            approve = found.action == "approve"
            runs.append(await requests.decide(runtime, job, approve=approve, by=user, as_of=as_of, keys=some))
    await change(runtime, user, remove=[line.id for line in found.lines])
    runs = [await requests.ended(runtime, run) for run in runs]
    return Done(found.action, len(found.lines), runs, await requests.outcomes(runtime, runs))


def _tick_off(db: sa.Connection, lines: Collection[Line], by: str, now: datetime) -> None:
    """A record's reviews of other causes stay open."""
    alike, ticked = defaultdict(list), defaultdict(list)
    for line in lines:
        alike[line.outline.table_id, line.outline.cause].append(line.outline.key)
        ticked[line.jobs[0].name].append(line.jobs[0].qualified(line.outline.key))
    for (table_id, cause), keys in alike.items():
        problems.tick_off(db, problems.Listing(table_id), keys, by, now, cause=cause, as_of=now)
    for job, keys in ticked.items():
        audit.add(db, now, by, "review", job, " ".join(dict.fromkeys(keys)))
