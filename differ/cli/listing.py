"""`differ jobs`, `next` and `servers`."""

import shlex
from typing import Annotated

import typer

from differ.cli.arguments import read_choice, read_time
from differ.cli.command import FINE, MISUSED, AsJson, JobName, command
from differ.cli.output import complain, local_time, print_json, print_table, say
from differ.engine.runtime import Runtime
from differ.jobs import TYPES
from differ.operations import jobs as operations
from differ.operations.jobs import JobView, ScheduleView
from differ.operations.servers import live


def _off(thing: JobView | ScheduleView, view: JobView) -> str:
    return f"off until {local_time(thing.off_until, view.zone)}" if thing.off_until else "off"


def _in_words(view: JobView) -> list[str]:
    schedules = [
        f"{each.name}: {each.words}{'' if each.active else f' ({_off(each, view)})'}" for each in view.schedules
    ]
    return schedules + view.rules


@command
async def jobs(
    runtime: Runtime,
    name: Annotated[
        str, typer.Argument(metavar="TEXT", help="Only jobs whose name has this in it.", show_default=False)
    ] = "",
    job_type: Annotated[str | None, typer.Option("--type", metavar="TYPE", help="Only jobs of this type.")] = None,
    retired: Annotated[bool, typer.Option("--all", help="Also the retired jobs, which keep their history.")] = False,
    as_json: AsJson = False,
) -> int:
    """List the jobs with their schedules in words, and their last and next runs.

    Exit status: 2 if any file has a problem. The other jobs are listed all the same.
    """
    types = [read_choice("--type", job_type, list(TYPES))] if job_type else [*TYPES, None]
    everything = await operations.views(runtime, retired=retired)
    views = [view for view in everything if name.lower() in view.name.lower() and view.type in types]
    zone = runtime.settings.timezone
    if as_json:
        print_json([view.as_json() for view in views])
    elif views:
        rows = (
            [
                view.name,
                view.type,
                _off(view, view) if view.state == "off" else view.state,
                "\n".join(_in_words(view)),
                run.status if (run := view.running or view.last_run) else "",
                local_time(view.next_run, zone),
            ]
            for view in views
        )
        print_table(["Job", "Type", "State", "Schedules", "Last run", f"Next ({zone})"], rows, spare=("Type",))
    else:
        say("No jobs match.")
    for problem in runtime.site.problems:
        complain(f"error: {problem}")
    return MISUSED if runtime.site.problems else FINE


@command
async def next_(
    runtime: Runtime,
    job: JobName,
    after: Annotated[
        str | None, typer.Option(metavar="INSTANT", help="List the times after this. Default: now.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=1_000_000, metavar="N", help="How many to list.")] = 10,
    as_json: AsJson = False,
) -> None:
    """List the times at which a job's schedules will fire, with its switches and blackouts applied."""
    zone = (await operations.find(runtime, job)).loaded.zone
    start = None if after is None else read_time("--after", after, runtime.clock.now(), zone)
    times = await operations.next_times(runtime, job, after=start, count=count)
    if as_json:
        print_json([time.isoformat() for time in times])
        return
    view = await operations.view(runtime, job)
    say("\n".join(_in_words(view)))
    if not view.active:
        say(f"The job is {_off(view, view)}; `differ enable {shlex.quote(job)}` switches it on.")
    say()
    say("\n".join(f"{time:%a %Y-%m-%d %H:%M:%S %Z}" for time in times) or "No run is coming.")


@command
async def servers(runtime: Runtime, as_json: AsJson = False) -> None:
    """List the live servers, with their versions, heartbeats and current runs."""
    found, zone = await live(runtime), runtime.settings.timezone
    if as_json:
        print_json([each.as_json() for each in found])
        return
    if not found:
        say("No server is running. `differ serve` starts one.")
        return
    rows = (
        [
            each.server.id,
            each.server.version,
            local_time(each.server.started_at, zone),
            f"{max(each.silent_for, 0):.0f} s ago",
            "\n".join(f"{run.job} {run.id}" for run in each.runs) or "nothing",
        ]
        for each in found
    )
    print_table(["Server", "Version", f"Started ({zone})", "Heartbeat", "Running"], rows)
    for each in found:
        for problem in each.server.problems:
            say(f"{each.server.id}: {problem}")
