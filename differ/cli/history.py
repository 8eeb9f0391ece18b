"""`differ history` and `audit`."""

import shlex
from typing import Annotated, Any

import typer

from differ.cli.arguments import read_choice, read_period
from differ.cli.command import AsJson, command
from differ.cli.output import local_time, print_json, print_table, say
from differ.engine.runtime import Runtime
from differ.jobs import TYPES
from differ.logs.console import describe_counts
from differ.operations import auditing
from differ.operations import history as operations
from differ.operations.wording import progress_of, took
from differ.state.audit import Filter as AuditFilter
from differ.state.history import Filter
from differ.state.run import STATUSES, Run

AnyJob = Annotated[str | None, typer.Argument(metavar="JOB", help="Only this job.", show_default=False)]
Limit = Annotated[int, typer.Option(min=1, max=10_000_000, metavar="N", help="Show at most this many.")]


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


Since = Annotated[str | None, _option("TIME", "From this date or time, or as far back as a duration.")]
Until = Annotated[str | None, _option("TIME", "Up to this time, or to the end of this date.")]


def _summary(run: Run) -> str:
    text = "; ".join(
        filter(None, (progress_of(run), describe_counts(run.counts), (run.message or "").partition("\n")[0]))
    )
    return (text if len(text) <= 120 else text[:117] + "...") or ("no changes" if run.idle else "")


def cause(run: Run) -> str:
    return f"{run.trigger} by {run.requested_by}" if run.requested_by else run.trigger


@command
async def history(
    runtime: Runtime,
    job: AnyJob = None,
    status: Annotated[list[str] | None, _option("STATUS", f"One of {', '.join(STATUSES)}. May be repeated.")] = None,
    name: Annotated[str | None, _option("TEXT", "Jobs whose name has this in it.", "--name", "--search")] = None,
    job_type: Annotated[str | None, _option("TYPE", "Jobs of this type.", "--type")] = None,
    by: Annotated[str | None, _option("WHO", "Runs that this person asked for.", "--by", "--requested-by")] = None,
    since: Since = None,
    until: Until = None,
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
                    cause(run),
                    _summary(run),
                ]
                for run in found
            ),
            spare=("Trigger", "Took"),
        )
    elif coming or wanted != Filter(job=job, statuses=[]):
        say("No runs match.")
    else:
        say(f"No runs yet. `differ run {shlex.quote(job or 'JOB')}` starts one.")


@command
async def audit(
    runtime: Runtime,
    job: AnyJob = None,
    by: Annotated[str | None, _option("WHO", "Only what this person did.", "--by")] = None,
    action: Annotated[str | None, _option("NAME", "Only this action, such as approve.", "--action")] = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List who ran, queued, stopped, switched, approved or edited what, newest first."""
    zone = runtime.settings.timezone
    wanted = AuditFilter(job, by, action, *read_period(since, until, runtime.clock.now(), zone))
    actions = await auditing.actions(runtime, wanted, limit=limit)
    if as_json:
        print_json([each._asdict() for each in actions])
    elif actions:
        rows = ([local_time(each.at, zone), each.who, each.action, each.job, each.detail] for each in actions)
        print_table([f"When ({zone})", "Who", "Action", "Job", "Detail"], rows)
    else:
        say("Nobody has done anything yet." if wanted == AuditFilter(job) else "No actions match.")
