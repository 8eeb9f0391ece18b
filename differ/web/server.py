"""uvicorn as one task among the service's."""

import asyncio
import socket
from collections.abc import Callable, Coroutine
from contextlib import AbstractContextManager, nullcontext, suppress

import uvicorn

from differ.config.settings import Dashboard
from differ.engine.runtime import Runtime
from differ.web.app import create_app


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, wanted: Callable[[], bool]) -> None:
        super().__init__(config)
        self._wanted = wanted
        self._cancelled = asyncio.Event()

    async def serve_on(self, listener: socket.socket) -> None:
        """uvicorn tidies up only if it ends by itself. Cancelled, it leaves the event loop watching a closed socket."""
        serving = asyncio.create_task(self.serve([listener]))
        try:
            await asyncio.shield(serving)
        finally:
            self._cancelled.set()
            await serving

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Signals are the service's, which drains its runs before it ends this."""
        return nullcontext()

    async def main_loop(self) -> None:
        """Replaces uvicorn's loop, which wakes ten times a second even in an idle service."""
        while self._wanted() and not self._cancelled.is_set() and not await self.on_tick(0):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._cancelled.wait(), 1)


def build(runtime: Runtime, settings: Dashboard) -> Callable[[socket.socket], Coroutine[None, None, None]]:
    """Do the slow preparation, and return what serves on a listening socket while the settings stay the same."""
    config = uvicorn.Config(
        create_app(runtime, settings),
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        forwarded_allow_ips=list(settings.trusted_proxies),
        timeout_graceful_shutdown=1,
    )
    config.load()
    return _Server(config, lambda: runtime.settings.dashboard == settings).serve_on
