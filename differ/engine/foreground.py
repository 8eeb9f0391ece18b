"""A run in a process of its own. It is claimed, and sends heartbeats, just as a run in a service does."""

import asyncio
import shlex
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

from differ import logs
from differ.engine import publishing, recovery, transitions
from differ.engine.background import DELIVERIES, BackgroundTasks
from differ.engine.execution import Watcher
from differ.engine.membership import Member
from differ.engine.runner import STEP, Runner
from differ.engine.runtime import Runtime
from differ.state import runs, servers
from differ.state.errors import OutageError
from differ.state.run import Run

_TIME_TO_DELIVER = 60
_TIME_TO_WAIT = timedelta(minutes=1)
_A_TICK = timedelta(seconds=0.5)


async def recover_lost_run(runtime: Runtime, job: str, successor: str | None = None) -> list[Run]:
    """End and return a job's run if its server has died, since there may be no service to notice."""
    running = {run.server for run in await runtime.state.read(runs.running) if run.job == job}
    listed, now = await runtime.state.read(servers.listed)
    dead = [server for server in listed if server.is_alive_here() is False]
    if silent := [server for server in listed if server.id in running and server.is_silent(now) and server not in dead]:
        # Perhaps only the state database was away. A server that sends a heartbeat in this time is not expelled.
        await runtime.clock.sleep(max(server.timeout for server in silent) / 3)
    await recovery.expel(runtime, dead + silent)
    return await recovery.recover(runtime, job, successor)


async def execute(runtime: Runtime, run: Run, watcher: Watcher | None = None) -> Run:
    """Run a job here and now. Cancelling the call stops the run, which is then returned as usual."""
    entry = runtime.last_catalog.entries[run.job]
    lost = await recover_lost_run(runtime, run.job, run.id)
    owed = [each for each in lost if entry.job.on_crash == "rerun" and each.status == "processing" and run.covers(each)]
    if entry.job.resumable and (owed := owed or await runtime.state.read(runs.waiting_repeats, run)):
        run = replace(run, resumes=run.resumes or owed[0].work)
    if await runtime.state.read(publishing.is_outdated, entry):
        run = run.skipped(run.scheduled_for, "the files here are older than those that the service runs this job from")
        await runtime.state.write(runs.add, [run])
        return run
    member, background = Member(runtime, "foreground"), BackgroundTasks(runtime)
    runner = Runner(runtime, member, _tell_of_followers)
    await member.join()
    try:
        background.start("heartbeat", member.beat, every=member.interval)
        background.start("running runs", runner.keep_in_step, every=STEP)
        task = asyncio.create_task(_run_when_free(runtime, runner, run, watcher))
        try:
            ended = await asyncio.shield(task)
        except asyncio.CancelledError:
            runner.cancel_all("stop", f"interrupted by {run.requested_by}")
            ended = await asyncio.shield(task)
        else:
            await _deliver(runtime)
    finally:
        await background.stop()
        with suppress(OutageError):
            await member.leave()
    return ended


def _tell_of_followers(ending: transitions.Ending) -> None:
    log, after = logs.channel("Service"), f"runs after {ending.run.job}"
    for run in ending.queued:
        log.info("after.queued", job=run.job, run=run.id, message=f"{run.job} {after}, and is left to the service")
    for run in ending.left_out:
        message = f"{run.job} {after}, but no service is running, so it was not queued; use: differ run"
        log.warning("after.not_queued", job=run.job, message=f"{message} {shlex.quote(run.job)}")


async def _run_when_free(runtime: Runtime, runner: Runner, run: Run, watcher: Watcher | None) -> Run:
    """If the job is busy, a run for some records waits up to a minute, and a whole real-time run half a second."""
    patience = _TIME_TO_WAIT if run.waits else _A_TICK if run.type == "realtime" else timedelta()
    while True:
        patient = runtime.clock.now() < run.scheduled_for + patience and not runner.cancelled
        begin = partial(transitions.begin_now, run=run, server=runner.server, patient=patient)
        if ended := await runner.start(run.id, begin, watcher, urgent=True):
            return ended
        if watcher:
            watcher(f"waiting for the running run of {run.job}", 0, None)
        await runtime.clock.sleep(0.05)


async def _deliver(runtime: Runtime) -> None:
    """Send what the run has left to send. Whatever cannot go now stays for the next run, or for a service."""
    for name, deliver in DELIVERIES.items():
        try:
            await asyncio.wait_for(deliver(runtime.resources()), _TIME_TO_DELIVER)
        except Exception as error:
            message = f"{name} are left to send later: {str(error) or 'it took too long'}"
            logs.channel("Service").warning("duty.failed", duty=name, message=message, exc_info=error)
