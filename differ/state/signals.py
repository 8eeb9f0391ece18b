"""Counters through which any process tells every server that something has changed."""

from typing import Literal

import sqlalchemy as sa

from differ.state.schema import insert, metadata

Signal = Literal[
    "jobs",  # a definition or a switch changed
    "reload",  # a person asked for the files to be read again
]

signals = sa.Table("signals", metadata, sa.Column("name", sa.Text, primary_key=True), sa.Column("count", sa.BigInteger))
_ALL = signals.select()


def send(db: sa.Connection, name: Signal, by: int = 1) -> int:
    """Raise a counter, and return it. Others that send the same signal wait until this transaction ends."""
    statement = insert(db, signals).values(name=name, count=by)
    raised = statement.on_conflict_do_update(index_elements=["name"], set_={"count": signals.c["count"] + by})
    return int(db.execute(raised.returning(signals.c["count"])).scalar_one())


def read(db: sa.Connection) -> dict[str, int]:
    return {"jobs": 0, "reload": 0} | dict(db.execute(_ALL).all())
