"""Making jobs over HTTP: what may be chosen, what may be said, and how a schedule reads.

Whoever can edit the site's files can run any SQL on the server's connections. A login must not grant as much, so a
job that comes from a form or the API can only name what the files already hold.
"""

import asyncio
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple, cast
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from differ.config.assembly import Additions
from differ.config.errors import ConfigError, Position, Problem
from differ.config.files import CONFIGS, Files
from differ.config.job import Job
from differ.config.loading import STORED
from differ.config.references import Shelf
from differ.config.sync import Detection
from differ.config.tree import Budget, from_data
from differ.engine.runtime import Runtime
from differ.jobs import TYPES
from differ.jobs.export import ExportJob
from differ.jobs.query.selection import Selection
from differ.jobs.service import handlers
from differ.jobs.sync.job import SyncJob
from differ.jobs.workflow.definition import Workflow
from differ.operations import criteria, editing
from differ.operations.browsing import connection_in_words
from differ.operations.errors import ConflictError, NameTakenError, UsageError
from differ.scheduling.english import describe
from differ.scheduling.timetable import Timetable
from differ.state.migrations import SCHEMA
from importer.definition import Import

_SYNC = ("config", "terms", "campuses", "on_change")
_SELECTION = ("connection", "table", "criteria")
KEYS: Mapping[str, Sequence[str]] = {
    "realtime": _SYNC,
    "batch": _SYNC,
    "query": (*_SELECTION, "workflow", "key", "trigger_interval", "batch_size", "limit"),
    "workflow": ("workflow",),
    "export": (*_SELECTION, "file", "delimiter", "byte_order_mark", "archive"),
    "service": ("handler",),
    "selftest": ("mail_to",),
    "cleanup": (),
}
"""The types that can be made here, each with the keys of its own that may be given."""

EXPORTS = "exports"
PATIENCE = 10
"""The seconds for which a form waits for a database."""

_EXPORT_FILE = re.compile(rf"{EXPORTS}/\w[\w .()-]{{0,100}}")
_STATE_TABLE = "the state's own tables cannot be read from here"


def _faults(runtime: Runtime, job: Job) -> Iterator[tuple[str, str]]:
    if job.type not in KEYS:
        yield "type", f"{job.type} jobs are defined in files, since the dashboard accepts no SQL"
        return
    for key in sorted(job.model_fields_set - {*Job.model_fields, *KEYS[job.type]}):
        yield key, "only a job in a file can have this, since the dashboard accepts no SQL or code"
    if set(job.notify.webhook) - runtime.settings.endpoints.keys():
        yield "notify.webhook", "name one of the endpoints in differ.yaml; an address cannot be given here"
    if isinstance(job, Selection) and SCHEMA in (job.table or "").lower():
        yield "table", _STATE_TABLE
    if isinstance(job, ExportJob):
        if not _EXPORT_FILE.fullmatch(job.file.as_posix()):
            yield "file", f"a job that is made here writes straight into {EXPORTS}/, as in {EXPORTS}/rooms.csv"
        if not isinstance(job.archive, bool) and job.archive.folder:
            yield "archive", "only a job in a file can choose the folder"


async def _vetted(runtime: Runtime, name: str, definition: Mapping[str, Any]) -> dict[str, Any]:
    """The definition with every key in its one full spelling, which is how a form reads it back."""
    job = (await editing.preview(runtime, name, definition)).job
    if faults := [Problem(Position(STORED), why, f"jobs.{name}.{key}") for key, why in _faults(runtime, job)]:
        raise ConfigError(*faults)
    # A dump would leave out a `notify` key that overrules the site's with the default, and turn numbers into text.
    notify = job.notify.model_dump(mode="json", exclude_unset=True)
    as_given = {"notify": notify, "parameters": definition.get("parameters")}
    return job.dump() | {key: value for key, value in as_given.items() if value}


async def create(runtime: Runtime, name: str, definition: Mapping[str, Any], *, by: str) -> None:
    """Raises ConfigError."""
    if name in (await runtime.catalog()).entries:
        raise NameTakenError(name)
    await editing.create(runtime, name, await _vetted(runtime, name, definition), by=by)


