"""`differ state`."""

from pathlib import Path
from typing import Annotated

import typer

from differ.cli.command import command, who
from differ.cli.output import progress_bar, say
from differ.engine.runtime import Runtime
from differ.operations import backups

app = typer.Typer(help="Back up and restore the state: history, holds, switches, users and dashboard jobs.")

File = Annotated[Path, typer.Argument(metavar="FILE", show_default=False)]


def _size(counts: dict[str, int]) -> str:
    return f"{sum(counts.values()):,} rows, {counts['runs']:,} of them runs,"


@app.command()
@command
async def backup(runtime: Runtime, file: File) -> None:
    """Save the state to a new file. Servers may go on running."""
    with progress_bar() as progress:
        counts = await backups.back_up(runtime, file, progress)
    say(f"Saved {_size(counts)} to {file}.")


@app.command()
@command
async def restore(
    runtime: Runtime,
    file: File,
    replace: Annotated[bool, typer.Option("--replace", help="Discard what the state holds now.")] = False,
) -> None:
    """Fill the state from a backup, or from a SQLite state.

    To move to PostgreSQL: stop the service, point `state` in differ.yaml at an empty database, and restore
    data/state.db.
    """
    with progress_bar() as progress:
        counts = await backups.restore(runtime, file, progress, by=who(), replace=replace)
    say(f"Restored {_size(counts)} from {file}.")
