"""What is waiting to go out: mail, webhooks and change events. A row is deleted only once it has been delivered.

Items of one lane go in order, one at a time. A server takes an item by moving its due time ahead, and keeps moving it
while it works, so the item of a server that dies falls due again by itself.
"""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any, Literal

import sqlalchemy as sa

from differ.state import servers
from differ.state.records import storable
from differ.state.schema import Json, Serial, bulk_insert, metadata, to_json

Channel = Literal["mail", "webhook", "change"]
NOUNS: dict[Channel, str] = {"mail": "mail", "webhook": "webhook call", "change": "change event"}
Status = Literal[
    "staged",  # its run's commit is not yet confirmed
    "waiting",
    "refused",  # the receiver said that trying again cannot help
]

outbox = sa.Table(
    "outbox",
    metadata,
    sa.Column("position", Serial, primary_key=True),
    sa.Column("id", sa.Text),
    sa.Column("channel", sa.Text),
    sa.Column("job", sa.Text),
    sa.Column("destination", sa.Text),
    sa.Column("lane", sa.Text),
    sa.Column("payload", Json),
    sa.Column("status", sa.Text),
    sa.Column("batch", sa.Text),
    sa.Column("created", sa.Float),
    sa.Column("due", sa.Float),
    sa.Column("attempts", sa.Integer),
    sa.Column("error", sa.Text),
    sa.Column("recipients", Json),
    sa.Column("paused_until", sa.Float),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    """The same on every attempt, so that a receiver can tell a repeat."""
    channel: Channel
    job: str
    destination: str
    """What to call the receiver: a mail's addresses, a webhook's label or a workflow's name. Never a secret."""
    recipients: Sequence[str] | None = None
    """The addresses that a mail has yet to reach."""
    lane: str
    payload: Mapping[str, Any]
    status: Status = "waiting"
    created: float = 0
    attempts: int = 0
    error: str | None = None

    def as_json(self) -> dict[str, Any]:
        """The item as commands and the API show it, without a record's values."""
        return {
            "id": self.id,
            "channel": self.channel,
            "job": self.job,
            "to": ", ".join(self.recipients or [self.destination]),
            "about": self.payload.get("event") or "{key} {action}".format_map(self.payload),
            "status": self.status,
            "created_at": datetime.fromtimestamp(self.created, UTC).isoformat(timespec="seconds"),
            "attempts": self.attempts,
            "error": self.error,
        }


@dataclass(frozen=True, slots=True)
class Failure:
    """An attempt that did not deliver its item."""

    id: str
    error: str
    wait: float | None
    """Seconds until the next attempt, or None if there is to be none."""
    recipients: Sequence[str] | None
    pause: float = 0
    """Seconds for which the receiver wants to hear nothing, so that the other items for it wait too."""


_ITEM = [outbox.c[column.name] for column in fields(Item)]
_ADDED = ("id", "channel", "job", "destination", "lane", "recipients", "payload", "status", "batch", "created", "due")
_UNDELIVERED = ("staged", "waiting", "refused")
_earlier = outbox.alias("earlier")
_FIRST_IN_LANE = ~sa.exists().where(
    _earlier.c.lane == outbox.c.lane,
    _earlier.c.position < outbox.c.position,
    # Spelled so that no planner prefers the index on status to that on the lane.
    _earlier.c.status != "refused",
)


def lane(*parts: str) -> str:
    """The name of the lane of all items that have these parts in common."""
    return blake2b(to_json(parts).encode(), digest_size=12).hexdigest()


def now(db: sa.Connection) -> float:
    """Seconds since 1970 on the database's clock, which all servers share."""
    return servers.now(db).timestamp()


def add(db: sa.Connection, items: Sequence[Item], batch: str | None = None) -> None:
    """Store items. Those of a batch, which is a commit's ID, are not sent until `release` is called for it."""
    if items:
        at, status = now(db), "staged" if batch else "waiting"
        rows = [
            (
                *(item.id, item.channel, item.job, item.destination, item.lane),
                *(item.recipients and to_json(item.recipients), to_json(item.payload), status, batch, at, at),
            )
            for item in items
        ]
        bulk_insert(db, outbox, _ADDED, rows)
        if any(item.channel == "webhook" for item in items):
            _hold_back(db, outbox.c.status == "waiting", outbox.c.channel == "webhook", outbox.c.paused_until > at)


def _hold_back(db: sa.Connection, *which: sa.ColumnElement[bool]) -> None:
    """The receivers of these items have asked for a pause, so make their other items wait as long."""
    paused = sa.select(outbox.c.channel, outbox.c.destination, outbox.c.paused_until, outbox.c.error).where(*which)
    for channel, destination, until, error in db.execute(paused).all():
        others = (outbox.c.channel == channel, outbox.c.destination == destination, outbox.c.due < until)
        db.execute(outbox.update().where(*others).values(due=until, error=error))


def release(db: sa.Connection, batch: str, *, committed: bool) -> None:
    """Let a batch be sent or, if its commit was not made, drop it."""
    staged = (outbox.c.status == "staged", outbox.c.batch == batch)
    db.execute(outbox.update().where(*staged).values(status="waiting") if committed else outbox.delete().where(*staged))


def _items(db: sa.Connection, statement: sa.Executable) -> list[Item]:
    return [Item(**row) for row in db.execute(statement).mappings()]


def _due(channel: Channel, at: float) -> sa.Select[Any]:
    waiting = (outbox.c.status == "waiting", outbox.c.channel == channel, outbox.c.due <= at)
    return sa.select(outbox.c.position).where(*waiting, _FIRST_IN_LANE)


def any_due(db: sa.Connection, channel: Channel) -> bool:
    return db.scalar(_due(channel, now(db)).limit(1)) is not None


def take(db: sa.Connection, channel: Channel, count: int, lease: float, *, but: Collection[str] = ()) -> list[Item]:
    """Take items that are due, for `lease` seconds, leaving those for the destinations in `but`."""
    at = now(db)
    query = _due(channel, at).where(outbox.c.destination.not_in(but)).order_by(outbox.c.due, outbox.c.position)
    positions = db.scalars(query.limit(count).with_for_update(skip_locked=True)).all()
    if not positions:
        return []
    return _items(db, outbox.update().where(outbox.c.position.in_(positions)).values(due=at + lease).returning(*_ITEM))


def postpone(db: sa.Connection, ids: Collection[str], seconds: float) -> None:
    if ids:
        db.execute(outbox.update().where(outbox.c.id.in_(ids)).values(due=now(db) + seconds))


def remove(db: sa.Connection, ids: Collection[str]) -> None:
    if ids:
        db.execute(outbox.delete().where(outbox.c.id.in_(ids)))


def fail(db: sa.Connection, failure: Failure) -> None:
    at = now(db)
    db.execute(
        outbox.update()
        .where(outbox.c.id == failure.id)
        .values(
            status="refused" if failure.wait is None else "waiting",
            due=at + (failure.wait or 0),
            paused_until=at + failure.pause if failure.pause else None,
            attempts=outbox.c.attempts + 1,
            error=storable(failure.error),
            recipients=failure.recipients,
        )
    )
    if failure.pause:
        _hold_back(db, outbox.c.id == failure.id)


def undelivered(db: sa.Connection, job: str | None = None, limit: int | None = None) -> list[Item]:
    """The oldest items that have not gone out."""
    query = sa.select(*_ITEM).where(outbox.c.status.in_(_UNDELIVERED)).order_by(outbox.c.position).limit(limit)
    return _items(db, query.where(outbox.c.job == job) if job else query)


def troubled(db: sa.Connection, attempts: int = 1) -> list[tuple[Channel, str, int, str]]:
    """For each channel and job with items that have failed so often: how many, and one of the errors."""
    query = sa.select(outbox.c.channel, outbox.c.job, sa.func.count(), sa.func.max(outbox.c.error))
    query = query.where(outbox.c.status.in_(_UNDELIVERED), outbox.c.attempts >= attempts)
    rows = db.execute(query.group_by(outbox.c.channel, outbox.c.job))
    return [(channel, job, count, error) for channel, job, count, error in rows]


def retry(db: sa.Connection, job: str | None = None) -> int:
    """Make the items that have failed, or wait because another has, due now."""
    statement = outbox.update().where(outbox.c.status.in_(("waiting", "refused")), outbox.c.error.is_not(None))
    statement = statement.where(outbox.c.job == job) if job else statement
    return db.execute(statement.values(status="waiting", due=now(db), paused_until=None)).rowcount


def drop(db: sa.Connection, item_id: str) -> Item | None:
    """Give an item up."""
    return next(iter(_items(db, outbox.delete().where(outbox.c.id == item_id).returning(*_ITEM))), None)


def prune(db: sa.Connection, before: datetime) -> int:
    """Remove old items, except the change events that may yet be delivered."""
    dispensable = outbox.c.channel != "change"
    return db.execute(outbox.delete().where(outbox.c.created < before.timestamp(), dispensable)).rowcount
