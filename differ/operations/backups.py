"""Saving the state to a file, and bringing it back. A backup is a SQLite state, so this also moves one."""

import asyncio
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from differ.engine.execution import Watcher
from differ.engine.runtime import Runtime
from differ.operations import servers as live_servers
from differ.operations.errors import ConflictError, UsageError
from differ.state import audit, commits, copying, migrations, servers, signals
from differ.state.database import State
from importer.databases.url import Url


@contextmanager
def _draft(beside: Path | None) -> Iterator[tuple[State, Path]]:
    with (
        TemporaryDirectory(dir=beside, prefix=".differ-") as folder,
        closing(State(Url("sqlite", path="state.db"), Path(folder))) as state,
    ):
        yield state, Path(folder, "state.db")


async def back_up(runtime: Runtime, file: Path, progress: Watcher) -> dict[str, int]:
    """Save one moment of the state, while servers go on running. Returns how many rows each table has."""
    if file.exists():
        raise UsageError(f"{file} exists already; name a new file")

    def save() -> dict[str, int]:
        with _draft(file.parent) as (draft, path):
            # Unlike a shared PostgreSQL database, the draft has no tables but ours.
            with draft.transaction() as target, runtime.state.transaction(writing=False) as source:
                counts = copying.copy(source, target, copying.tables(target), progress)
            draft.close()
            path.rename(file)
        return counts

    try:
        return await asyncio.to_thread(save)
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from None


async def restore(runtime: Runtime, file: Path, progress: Watcher, *, by: str, replace: bool = False) -> dict[str, int]:
    """Fill the site's state from a backup or a SQLite state, all or nothing. The file is only read."""
    if not file.is_file():
        raise UsageError(f"there is no file {file}")
    if runtime.state.path and runtime.state.path.exists() and file.samefile(runtime.state.path):
        raise UsageError(f"{file} is this site's state already; to move it, first change `state` in differ.yaml")
    if await live_servers.live(runtime, foreground=True):
        raise ConflictError("servers are using this site's state; stop them first")

    def load() -> dict[str, int]:
        # A copy, since a backup of an earlier version has to be migrated.
        with _draft(None) as (draft, path):
            _duplicate(file, path)
            with draft.transaction(writing=False) as db:
                ours, (listed, now) = copying.tables(db), servers.listed(db)
            if any(not server.is_silent(now) and server.is_alive_here() for server in listed):
                raise ConflictError(f"a server is still using {file}; stop it first")
            with draft.transaction(writing=False) as source, runtime.state.transaction() as target:
                if not replace and not copying.is_empty(target, [table.name for table in ours]):
                    raise ConflictError("this site's state is not empty; add --replace to discard what it holds")
                counts = copying.copy(source, target, ours, progress)
                commits.doubt_baselines(target)
                signals.send(target, "jobs")
                audit.add(target, runtime.clock.now(), by, "restore", None, str(file))
        return counts

    return await asyncio.to_thread(load)


def _duplicate(file: Path, to: Path) -> None:
    # SQLite would otherwise make a log beside a file that has none, which a read-only folder does not allow.
    mode = "mode=ro" if Path(f"{file.resolve()}-wal").exists() else "immutable=1"
    try:
        with (
            closing(sqlite3.connect(f"{file.absolute().as_uri()}?{mode}", uri=True)) as source,
            closing(sqlite3.connect(to)) as target,
        ):
            source.execute(f"select * from {migrations.VERSION_TABLE}")
            source.backup(target)
            is_whole = target.execute("pragma quick_check").fetchone() == ("ok",)
    except sqlite3.Error as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_CORRUPT:
            raise UsageError(f"{file} is not a backup or a state of Differ's: {error}") from None
        is_whole = False
    if not is_whole:
        raise UsageError(
            f"{file} is damaged or cut short, so nothing was restored; copy it again, or use another backup"
        )
