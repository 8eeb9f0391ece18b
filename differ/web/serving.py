"""Serves the dashboard from inside the service."""

import asyncio
import os
import socket
from collections.abc import Callable, Coroutine
from contextlib import suppress

from differ import logs
from differ.config.settings import Dashboard
from differ.engine.runtime import Runtime
from differ.operations import activity, users
from differ.state.errors import StateError

_TALLY_EVERY = 60


async def serve(runtime: Runtime) -> None:
    """Serve until cancelled, or until the dashboard's settings change, after which it is called again."""
    settings, log = runtime.settings.dashboard, logs.channel("Service")
    if not settings.enabled or not (listener := await _listen(runtime, settings)):
        return
    with listener:
        # Otherwise each answer's body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        host, port = listener.getsockname()[:2]
        address = settings.url if settings.listen.port else f"http://{host}:{port}"
        run = await asyncio.to_thread(_build, runtime, settings)
        hint = None if await users.listed(runtime) else "nobody can log in yet: differ users add NAME --role admin"
        log.info("dashboard.started", url=address, message=hint)
        tallying = asyncio.create_task(_keep_tallies(runtime))
        try:
            await run(listener)
        finally:
            tallying.cancel()


def _build(runtime: Runtime, settings: Dashboard) -> Callable[[socket.socket], Coroutine[None, None, None]]:
    """FastAPI takes most of a second to load, which no tick should wait for, so a thread calls this."""
    from differ.web.server import build

    return build(runtime, settings)


async def _listen(runtime: Runtime, settings: Dashboard) -> socket.socket | None:
    """The jobs matter more than the dashboard, so a port that is taken is waited for until the settings change."""
    family, told = socket.AF_INET6 if ":" in settings.listen.host else socket.AF_INET, False
    while runtime.settings.dashboard == settings:
        try:
            return socket.create_server(settings.listen, family=family)
        except OSError as error:
            if not told:
                cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such host"
                message = f"cannot listen on {settings.listen}: {cause}; free it, or change dashboard.listen"
                logs.channel("Service").error("dashboard.waiting", message=message)
            told = True
            await runtime.clock.sleep(1)
    return None


async def _keep_tallies(runtime: Runtime) -> None:
    while True:
        with suppress(StateError):  # The service's other background tasks report an outage.
            await activity.store_tallies(runtime)
        await runtime.clock.sleep(_TALLY_EVERY)
