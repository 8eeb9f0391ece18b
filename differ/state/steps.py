"""The finished steps of unfinished work, so that the run which resumes it does not repeat them.

A piece of work has the ID of its first run. The same run after a crash, and each retry, share its steps.
"""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from differ.state.run import Run
from differ.state.runs import IS_RUNNING, runs
from differ.state.schema import Json, metadata, upsert

steps = sa.Table(
    "steps",
    metadata,
    sa.Column("work", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", Json),
)

_OF_WORK = steps.c.work == sa.bindparam("first_run")
_LOAD = sa.select(steps.c.name, steps.c.value).where(_OF_WORK)
_FORGET = steps.delete().where(_OF_WORK)
# The lock makes a server that is taking the run over wait until the step is stored.
_STILL_OURS = (
    sa.select(runs.c.id)
    .where(runs.c.id == sa.bindparam("run"), IS_RUNNING, runs.c.server == sa.bindparam("owner"))
    .with_for_update()
)


def load(db: sa.Connection, run: Run) -> dict[str, Any]:
    return dict(db.execute(_LOAD, {"first_run": run.work}).all())


def save(db: sa.Connection, run: Run, values: Mapping[str, Any]) -> bool:
    """Store steps by name. False means that the run has been taken from its server, and nothing was stored."""
    if not db.scalar(_STILL_OURS, {"run": run.id, "owner": run.server}):
        return False
    upsert(db, steps, [{"work": run.work, "name": name, "value": value} for name, value in values.items()])
    return True


def forget(db: sa.Connection, run: Run) -> None:
    db.execute(_FORGET, {"first_run": run.work})


def remove_unused(db: sa.Connection) -> None:
    """Remove the steps of work that has no run left in the history."""
    used = [sa.exists().where(column == steps.c.work) for column in (runs.c.id, runs.c.resumes)]
    db.execute(steps.delete().where(~used[0], ~used[1]))
