"""`differ diff`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import orjson

from differ.cli.arguments import Terms
from differ.cli.command import FINE, NEEDS_A_LOOK, AsJson, JobName, command
from differ.cli.output import print_json, progress_bar, say
from differ.cli.records import CsvFile, Keys, Limit, print_records, spreadsheet
from differ.engine.runtime import Runtime
from differ.operations import imports, previews, records
from importer.report import Entry
from importer.wording import plural

_VERBS = {"inserted": "insert", "updated": "update", "removed": "remove", "rejected": "reject", "held": "hold"}


@command
async def diff(
    runtime: Runtime,
    job: JobName,
    keys: Keys = None,
    terms: Terms = None,
    limit: Limit = 50,
    as_json: AsJson = False,
    export: CsvFile = None,
) -> int:
    """Show field by field what a run would change, and write nothing. Exits with 3 if anything differs."""
    return await print_preview(
        runtime,
        job,
        lambda take, progress: previews.of_job(
            runtime, job, keys=keys or (), terms=terms or (), limit=limit, take=take, progress=progress
        ),
        as_json,
        export,
    )


async def print_preview(
    runtime: Runtime,
    job: str,
    preview: Callable[[previews.Take | None, previews.Progress], Awaitable[previews.Diff]],
    as_json: bool,
    export: Path | None,
    *,
    is_undo: bool = False,
) -> int:
    """Print what a run or an undo would do, and give the exit status."""
    lines, labelled = bytearray(), bool(await imports.labelled(runtime, job))
    with ExitStack() as stack:
        write = stack.enter_context(spreadsheet(export, records.columns(labelled=labelled))) if export else None

        def take(entries: Sequence[Entry], labels: Mapping[str, str]) -> None:
            if write:
                write(records.as_rows(entries, labels if labelled else None))
            if as_json:
                # As text, a million records take a tenth of the memory that they would as objects.
                lines.extend(b"".join(b",\n    " + orjson.dumps(each) for each in records.all_as_json(entries, labels)))

        progress = stack.enter_context(progress_bar())
        found = await preview(take if write or as_json else None, progress)
    if as_json:
        summary = {"job": job, "differs": found.differs, "counts": asdict(found.outcome.counts)}
        listed = orjson.Fragment(b"[%b\n  ]" % bytes(lines[1:]) if lines else b"[]")
        print_json(summary | {"messages": found.outcome.messages, "records": listed})
    else:
        kind = "undo" if is_undo else (await records.listing_job(runtime, job)).type
        print_records(found.entries, found.total, found.labels, kind=kind)
        what = "The undo" if is_undo else "A run"
        say("\n".join([*([""] if found.total else []), *found.outcome.messages, _summary(what, found)]))
    return NEEDS_A_LOOK if found.differs else FINE


def _summary(what: str, found: previews.Diff) -> str:
    counts = asdict(found.outcome.counts)
    if not found.differs:
        return f"{what} would change nothing: {plural(found.outcome.queried, 'record')} compared."
    work = ", ".join(f"{verb} {counts[name]:,}" for name, verb in _VERBS.items() if counts[name])
    return f"{what} would {work}. Nothing was written."
