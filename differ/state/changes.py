"""One record's history in a target table, across all the jobs that write it."""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import starmap
from typing import NamedTuple

import sqlalchemy as sa

from differ.state.bulk import among
from differ.state.records import Encoded, records, storable
from differ.state.runs import runs
from importer.report import FieldChange


class Change(NamedTuple):
    """One thing that a run did to the record, or found about it."""

    at: datetime
    run: str
    job: str
    requested_by: str | None
    action: str
    reason: str | None
    fields: Sequence[FieldChange]


def of_record(db: sa.Connection, subject: str, key: str, limit: int) -> list[Change]:
    """Newest first."""
    run = (runs.c.started_at, runs.c.id, runs.c.job, runs.c.requested_by)
    query = (
        sa.select(*run, records.c.outcome, records.c.message, records.c.fields)
        .join_from(records, runs, runs.c.id == records.c.run_id)
        .where(records.c.subject == subject, records.c.key == storable(key))
        .order_by(records.c.id.desc())
        .limit(limit)
    )
    return [Change._make((*row[:-1], list(starmap(FieldChange, row.fields or ())))) for row in db.execute(query)]


def latest(db: sa.Connection, subject: str, keys: Collection[str]) -> set[Encoded]:
    """For each key, all that was stored about it by the last run that stored anything."""
    last = records.alias("last")
    last_run = (
        sa.select(last.c.run_id)
        .where(last.c.subject == subject, last.c.key == records.c.key)
        .order_by(last.c.id.desc())
        .limit(1)
    )
    query = sa.select(records.c.key, records.c.outcome, records.c.message, sa.type_coerce(records.c.fields, sa.Text))
    query = query.where(
        records.c.subject == subject,
        among(db, records.c.key, map(storable, keys)),
        records.c.run_id == last_run.scalar_subquery(),
    )
    return {(key, outcome, message, fields) for key, outcome, message, fields in db.execute(query)}
