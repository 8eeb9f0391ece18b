"""`differ history`, `show` and `audit`."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import typer

from differ.cli.arguments import read_choice, read_period
from differ.cli.command import AsJson, RunId, command
from differ.cli.output import local_time, print_json, print_table, say
from differ.cli.records import CsvFile, export_run, print_records
from differ.engine.runtime import Runtime
from differ.jobs import TYPES
from differ.logs.console import describe_counts
from differ.operations import history as operations
from differ.operations.history import RunDetail
from differ.operations.records import as_json as record_json
from differ.state.history import Filter
from differ.state.records import Record
from differ.state.run import STATUSES, Run
from differ.state.schema import to_json

AnyJob = Annotated[str | None, typer.Argument(metavar="[JOB]", help="Only this job.", show_default=False)]
Limit = Annotated[int, typer.Option(min=1, max=10_000_000, metavar="N", help="Show at most this many.")]


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


def took(run: Run, now: datetime | None = None) -> str:
    if not run.started_at or not (end := run.finished_at or now):
        return ""
    seconds = max((end - run.started_at).total_seconds(), 0)
    if seconds < 60:
        return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
    hours, minutes = divmod(int(seconds) // 60, 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min {int(seconds) % 60} s"


def _progress(run: Run) -> str:
    if not (now := run.progress):
        return ""
    return f"{now['stage']} {now['done']:,}" + (f" of {now['total']:,}" if now["total"] else "")


def _summary(run: Run) -> str:
    text = "; ".join(
        filter(None, (_progress(run), describe_counts(run.counts), (run.message or "").partition("\n")[0]))
    )
    return (text if len(text) <= 120 else text[:117] + "...") or ("no changes" if run.idle else "")


def _cause(run: Run) -> str:
    return f"{run.trigger} by {run.requested_by}" if run.requested_by else run.trigger


@command
async def history(
    runtime: Runtime,
    job: AnyJob = None,
    status: Annotated[list[str] | None, _option("STATUS", f"One of {', '.join(STATUSES)}. May be repeated.")] = None,
    name: Annotated[str | None, _option("TEXT", "Jobs whose name has this in it.", "--name", "--search")] = None,
    job_type: Annotated[str | None, _option("TYPE", "Jobs of this type.", "--type")] = None,
    by: Annotated[str | None, _option("WHO", "Runs that this person asked for.", "--by", "--requested-by")] = None,
    since: Annotated[str | None, _option("TIME", "From this date or time, or as far back as a duration.")] = None,
    until: Annotated[str | None, _option("TIME", "Up to this time, or to the end of this date.")] = None,
    coming: Annotated[bool, typer.Option("--coming", help="Queued runs and each job's next, soonest first.")] = False,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List past, running and queued runs, newest first."""
    zone, now = runtime.settings.timezone, runtime.clock.now()
    start, end = read_period(since, until, now, zone)
    wanted = Filter(
        job=job,
        name=name,
        type=job_type and read_choice("--type", job_type, list(TYPES)),
        statuses=[read_choice("--status", word, STATUSES) for each in status or () for word in each.split(",")],
        requested_by=by,
        since=start,
        before=end,
    )
    found = await (operations.coming if coming else operations.search)(runtime, wanted, limit=limit)
    if as_json:
        print_json([run.as_json() for run in found])
    elif found:
        print_table(
            ["Run", "Job", "Status", f"Due ({zone})", "Took", "Trigger", "Summary"],
            (
                [
                    run.id,
                    run.job,
                    run.status,
                    local_time(run.scheduled_for, zone),
                    took(run, now),
                    _cause(run),
                    _summary(run),
                ]
                for run in found
            ),
        )
    elif coming or wanted != Filter(job=job, statuses=[]):
        say("No runs match.")
    else:
        say(f"No runs yet. `differ run {job or 'JOB'}` starts one.")


def _print_records(records: Sequence[Record], total: int) -> None:
    if records:
        say()
        print_records(records, total)


def _result(run: Run) -> str:
    return "" if run.result is None else run.result if isinstance(run.result, str) else to_json(run.result)


def print_outcome(detail: RunDetail) -> None:
    """How a run has just ended, in a few lines."""
    run = detail.run
    counts = describe_counts(run.counts) or ("no changes" if run.idle else "")
    ending = f"{run.status} in {took(run)}" if run.started_at else run.status
    say(f"{run.job}: {', '.join(filter(None, (ending, counts)))} (run {run.id})")
    for text in (run.message, _result(run)[:2000]):
        if text:
            say(text)
    _print_records(detail.errors, detail.error_count)


@command
async def show(
    runtime: Runtime, run_id: RunId, limit: Limit = 50, export: CsvFile = None, as_json: AsJson = False
) -> None:
    """Show one run: its times, counts, result or error, and what it did to each record."""
    detail = await operations.detail(runtime, run_id, limit=limit)
    run, zone = detail.run, runtime.settings.timezone
    if export:
        await export_run(runtime, run.id, export)
    if as_json:
        errors, others = list(map(record_json, detail.errors)), list(map(record_json, detail.records))
        print_json(run.as_json() | {"outcomes": detail.outcomes, "errors": errors, "records": others})
        return
    times = {"Due": run.scheduled_for, "Started": run.started_at, "Finished": run.finished_at}
    facts = {
        "Run": run.id,
        "Job": f"{run.job} ({run.type})",
        "Status": run.status,
        "Trigger": " ".join(
            filter(None, (_cause(run), ", ".join(run.schedules), run.parent and f"(run {run.parent})"))
        ),
        "Server": run.server,
        **{label: at and f"{local_time(at, zone)} {zone}" for label, at in times.items()},
        "Took": took(run, runtime.clock.now()),
        "Progress": _progress(run),
        "Servers lost": run.crashes,
        "Parameters": ", ".join(f"{name}={value}" for name, value in run.parameters.items()),
        "Keys": " ".join(run.options.get("keys", ())),
        "Counts": describe_counts(run.counts) or ("no changes" if run.idle else ""),
        "Message": run.message,
        "Result": _result(run),
    }
    print_table(["", ""], ([label, value] for label, value in facts.items() if value))
    _print_records(detail.errors, detail.error_count)
    _print_records(detail.records, sum(detail.outcomes.values()) - detail.error_count)


@command
async def audit(runtime: Runtime, job: AnyJob = None, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List who ran, queued, stopped, switched, approved or edited what, newest first."""
    actions, zone = await operations.actions(runtime, job, limit=limit), runtime.settings.timezone
    if as_json:
        print_json([each._asdict() for each in actions])
    elif actions:
        rows = ([local_time(each.at, zone), each.who, each.action, each.job, each.detail] for each in actions)
        print_table([f"When ({zone})", "Who", "Action", "Job", "Detail"], rows)
    else:
        say("Nobody has done anything yet.")
