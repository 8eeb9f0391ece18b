"""The commands that steer the service from any process."""

from typing import Annotated

import typer

from differ.cli.arguments import At, In, Parameters, read_parameters, read_time, read_when
from differ.cli.command import FAILED, FINE, MISUSED, AsJson, JobName, RunId, command, who
from differ.cli.output import complain, local_time, print_json, say
from differ.engine.runtime import Runtime
from differ.operations import history, jobs, queueing, servers, switching
from differ.operations.errors import UsageError
from differ.state.run import Run

ScheduleName = Annotated[
    str | None,
    typer.Argument(metavar="SCHEDULE", help="One of its schedules. Default: the whole job.", show_default=False),
]


async def _report_queued(runtime: Runtime, run: Run, as_json: bool) -> None:
    if as_json:
        print_json(run.as_json())
    else:
        zone = await jobs.zone_of(runtime, run.job)
        say(f"Run {run.id} of {run.job} is queued for {local_time(run.scheduled_for, zone)} {zone}.")
    if not await servers.live(runtime):
        complain("No server is running, so it waits for `differ serve`.")


@command
async def submit(
    runtime: Runtime,
    job: JobName,
    at: At = None,
    delay: In = None,
    parameters: Parameters = None,
    as_json: AsJson = False,
) -> None:
    """Queue a run for the service: now, at a time, or after a delay. It is skipped if the job is running then."""
    when = read_when(at, delay, runtime.clock.now(), await jobs.zone_of(runtime, job))
    run = await queueing.submit(runtime, job, by=who(), at=when, parameters=read_parameters(parameters))
    await _report_queued(runtime, run, as_json)


@command
async def reschedule(runtime: Runtime, run_id: RunId, at: At = None, delay: In = None, as_json: AsJson = False) -> None:
    """Move a queued run to another time."""
    zone = await jobs.zone_of(runtime, (await history.find(runtime, run_id)).job)
    if not (when := read_when(at, delay, runtime.clock.now(), zone)):
        raise UsageError("say when, with --at or --in")
    await _report_queued(runtime, await queueing.reschedule(runtime, run_id, when, by=who()), as_json)


@command
async def retry(runtime: Runtime, run_id: RunId, at: At = None, delay: In = None, as_json: AsJson = False) -> None:
    """Queue a finished run again, with the same parameters. It waits if the job is running."""
    zone = await jobs.zone_of(runtime, (await history.find(runtime, run_id)).job)
    when = read_when(at, delay, runtime.clock.now(), zone)
    await _report_queued(runtime, await queueing.retry(runtime, run_id, by=who(), at=when), as_json)


@command
async def stop(
    runtime: Runtime,
    job: JobName,
    run_id: Annotated[str | None, typer.Option("--run", metavar="RUN", help="This run, running or queued.")] = None,
    as_json: AsJson = False,
) -> None:
    """Stop a job's running run on whichever server has it, or cancel a queued run."""
    run = await queueing.stop(runtime, job, run_id, by=who(), wait=5)
    if as_json:
        print_json(run.as_json())
    elif run.status == "stopping":
        say(f"Run {run.id} of {job} is stopping; {run.server} has not finished cancelling it yet.")
    elif run.status == "stopped":
        say(f"Run {run.id} of {job} {'has stopped' if run.started_at else 'is cancelled'}.")
    else:
        say(f"Run {run.id} of {job} ended before it could be stopped: {run.status}.")


async def _report_switch(runtime: Runtime, job: str, schedule: str | None, state: str, as_json: bool) -> None:
    view = await jobs.view(runtime, job)
    if as_json:
        print_json(view.as_json())
        return
    said = f"{f'Schedule {schedule} of {job}' if schedule else job} is {state}."
    if view.next_run:
        said += f" Next run: {local_time(view.next_run, view.zone)} {view.zone}."
    elif schedule and not view.active:
        said += " The job itself is off."
    say(said)


@command
async def enable(runtime: Runtime, job: JobName, schedule: ScheduleName = None, as_json: AsJson = False) -> None:
    """Switch a job or one schedule on. This outlasts restarts, until its `active` is edited in the file."""
    await switching.enable(runtime, job, schedule, by=who())
    await _report_switch(runtime, job, schedule, "on", as_json)


@command
async def disable(
    runtime: Runtime,
    job: JobName,
    schedule: ScheduleName = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Come on again at this time, or after a duration such as 2h.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Switch a job or one schedule off. A running run goes on, and a person can still run or submit the job."""
    zone = await jobs.zone_of(runtime, job)
    end = None if until is None else read_time("--until", until, runtime.clock.now(), zone)
    await switching.disable(runtime, job, schedule, by=who(), until=end)
    await _report_switch(runtime, job, schedule, f"off until {local_time(end, zone)} {zone}" if end else "off", as_json)


@command
async def reload(runtime: Runtime, as_json: AsJson = False) -> int:
    """Make every server read its files again, and show what each found wrong."""
    answers = await servers.reload(runtime, by=who())
    problems = [problem for each, _ in answers for problem in each.server.problems]
    if as_json:
        print_json([each.as_json() | {"reloaded": done} for each, done in answers])
    else:
        for each, done in answers:
            say(f"{each.server.id} {'has read its files again' if done else 'has not answered'}.")
    if not answers:
        complain("No server is running. One reads the files when it starts.")
        problems = [str(problem) for problem in (await runtime.catalog()).site.problems]
    for problem in dict.fromkeys(problems):
        complain(f"error: {problem}")
    return MISUSED if problems else FINE if all(done for _, done in answers) else FAILED
