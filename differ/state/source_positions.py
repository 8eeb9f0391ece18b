"""How far in its history each source had got when a table was last written from it."""

from collections.abc import Sequence

import sqlalchemy as sa

from differ.state.schema import metadata, upsert
from importer.databases.contract import Position

source_positions = sa.Table(
    "source_positions",
    metadata,
    sa.Column("table_id", sa.Text, primary_key=True),
    sa.Column("cluster", sa.Text, primary_key=True),
    sa.Column("term", sa.Text, primary_key=True),
    sa.Column("log", sa.BigInteger),
    sa.Column("seconds", sa.Double),
    sa.Column("file", sa.Text),
)


def of_table(db: sa.Connection, table_id: str, cluster: str) -> dict[str, Position]:
    """By term."""
    query = source_positions.select().where(
        source_positions.c.table_id == table_id, source_positions.c.cluster == cluster
    )
    return {row.term: Position(cluster, row.log, row.seconds, file=row.file) for row in db.execute(query)}


def put(db: sa.Connection, table_id: str, terms: Sequence[str], position: Position) -> None:
    place = {"table_id": table_id, "cluster": position.cluster, "log": position.log, "seconds": position.seconds}
    upsert(db, source_positions, [place | {"term": term, "file": position.file} for term in set(terms)])