async def update(runtime: Runtime, name: str, definition: Mapping[str, Any], *, by: str) -> None:
    """Raises ConfigError."""
    await editing.definition_of(runtime, name)
    await editing.update(runtime, name, await _vetted(runtime, name, definition), by=by)


class JobKind(NamedTuple):
    name: str
    summary: str
    has_form: bool


def kinds() -> list[JobKind]:
    return [JobKind(name, TYPES[name].summary.rstrip("."), name in KEYS) for name in dict.fromkeys([*KEYS, *TYPES])]


class ConfigFile(NamedTuple):
    name: str
    source: str
    """The connection and its adapter."""
    target: str
    table: str
    differencer: bool


class Choices(NamedTuple):
    """What a job may name."""

    configs: list[ConfigFile]
    workflows: list[str]
    connections: list[str]
    endpoints: list[str]
    handlers: list[str]


async def choices(runtime: Runtime) -> Choices:
    """Files that do not load are left out."""
    return await asyncio.to_thread(_read_choices, runtime)


def _read_choices(runtime: Runtime) -> Choices:
    settings = runtime.settings
    shelf = Shelf(Files(runtime.folder), settings)
    models: dict[str, type[BaseModel]] = {"import": Import, "differencer": Detection, "workflow": Workflow}
    found = Choices([], [], list(settings.connections), list(settings.endpoints), handlers.names())
    for name in (file.removeprefix(f"{CONFIGS}/") for file in shelf.files.listing(CONFIGS)):
        with suppress(ConfigError, ValueError):
            named = plan = shelf.named(name, models).document.model
            if isinstance(named, Detection):
                plan = shelf.named(named.import_file, models).document.model
            if isinstance(plan, Import):
                sides = (connection_in_words(runtime, side) for side in (plan.source, plan.target))
                found.configs.append(ConfigFile(name, next(sides), next(sides), plan.table, plan is not named))
            elif isinstance(named, Workflow):
                found.workflows.append(name)
    return found


def _scratch_name() -> str:
    return f"draft-{secrets.token_hex(4)}"


async def codes(runtime: Runtime, config: str) -> tuple[list[str], list[str]]:
    """The terms and the campuses in the source of a config file."""
    job = cast(SyncJob, (await editing.preview(runtime, _scratch_name(), {"type": "batch", "config": config})).job)
    try:
        return await asyncio.wait_for(job.updater(runtime.resources()).codes(), PATIENCE)
    except TimeoutError:
        raise ConflictError(f"the source did not list its terms within {PATIENCE} seconds") from None


async def try_criteria(
    runtime: Runtime, connection: str, table: str, tests: Sequence[Mapping[str, Any]], zone: ZoneInfo | None = None
) -> criteria.Preview:
    if SCHEMA in table.lower():
        raise UsageError(_STATE_TABLE)
    try:
        reading = criteria.preview(runtime, connection, table, tests, zone=zone, show=8, read_at_most=20_000)
        return await asyncio.wait_for(reading, PATIENCE)
    except TimeoutError:
        raise ConflictError(f"{connection} did not answer within {PATIENCE} seconds") from None


class Reading(NamedTuple):
    words: str
    times: list[datetime]
    """The next six, in its own zone, with the site's blackouts applied."""


async def read_schedule(runtime: Runtime, schedule: Mapping[str, Any], zone: str | None = None) -> Reading:
    """How a schedule would fire in a job whose time zone is `zone`. Raises ConfigError."""
    definition = {"type": "selftest", "schedules": {"draft": schedule}} | ({"timezone": zone} if zone else {})
    loaded = await editing.preview(runtime, _scratch_name(), definition)
    upcoming = Timetable.of(loaded, ["draft"]).upcoming(runtime.clock.now())
    return Reading(describe(loaded.schedules["draft"], zone=True), [each.local for each in islice(upcoming, 6)])


async def additions(runtime: Runtime, name: str) -> dict[str, Any]:
    """The schedules and recipients that have been added to a job, with every key in its one full spelling."""
    shelf, stored = Shelf(Files(runtime.folder), runtime.settings), await editing.additions_of(runtime, name)
    model = shelf.validate(from_data(stored, STORED), Additions, ("jobs", name), Budget()).model
    return {"schedules": {}, "recipients": []} | model.model_dump(mode="json", by_alias=True, exclude_defaults=True)
