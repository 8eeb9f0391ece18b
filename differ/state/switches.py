"""What `enable` and `disable` have said, over what the files say."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from differ.state.schema import Instant, metadata, upsert

WHOLE_JOB = ""
"""In place of a schedule's name."""

switches = sa.Table(
    "switches",
    metadata,
    sa.Column("job", sa.Text, primary_key=True),
    sa.Column("schedule", sa.Text, primary_key=True),
    sa.Column("active", sa.Boolean),
    sa.Column("declared", sa.Boolean),
    sa.Column("until", Instant),
    sa.Column("at", Instant),
    sa.Column("who", sa.Text),
)


class Switch(NamedTuple):
    job: str
    schedule: str
    active: bool
    declared: bool
    """What the file's `active` said at the time. Once it says otherwise, the switch has lapsed."""
    until: datetime | None
    """It is off before this, and `active` from then on."""
    at: datetime
    who: str


def load(db: sa.Connection) -> dict[str, dict[str, Switch]]:
    """By job, then by schedule."""
    found: dict[str, dict[str, Switch]] = {}
    for row in db.execute(switches.select()):
        found.setdefault(row.job, {})[row.schedule] = Switch(*row)
    return found


def put(db: sa.Connection, switch: Switch) -> None:
    upsert(db, switches, [switch._asdict()])


def remove(db: sa.Connection, job: str, schedule: str | None = None) -> None:
    statement = switches.delete().where(switches.c.job == job)
    db.execute(statement if schedule is None else statement.where(switches.c.schedule == schedule))
