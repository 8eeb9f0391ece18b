"""This process as one of the site's servers: it sends heartbeats, and finds the servers that have died."""

import asyncio
import os
import secrets
import socket
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO, Literal

from filelock import lock_descriptor

from differ import logs
from differ.engine.runtime import Runtime
from differ.state import servers
from differ.state.errors import OutageError
from differ.state.servers import Server


class Member:
    def __init__(self, runtime: Runtime, kind: Literal["service", "foreground"]) -> None:
        self._runtime = runtime
        self.kind = kind
        self.id = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
        self.started_at = runtime.clock.now()
        self.timeout = runtime.settings.heartbeat_timeout.total_seconds()
        self.interval = min(2.0, self.timeout / 5)
        self._joined = False
        self._lock: IO[str] | None = None
        self._last_beat = self._steady_since = time.monotonic()

    def _hold_lock(self) -> None:
        # Without it, as on a read-only site, a death is only noticed by its silence.
        with suppress(OSError):
            folder = self._runtime.folder / "data" / "servers"
            folder.parent.mkdir(mode=0o700, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            (path := folder / f"{self.id}.lock").touch(mode=0o600)
            lock_descriptor((lock := path.open("a")).fileno())
            self._lock = lock

    async def join(self) -> None:
        if self._lock is None:
            self._hold_lock()
        server = Server(
            id=self.id,
            kind=self.kind,
            host=socket.gethostname(),
            pid=os.getpid(),
            version=version("differencer"),
            lock_file=self._lock.name if self._lock else None,
            started_at=self.started_at,
            heartbeat=self.started_at,
            timeout=self.timeout,
        )
        await self._runtime.state.write(servers.join, server)
        self._joined = True
        self._last_beat = self._steady_since = time.monotonic()

    async def beat(self) -> bool:
        """False means that this server had been taken for dead, and has joined again."""
        # A database that hangs raises nothing, and somebody has to say so.
        hung = OutageError(f"the state database has not answered for {self.timeout:g} s")
        alarm = asyncio.get_running_loop().call_later(self.timeout, self._runtime.outages.failed, hung)
        try:
            known = await self._runtime.state.write(servers.update, self.id)
        finally:
            alarm.cancel()
        self._runtime.outages.ended()
        now = time.monotonic()
        if now - self._last_beat > self.timeout / 2:
            self._steady_since = now
        self._last_beat = now
        if not known:
            message = "this server was silent for so long that it was taken for dead; it is joining again"
            logs.channel("Service").warning("server.rejoined", server=self.id, message=message)
            await self.join()
        return known

    async def find_dead(self) -> list[Server]:
        """After an outage every heartbeat is stale, so a silence counts only if we kept beating throughout it."""
        listed, now = await self._runtime.state.read(servers.listed)
        steady = self._last_beat - self._steady_since if time.monotonic() - self._last_beat < self.timeout / 2 else 0
        return [
            server
            for server in listed
            if server.id != self.id
            and (server.is_alive_here() is False or (server.is_silent(now) and steady >= server.timeout))
        ]

    async def leave(self) -> None:
        if self._joined:
            await self._runtime.state.write(servers.leave, self.id)
        if self._lock:
            Path(self._lock.name).unlink(missing_ok=True)
            self._lock.close()
