"""Durable steps: what a run stores as it goes, so that the run which takes up its work does not repeat it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from differ.jobs.contract import TAKEN_AWAY, Context, JobError
from differ.jobs.stopping import finishing
from differ.state import records, steps
from differ.state.errors import OutageError
from differ.state.records import Record

_TIME_TO_STORE = 2


async def load(context: Context) -> dict[str, Any]:
    """The steps that were stored before this run's server was lost, or by the runs that it tries again."""
    run = context.run
    return await context.state.read(steps.load, run) if run.resumes or run.crashes else {}


async def save(context: Context, values: Mapping[str, Any], outcomes: Sequence[Record] = ()) -> None:
    """Store steps by name, together with the outcomes of records. While the state is away it waits.

    Raises JobError if another server has taken the run over, so that this one does no more of its work.
    """
    tries = 0

    def store(db: sa.Connection) -> bool:
        nonlocal tries
        # Committed already, if this is a second try after a lost reply.
        if (tries := tries + 1) > 1 and values.items() <= steps.load(db, context.run).items():
            return True
        if ours := steps.save(db, context.run, values):
            records.add(db, context.run.id, outcomes)
        return ours

    await _stored(context, store)


async def while_ours(context: Context, write: Callable[[sa.Connection], None]) -> None:
    """Call `write` in a transaction, unless another server has taken the run over, which raises JobError.

    While the state is away it waits, so `write` may be called again after a lost reply.
    """

    def store(db: sa.Connection) -> bool:
        if ours := steps.save(db, context.run, {}):
            write(db)
        return ours

    await _stored(context, store)


async def _stored(context: Context, store: Callable[[sa.Connection], bool]) -> None:
    while True:
        try:
            if await finishing(context.state.write(store), lambda: _TIME_TO_STORE):
                return
            raise JobError(TAKEN_AWAY)
        except OutageError:
            if context.stop.requested:
                raise
            await context.clock.sleep(0.5)


def labels_of(report: Sequence[Mapping[str, Any]]) -> list[str | int]:
    """The names or numbers of the steps that took effect, given what each step did."""
    return [each["step"] for each in report if "skipped" not in each]


def that_stay(labels: Sequence[str | int]) -> str:
    """Such as: steps 1, 2 and tidy stay done."""
    if len(labels) < 2:
        return f"step {labels[0]} stays done" if labels else "no step had finished"
    return f"steps {', '.join(map(str, labels[:-1]))} and {labels[-1]} stay done"
