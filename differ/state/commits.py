"""A sync's commit to its target, and the baselines that it brings.

The target and the state cannot commit together. So a commit is stored first, with its changesets, its baselines, its
reviews and its change events. One transaction then confirms it, which makes all of those count, or takes them all away.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

import orjson
import sqlalchemy as sa

from differ.state import deltas, guard_counts, outbox, problem_rows, problems
from differ.state.changesets import changesets, commits
from differ.state.run import RUNNING, new_id
from differ.state.runs import runs
from differ.state.schema import Serial, metadata, to_json, upsert
from importer.memory import RESTORED, Commit
from importer.problems import ProblemId, Update
from importer.report import Counts

baselines = sa.Table(
    "baselines",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("table_id", sa.Text),
    sa.Column("commit_id", sa.Text),
    sa.Column("replaces", sa.Boolean),
    sa.Column("data", sa.LargeBinary),
)

# Spelled out, since a database uses a partial index only for a condition that it can read in the statement.
_IS_UNCONFIRMED = sa.text("not confirmed")
_UNCONFIRMED = sa.select(commits.c.id, commits.c.receipt).where(
    _IS_UNCONFIRMED, commits.c.table_id == sa.bindparam("table")
)
_BASELINE_COMMITS = (
    sa.select(baselines.c.commit_id)
    .where(
        baselines.c.table_id == sa.bindparam("table"),
        baselines.c.commit_id.not_in(sa.select(commits.c.id).where(_IS_UNCONFIRMED)),
    )
    .order_by(baselines.c.id)
)


def store(db: sa.Connection, table_id: str, commit: Commit, now: datetime) -> None:
    (opened, ended), counted = commit.problems, commit.counted
    effects = [now, list(map(problem_rows.encode, opened)), ended, counted] if opened or ended or counted else None
    upsert(
        db,
        commits,
        [
            {
                "id": commit.id,
                "table_id": table_id,
                "receipt": commit.receipt,
                "counts": commit.counts,
                "confirmed": False,
                "effects": effects and to_json(effects).encode(),
            }
        ],
    )
    for file in commit.baselines:
        db.execute(
            baselines.insert(),
            {"table_id": table_id, "commit_id": commit.id, "replaces": commit.replaces_baselines, "data": file},
        )


def unconfirmed(db: sa.Connection, table_id: str) -> dict[str, str | None]:
    """The receipts of a table's unconfirmed commits, by ID."""
    return dict(db.execute(_UNCONFIRMED, {"table": table_id}).all())


def abandoned(db: sa.Connection) -> set[str]:
    """The tables that have an unconfirmed commit of a run that is no longer running."""
    ended = ~sa.exists().where(runs.c.id == commits.c.run_id, runs.c.status.in_(RUNNING))
    return set(db.scalars(sa.select(commits.c.table_id).where(_IS_UNCONFIRMED, commits.c.run_id.is_not(None), ended)))


def confirm(db: sa.Connection, table_id: str, commit_id: str, *, committed: bool) -> None:
    """Make a stored commit count, or remove it if the target rolled back. Only the first call has an effect."""
    waiting = (commits.c.id == commit_id, ~commits.c.confirmed)
    statement = (
        commits.update().where(*waiting).values(confirmed=True, receipt=None)
        if committed
        else commits.delete().where(*waiting)
    )
    if not (row := db.execute(statement.returning(commits.c.run_id, commits.c.effects)).first()):
        return
    outbox.release(db, commit_id, committed=committed)
    of_table = baselines.c.table_id == table_id
    if committed:
        deltas.add(db, row.run_id, commit_id)
        if row.effects:
            _take_effect(db, table_id, row.effects)
            db.execute(commits.update().where(commits.c.id == commit_id).values(effects=None))
        first = sa.select(sa.func.min(baselines.c.id)).where(
            of_table, baselines.c.commit_id == commit_id, baselines.c.replaces
        )
        db.execute(baselines.delete().where(of_table, baselines.c.id < first.scalar_subquery()))
    else:
        db.execute(baselines.delete().where(of_table, baselines.c.commit_id == commit_id))
        db.execute(changesets.delete().where(changesets.c.run_id == row.run_id, changesets.c.commit_id == commit_id))
    run = db.execute(sa.select(runs.c.status, runs.c.counts, runs.c.message).where(runs.c.id == row.run_id)).first()
    if not run:
        db.execute(commits.delete().where(commits.c.id == commit_id))
        return
    message = run.message
    if run.status in ("failed", "stopped"):
        fate = "committed" if committed else "did not commit"
        message = f"{(message or '').rstrip('.')}. The target has since shown that it {fate} the run's changes."
    counts = asdict(Counts()) | run.counts | committed_by(db, row.run_id)
    db.execute(runs.update().where(runs.c.id == row.run_id).values(counts=counts, message=message))


def _take_effect(db: sa.Connection, table_id: str, effects: bytes) -> None:
    at, opened, ended, counted = orjson.loads(effects)
    change = Update(list(map(problem_rows.decode, opened)), list(map(ProblemId._make, ended)))
    problems.update(db, table_id, change, now := datetime.fromisoformat(at))
    if counted:
        guard_counts.add(db, table_id, counted, now)


def doubt_baselines(db: sa.Connection) -> None:
    """Note that the state has just been restored from a backup, so that runs since then may have moved any baseline."""
    for table_id in db.scalars(sa.select(baselines.c.table_id).distinct()).all():
        row = {"table_id": table_id, "commit_id": new_id(), "replaces": False, "data": RESTORED}
        db.execute(baselines.insert(), row)


def committed_by(db: sa.Connection, run_id: str) -> dict[str, int]:
    """The records that a run inserted, updated and removed. It has several commits if it was repeated."""
    total: Counter[str] = Counter()
    for counts in db.scalars(sa.select(commits.c.counts).where(commits.c.run_id == run_id, commits.c.confirmed)):
        total.update(counts)
    return dict(total)


def baseline_commits(db: sa.Connection, table_id: str) -> list[str]:
    """The commits whose baselines count, oldest first."""
    return list(dict.fromkeys(db.scalars(_BASELINE_COMMITS, {"table": table_id})))


def baseline_files(db: sa.Connection, table_id: str, commit_ids: Sequence[str]) -> Sequence[bytes]:
    wanted = (baselines.c.table_id == table_id, baselines.c.commit_id.in_(commit_ids))
    return db.scalars(sa.select(baselines.c.data).where(*wanted).order_by(baselines.c.id)).all()
