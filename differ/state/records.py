"""What each run did to each record, for every job type. A sync's writes and notices are kept in `changesets`."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import sqlalchemy as sa

from differ.state import changesets, open_problems
from differ.state.keys import qualified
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
    sa.Column("import_name", sa.Text),
)

ERRORS = ("rejected", "held", "failed")
"""The outcomes that a person should look at."""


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
    table_id: str | None = None,
    import_name: str | None = None,
) -> None:
    """Store outcomes in bulk. Those of a target table can be looked up by key."""
    rows = [(run_id, table_id, import_name, *row) for row in encode(outcomes)]
    bulk_insert(db, records, ("run_id", "subject", "import_name", "key", "outcome", "message", "fields"), rows)


class _Part(NamedTuple):
    """Some of a run's records: rows of a table, or one changeset."""

    rows: sa.Select[*tuple[Any, ...]] | None = None
    changeset: int = 0
    outcomes: Mapping[str, int] | None = None

    def sizes(self, db: sa.Connection) -> Mapping[str, int]:
        if self.rows is None:
            return self.outcomes or {}
        outcome = self.rows.subquery().c.outcome
        return dict(db.execute(sa.select(outcome, sa.func.count()).group_by(outcome)).all())

    def read(self, db: sa.Connection, offset: int = 0, limit: int | None = None) -> Iterable[Record]:
        if self.rows is None:
            wanted = (entry for entry in changesets.read(db, self.changeset) if entry.action in self.sizes(db))
            page = islice(wanted, offset, None if limit is None else offset + limit)
            name = changesets.import_name(db, self.changeset)
            return (Record(qualified(name, entry.key), *entry[1:]) for entry in page)
        rows = db.execute(self.rows.order_by("id").limit(limit).offset(offset).execution_options(yield_per=5000))
        return (Record(qualified(row.import_name, row.key), row.outcome, row.fields or (), row.message) for row in rows)


def _parts(db: sa.Connection, run_id: str, outcomes: Collection[str] = ()) -> Iterator[_Part]:
    """A run's records are its own rows, then its changesets, then the problems still open from earlier runs."""

    def chosen(query: sa.Select[*tuple[Any, ...]]) -> _Part:
        return _Part(query.where(query.selected_columns.outcome.in_(outcomes)) if outcomes else query)

    columns = (records.c[name] for name in ("id", "import_name", *Record._fields))
    yield chosen(sa.select(*columns).where(records.c.run_id == run_id))
    for changeset, counts in changesets.of_run(db, run_id):
        if wanted := {outcome: count for outcome, count in counts.items() if not outcomes or outcome in outcomes}:
            yield _Part(None, changeset, wanted)
    if (carried := open_problems.carried(db, run_id)) is not None:
        yield chosen(carried)


def of_run(
    db: sa.Connection, run_id: str, outcomes: Collection[str] = (), *, limit: int | None = None, offset: int = 0
) -> list[Record]:
    """A run's records in the order in which they were stored, or only those with the given outcomes."""
    found: list[Record] = []
    for part in _parts(db, run_id, outcomes):
        if len(found) == limit:
            break
        if offset and (size := sum(part.sizes(db).values())) <= offset:
            offset -= size
            continue
        found += part.read(db, offset, None if limit is None else limit - len(found))
        offset = 0
    return found


def stream(db: sa.Connection, run_id: str, outcomes: Collection[str] = ()) -> Iterator[Record]:
    """The same as `of_run`, without holding them all in memory."""
    for part in _parts(db, run_id, outcomes):
        yield from part.read(db)


def count(db: sa.Connection, run_id: str) -> dict[str, int]:
    """How many of a run's records had each outcome."""
    total: Counter[str] = Counter()
    for part in _parts(db, run_id):
        total.update(part.sizes(db))
    return dict(sorted(total.items()))
