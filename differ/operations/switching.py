"""Switching jobs and schedules on and off."""

from datetime import datetime

import sqlalchemy as sa

from differ.config.errors import suggest
from differ.engine.runtime import Runtime
from differ.operations import jobs
from differ.operations.errors import NotFoundError, UsageError
from differ.scheduling.english import spell_time
from differ.state import audit, signals, switches
from differ.state.switches import WHOLE_JOB, Switch
from importer.wording import quote


async def enable(runtime: Runtime, job: str, schedule: str | None = None, *, by: str) -> None:
    """Switch a job or one of its schedules on, until its `active` is edited."""
    declared = await _declared(runtime, job, schedule)
    await _set(runtime, "enable", Switch(job, schedule or WHOLE_JOB, True, declared, None, runtime.clock.now(), by))


async def disable(
    runtime: Runtime, job: str, schedule: str | None = None, *, by: str, until: datetime | None = None
) -> None:
    """Switch a job or one of its schedules off: for good, or `until` it comes on by itself."""
    declared, now = await _declared(runtime, job, schedule), runtime.clock.now()
    if until and until <= now:
        raise UsageError(f"{spell_time(until, runtime.settings.timezone)} has passed; give a time to come")
    entry = runtime.last_catalog.entries.get(job)
    if until and not declared and entry and (schedule or WHOLE_JOB) not in entry.switches:
        raise UsageError(
            f"{schedule or job} is off in its file already; enable it first if it is to come on at that time"
        )
    await _set(runtime, "disable", Switch(job, schedule or WHOLE_JOB, until is not None, declared, until, now, by))


async def _declared(runtime: Runtime, job: str, schedule: str | None) -> bool:
    """What `active` in the file says. While the file is broken, the value that the servers last published counts."""
    catalog = await runtime.catalog()
    published = catalog.published.get(job)
    if job not in catalog.entries and published and not published.retired_at:
        declared = {name: timing.active for name, timing in published.schedules.items()}
    else:
        declared = (await jobs.find(runtime, job)).declared
    if schedule and schedule not in declared:
        raise NotFoundError(f"{job} has no schedule {quote(schedule)}; {suggest(schedule, filter(None, declared))}")
    return declared[schedule or WHOLE_JOB]


async def _set(runtime: Runtime, action: str, switch: Switch) -> None:
    details = [
        switch.schedule and f"schedule {switch.schedule}",
        f"until {spell_time(switch.until, runtime.settings.timezone)}" if switch.until else "",
    ]

    def store(db: sa.Connection) -> None:
        signals.send(db, "jobs")
        switches.put(db, switch)
        audit.add(db, switch.at, switch.who, action, switch.job, " ".join(filter(None, details)) or None)

    await runtime.state.write(store)
