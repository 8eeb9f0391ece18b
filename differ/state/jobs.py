"""What the servers have agreed about each job: which definition is current, and its last instant fired."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from differ.state.schema import Instant, Json, insert, metadata, upsert

ABSENT = ""
"""The digest of a job that is not in the files. As the current one, it means that the job is retired."""

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("type", sa.Text),
    sa.Column("digest", sa.Text),
    sa.Column("superseded", Json),
    sa.Column("schedules", Json),
    sa.Column("fired", Instant),
    sa.Column("retired_at", Instant),
    sa.Column("reconciled_at", Instant),
)


class Timing(NamedTuple):
    """One schedule as it was last published."""

    digest: str
    active: bool
    since: datetime
    """When it was added or last edited. No run before then was missed."""


class Published(NamedTuple):
    name: str
    type: str
    digest: str
    superseded: Sequence[str]
    """The digests that edits have replaced. A server that starts with one of them has old files."""
    schedules: Mapping[str, Timing]
    fired: datetime | None
    """The last instant fired. It outlasts pruning, so that no instant fires twice."""
    retired_at: datetime | None


def load(db: sa.Connection) -> dict[str, Published]:
    found = {}
    published = sa.select(*(jobs.c[name] for name in Published._fields))
    for name, type_, digest, superseded, schedules, fired, retired_at in db.execute(published):
        timings = {key: Timing(each[0], each[1], datetime.fromisoformat(each[2])) for key, each in schedules.items()}
        found[name] = Published(name, type_, digest, superseded, timings, fired, retired_at)
    return found


def publish(db: sa.Connection, changed: Collection[Published]) -> None:
    rows = [{key: value for key, value in job._asdict().items() if key != "fired"} for job in changed]
    upsert(db, jobs, sorted(rows, key=lambda row: row["name"]))


# Always in one order, so that two servers never deadlock.
_LOCK_FOR_FIRING = (
    sa.select(jobs.c.name, jobs.c.digest, jobs.c.fired)
    .where(jobs.c.name.in_(sa.bindparam("names", expanding=True)))
    .order_by(jobs.c.name)
    .with_for_update()
)
_RECONCILED = sa.select(jobs.c.reconciled_at).where(jobs.c.name == sa.bindparam("job"))
_NOTE_FIRED = jobs.update().where(jobs.c.name == sa.bindparam("job")).values(fired=sa.bindparam("instant"))


def lock_for_firing(db: sa.Connection, names: Sequence[str]) -> dict[str, tuple[str, datetime | None]]:
    """Each job's digest and last instant fired. No other server fires these jobs until the transaction ends."""
    return {name: (digest, fired) for name, digest, fired in db.execute(_LOCK_FOR_FIRING, {"names": names})}


def note_fired(db: sa.Connection, fired: Mapping[str, datetime]) -> None:
    if fired:
        db.execute(_NOTE_FIRED, [{"job": name, "instant": instant} for name, instant in fired.items()])


def reconciled_at(db: sa.Connection, name: str) -> datetime | None:
    """When a real-time job last compared every field."""
    found: datetime | None = db.scalar(_RECONCILED, {"job": name})
    return found


def note_reconciled(db: sa.Connection, name: str, type_: str, at: datetime) -> None:
    # A job that has only run in the foreground has no row yet, and no server has published its definition.
    row = {"name": name, "type": type_, "digest": ABSENT, "superseded": [], "schedules": {}, "reconciled_at": at}
    db.execute(insert(db, jobs).values(row).on_conflict_do_update(index_elements=["name"], set_={"reconciled_at": at}))
