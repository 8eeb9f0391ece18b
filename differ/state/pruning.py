"""Finds the history that is no longer to be kept, and removes it a little at a time."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime

import sqlalchemy as sa

from differ.state import problems, steps
from differ.state import runs as runs_table
from differ.state.alerts import alerts
from differ.state.audit import audit
from differ.state.changesets import changesets
from differ.state.deltas import delta_exports
from differ.state.jobs import jobs
from differ.state.labels import labels
from differ.state.open_problems import open_problems
from differ.state.records import ERRORS, records
from differ.state.run import UNFINISHED
from differ.state.runs import runs
from differ.state.schema import microseconds

_FINISHED = runs.c.status.not_in(UNFINISHED)
_DISPENSABLE = runs.c.idle | (runs.c.status == "skipped")
_CHANGED_NOTHING = sa.and_(
    _FINISHED,
    ~_DISPENSABLE,
    ~sa.exists().where(changesets.c.run_id == runs.c.id, changesets.c.table_id.is_not(None)),
    ~sa.exists().where(records.c.run_id == runs.c.id, records.c.outcome.not_in(ERRORS)),
)
"""The runs that were not idle, and yet changed no record. One that did stays until it is old, whatever the counts."""


def older_than(db: sa.Connection, before: datetime, limit: int) -> Sequence[str]:
    """Some of the runs that ended before a time."""
    ended = sa.func.coalesce(runs.c.finished_at, runs.c.scheduled_for) < before
    return db.scalars(sa.select(runs.c.id).where(runs.c.scheduled_for < before, ended, _FINISHED).limit(limit)).all()


def run_counts(db: sa.Connection) -> dict[str, int]:
    """How many runs of each job count towards the limits."""
    counts: Counter[str] = Counter()
    for kind in (_FINISHED & _DISPENSABLE, _CHANGED_NOTHING):
        counts.update(dict(db.execute(sa.select(runs.c.job, sa.func.count()).where(kind).group_by(runs.c.job)).all()))
    return counts


def surplus(db: sa.Connection, names: Collection[str], count: int) -> list[str]:
    """Up to `count` runs to remove, of one job or of all: idle and skipped ones, then repeats, then others.

    The oldest of each kind come first. A job's latest run is never among them, since it says how the job is doing.
    """
    ran = sa.select(runs.c.id).where(_FINISHED, runs.c.status != "skipped").order_by(runs.c.scheduled_for.desc())
    latest = {db.scalar(ran.where(runs.c.job == job).limit(1)) for job in names}
    theirs = runs.c.job.in_(names) if len(names) == 1 else sa.true()
    dispensable = sa.select(runs.c.id).where(theirs, _FINISHED, _DISPENSABLE).order_by(runs.c.scheduled_for)
    found: list[str] = []
    for query in (dispensable, _repeats_first(theirs)):
        if len(found) < count:
            ids = db.scalars(query.limit(count - len(found) + len(latest)))
            found += [run_id for run_id in ids if run_id not in latest]
    return found[:count]


def _repeats_first(theirs: sa.ColumnElement[bool]) -> sa.Select[str]:
    """A repeat is a run with the same outcome as its job's previous one, such as the second tick of an outage."""
    outcome = runs.c.status + sa.func.coalesce(runs.c.message, "") + sa.cast(runs.c.counts, sa.Text)
    before = sa.func.lag(outcome).over(partition_by=runs.c.job, order_by=runs.c.scheduled_for)
    is_news = outcome.is_distinct_from(before).label("is_news")
    worked = sa.select(runs.c.id, is_news).where(theirs, _FINISHED, runs.c.status != "skipped").subquery()
    query = sa.select(runs.c.id).join(worked, worked.c.id == runs.c.id).where(_CHANGED_NOTHING)
    return query.order_by(worked.c.is_news, runs.c.scheduled_for)


def remove(db: sa.Connection, run_ids: Sequence[str], most_records: int) -> tuple[int, bool]:
    """Remove some of these runs' records and, once they are gone, the runs. Returns how many, and if that is all."""
    some = sa.select(records.c.id).where(records.c.run_id.in_(run_ids)).limit(most_records)
    removed = db.execute(records.delete().where(records.c.id.in_(some))).rowcount
    stored = sa.select(changesets.c.id, changesets.c.outcomes).where(changesets.c.run_id.in_(run_ids))
    taken = []
    for changeset, outcomes in db.execute(stored.limit(most_records)).all():
        if removed < most_records:
            taken.append(changeset)
            removed += sum(outcomes.values())
    db.execute(changesets.delete().where(changesets.c.id.in_(taken)))
    if done := removed < most_records:
        runs_table.delete(db, run_ids)
    return removed, done


def remove_leftovers(db: sa.Connection, before: datetime, actions_before: datetime) -> None:
    """Remove old actions, and what is kept about the runs, retired jobs and records that have left the history."""
    db.execute(audit.delete().where(audit.c.at < min(before, actions_before)))
    steps.remove_unused(db)
    retired = sa.select(jobs.c.name).where(jobs.c.retired_at < before)
    db.execute(alerts.delete().where(alerts.c.job.in_(retired)))
    db.execute(delta_exports.delete().where(delta_exports.c.job.in_(retired)))
    db.execute(problems.listings.delete().where(problems.listings.c.job.in_(retired)))
    problems.remove_done(db, before)
    db.execute(labels.delete().where(labels.c.gone_at < before))
    ended = open_problems.c.until < microseconds(before)
    db.execute(open_problems.delete().where(ended | open_problems.c.job.in_(retired)))
