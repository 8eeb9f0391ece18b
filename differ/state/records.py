"""What each run did to each record, for every job type."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from differ.state.schema import Json, Serial, bulk_insert, metadata, to_json

records = sa.Table(
    "records",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("run_id", sa.Text),
    sa.Column("subject", sa.Text),
    sa.Column("key", sa.Text),
    sa.Column("outcome", sa.Text),
    sa.Column("message", sa.Text),
    sa.Column("fields", Json),
)

ERRORS = ("rejected", "held", "failed")
"""The outcomes that need a look."""


class Record(NamedTuple):
    """One record's outcome. The importer's `Entry` has the same shape, and can be stored as it is."""

    key: str
    outcome: str
    fields: Sequence[Any] = ()
    """Each is (field, old, new, row)."""
    message: str | None = None


def _storable(text: str) -> str:
    """PostgreSQL's text cannot hold the NUL for which a record may have been rejected."""
    return text.replace("\0", "\\0")


def add(
    db: sa.Connection,
    run_id: str,
    outcomes: Iterable[tuple[str, str, Sequence[Any], str | None]],
    subject: str | None = None,
) -> None:
    """Store outcomes in bulk. Those with a `subject`, such as a target table, can be looked up by key."""
    rows = [
        (run_id, subject, _storable(key), outcome, message and _storable(message), to_json(fields) if fields else None)
        for key, outcome, fields, message in outcomes
    ]
    bulk_insert(db, records, ("run_id", "subject", "key", "outcome", "message", "fields"), rows)


def of_run(
    db: sa.Connection, run_id: str, outcomes: Collection[str] = (), *, limit: int | None = None, offset: int = 0
) -> list[Record]:
    """A run's records in the order in which they were stored, or only those with the given outcomes."""
    query = sa.select(records.c.key, records.c.outcome, records.c.fields, records.c.message)
    query = query.where(records.c.run_id == run_id).order_by(records.c.id).limit(limit).offset(offset)
    if outcomes:
        query = query.where(records.c.outcome.in_(outcomes))
    return [Record(key, outcome, fields or (), message) for key, outcome, fields, message in db.execute(query)]


def count(db: sa.Connection, run_id: str) -> dict[str, int]:
    """How many of a run's records had each outcome."""
    query = sa.select(records.c.outcome, sa.func.count()).where(records.c.run_id == run_id).group_by(records.c.outcome)
    return {outcome: number for outcome, number in db.execute(query)}
