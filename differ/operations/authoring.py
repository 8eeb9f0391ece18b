"""Making jobs over HTTP: what may be chosen, and how a schedule reads."""

import asyncio
import secrets
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple, TypeVar, cast

from pydantic import BaseModel

from differ.config.errors import ConfigError
from differ.config.files import CONFIGS, Files
from differ.config.references import ConfigReader
from differ.config.sync import Detection
from differ.config.times import parse_zone
from differ.engine.runtime import Runtime
from differ.jobs import TYPES
from differ.jobs.service import handlers
from differ.jobs.sync.job import SyncJob
from differ.jobs.workflow.definition import Workflow
from differ.operations import criteria, editing, jobs, sync
from differ.operations.browsing import connection_in_words
from differ.operations.editing import Edit
from differ.operations.errors import ConflictError, NameTakenError, NotFoundError, UsageError
from differ.operations.vetting import KEYS, PATIENCE, STATE_TABLE, refuse_spent, vetted
from differ.scheduling.english import describe
from differ.scheduling.timetable import Timetable
from differ.state.migrations import SCHEMA
from importer.definition import Import
from importer.wording import quote

T = TypeVar("T")


async def create(runtime: Runtime, name: str, definition: Mapping[str, Any], *, by: str) -> None:
    """Raises ConfigError."""
    if name in (await runtime.catalog()).entries:
        raise NameTakenError(name)
    await editing.create(runtime, name, await vetted(runtime, name, definition), by=by)


async def update(runtime: Runtime, name: str, definition: Mapping[str, Any], *, by: str, edit: Edit) -> None:
    """Raises ConfigError."""
    await editing.definition_of(runtime, name)
    await editing.update(runtime, name, await vetted(runtime, name, definition), by=by, edit=edit)


async def add_to(runtime: Runtime, name: str, given: Mapping[str, Any], *, by: str, edit: Edit) -> None:
    """Replace a job's added `schedules`, its added `recipients`, or both. Raises ConfigError."""
    zone, stored = (await jobs.find(runtime, name)).loaded.zone, await editing.additions_of(runtime, name)
    new, old = (editing.read_additions(runtime, name, each).schedules for each in (given, stored))
    refuse_spent(runtime, name, new, old, zone)
    await editing.set_additions(runtime, name, by=by, edit=edit, **given)


async def schedules(runtime: Runtime, name: str) -> dict[str, Any]:
    """The schedules that the dashboard can edit: all of a job that was made there, or those added to any other."""
    stored = (await runtime.catalog()).remembered.stored.get(name)
    return dict((stored or await additions(runtime, name)).get("schedules", {}))


async def set_schedules(runtime: Runtime, name: str, new: Mapping[str, Any], *, by: str, edit: Edit) -> None:
    """Replace what `schedules` gives, and nothing else. Raises ConfigError."""
    edit = replace(edit, version=edit.version or await editing.version(runtime, name))
    if stored := (await runtime.catalog()).remembered.stored.get(name):
        await update(runtime, name, {**stored, "schedules": new}, by=by, edit=edit)
    else:
        await add_to(runtime, name, {"schedules": new}, by=by, edit=edit)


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
    reader = ConfigReader(Files(runtime.folder), settings)
    models: dict[str, type[BaseModel]] = {"import": Import, "differencer": Detection, "workflow": Workflow}
    found = Choices([], [], list(settings.connections), list(settings.endpoints), handlers.names())
    for name in (file.removeprefix(f"{CONFIGS}/") for file in reader.files.listing(CONFIGS)):
        with suppress(ConfigError, ValueError):
            named = plan = reader.named(name, models).document.model
            if isinstance(named, Detection):
                plan = reader.named(named.import_file, models).document.model
            if isinstance(plan, Import):
                sides = (connection_in_words(runtime, side) for side in (plan.source, plan.target))
                found.configs.append(ConfigFile(name, next(sides), next(sides), plan.table, plan is not named))
            elif isinstance(named, Workflow):
                found.workflows.append(name)
    return found


def _scratch_name() -> str:
    return f"draft-{secrets.token_hex(4)}"


async def _in_time(work: Awaitable[T], who: str) -> T:
    try:
        return await asyncio.wait_for(work, PATIENCE)
    except TimeoutError:
        raise ConflictError(f"{who} did not answer within {PATIENCE} seconds") from None


async def codes(runtime: Runtime, config: str) -> tuple[list[str], list[str]]:
    """The terms and the campuses in the source and the target of a config file."""
    job = cast(SyncJob, (await editing.preview(runtime, _scratch_name(), {"type": "batch", "config": config})).job)
    return await _in_time(sync.codes_of(runtime, job), "the source")


async def tables(runtime: Runtime, connection: str) -> list[str]:
    """A connection's tables and views, each as a job's `table` would name it."""
    if connection not in runtime.databases:
        raise NotFoundError(f"differ.yaml has no connection {quote(connection)}")
    found = await _in_time(runtime.databases[connection].tables(), connection)
    return [name for name in found if SCHEMA not in name.lower()]


async def try_criteria(
    runtime: Runtime, connection: str, table: str, tests: Sequence[Mapping[str, Any]], zone: str | None = None
) -> criteria.Preview:
    """What a job whose time zone is `zone` would select now."""
    if SCHEMA in table.lower():
        raise UsageError(STATE_TABLE)
    try:
        its_zone = parse_zone(zone) if zone else None
    except ValueError as error:
        raise UsageError(str(error)) from None
    # With no criteria every row matches, so the first few and the count say it all.
    most = 100_000 if tests else 1
    reading = criteria.preview(runtime, connection, table, tests, zone=its_zone, show=8, read_at_most=most)
    found = await _in_time(reading, connection)
    return found if tests else replace(found, matched=found.total, complete=True)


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
    model = editing.read_additions(runtime, name, await editing.additions_of(runtime, name))
    return {"schedules": {}, "recipients": []} | model.model_dump(mode="json", by_alias=True, exclude_defaults=True)
