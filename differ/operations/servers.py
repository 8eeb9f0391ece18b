"""The live servers, and telling them to read their files again."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from differ.engine.runtime import Runtime
from differ.state import audit, runs, servers, signals
from differ.state.run import Run
from differ.state.servers import Server


@dataclass(frozen=True, slots=True)
class LiveServer:
    server: Server
    silent_for: float
    """The seconds since its last heartbeat."""
    runs: list[Run]

    def as_json(self) -> dict[str, Any]:
        server = self.server
        return {
            "id": server.id,
            "kind": server.kind,
            "host": server.host,
            "pid": server.pid,
            "version": server.version,
            "started_at": server.started_at.isoformat(timespec="milliseconds"),
            "heartbeat": server.heartbeat.isoformat(timespec="milliseconds"),
            "runs": [run.as_json() for run in self.runs],
            "problems": list(server.problems),
        }


async def live(runtime: Runtime, *, foreground: bool = False) -> list[LiveServer]:
    """The services that are alive and, if asked, the commands that are running a job."""
    listed, now = await runtime.state.read(servers.listed)
    running = await runtime.state.read(runs.running)
    return [
        LiveServer(each, (now - each.heartbeat).total_seconds(), [run for run in running if run.server == each.id])
        for each in listed
        if (foreground or each.kind == "service") and each.is_live(now)
    ]


async def reload(runtime: Runtime, *, by: str, wait: float = 10) -> list[tuple[LiveServer, bool]]:
    """Make every service read its files again. Returns each, with whether it did so within `wait` seconds."""

    def ask(db: sa.Connection) -> int:
        audit.add(db, runtime.clock.now(), by, "reload", None)
        return signals.send(db, "reload")

    request, waited = await runtime.state.write(ask), 0.0
    while True:
        answers = [(each, each.server.reloaded >= request) for each in await live(runtime)]
        if waited >= wait or all(done for _, done in answers):
            return answers
        await runtime.clock.sleep(0.05)
        waited += 0.05
