"""Calls handlers: a coroutine in the service itself, and a plain function in a worker process."""

import asyncio
import os
import pickle
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

from differ.jobs.contract import JobError, Resources
from differ.jobs.service import handlers, worker
from importer.errors import ImporterError

_TIME_TO_END = 2


class Caller:
    """Keeps its workers between calls, so that a run over many records starts only one."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._idle: list[Process] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for process in self._idle:
            await _end(process, gently=True)

    async def call(self, name: str, given: Mapping[str, Any]) -> Any:
        """What the handler returns, as JSON would hold it."""
        handler = await asyncio.to_thread(handlers.load, name)
        arguments = handler.arguments(given)
        if not handler.is_async:
            return await self._in_worker(name, arguments)
        if handler.takes_context:
            arguments[handlers.CONTEXT] = self._resources
        try:
            return worker.plain(await handler.function(**arguments))
        except (JobError, ImporterError):
            raise
        except (Exception, SystemExit) as error:
            self._resources.log.error("handler.error", handler=name, exc_info=error)
            raise JobError(f"the handler {name} raised {type(error).__name__}: {error}") from None

    async def _in_worker(self, name: str, arguments: Mapping[str, Any]) -> Any:
        request = worker.frame((handlers.place(name), arguments))
        process = self._idle.pop() if self._idle else await self._start()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(request)
            size = int.from_bytes(await process.stdout.readexactly(worker.SIZE))
            value, error, trace = pickle.loads(await process.stdout.readexactly(size))
        except BaseException as cause:
            await _end(process, gently=not isinstance(cause, asyncio.CancelledError))
            if isinstance(cause, asyncio.IncompleteReadError):
                raise JobError(f"the process of the handler {name} ended with status {process.returncode}") from None
            raise
        self._idle.append(process)
        if error:
            self._resources.log.error("handler.error", handler=name, exception=trace)
            raise JobError(f"the handler {name} raised {error}")
        return value

    async def _start(self) -> Process:
        # -P keeps the site's folder off the import path, so that a file dropped there is never run.
        command = (sys.executable, "-P", "-m", worker.__name__)
        home = self._resources.site.home
        return await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, cwd=home, start_new_session=True)


async def _end(process: Process, *, gently: bool) -> None:
    """End a worker, and any programs that it started. An idle one may first close its files."""
    assert process.stdin
    try:
        if gently:
            process.stdin.write(bytes(worker.SIZE))
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _TIME_TO_END)
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.stdin.close()
        await process.wait()
