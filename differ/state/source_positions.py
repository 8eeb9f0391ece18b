"""How far in its history each source had got when a table was last written from it."""

from collections.abc import Sequence

import sqlalchemy as sa

from differ.state.schema import metadata, upsert
from importer.databases.contract import Position

_BEFORE_FILE = "\n"
"""In a feed's position, the column `term` goes on with this and the file's name."""

source_positions = sa.Table(
    "source_positions",
    metadata,
    sa.Column("table_id", sa.Text, primary_key=True),
    sa.Column("cluster", sa.Text, primary_key=True),
    sa.Column("term", sa.Text, primary_key=True),
    sa.Column("log", sa.BigInteger),
    sa.Column("seconds", sa.Double),
)


def of_table(db: sa.Connection, table_id: str, cluster: str) -> dict[str, Position]:
    """By term."""
    query = source_positions.select().where(
        source_positions.c.table_id == table_id, source_positions.c.cluster == cluster
    )
    found = {}
    for row in db.execute(query):
        term, _, file = row.term.partition(_BEFORE_FILE)
        found[term] = Position(cluster, row.log, row.seconds, file=file)
    return found


def put(db: sa.Connection, table_id: str, terms: Sequence[str], position: Position) -> None:
    place = {"table_id": table_id, "cluster": position.cluster, "log": position.log, "seconds": position.seconds}
    if position.file:
        columns = source_positions.c
        earlier = sa.or_(*(columns.term.startswith(term + _BEFORE_FILE, autoescape=True) for term in terms))
        db.execute(source_positions.delete().filter_by(table_id=table_id, cluster=position.cluster).where(earlier))
        terms = [term + _BEFORE_FILE + position.file for term in terms]
    upsert(db, source_positions, [place | {"term": term} for term in set(terms)])
