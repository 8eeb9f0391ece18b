"""One record's history in a target table, across all the jobs that write it."""

import heapq
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice, starmap
from typing import Any, NamedTuple

import sqlalchemy as sa

from differ.state import changesets
from differ.state.records import records, storable
from differ.state.runs import runs
from importer.report import FieldChange

RUN = (sa.func.coalesce(runs.c.started_at, runs.c.scheduled_for), runs.c.id, runs.c.job, runs.c.requested_by)
"""The columns with which a `Change` begins."""


class Change(NamedTuple):
    """One thing that a run did to the record, or found about it."""

    at: datetime
    run: str
    job: str
    requested_by: str | None
    action: str
    reason: str | None
    fields: Sequence[FieldChange]

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"at": self.at.isoformat(), "fields": [each._asdict() for each in self.fields]}


def of_record(db: sa.Connection, table_id: str, key: str, limit: int) -> list[Change]:
    """Newest first."""
    both = (_set_aside(db, table_id, key, limit), _in_changesets(db, table_id, key, limit))
    return list(islice(heapq.merge(*both, key=lambda change: change.at, reverse=True), limit))


def _set_aside(db: sa.Connection, table_id: str, key: str, limit: int) -> list[Change]:
    query = (
        sa.select(*RUN, records.c.outcome, records.c.message, records.c.fields)
        .join_from(records, runs, runs.c.id == records.c.run_id)
        .where(records.c.subject == table_id, records.c.key == storable(key))
        .order_by(records.c.id.desc())
        .limit(limit)
    )
    return [Change._make((*row[:-1], list(starmap(FieldChange, row.fields or ())))) for row in db.execute(query)]


def _in_changesets(db: sa.Connection, table_id: str, key: str, limit: int) -> Iterator[Change]:
    for run_id, entries in changesets.with_key(db, table_id, key, limit):
        for run in db.execute(sa.select(*RUN).where(runs.c.id == run_id)).all():
            yield from (Change._make((*run, entry.action, entry.reason, entry.fields)) for entry in reversed(entries))
