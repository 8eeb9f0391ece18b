"""Jobs that are made in the dashboard, and what it adds to the others."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from differ.config.assembly import Additions
from differ.config.export import job_yaml
from differ.config.files import Files
from differ.config.loading import STORED, validate_job
from differ.config.references import Shelf
from differ.config.site import LoadedJob
from differ.config.tree import Budget, from_data
from differ.engine.runtime import Runtime
from differ.jobs import TYPES
from differ.operations import jobs
from differ.operations.errors import ConflictError, NameTakenError, UsageError
from differ.state import audit, signals, stored_jobs, switches


async def preview(runtime: Runtime, name: str, definition: Mapping[str, Any]) -> LoadedJob:
    """Check a job's keys, given as plain data, and store nothing. Raises ConfigError."""
    site = (await runtime.catalog()).site
    return await asyncio.to_thread(validate_job, site, TYPES, name, definition)


async def create(runtime: Runtime, name: str, definition: Mapping[str, Any], *, by: str) -> None:
    catalog, taken = await runtime.catalog(), NameTakenError(name)
    if name in catalog.entries or name in catalog.site.broken:
        raise taken
    await preview(runtime, name, definition)

    def store(db: sa.Connection) -> None:
        if not stored_jobs.add(db, name, "job", dict(definition)):
            raise taken
        _forget(db, name)

    await _change(runtime, store, by, "create", name)


async def update(runtime: Runtime, name: str, definition: Mapping[str, Any], *, by: str) -> None:
    await definition_of(runtime, name)
    await preview(runtime, name, definition)
    await _change(runtime, lambda db: stored_jobs.put(db, name, "job", dict(definition)), by, "edit", name)


async def delete(runtime: Runtime, name: str, *, by: str) -> None:
    """Retire a job. Its history stays, and a running run goes on."""
    await definition_of(runtime, name)
    catalog = runtime.last_catalog
    if followers := [entry.name for entry, _ in catalog.followers.get(name, ())]:
        raise ConflictError(f"{', '.join(followers)} would have no job to run after; change that first")

    await _change(runtime, lambda db: stored_jobs.remove(db, name, "job"), by, "delete", name)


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
) -> None:
    """Replace a job's added schedules, its added recipients, or both. Raises ConfigError."""
    entry = await jobs.find(runtime, name)
    given = {key: value for key, value in (("schedules", schedules), ("recipients", recipients)) if value is not None}
    additions = {**await additions_of(runtime, name), **given}
    if clashes := entry.job.schedules.keys() & (schedules or {}).keys():
        raise UsageError(f"{name} has a schedule named {min(clashes)} already; choose another name")
    shelf = Shelf(Files(runtime.folder), runtime.settings)
    shelf.validate(from_data(additions, STORED), Additions, ("jobs", name), Budget())

    def store(db: sa.Connection) -> None:
        stored_jobs.put(db, name, "additions", additions)
        for gone in entry.loaded.schedules.keys() - entry.job.schedules.keys() - additions["schedules"].keys():
            switches.remove(db, name, gone)

    await _change(runtime, store, by, "edit", name, " and ".join(given))


async def as_yaml(runtime: Runtime, name: str) -> str:
    """A job as a file in schedules would define it."""
    return job_yaml(name, (await jobs.find(runtime, name)).job)


def _forget(db: sa.Connection, name: str) -> None:
    """A new job takes nothing over from a retired one of the same name."""
    switches.remove(db, name)
    stored_jobs.remove(db, name, "additions")


async def _change(
    runtime: Runtime,
    change: Callable[[sa.Connection], object],
    by: str,
    action: str,
    job: str,
    detail: str | None = None,
) -> None:
    def store(db: sa.Connection) -> None:
        signals.send(db, "jobs")
        change(db)
        audit.add(db, runtime.clock.now(), by, action, job, detail)

    await runtime.state.write(store)
