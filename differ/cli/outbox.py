"""`differ outbox`."""

from typing import Annotated

import typer

from differ.cli.command import AsJson, command, who
from differ.cli.history import AnyJob, Limit
from differ.cli.output import print_json, print_table, say
from differ.engine.runtime import Runtime
from differ.operations import outbox

app = typer.Typer(help="The mail, webhook calls and change events that have not gone out yet.")


@app.command("list")
@command
async def list_(runtime: Runtime, job: AnyJob = None, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List what is waiting, oldest first, and why."""
    items = [item.as_json() for item in await outbox.waiting(runtime, job, limit=limit)]
    columns = ("id", "job", "channel", "to", "about", "status", "attempts", "error")
    if as_json:
        print_json(items)
    elif items:
        print_table(["ID", *map(str.title, columns[1:])], ([item[name] for name in columns] for item in items))
    else:
        say("Nothing is waiting.")


@app.command()
@command
async def retry(runtime: Runtime, job: AnyJob = None) -> None:
    """Try again, without the usual wait, all that has failed or was refused."""
    count = await outbox.retry(runtime, job, by=who())
    say(f"The service, or the next `differ run`, will try {count:,} again." if count else "Nothing has failed.")


@app.command()
@command
async def drop(runtime: Runtime, item_id: Annotated[str, typer.Argument(metavar="ID", help="The item's ID.")]) -> None:
    """Give up one item for good."""
    item = await outbox.drop(runtime, item_id, by=who())
    say(f"Dropped from {item.job}: {item.as_json()['about']}.")
