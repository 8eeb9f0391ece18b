"""`differ holds`, `differ rejected` and `differ review`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from differ.cli.command import AsJson, JobName, command, who
from differ.cli.output import print_json, say
from differ.cli.records import CsvFile, Limit, print_records, spreadsheet
from differ.engine.runtime import Runtime
from differ.operations import problems, records
from differ.operations.errors import UsageError
from importer.wording import plural

OfRun = Annotated[str | None, typer.Option("--run", metavar="RUN", help="Only what this run set aside.")]


def _list(
    job: str,
    found: problems.Found,
    state: str,
    limit: int,
    as_json: bool,
    export: Path | None,
    count: int | None = None,
) -> None:
    """`count` is that of the records, where one may be listed more than once."""
    if export:
        with spreadsheet(export, records.columns(labelled=bool(found.labels))) as write:
            write(records.as_rows(found.records, found.labels or None))
    if as_json:
        print_json({"job": job, **found.as_json()})
    elif found.run is None and not found.total:
        say(f"{job} has not yet completed a run of its whole scope.")
    else:
        say(f"{plural(count or found.total, 'record') if found.total else 'Nothing'} {state}.")
        print_records(found.records[:limit], found.total, found.labels, kind=found.job_type)


@command
async def holds(
    runtime: Runtime,
    job: JobName,
    run: OfRun = None,
    declined: Annotated[bool, typer.Option("--declined", help="List the declined changes instead.")] = False,
    limit: Limit = 50,
    as_json: AsJson = False,
    export: CsvFile = None,
) -> None:
    """List the changes that wait for approval, with old and new values."""
    if declined and run:
        raise UsageError("declined changes belong to no run, so leave out --run")
    kind = "declined" if declined else "held"
    found = await problems.find(runtime, job, kind, run, limit=None if as_json or export else limit)  # type: ignore[arg-type]
    _list(job, found, f"still held from run {run}" if run else kind, limit, as_json, export)
    if as_json or not found.total:
        return
    if declined:
        say(f"\nTo apply one after all: differ approve {shlex.quote(job)} --id KEY")
        return
    run = run or await problems.run_showing(runtime, job, found)
    seen = f"--run {run}" if run else f"--as-of {found.as_of.isoformat()}"
    which = f"{shlex.quote(job)} {seen}"
    say(f"\nTo apply exactly these: differ approve {which}\nTo refuse them: differ decline {which}")


@command
async def rejected(
    runtime: Runtime,
    job: JobName,
    run: OfRun = None,
    limit: Limit = 50,
    as_json: AsJson = False,
    export: CsvFile = None,
) -> None:
    """List the records that could not be written, each with its reason. Every run tries them again."""
    found = await problems.find(runtime, job, "rejected", run, limit=None if as_json or export else limit)
    _list(job, found, f"rejected by run {run}" if run else "rejected", limit, as_json, export)


@command
async def review(
    runtime: Runtime,
    job: JobName,
    done: Annotated[
        list[str] | None, typer.Option("--done", metavar="KEY", help="Tick off this record. May be repeated.")
    ] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
    export: CsvFile = None,
) -> None:
    """List the records that a person should look at, or tick them off."""
    keys: Sequence[str] = done or ()
    if keys:
        await problems.tick_off(runtime, job, keys, by=who())
    found = await problems.find(runtime, job, "review", limit=None if as_json or export else limit)
    count = await problems.count_to_review(runtime, job)
    if keys and not (as_json or export):
        say(f"Ticked off {plural(len(set(keys)), 'record')}. {count:,} left to review.")
        return
    _list(job, found, "to review", limit, as_json, export, count)
    if found.total and not as_json:
        say(f"\nTo tick one off: differ review {shlex.quote(job)} --done KEY")
