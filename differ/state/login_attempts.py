"""The recent logins that have not succeeded, which all servers count together."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from differ.state.schema import Instant, Serial, metadata

WINDOW = timedelta(minutes=15)

attempts = sa.Table(
    "login_attempts",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("name", sa.Text),
    sa.Column("address", sa.Text),
    sa.Column("at", Instant),
)


def barred_until(db: sa.Connection, name: str, address: str, now: datetime) -> datetime | None:
    """When the next attempt is allowed, if not now.

    The limit for a name alone is the highest, so that no one address can lock a user out.
    """
    same_name, same_address = attempts.c.name == name, attempts.c.address == address
    recent = sa.select(attempts.c.at).where(attempts.c.at > now - WINDOW).order_by(attempts.c.at.desc()).limit(1)
    limits = ((same_name & same_address, 5), (same_address, 30), (same_name, 50))
    oldest: list[datetime | None] = [db.scalar(recent.where(which).offset(limit - 1)) for which, limit in limits]
    return max((at + WINDOW for at in oldest if at), default=None)


def add(db: sa.Connection, name: str, address: str, now: datetime) -> None:
    db.execute(attempts.delete().where(attempts.c.at <= now - WINDOW))
    db.execute(attempts.insert().values(name=name, address=address, at=now))


def forget(db: sa.Connection, **match: str) -> None:
    """Remove the attempts with the given `name`, `address`, or both."""
    db.execute(attempts.delete().filter_by(**match))
