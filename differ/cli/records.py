"""Records with their old and new values, on the terminal and in spreadsheets."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, tzinfo
from itertools import starmap
from pathlib import Path
from typing import Annotated, Any

import typer

from differ.cli.output import complain, print_table, say
from differ.engine.runtime import Runtime
from differ.jobs.sheets import SheetError, WriteRows, sheet
from differ.operations import causes, imports, records
from differ.operations.errors import UsageError
from differ.operations.records import AnyRecord
from differ.state.run import Run
from importer.problems import REVIEWS
from importer.report import FieldChange

CsvFile = Annotated[
    Path | None, typer.Option("--csv", metavar="FILE", help="Also write them all to a .csv or .xlsx file.")
]
Limit = Annotated[int, typer.Option(min=0, metavar="N", help="The most records to print. JSON and CSV hold them all.")]
Keys = Annotated[list[str] | None, typer.Option("--id", metavar="KEY", help="Only this record. May be repeated.")]

_LONGEST = 120
_SIDES = {"writeback": "source → target", "undo": "target → earlier value"}


def shown(value: str | None) -> str:
    """A value in a table, where no value, an empty one and padding all have to look different."""
    if value is None:
        return "-"
    if len(value) > _LONGEST:
        value = value[: _LONGEST - 3] + "..."
    return f'"{value}"' if value in ("", "-") or value != value.strip() else value


def row_name(field: str, row: str | None) -> str:
    """The child row to which a field belongs, or nothing for one of the record's own."""
    return f"{field.rpartition('.')[0]} [{row}]" if row else ""


def _by_row(fields: Sequence[Any]) -> Iterator[tuple[str, dict[str, FieldChange]]]:
    """Each row's changes, by column. New rows share a name, so a column that comes again starts the next."""
    name, changes = "", dict[str, FieldChange]()
    for change in starmap(FieldChange, fields):
        row = row_name(change.field, change.row)
        column = change.field.rpartition(".")[2] if row else change.field
        if changes and (row != name or column in changes):
            yield name, changes
            changes = {}
        name, changes[column] = row, change
    if changes:
        yield name, changes


def _lines(fields: Sequence[Any], *, stays: bool) -> Iterator[str]:
    """A line for each change, but only one for a whole row that comes or goes, or that `stays` on one side only."""
    comes, goes = ("the source has", "the target has") if stays else ("gets", "loses")
    for name, changes in _by_row(fields):
        lead, is_whole = f"{name} " if name else "", len(changes) > 1 or (stays and not name)
        if is_whole and all(change.old is None for change in changes.values()):
            yield f"{lead}{comes} " + ", ".join(f"{column}={shown(each.new)}" for column, each in changes.items())
        elif is_whole and all(change.new is None for change in changes.values()):
            yield f"{lead}{goes} " + ", ".join(f"{column}={shown(each.old)}" for column, each in changes.items())
        else:
            yield from (f"{lead}{column}: {shown(each.old)} → {shown(each.new)}" for column, each in changes.items())


def describe(outcome: str, fields: Sequence[Any], message: str | None, above: str | None = None) -> str:
    """A record's reason and its changes. The reason is not spelt out again if the record `above` had the same."""
    lines = _lines(fields, stays=message in map(REVIEWS.get, causes.STAYING))
    if message and fields and message == above:
        message = "for the same reason"
    if outcome == "protected":
        message = message or "the target's value stays, in place of this change:"
    return "\n".join(filter(None, (message, *lines)))


def print_records(
    found: Sequence[AnyRecord], total: int, labels: Mapping[str, str] | None = None, *, kind: str = ""
) -> None:
    """Some of `total` records.

    `kind` is the job's type, or `undo`.
    """
    rows, above = [], None
    for key, outcome, fields, message in found:
        named = "\n".join(filter(None, (key, (labels or {}).get(key))))
        rows.append((named, outcome, describe(outcome, fields, message, above)))
        above = message
    if rows:
        sides = _SIDES.get(kind, "target → source")
        print_table(("key", "outcome", f"details ({sides})" if any(r[2] for r in found) else "details"), rows)
    if total > len(found):
        say(f"... and {total - len(found):,} more; --csv FILE writes them all.")


@contextmanager
def spreadsheet(path: Path, columns: Sequence[str], zone: tzinfo = UTC) -> Iterator[WriteRows]:
    """A file of records, which appears once it is whole."""
    try:
        with sheet(path, columns, zone=zone) as write:
            yield write
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    except SheetError as error:
        raise UsageError(f"cannot write {path}: {error}") from None
    complain(f"Wrote {path}.")


async def export_run(runtime: Runtime, run: Run, path: Path) -> None:
    labelled = await imports.labelled(runtime, run.job)
    with spreadsheet(path, records.columns(labelled=bool(labelled))) as write:
        await records.export(runtime, run.id, write, labelled=labelled)
