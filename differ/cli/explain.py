"""`differ explain`."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from itertools import groupby
from typing import Annotated

import typer

from differ.cli.command import AsJson, JobName, command
from differ.cli.output import local_time, print_json, print_table, say
from differ.cli.records import describe, row_name, shown
from differ.engine.runtime import Runtime
from differ.operations import sync
from differ.state.changes import Change
from importer.report import Explanation, FieldView

_VERDICTS = {"equal": "up to date", "out_of_scope": "out of scope"}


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
    verdict = _VERDICTS.get(story.now.status, story.now.status)
    say("\n".join([f"{story.now.key}: {verdict}", *(f"  {why}" for why in story.now.reasons)]))
    if story.now.fields:
        say()
        _print_sides(story.now, everything)
    if story.history:
        say()
        print_table(
            ("when", "what", "details (old → new)"), _history(story.history, runtime.settings.timezone, everything)
        )
    elif story.now.in_target and limit:
        say("\nNo change to it is on record. A large first load is recorded as one event, not record by record.")


def _history(history: Sequence[Change], zone: tzinfo, everything: bool) -> Iterator[tuple[str, str, str]]:
    for _, of_run in groupby(history, lambda change: change.run):
        changes = list(of_run)[::-1]
        first = changes[0]
        who = f", for {first.requested_by}" if first.requested_by else ""
        yield local_time(first.at, zone), "run", f"{first.run} of {first.job}{who}"
        for change in changes:
            fields = change.fields if everything or change.action != "inserted" else ()
            yield "", change.action, describe(change.action, fields, change.reason)


def _print_sides(now: Explanation, everything: bool) -> None:
    groups = groupby(now.fields, lambda view: row_name(view.field, view.row))
    rows = [row for name, views in groups for row in _rows(name, list(views), everything)]
    if now.in_source and now.in_target:
        print_table(("field", "source", "target", ""), rows)
    else:
        side = 1 if now.in_source else 2
        print_table(("field", "source" if now.in_source else "target"), [(row[0], row[side]) for row in rows])


def _rows(child: str, views: Sequence[FieldView], everything: bool) -> Iterator[tuple[str, str, str, str]]:
    """To fit one screen, a child row is one line, followed by only those of its fields that differ."""
    if child:
        sources, targets = _values(view.source for view in views), _values(view.target for view in views)
        if everything:
            yield child, "", "", ""
        elif not (sources and targets):
            yield (
                child,
                sources or "-",
                targets or "-",
                views[0].state if views[0].state in ("added", "deleted") else "differs",
            )
            return
        else:
            yield child, _values(view.source for view in views if view.state == "equal"), "the same", ""
            views = [view for view in views if view.state != "equal"]
    for view in views:
        name = f"  {view.field.rpartition('.')[2]}" if child else view.field
        yield name, shown(view.source), shown(view.target), "" if view.state == "equal" else view.state


def _values(values: Iterable[str | None]) -> str:
    return " ".join(shown(value) for value in values if value is not None)
