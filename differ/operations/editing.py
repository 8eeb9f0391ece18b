"""Jobs that are made in the dashboard, and what it adds to the others."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from differ.config.assembly import Additions
from differ.config.files import Files
from differ.config.loading import STORED, validate_job
from differ.config.references import ConfigReader, digest
from differ.config.schedule import Schedule
from differ.config.site import LoadedJob
from differ.config.tree import Budget, from_data
from differ.engine.runtime import Runtime
from differ.jobs import TYPES
from differ.operations import jobs
from differ.operations.errors import ConflictError, EditedError, NameTakenError, UsageError
from differ.scheduling.cancelling import cancel_queued
from differ.scheduling.english import spell_time
from differ.state import audit, signals, stored_jobs, switches
from differ.state.schema import to_json


@dataclass(frozen=True, slots=True)
class Edit:
    """What a form knows of an edit, besides the new keys."""

    version: str | None = None
    """The job's version when the form read it. With None, the edit is stored whatever the version is now."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Each schedule's new name, by its old one. Without it, one that is otherwise the same counts as renamed."""


async def preview(runtime: Runtime, name: str, definition: Mapping[str, Any]) -> LoadedJob:
    """Check a job's keys, given as plain data, and store nothing. Raises ConfigError."""
    site = (await runtime.catalog()).site
    return await asyncio.to_thread(validate_job, site, TYPES, name, definition)


async def version(runtime: Runtime, name: str) -> str:
    """Changes with each edit of a job or of its additions. An edit that names an earlier one raises EditedError."""
    remembered = (await runtime.catalog()).remembered
    return _version(remembered.stored.get(name), remembered.additions.get(name))


def _version(definition: object, additions: object) -> str:
    return digest(to_json([definition, additions]))


async def create(runtime: Runtime, name: str, definition: Mapping[str, Any], *, by: str) -> None:
    catalog, taken = await runtime.catalog(), NameTakenError(name)
    if name in catalog.entries or name in catalog.site.broken:
        raise taken
    await preview(runtime, name, definition)

    def store(db: sa.Connection) -> None:
        if not stored_jobs.add(db, name, "job", dict(definition)):
            raise taken
        # A new job takes nothing over from a retired one of the same name.
        switches.remove(db, name)
        stored_jobs.remove(db, name, "additions")
        _cancel_queued(db, runtime, name, "it was queued for an earlier job of this name")

    await change(runtime, store, by, "create", name)


async def update(
    runtime: Runtime, name: str, definition: Mapping[str, Any], *, by: str, edit: Edit | None = None
) -> None:
    await definition_of(runtime, name)
    old, new, edit = runtime.last_catalog.entries.get(name), await preview(runtime, name, definition), edit or Edit()

    def store(db: sa.Connection) -> None:
        stored_jobs.put(db, name, "job", dict(definition))
        _keep_switches(db, name, old.job.schedules if old else {}, new.job.schedules, edit.renamed)

    await change(runtime, store, by, "edit", name, version=edit.version)


async def delete(runtime: Runtime, name: str, *, by: str) -> None:
    """Retire a job, and cancel its queued runs. Its history stays, and a running run goes on."""
    await definition_of(runtime, name)
    catalog = runtime.last_catalog
    if followers := [entry.name for entry, _ in catalog.followers.get(name, ())]:
        raise ConflictError(f"{', '.join(followers)} would have no job to run after; change that first")

    def remove(db: sa.Connection) -> None:
        stored_jobs.remove(db, name, "job")
        _cancel_queued(db, runtime, name, f"{by} deleted its job")

    await change(runtime, remove, by, "delete", name)


def _cancel_queued(db: sa.Connection, runtime: Runtime, name: str, why: str) -> None:
    cancel_queued(db, [name], why, runtime.clock.now(), runtime.settings.timezone)


async def definition_of(runtime: Runtime, name: str) -> Mapping[str, Any]:
    """The keys of a job that was made in the dashboard, as they were given."""
    if name not in (stored := (await runtime.catalog()).remembered.stored):
        await jobs.find(runtime, name)
        raise ConflictError(f"{name} was not made in the dashboard, so it can only be changed in a file")
    return stored[name]


async def additions_of(runtime: Runtime, name: str) -> Mapping[str, Any]:
    """The `schedules` and `recipients` that have been added to a job."""
    return {"schedules": {}, "recipients": [], **(await runtime.catalog()).remembered.additions.get(name, {})}


async def set_additions(
    runtime: Runtime,
    name: str,
    *,
    by: str,
    schedules: Mapping[str, Mapping[str, Any]] | None = None,
    recipients: Sequence[str] | None = None,
    edit: Edit | None = None,
) -> None:
    """Replace a job's added schedules, its added recipients, or both. Raises ConfigError."""
    entry, earlier, edit = await jobs.find(runtime, name), await additions_of(runtime, name), edit or Edit()
    given = {key: value for key, value in (("schedules", schedules), ("recipients", recipients)) if value is not None}
    additions = {**earlier, **given}
    if clashes := entry.job.schedules.keys() & (schedules or {}).keys():
        raise UsageError(f"{name} has a schedule named {min(clashes)} already; choose another name")
    before, after = (read_additions(runtime, name, each).schedules for each in (earlier, additions))

    def store(db: sa.Connection) -> None:
        stored_jobs.put(db, name, "additions", additions)
        _keep_switches(db, name, before, after, edit.renamed)

    await change(runtime, store, by, "edit", name, " and ".join(given) or None, version=edit.version)


def read_additions(runtime: Runtime, name: str, additions: Mapping[str, Any]) -> Additions:
    """Raises ConfigError."""
    reader = ConfigReader(Files(runtime.folder), runtime.settings)
    return reader.validate(from_data(additions, STORED), Additions, ("jobs", name), Budget()).model


def _keep_switches(
    db: sa.Connection,
    job: str,
    before: Mapping[str, Schedule],
    after: Mapping[str, Schedule],
    renamed: Mapping[str, str],
) -> None:
    """A schedule's switch follows it to a new name, and goes when it goes."""
    said = {old: new for old, new in renamed.items() if old in before and new in after and old != new}
    renamed = said or switches.renames(before, after)
    for gone in before.keys() - after.keys() - renamed.keys():
        switches.remove(db, job, gone)
    switches.rename(db, job, renamed)


async def change(
    runtime: Runtime,
    work: Callable[[sa.Connection], object],
    by: str,
    action: str,
    job: str,
    detail: str | None = None,
    *,
    version: str | None = None,
) -> None:
    """Do some work on a job in one transaction, which tells the servers and the audit."""

    def store(db: sa.Connection) -> None:
        signals.send(db, "jobs")  # Other edits now wait for this one.
        if version and version != _version(*(stored_jobs.load(db, kind).get(job) for kind in ("job", "additions"))):
            edits = audit.search(db, audit.Filter(job=job, action="edit"), limit=1)
            when = f" on {spell_time(edits[0].at, runtime.settings.timezone)}" if edits else ""
            raise EditedError(
                f"this job was changed by {edits[0].who if edits else 'somebody'}{when}, after you opened it"
            )
        work(db)
        audit.add(db, runtime.clock.now(), by, action, job, detail)

    await runtime.state.write(store)
