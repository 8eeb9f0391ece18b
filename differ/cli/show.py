"""`differ show`, and the short form that follows a run in the foreground."""

from collections.abc import Sequence

from differ.cli.command import AsJson, RunId, command
from differ.cli.history import Limit, cause
from differ.cli.output import local_time, print_json, print_table, say
from differ.cli.records import CsvFile, export_run, print_records
from differ.engine.runtime import Runtime
from differ.jobs.outages import Outage
from differ.logs.console import describe_counts
from differ.operations import history as operations
from differ.operations.history import RunDetail
from differ.operations.records import all_as_json
from differ.operations.wording import progress_of, took
from differ.state.records import Record
from differ.state.run import Run
from differ.state.schema import to_json


def _print_records(records: Sequence[Record], total: int, detail: RunDetail) -> None:
    if records:
        say()
        print_records(records, total, detail.labels, kind="undo" if detail.run.kind == "undo" else detail.run.type)


def _result(run: Run) -> str:
    if Outage.of_run(run.status, run.result):
        return ""  # The run's message says it in words.
    if run.type == "writeback" and run.result:
        return describe_counts(run.result)
    items = [] if run.result is None else run.result if isinstance(run.result, list) else [run.result]
    return "\n".join(item if isinstance(item, str) else to_json(item) for item in items)


def _counts(run: Run) -> str:
    return describe_counts(run.counts) or ("no changes" if run.idle else "")


def print_outcome(detail: RunDetail) -> None:
    """How a run has just ended, in a few lines."""
    run = detail.run
    ending = f"{run.status} in {took(run)}" if run.started_at else run.status
    say(f"{run.job}: {', '.join(filter(None, (ending, _counts(run))))} (run {run.id})")
    for text in (run.message, _result(run)[:2000]):
        if text:
            say(text)
    _print_records(detail.errors, detail.error_count, detail)


@command
async def show(
    runtime: Runtime, run_id: RunId, limit: Limit = 50, export: CsvFile = None, as_json: AsJson = False
) -> None:
    """Show one run: its times, counts, result or error, and what it did to each record."""
    detail = await operations.detail(runtime, run_id, limit=limit)
    run, zone = detail.run, runtime.settings.timezone
    if export:
        await export_run(runtime, run, export)
    if as_json:
        errors, others = all_as_json(detail.errors, detail.labels), all_as_json(detail.records, detail.labels)
        print_json(run.as_json() | {"outcomes": detail.outcomes, "errors": errors, "records": others})
        return
    times = {"Due": run.scheduled_for, "Started": run.started_at, "Finished": run.finished_at}
    facts = {
        "Run": run.id,
        "Job": f"{run.job} ({run.type})",
        "Status": run.status,
        "Trigger": " ".join(filter(None, (cause(run), ", ".join(run.schedules), run.parent and f"(run {run.parent})"))),
        "Server": run.server,
        **{label: at and f"{local_time(at, zone)} {zone}" for label, at in times.items()},
        "Took": took(run, runtime.clock.now()),
        "Progress": progress_of(run),
        "Servers lost": run.crashes,
        "Parameters": ", ".join(f"{name}={value}" for name, value in run.parameters.items()),
        "Keys": " ".join(run.options.get("keys", ())),
        "Counts": _counts(run),
        "Message": run.message,
        "Result": _result(run),
    }
    print_table(["", ""], ([label, value] for label, value in facts.items() if value))
    _print_records(detail.errors, detail.error_count, detail)
    _print_records(detail.records, sum(detail.outcomes.values()) - detail.error_count, detail)
