"""The source's last known values of protected fields, by target table and key."""

from collections.abc import Collection, Mapping
from datetime import datetime

import sqlalchemy as sa

from differ.state.bulk import among, json_pairs
from differ.state.schema import Instant, insert, metadata

earlier = sa.Table(
    "earlier_values",
    metadata,
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", sa.Text),
    sa.Column("as_of", Instant),
)


def of_keys(db: sa.Connection, subject: str, keys: Collection[str]) -> dict[str, str]:
    wanted = among(db, earlier.c.key, keys)
    query = sa.select(earlier.c.key, earlier.c.value).where(earlier.c.subject == subject, wanted)
    return dict(db.execute(query).all())


def update(db: sa.Connection, subject: str, values: Mapping[str, str], as_of: datetime) -> None:
    """Store values, except over those read later: a frozen server that wakes must not turn them back."""
    pairs = json_pairs(db, values)
    # Without a WHERE, SQLite takes ON CONFLICT for the condition of a join.
    rows = sa.select(sa.literal(subject), pairs.c.key, pairs.c.value, sa.literal(as_of, Instant)).where(sa.true())
    statement = insert(db, earlier).from_select(list(earlier.columns), rows)
    db.execute(
        statement.on_conflict_do_update(
            index_elements=list(earlier.primary_key),
            set_={"value": statement.excluded.value, "as_of": statement.excluded.as_of},
            where=earlier.c.as_of <= statement.excluded.as_of,
        )
    )
