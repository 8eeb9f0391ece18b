"""The table of runs, and the statements that move a run from one status to the next."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from differ.state import changesets
from differ.state.jobs import jobs
from differ.state.records import records
from differ.state.run import RUNNING, Run, Trigger
from differ.state.schema import Instant, Json, insert, metadata
from differ.state.servers import servers

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("job", sa.Text),
    sa.Column("type", sa.Text),
    sa.Column("status", sa.Text),
    sa.Column("trigger", sa.Text),
    sa.Column("schedules", Json),
    sa.Column("requested_by", sa.Text),
    sa.Column("server", sa.Text),
    sa.Column("scheduled_for", Instant),
    sa.Column("started_at", Instant),
    sa.Column("finished_at", Instant),
    sa.Column("parameters", Json),
    sa.Column("options", Json),
    sa.Column("counts", Json),
    sa.Column("message", sa.Text),
    sa.Column("result", Json),
    sa.Column("progress", Json),
    sa.Column("idle", sa.Boolean),
    sa.Column("parent", sa.Text),
    sa.Column("retry", sa.Integer),
    sa.Column("crashes", sa.Integer),
    sa.Column("deliver_at", Instant),
    sa.Column("kind", sa.Text),
    sa.Column("resumes", sa.Text),
)

_NAMES = [field.name for field in fields(Run)]
_STORED = [*_NAMES, "kind"]

# Spelled out, since a database uses a partial index only for a condition that it can read in the statement.
IS_RUNNING = sa.text(f"status in {RUNNING!r}")

# Every run executes these, and building a statement costs more than running it.
_BY_ID = runs.c.id == sa.bindparam("run")
_GET = runs.select().where(_BY_ID)
_BUSY = sa.select(runs.c.job).where(IS_RUNNING)
_BUSY_WITH = sa.select(runs.c.id).where(IS_RUNNING, runs.c.job == sa.bindparam("name"))
_OTHER = runs.alias("other")
_TO_BEGIN = sa.select(
    runs,
    sa.select(jobs.c.digest).where(jobs.c.name == runs.c.job).scalar_subquery().label("digest"),
    sa.exists().where(IS_RUNNING, _OTHER.c.job == runs.c.job).label("busy"),
).where(_BY_ID)
_QUEUED = runs.update().where(_BY_ID, runs.c.status == "scheduled")
_OVERTAKEN = sa.exists().where(
    runs.c.trigger == "schedule",
    runs.c.crashes == 0,
    _OTHER.c.job == runs.c.job,
    _OTHER.c.scheduled_for > runs.c.scheduled_for,
    _OTHER.c.trigger == "schedule",
    _OTHER.c.started_at.is_not(None),
)
_CLAIM = _QUEUED.where(sa.exists().where(servers.c.id == sa.bindparam("owner")), ~_OVERTAKEN)
_OWNED = runs.update().where(_BY_ID, IS_RUNNING, runs.c.server == sa.bindparam("owner"))
_PROCESSING = _OWNED.where(runs.c.status == "processing")
_HAND_OVER = (
    runs.update()
    .where(runs.c.id.in_(sa.bindparam("ids", expanding=True)), runs.c.deliver_at <= sa.bindparam("now"))
    .values(deliver_at=None)
    .returning(runs.c.id)
)
_STATUSES = sa.select(runs.c.id, runs.c.status, runs.c.message).where(
    IS_RUNNING, runs.c.server == sa.bindparam("owner")
)
_DUE = (
    runs.select()
    .where(runs.c.deliver_at.is_not(None), runs.c.deliver_at <= sa.bindparam("now"))
    .order_by(runs.c.deliver_at)
)


def _run(row: sa.RowMapping) -> Run:
    return Run(**{name: row[name] for name in _NAMES})


def fetch(db: sa.Connection, statement: sa.Executable, parameters: dict[str, Any] | None = None) -> list[Run]:
    """The runs that a statement returns whole."""
    return [_run(row) for row in db.execute(statement, parameters).mappings()]


def get(db: sa.Connection, run_id: str) -> Run | None:
    return next(iter(fetch(db, _GET, {"run": run_id})), None)


def to_begin(db: sa.Connection, run_id: str) -> tuple[Run | None, str | None, bool]:
    """A run, the digest of its job's current definition, and whether that job is busy, all in one statement."""
    row = db.execute(_TO_BEGIN, {"run": run_id}).mappings().first()
    return (_run(row), row["digest"], row["busy"]) if row else (None, None, False)


def add(db: sa.Connection, new: Sequence[Run]) -> list[Run]:
    """Store runs, and return those that no unique index refused."""
    if not new:
        return []
    statement = insert(db, runs).on_conflict_do_nothing().returning(runs.c.id)
    stored = set(db.scalars(statement, [{name: getattr(run, name) for name in _STORED} for run in new]))
    return [run for run in new if run.id in stored]


def busy_jobs(db: sa.Connection) -> set[str]:
    return set(db.scalars(_BUSY))


def running_id(db: sa.Connection, job: str) -> str | None:
    return db.execute(_BUSY_WITH, {"name": job}).scalar_one_or_none()


def running(db: sa.Connection) -> list[Run]:
    return fetch(db, runs.select().where(IS_RUNNING))


def queued(db: sa.Connection) -> list[Run]:
    return fetch(db, runs.select().where(runs.c.status == "scheduled").order_by(runs.c.scheduled_for))


