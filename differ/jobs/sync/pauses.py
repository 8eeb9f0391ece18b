"""Whether a tick follows a pause in its job's ticks, and how long it has before the next one."""

from datetime import datetime, timedelta

from differ.config.site import LoadedJob
from differ.jobs.contract import Context
from differ.scheduling.timetable import Timetable
from differ.state import history
from differ.state.run import COMPLETED, Run
from importer.updater import PATIENCE


async def follows_pause(context: Context) -> bool:
    """Whether the job was switched off, outside its window, blacked out or failing before this scheduled tick."""
    run = context.run
    if run.trigger != "schedule":
        return False
    # The last tick may have been another server's, so this process's memory cannot say.
    ticks = history.Filter(job=run.job, trigger="schedule", statuses=COMPLETED)
    last = await context.state.read(history.search, ticks, limit=1)
    job = context.site.jobs.get(run.job)
    return not (job and last and last[0].finished_at and _comes_next(job, run, last[0].finished_at))


def patience(context: Context) -> float:
    """The seconds for which a tick keeps trying while others hold locks. It need not if another tick comes soon."""
    now, job = context.clock.now(), context.site.jobs.get(context.run.job)
    following = (
        Timetable.of(job, context.run.schedules).next(now) if job and context.run.trigger == "schedule" else None
    )
    return 0 if following and (following.at - now).total_seconds() <= PATIENCE else PATIENCE


def _comes_next(job: LoadedJob, run: Run, finished: datetime) -> bool:
    # Counted from the last tick's end: those skipped during a slow one must not make every tick a slow one.
    names = [name for name in run.schedules if name in job.schedules]
    intervals = [every for name in names if (every := job.schedules[name].every) and every.unit == "second"]
    if intervals:
        return run.scheduled_for - finished <= timedelta(seconds=min(every.count for every in intervals))
    following = Timetable.of(job, names).next(finished)
    return following is not None and following.at >= run.scheduled_for
