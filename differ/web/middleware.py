"""What is done to every request, whatever its route."""

import asyncio
import time

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class SafeHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def add_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, add_headers)


class OneAtATime:
    """Admits one request at a time, since they share the event loop and the state's threads with the jobs.

    A request that takes longer than `_TURN` is waiting for a database or a slow client, and lets the next one by.
    Schedules fire on whole seconds, so a request that had to queue also waits until it is not near one.
    """

    _TURN = 0.3
    _CLEAR = 0.12

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._turn = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        crowded = self._turn.locked()
        async with self._turn:
            if crowded and (into := (time.time() + self._CLEAR) % 1) < 2 * self._CLEAR:
                await asyncio.sleep(2 * self._CLEAR - into)
            answering = asyncio.ensure_future(self._app(scope, receive, send))
            await asyncio.wait([answering], timeout=self._TURN)
        await answering