def statuses_on(db: sa.Connection, server: str) -> dict[str, tuple[str, str | None]]:
    """The status and message of each run that a server is running."""
    return {run_id: (status, message) for run_id, status, message in db.execute(_STATUSES, {"owner": server})}


def orphans(db: sa.Connection) -> list[Run]:
    """The running runs whose server is gone."""
    return fetch(db, runs.select().where(IS_RUNNING, ~sa.exists().where(servers.c.id == runs.c.server)))


def ready(db: sa.Connection, now: datetime) -> list[Run]:
    """The runs that should be handed to the queue now. A run that `waits` does so while its job has another."""
    due = fetch(db, _DUE, {"now": now})
    taken = busy_jobs(db) if any(run.waits for run in due) else set()
    found = []
    for run in sorted(due, key=lambda run: run.scheduled_for):
        if not (run.waits and run.job in taken):
            found.append(run)
            taken.add(run.job)
    return found


def waiting(db: sa.Connection, job: str, trigger: Trigger) -> list[Run]:
    """The queued runs of a job that have that trigger."""
    return fetch(db, runs.select().where(runs.c.job == job, runs.c.status == "scheduled", runs.c.trigger == trigger))


def waiting_repeats(db: sa.Connection, run: Run) -> list[Run]:
    """The queued runs that would repeat a run's work unasked, after a failure, a shutdown or the loss of a server."""
    unasked = (runs.c.crashes > 0) | ((runs.c.trigger == "retry") & runs.c.requested_by.is_(None))
    found = fetch(db, runs.select().where(runs.c.job == run.job, runs.c.status == "scheduled", unasked))
    return [each for each in found if run.covers(each)]


def hand_over(db: sa.Connection, run_ids: Collection[str], now: datetime) -> set[str]:
    """Note that the queue has these due runs, and return those that no other server got to first."""
    return set(db.scalars(_HAND_OVER, {"ids": list(run_ids), "now": now})) if run_ids else set()


def put_back(db: sa.Connection, at: datetime, run_id: str | None = None) -> None:
    """Have a run that the queue was given, and that has not started, handed to it again. Or all such runs."""
    statement = runs.update().where(runs.c.status == "scheduled", runs.c.deliver_at.is_(None)).values(deliver_at=at)
    db.execute(statement.where(runs.c.id == run_id) if run_id else statement)


def is_overtaken(db: sa.Connection, run_id: str) -> bool:
    """Whether a run is a scheduled instant that has never begun, while a later instant of its job has."""
    return db.scalar(sa.select(runs.c.id).where(_BY_ID, _OVERTAKEN), {"run": run_id}) is not None


def claim(db: sa.Connection, run_id: str, server: str, now: datetime) -> bool:
    """Start a queued run that is not overtaken, on a live server. Raises IntegrityError if its job has become busy."""
    changes = {"status": "processing", "server": server, "started_at": now, "deliver_at": None}
    return db.execute(_CLAIM, {"run": run_id, "owner": server, **changes}).rowcount == 1


def change_queued(db: sa.Connection, run_id: str, **changes: Any) -> bool:
    """Change a run if it has not started."""
    return db.execute(_QUEUED, {"run": run_id, **changes}).rowcount == 1


def end_queued(db: sa.Connection, run: Run) -> bool:
    """Record that a run will not start, if it has not."""
    changes = {"status": run.status, "finished_at": run.finished_at, "message": run.message, "deliver_at": None}
    if run.finished_at and run.trigger != "schedule":
        # The history is in the order of this time, and a run that was due next month would head it until then.
        changes["scheduled_for"] = min(run.scheduled_for, run.finished_at)
    return change_queued(db, run.id, **changes)


def end_running(db: sa.Connection, run: Run, *, unless_stopping: bool = False) -> bool:
    """Record a run's end, if it is still running on the same server."""
    ended = ("status", "started_at", "finished_at", "counts", "message", "result", "idle", "crashes")
    changes = {"run": run.id, "owner": run.server, "progress": None} | {name: getattr(run, name) for name in ended}
    return db.execute(_PROCESSING if unless_stopping else _OWNED, changes).rowcount == 1


def requeue(db: sa.Connection, orphan: Run, message: str, now: datetime) -> bool:
    """Queue again a run whose server was lost, unless a person has just stopped it."""
    fresh = {"status": "scheduled", "server": None, "started_at": None, "progress": None, "deliver_at": now}
    changes = {"run": orphan.id, "owner": orphan.server, "crashes": orphan.crashes + 1, "message": message}
    return db.execute(_PROCESSING, changes | fresh).rowcount == 1


def change_running(db: sa.Connection, run: Run, **changes: Any) -> bool:
    """Change a run if it is still running on the same server, so that a server which has lost it changes nothing."""
    return db.execute(_OWNED, {"run": run.id, "owner": run.server, **changes}).rowcount == 1


def note_progress(db: sa.Connection, server: str, progress: Mapping[str, Any]) -> None:
    """Store how far each of a server's runs has got, by its ID."""
    db.execute(_OWNED, [{"run": run_id, "owner": server, "progress": each} for run_id, each in progress.items()])


def delete(db: sa.Connection, run_ids: Sequence[str]) -> None:
    """Remove up to a few thousand runs, with their records."""
    db.execute(records.delete().where(records.c.run_id.in_(run_ids)))
    changesets.delete(db, run_ids)
    db.execute(runs.delete().where(runs.c.id.in_(run_ids)))
