"""The searches of runs that each user has saved."""

import sqlalchemy as sa

from differ.state.schema import metadata, upsert

saved_filters = sa.Table(
    "saved_filters",
    metadata,
    sa.Column("owner", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("query", sa.Text),
)


def of_user(db: sa.Connection, owner: str) -> dict[str, str]:
    query = sa.select(saved_filters.c.name, saved_filters.c.query).filter_by(owner=owner).order_by("name")
    return dict(db.execute(query).all())


def put(db: sa.Connection, owner: str, name: str, query: str) -> None:
    upsert(db, saved_filters, [{"owner": owner, "name": name, "query": query}])


def remove(db: sa.Connection, owner: str, name: str) -> None:
    db.execute(saved_filters.delete().filter_by(owner=owner, name=name))
