"""Who did what."""

from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from differ.engine.runtime import Runtime
from differ.operations import imports
from differ.operations.errors import NotFoundError
from differ.state import audit, records, runs
from differ.state.audit import Action, Filter
from differ.state.records import Record


class ActionDetail(NamedTuple):
    """An action, with some of the records of the run that it started."""

    action: Action
    pruned: bool
    """Whether that run has left the history. The audit keeps the records of an approval."""
    total: int
    records: list[Record]
    labels: Mapping[str, str] = {}


async def actions(runtime: Runtime, wanted: Filter, *, limit: int = 50, offset: int = 0) -> list[Action]:
    """Newest first."""
    return await runtime.state.read(audit.search, wanted, limit=limit, offset=offset)


async def kinds(runtime: Runtime) -> list[str]:
    return sorted(await runtime.state.read(audit.kinds))


async def detail(runtime: Runtime, action_id: int, *, limit: int, offset: int = 0) -> ActionDetail:
    def read(db: sa.Connection) -> ActionDetail:
        if not (action := audit.get(db, action_id)):
            raise NotFoundError(f"the audit has no entry {action_id}")
        if (kept := audit.kept_records(db, action.id)) is not None:
            return ActionDetail(action, True, len(kept), [Record(*each) for each in kept[offset : offset + limit]])
        if not action.run or not runs.get(db, action.run):
            return ActionDetail(action, bool(action.run), 0, [])
        found = records.of_run(db, action.run, limit=limit, offset=offset)
        return ActionDetail(action, False, sum(records.count(db, action.run).values()), found)

    found = await runtime.state.read(read)
    return found._replace(
        labels=await imports.labels_of(runtime, found.action.job, [each.key for each in found.records])
    )
