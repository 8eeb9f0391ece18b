"""`differ demo`: the example site under the real service, with an SIS that keeps changing."""

import asyncio
import signal
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from differ.cli.command import FAILED, FINE, command
from differ.cli.demo import scenes, setting
from differ.cli.demo.campus import Campus
from differ.cli.demo.stage import Stage
from differ.engine.runtime import Runtime


@command
async def demo(
    keep: Annotated[bool, typer.Option("--keep", help="Keep running, with the dashboard, until Ctrl-C.")] = False,
) -> int:
    """Watch a target follow a changing SIS. It needs no server, works in a temporary folder, and ends by itself."""
    task = asyncio.current_task()
    assert task is not None
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(ending, task.cancel)
    status = FAILED
    try:
        with TemporaryDirectory(prefix="differ-demo-") as name:
            folder = Path(name)
            address = setting.prepare(folder, dashboard=keep)
            with closing(Campus(folder)) as campus:
                async with Runtime.open(folder) as runtime, setting.service(folder) as service:
                    stage = Stage(runtime, campus, service)
                    await scenes.play(stage)
                    status = FINE
                    if keep:
                        await scenes.linger(stage, address, await setting.login(runtime))
    except asyncio.CancelledError:
        print()
    return status
