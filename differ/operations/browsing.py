"""Jobs a page at a time, and what one job is made of. Nothing that comes from here holds a secret."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
import yaml

from differ import logs
from differ.config.export import job_yaml
from differ.engine.catalog import Catalog
from differ.engine.runtime import Runtime
from differ.jobs.query.selection import Selection
from differ.jobs.sql import SqlJob
from differ.jobs.sync.job import SyncJob
from differ.notify import webhooks
from differ.operations import editing, history, imports, jobs, moving
from differ.operations.jobs import JobView
from differ.state import latest_runs, records
from differ.state.latest_runs import Ending
from differ.state.records import Record
from differ.state.run import Run, Status
from differ.state.tallies import changes_in
from importer.definition import Mapping
from importer.report import WRITES

RECENT = 30


class JobPage(NamedTuple):
    jobs: list[JobView]
    matched: int
    total: int


def _facets(catalog: Catalog, name: str, runtime: Runtime) -> tuple[str, str | None, str]:
    """The text to search, the type and the state."""
    if not (entry := catalog.entries.get(name)):
        return name, None, "broken"
    state = "broken" if name in catalog.site.broken else "on" if entry.is_on(runtime.clock.now()) else "off"
    return f"{name} {entry.job.type} {logs.redact(entry.job.description or '')}", entry.job.type, state


async def search(
    runtime: Runtime, words: str = "", kind: str = "", state: str = "", *, limit: int | None = None, offset: int = 0
) -> JobPage:
    """The jobs whose name, type and description have all the words, by name."""
    catalog = await runtime.catalog()
    names, wanted, matching = sorted({*catalog.entries, *catalog.site.broken}), words.casefold().split(), []
    for name in names:
        text, its_kind, its_state = _facets(catalog, name, runtime)
        if all(word in text.casefold() for word in wanted) and kind in ("", its_kind) and state in ("", its_state):
            matching.append(name)
    page = matching[offset:][:limit]
    views = await jobs.views(runtime, None if page == names else page)
    return JobPage(list(map(_concealed, views)), len(matching), len(names))


async def view(runtime: Runtime, name: str) -> JobView:
    return _concealed(await jobs.view(runtime, name))


def _concealed(job: JobView) -> JobView:
    """A description may quote a var."""
    description = job.description and logs.redact(job.description)
    return job if description == job.description else replace(job, description=description)


async def recent_statuses(runtime: Runtime, names: list[str]) -> dict[str, list[Status]]:
    return await runtime.state.read(latest_runs.recent, names, RECENT)


async def next_runs(runtime: Runtime, names: Collection[str]) -> dict[str, datetime]:
    """When a schedule next fires each of these jobs, for those that have one."""
    entries, now = (await runtime.catalog()).entries, runtime.clock.now()
    return {name: due.at for name in names if name in entries and (due := entries[name].timetable.next(now))}


async def latest_changes(runtime: Runtime, name: str, limit: int = 6) -> list[tuple[Ending, Record]]:
    """The last records that a sync changed, newest first, which a list of frequent ticks would soon bury."""

    def read(db: sa.Connection) -> list[tuple[Ending, Record]]:
        found: list[tuple[Ending, Record]] = []
        changing = [run for run in latest_runs.eventful(db, name, among=2000, limit=50) if changes_in(run.counts)]
        for run in changing[:limit]:
            if len(found) < limit:
                changed = records.of_run(db, run.id, (*WRITES, "loaded"), limit=limit - len(found))
                found += [(run, record) for record in changed]
        return found

    return await runtime.state.read(read)


class RecordPage(NamedTuple):
    run: Run
    outcomes: dict[str, int]
    total: int
    records: list[Record]
    labels: dict[str, str]


async def records_of(runtime: Runtime, run_id: str, outcome: str = "", *, limit: int, offset: int = 0) -> RecordPage:
    """Some of a run's records: those with one outcome, or with any."""
    run = await history.find(runtime, run_id)
    outcomes = await runtime.state.read(records.count, run.id)
    found = await runtime.state.read(records.of_run, run.id, [outcome] if outcome else [], limit=limit, offset=offset)
    total = outcomes.get(outcome, 0) if outcome else sum(outcomes.values())
    return RecordPage(
        run, outcomes, total, found, await imports.labels_of(runtime, run.job, {each.key for each in found})
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class JobDetails:
    """What a job works on, and who hears of it."""

    facts: dict[str, str]
    queries: dict[str, str]
    """Its SQL, by title."""
    parameters: dict[str, Any]
    recipients: list[str]
    webhooks: list[str]
    events: list[str]
    definition: dict[str, Any]
    yaml: str
    version: str


async def details(runtime: Runtime, name: str) -> JobDetails:
    entry = await jobs.find(runtime, name)
    job, notify, definition = entry.job, entry.loaded.notify, entry.job.dump()
    facts, queries = {}, dict[str, str]()
    if isinstance(job, SyncJob):
        plans = [part.sync.definition for part in job.parts]
        targets = (f"{plan.table} in {connection_in_words(runtime, plan.target)}" for plan in plans)
        facts = {
            "Source": ", ".join(dict.fromkeys(connection_in_words(runtime, plan.source) for plan in plans)),
            "Target": ", ".join(dict.fromkeys(targets)),
            "Terms": ", ".join(job.terms or ["All"]),
            "Campuses": ", ".join(job.campuses or ["All"]),
            "Config": ", ".join(entry.loaded.files),
        }
        for part, (plan, detection) in ((part, part.sync) for part in job.parts):
            own = [*([("comparison", detection.query)] if detection.query else []), *_queries(plan.table, plan)]
            queries |= {part.about(title): query for title, query in own}
    else:
        keys = ("connection", "table", "workflow", "handler", "file")
        facts = {key.capitalize(): str(definition[key]) for key in keys if key in definition}
    if isinstance(job, Selection):
        facts |= {"Criteria": " and ".join(map(str, job.criteria))} if job.criteria else {}
        queries = {"query": job.query} if job.query else {}
    elif isinstance(job, SqlJob):
        queries = {f"step {n}" + f": {step.name}" * bool(step.name): step.sql for n, step in enumerate(job.steps, 1)}
    parts = {
        "facts": facts,
        "queries": queries,
        "parameters": job.parameters,
        "recipients": notify.to,
        "webhooks": [webhooks.label(hook) for hook in notify.webhook],
        "events": notify.when,
        "definition": definition,
    }
    shown = logs.redact_all(parts)
    return JobDetails(**shown, yaml=await as_yaml(runtime, name), version=await editing.version(runtime, name))


async def as_yaml(runtime: Runtime, name: str) -> str:
    """A job as a file in schedules would define it."""
    job = await moving.as_it_stands(runtime, name)
    if (shown := logs.redact_all(job.dump())) == job.dump():
        return job_yaml(name, job)
    # Once YAML has quoted or folded a secret, it can no longer be found.
    return yaml.safe_dump({"jobs": {name: shown}}, sort_keys=False, allow_unicode=True)


def _queries(title: str, mapping: Mapping) -> Iterator[tuple[str, str]]:
    yield title, mapping.query
    for name, child in mapping.children.items():
        yield from _queries(f"{title} › {name}", child)


def connection_in_words(runtime: Runtime, name: str) -> str:
    """Its name and its adapter, and nothing of its address."""
    url = runtime.settings.connections.get(name)
    return f"{name} ({url.scheme})" if url else name


async def key_names(runtime: Runtime) -> dict[str, list[str]]:
    """For each sync job, the parts of a record's key, under the source's names."""
    found = {}
    for name, entry in sorted((await runtime.catalog()).entries.items()):
        if isinstance(entry.job, SyncJob):
            plan = entry.job.sync.definition
            found[name] = [
                part for key in plan.key for part in (plan.lookups[key].inputs if key in plan.lookups else [key])
            ]
    return found
