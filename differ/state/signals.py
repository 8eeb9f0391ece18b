"""Counters through which any process tells every server that something has changed.

- `jobs`: a definition or a switch changed.
- `reload`: a person asked for the files to be read again.
- `labels`, followed by an import's ID: some of its labels were written.
"""

import sqlalchemy as sa

from differ.state.schema import insert, metadata

signals = sa.Table("signals", metadata, sa.Column("name", sa.Text, primary_key=True), sa.Column("count", sa.BigInteger))
_POLLED = {"jobs": 0, "reload": 0}
_READ = signals.select().where(sa.or_(*(signals.c.name == name for name in _POLLED)))
_COUNT = sa.select(signals.c["count"]).where(signals.c.name == sa.bindparam("name"))


def send(db: sa.Connection, name: str, by: int = 1) -> int:
    """Raise a counter, and return it. Others that send the same signal wait until this transaction ends."""
    statement = insert(db, signals).values(name=name, count=by)
    raised = statement.on_conflict_do_update(index_elements=["name"], set_={"count": signals.c["count"] + by})
    return int(db.execute(raised.returning(signals.c["count"])).scalar_one())


def read(db: sa.Connection) -> dict[str, int]:
    """The counters that every server watches."""
    return _POLLED | dict(db.execute(_READ).all())


def count(db: sa.Connection, name: str) -> int:
    return db.scalar(_COUNT, {"name": name}) or 0
