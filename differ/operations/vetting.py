"""What a job from a form or the API has to pass before it is stored.

Whoever can edit the site's files can run any SQL on the server's connections. A login must not grant as much, so such
a job can only name what the files already hold. Nobody runs `differ check` on it, so that is done here too.
"""

import asyncio
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, cast
from zoneinfo import ZoneInfo

from differ.config.errors import ConfigError, Position, Problem
from differ.config.job import Job
from differ.config.loading import STORED
from differ.config.schedule import Schedule
from differ.engine.runtime import Runtime
from differ.jobs.contract import JobError, JobType
from differ.jobs.export import ExportJob
from differ.jobs.query.selection import SelectingJob, Selection
from differ.jobs.sync.job import SyncJob
from differ.operations import criteria, editing
from differ.scheduling.recurrence import Recurrence
from differ.state.migrations import SCHEMA
from importer.errors import ImporterError, UnavailableError

_SYNC = ("config", "terms", "campuses", "on_change")
_SELECTION = ("connection", "table", "criteria")
KEYS: Mapping[str, Sequence[str]] = {
    "realtime": _SYNC,
    "batch": _SYNC,
    "query": (*_SELECTION, "workflow", "key", "trigger_interval", "batch_size", "limit"),
    "workflow": ("workflow",),
    "export": (*_SELECTION, "file", "delimiter", "byte_order_mark", "archive", "downloads"),
    "service": ("handler",),
    "selftest": ("mail_to",),
    "cleanup": (),
}
"""The types that can be made here, each with the keys of its own that may be given."""

EXPORTS = "exports"
PATIENCE = 10
"""The seconds for which a form waits for a database."""

Faults = Iterator[tuple[str, str]]
"""Each is a key, and what is wrong with it."""

_EXPORT_FILE = re.compile(rf"{EXPORTS}/\w[\w .()-]{{0,100}}")
STATE_TABLE = "the state's own tables cannot be read from here"


async def vetted(runtime: Runtime, name: str, definition: Mapping[str, Any]) -> dict[str, Any]:
    """The definition with every key in its one full spelling, which is how a form reads it back. Raises ConfigError."""
    loaded = await editing.preview(runtime, name, definition)
    job, old = cast(JobType, loaded.job), runtime.last_catalog.entries.get(name)
    _refuse(name, _forbidden(runtime, job))
    refuse_spent(runtime, name, job.schedules, old.job.schedules if old else {}, loaded.zone)
    # A table that is away for now must not keep anybody from changing the job's schedules or its recipients.
    work = {"type", "parameters", *KEYS[job.type]}
    if not old or _some(old.job, work) != _some(job, work):
        _refuse(name, _mistakes(runtime, name, job))
        _refuse(name, iter(await _tried(runtime, job)))
    return job.dump()


def _some(job: Job, keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in job.dump().items() if key in keys}


def _refuse(name: str, faults: Faults) -> None:
    if problems := [Problem(Position(STORED), why, f"jobs.{name}.{key}") for key, why in faults]:
        raise ConfigError(*problems)


def refuse_spent(
    runtime: Runtime, name: str, schedules: Mapping[str, Schedule], before: Mapping[str, Schedule], zone: ZoneInfo
) -> None:
    """Refuse a new or changed schedule that will never fire. An unchanged one whose dates have passed may stay."""
    now = int(runtime.clock.now().timestamp())
    spent = (
        key
        for key, each in schedules.items()
        if each not in before.values()
        and Recurrence(each.model_copy(update={"timezone": each.timezone or zone})).first(now) is None
    )
    _refuse(name, ((f"schedules.{key}.until", "it would never run, since its dates have passed") for key in spent))


def _forbidden(runtime: Runtime, job: Job) -> Faults:
    if job.type not in KEYS:
        yield "type", f"{job.type} jobs are defined in files, since the dashboard accepts no SQL"
        return
    for key in sorted(job.model_fields_set - {*Job.model_fields, *KEYS[job.type]}):
        yield key, "only a job in a file can have this, since the dashboard accepts no SQL or code"
    if set(job.notify.webhook) - runtime.settings.endpoints.keys():
        yield "notify.webhook", "name one of the endpoints in differ.yaml; an address cannot be given here"
    if isinstance(job, Selection) and SCHEMA in (job.table or "").lower():
        yield "table", STATE_TABLE
    if isinstance(job, ExportJob):
        if not _EXPORT_FILE.fullmatch(job.file.as_posix()):
            yield "file", f"a job that is made here writes straight into {EXPORTS}/, as in {EXPORTS}/rooms.csv"
        if not isinstance(job.archive, bool) and job.archive.folder:
            yield "archive", "only a job in a file can choose the folder"


def _mistakes(runtime: Runtime, name: str, job: Job) -> Faults:
    if isinstance(job, Selection):
        for criterion in (each for each in job.tests if each.lacks_a_value):
            yield "criteria", f"the criterion on {criterion.column} has no value; give one, or test that it is empty"
    if isinstance(job, ExportJob):
        for other, entry in runtime.last_catalog.entries.items():
            if other != name and isinstance(entry.job, ExportJob) and _file(runtime, entry.job) == _file(runtime, job):
                yield "file", f"the job {other} writes this file already; choose another name"


def _file(runtime: Runtime, job: ExportJob) -> str:
    """Some file systems ignore letter case."""
    return os.path.normpath(runtime.folder / job.file).casefold()


async def _tried(runtime: Runtime, job: JobType) -> list[tuple[str, str]]:
    """The errors that `differ check` would find. A database that is away says nothing against the job."""
    if isinstance(job, SyncJob):
        return []  # Its check reads the whole source, and judges the config file, which is not edited here.
    keys = KEYS[job.type]
    found = []
    try:
        with suppress(UnavailableError, TimeoutError):
            async with asyncio.timeout(PATIENCE):
                findings = await job.check(runtime.resources())
                found = [
                    (about if about in keys else "workflow", why) for level, about, why in findings if level == "error"
                ]
                if isinstance(job, SelectingJob) and job.criteria and (why := await criteria.misfit(runtime, job)):
                    found.append(("criteria", why))
    except JobError as error:
        # Such a message begins with its key, as in "criteria names X, which is not among the columns".
        first = str(error).partition(" ")[0]
        return [(first if first in keys else "workflow" if "workflow" in keys else "", str(error))]
    except ImporterError as error:
        return [("table" if "table" in keys else "", str(error))]
    return found
