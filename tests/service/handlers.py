"""Jobs whose course a test decides. They run inside the service, and leave their traces in the site's folder."""

import asyncio
import os
import signal


def _trace(context, name, what):
    with (context.site.home / f"{name}.trace").open("a") as trace:
        trace.write(f"{what} {os.getpid()}\n")


async def note(context, word: str = "done"):
    return word


async def gate(context, name: str, word: str = "done"):
    """Runs until the test opens the gate."""
    _trace(context, name, "began")
    try:
        while not (context.site.home / f"{name}.open").exists():
            await asyncio.sleep(0.05)
    except asyncio.CancelledError:
        _trace(context, name, "cancelled")
        raise
    _trace(context, name, "ended")
    return word


async def fail(context, name: str, times: int = 1000):
    _trace(context, name, "began")
    if len((context.site.home / f"{name}.trace").read_text().splitlines()) <= times:
        raise RuntimeError("not this time")


async def kill_the_server(context):
    os.kill(os.getpid(), signal.SIGKILL)


async def count(context, name: str):
    """Reports progress until the test opens the gate."""
    while not (context.site.home / f"{name}.open").exists():
        context.progress("[counting]", 5, 1000)
        await asyncio.sleep(0.05)
