"""Tells when a site's files have changed."""

import asyncio
import os
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing
from hashlib import sha256
from pathlib import Path

from watchfiles import awatch

from differ.config.files import CONFIGS, SCHEDULES, is_hidden
from differ.config.tree import MAX_BYTES


async def changes(
    home: Path, also: Callable[[], Iterable[Path]] = tuple, recheck: float = 5
) -> AsyncGenerator[None, None]:
    """Yields once at the start, and then whenever the contents of the site's folders, or of `also`, differ.

    Events only say when to look. They name the wrong files when an editor renames or Kubernetes swaps a link, and
    never come from a network drive or a replaced folder, so the contents are also compared every `recheck` seconds.
    """
    seen = await asyncio.to_thread(_contents, home, tuple(also()))
    yield
    async with aclosing(_wakings(home, recheck)) as wakings:
        async for _ in wakings:
            found = await asyncio.to_thread(_contents, home, tuple(also()))
            if found != seen:
                found = await _once_unchanged(home, tuple(also()), found)
            if found != seen:
                seen = found
                yield


async def _once_unchanged(home: Path, also: tuple[Path, ...], found: dict[Path, bytes]) -> dict[Path, bytes]:
    """The contents once they stop changing, so that a file which is half written does not lose its jobs."""
    for _ in range(20):
        await asyncio.sleep(0.1)
        found, before = await asyncio.to_thread(_contents, home, also), found
        if found == before:
            break
    return found


async def _wakings(home: Path, recheck: float) -> AsyncGenerator[None, None]:
    clock = asyncio.get_running_loop().time
    while True:
        folders = [folder for name in (CONFIGS, SCHEDULES) if (folder := home / name).is_dir()]
        # What changes before the watch is in place gives no event, so the first waking always counts.
        due = clock()
        watch = awatch(*folders, watch_filter=None, step=200, rust_timeout=500, yield_on_timeout=True)
        try:
            async with aclosing(watch):
                async for events in watch:
                    if events or clock() >= due:
                        due = clock() + recheck
                        yield
        except (OSError, RuntimeError):
            # The system has no watches to spare, or a folder went away.
            await asyncio.sleep(recheck)
            yield


def _contents(home: Path, also: Iterable[Path]) -> dict[Path, bytes]:
    paths = set(also)
    for name in (CONFIGS, SCHEDULES):
        for folder, folders, files in os.walk(home / name):
            folders[:] = [inner for inner in folders if not is_hidden(inner)]
            paths.update(Path(folder, file) for file in files if not is_hidden(file))
    return {path: content for path in paths if (content := _content(path))}


def _content(path: Path) -> bytes | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            return sha256(stream.read(MAX_BYTES + 1)).digest()
    except (OSError, ValueError):
        return None
