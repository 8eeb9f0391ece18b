"""The processes that run jobs: services, and commands in the foreground."""

import socket
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa

from differ.state.schema import Instant, Json, metadata, upsert

servers = sa.Table(
    "servers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text),
    sa.Column("host", sa.Text),
    sa.Column("pid", sa.Integer),
    sa.Column("version", sa.Text),
    sa.Column("lock_file", sa.Text),
    sa.Column("started_at", Instant),
    sa.Column("heartbeat", Instant),
    sa.Column("timeout", sa.Float),
    sa.Column("definitions", Json),
    sa.Column("problems", Json),
    sa.Column("reloaded", sa.BigInteger),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Server:
    id: str
    kind: Literal["service", "foreground"]
    host: str
    pid: int
    version: str
    lock_file: str | None
    """A file that the process keeps locked, so that others on its host know at once when it has died."""
    started_at: datetime
    heartbeat: datetime
    timeout: float
    """The seconds of silence after which it counts as dead."""
    problems: Sequence[str] = field(default_factory=list)
    """What is wrong with its files."""
    reloaded: int = -1
    """How many requests to reload there had been when it last took up its files."""

    @property
    def is_ready(self) -> bool:
        """Whether it is a service that has finished starting."""
        return self.reloaded >= 0

    def is_silent(self, now: datetime) -> bool:
        return now - self.heartbeat > timedelta(seconds=self.timeout)

    def is_alive_here(self) -> bool | None:
        """Whether its process exists, or None if this host cannot tell."""
        if self.host != socket.gethostname() or not self.lock_file:
            return None
        from filelock import lock_descriptor  # Slow to import, and most commands never ask.

        try:
            with Path(self.lock_file).open() as lock:
                return not lock_descriptor(lock.fileno(), blocking=False)
        except OSError:
            return None

    def is_live(self, now: datetime) -> bool:
        return not self.is_silent(now) and self.is_alive_here() is not False


_LISTED = sa.select(*(servers.c[each.name] for each in fields(Server))).order_by(servers.c.started_at)


def now(db: sa.Connection) -> datetime:
    """The time on the database's clock, which all servers share."""
    if db.dialect.name == "sqlite":
        return datetime.now(UTC)
    return db.execute(sa.select(sa.func.clock_timestamp(type_=Instant))).scalar_one()


def listed(db: sa.Connection) -> tuple[list[Server], datetime]:
    """All that have neither left nor been found dead, and the time by which to judge their heartbeats."""
    return [Server(**row) for row in db.execute(_LISTED).mappings()], now(db)


def any_service(db: sa.Connection) -> bool:
    """Whether a service is there to take queued runs."""
    found, at = listed(db)
    return any(server.kind == "service" and server.is_live(at) for server in found)


def join(db: sa.Connection, server: Server) -> None:
    upsert(db, servers, [asdict(server) | {"heartbeat": now(db)}])


def update(db: sa.Connection, server_id: str, /, **changes: Any) -> bool:
    """Record a heartbeat, and change other columns. False means that the server has been taken for dead."""
    statement = servers.update().where(servers.c.id == server_id).values(heartbeat=now(db), **changes)
    return db.execute(statement).rowcount == 1


def leave(db: sa.Connection, server_id: str) -> None:
    db.execute(servers.delete().where(servers.c.id == server_id))


def expel(db: sa.Connection, server: Server) -> bool:
    """Remove a server, unless it has sent a heartbeat since it was listed."""
    unchanged = (servers.c.id == server.id) & (servers.c.heartbeat == server.heartbeat)
    return db.execute(servers.delete().where(unchanged)).rowcount == 1


def definitions(db: sa.Connection, but: Collection[str]) -> list[Mapping[str, str]]:
    """For each other service, the digest of every job in its files."""
    query = sa.select(servers.c.definitions).where(servers.c.id.not_in(but), servers.c.definitions.is_not(None))
    return list(db.scalars(query))
