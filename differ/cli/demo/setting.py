"""The demo's site, and the service that runs on it."""

import asyncio
import secrets
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from differ.engine.runtime import Runtime
from differ.operations import users
from differ.operations.init import init

JOB = "sections-realtime"
OUTPUT = "service.txt"
"""The file that takes the service's console output."""


def prepare(folder: Path, *, dashboard: bool) -> str:
    """Make the example site, ticking every second, and return where its dashboard is, if it has one."""
    init(folder)
    schedules = folder / "schedules/sections.yaml"
    schedules.write_text(schedules.read_text("utf-8").replace("every: 5s", "every: 1s"), "utf-8")
    if not dashboard:
        return ""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with (folder / "configs/differ.yaml").open("a", encoding="utf-8") as settings:
        print(f'dashboard: {{enabled: true, listen: "{address}"}}', file=settings)
    return f"http://{address}/"


async def login(runtime: Runtime) -> tuple[str, str]:
    """A new administrator's name and password."""
    name, password = "demo", secrets.token_urlsafe(12)
    await users.add(runtime, name, password, role="admin", by="demo")
    return name, password


@asynccontextmanager
async def service(folder: Path) -> AsyncIterator[asyncio.subprocess.Process]:
    """`differ serve`, in a process of its own."""
    with (folder / OUTPUT).open("wb") as output:
        arguments = ("-m", "differ", "-C", str(folder), "serve")
        process = await asyncio.create_subprocess_exec(sys.executable, *arguments, stdout=output, stderr=output)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
