"""What each run did to each record, for every job type."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from differ.state import standing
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


Encoded = tuple[str, str, str | None, str | None]
"""An outcome as it is stored: key, outcome, message and fields."""


def storable(text: str) -> str:
    """PostgreSQL's text cannot hold the NUL for which a record may have been rejected."""
    return text.replace("\0", "\\0")


def encode(outcomes: Iterable[tuple[str, str, Sequence[Any], str | None]]) -> list[Encoded]:
    return [
        (storable(key), outcome, message and storable(message), to_json([*map(tuple, fields)]) if fields else None)
        for key, outcome, fields, message in outcomes
    ]


def add(
    db: sa.Connection,
    run_id: str,
    outcomes: Iterable[tuple[str, str, Sequence[Any], str | None]],
    subject: str | None = None,
) -> None:
    """Store outcomes in bulk. Those with a `subject`, such as a target table, can be looked up by key."""
    rows = [(run_id, subject, *row) for row in encode(outcomes)]
    bulk_insert(db, records, ("run_id", "subject", "key", "outcome", "message", "fields"), rows)


def _parts(db: sa.Connection, run_id: str, outcomes: Collection[str] = ()) -> list[sa.Select[*tuple[Any, ...]]]:
    """A run's records are those that it stored, then those that still stood from an earlier run."""
    columns = (records.c[name] for name in ("id", *Record._fields))
    own, carried = sa.select(*columns).where(records.c.run_id == run_id), standing.carried(db, run_id)
    parts = [own] if carried is None else [own, carried]
    return [part.where(part.selected_columns.outcome.in_(outcomes)) if outcomes else part for part in parts]


def of_run(
    db: sa.Connection, run_id: str, outcomes: Collection[str] = (), *, limit: int | None = None, offset: int = 0
) -> list[Record]:
    """A run's records in the order in which they were stored, or only those with the given outcomes."""
    found: list[Record] = []
    for query in _parts(db, run_id, outcomes):
        page = query.order_by("id").limit(None if limit is None else limit - len(found)).offset(offset)
        found += [Record(key, outcome, fields or (), message) for _, key, outcome, fields, message in db.execute(page)]
        if offset:
            offset = 0 if found else offset - db.scalars(sa.select(sa.func.count()).select_from(query.subquery())).one()
    return found


def stream(db: sa.Connection, run_id: str, outcomes: Collection[str] = ()) -> Iterator[Record]:
    """The same as `of_run`, without holding them all in memory."""
    for query in _parts(db, run_id, outcomes):
        rows = db.execute(query.order_by("id").execution_options(yield_per=5000))
        yield from (Record(key, outcome, fields or (), message) for _, key, outcome, fields, message in rows)


def count(db: sa.Connection, run_id: str) -> dict[str, int]:
    """How many of a run's records had each outcome."""
    outcome = sa.union_all(*_parts(db, run_id)).subquery().c.outcome
    return dict(db.execute(sa.select(outcome, sa.func.count()).group_by(outcome)).all())
