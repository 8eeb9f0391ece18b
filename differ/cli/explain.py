"""`differ explain`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated

import typer

from differ.cli.command import AsJson, JobName, command
from differ.cli.output import local_time, print_json, print_table, say
from differ.cli.records import describe, shown
from differ.engine.runtime import Runtime
from differ.operations import sync
from differ.state.changes import Change
from importer.report import Explanation, FieldView

_VERDICTS = {
    "equal": "is up to date.",
    "differs": "differs from the source. The next full comparison updates it.",
    "new": "is not in the target yet. The next full comparison inserts it.",
    "missing": "is gone from the source.",
    "held": "has a change that waits for approval.",
    "rejected": "cannot be written.",
    "out_of_scope": "is outside this job's scope.",
    "unknown": "is in neither the source nor the target.",
}


@command
async def explain(
    runtime: Runtime,
    job: JobName,
    key: Annotated[str, typer.Argument(metavar="KEY", help="Such as 202710,10023.", show_default=False)],
    everything: Annotated[bool, typer.Option("--all", help="Give each field of every child row its own line.")] = False,
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="The most entries of its history.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Show one record on both sides, its changes, and why it is held, rejected, protected or out of scope."""
    story = await sync.explain(runtime, job, key, limit=limit)
    if as_json:
        print_json(story.as_json())
        return
    say("\n".join([f"{story.now.key} {_VERDICTS[story.now.status]}", *(f"  {why}" for why in story.now.reasons)]))
    if story.now.fields:
        say()
        _print_sides(story.now, everything)
    say()
    zone = runtime.settings.timezone
    if story.history:
        rows = [(local_time(each.at, zone), each.action, _details(each, everything)) for each in story.history]
        print_table(("when", "what", "details (old → new)"), rows)
    elif limit:
        say("No change to it is on record. A first load is recorded as one event, not record by record.")


def _details(change: Change, everything: bool) -> str:
    who = f"{change.job}, run {change.run}" + (f", for {change.requested_by}" if change.requested_by else "")
    fields = change.fields if everything or change.action != "inserted" else ()
    return "\n".join(filter(None, (describe(fields, change.reason), f"by {who}")))


def _print_sides(now: Explanation, everything: bool) -> None:
    rows = [row for _, views in groupby(now.fields, _child_row) for row in _rows(list(views), everything)]
    print_table(("field", "source" if now.in_source else "source (absent)", "target", ""), rows)


def _child_row(view: FieldView) -> tuple[str, str] | None:
    return None if view.row is None else (view.field.rpartition(".")[0], view.row)


def _rows(views: Sequence[FieldView], everything: bool) -> Iterator[tuple[str, str, str, str]]:
    """To fit one screen, a child row is one line, followed by only those of its fields that are not equal."""
    child = _child_row(views[0])
    if child:
        same = [view for view in views if view.state == "equal" and not everything]
        values = " ".join(view.source for view in same if view.source is not None)
        yield f"{child[0]} [{child[1]}]", values, "the same" if values else "", ""
        views = [view for view in views if view not in same]
    for view in views:
        name = f"  {view.field.rpartition('.')[2]}" if child else view.field
        yield name, shown(view.source), shown(view.target), "" if view.state == "equal" else view.state
