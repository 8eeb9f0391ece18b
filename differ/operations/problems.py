"""A job's problems: what is held, declined, rejected or to be reviewed, and decisions on it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from differ.engine.runtime import Runtime
from differ.jobs.contract import JobType
from differ.jobs.sync import deciding, moves
from differ.jobs.sync.job import SyncJob
from differ.operations import imports, records
from differ.operations.errors import NotFoundError, UsageError
from differ.state import audit, history, labels, problems, runs
from differ.state import records as stored_records
from differ.state.problems import Listed
from differ.state.records import Record
from differ.state.run import COMPLETED, Options, Run
from importer.problems import Kind, Problem
from importer.wording import quote


@dataclass(frozen=True, slots=True)
class Found:
    """Some of a job's problems of one kind."""

    run: Run | None
    """The run that was asked about, or else the job's last of its whole scope."""
    as_of: datetime
    total: int
    records: list[Record]
    labels: dict[str, str]
    listed: Sequence[Listed] = ()
    """The same records with all that the list says of them, unless they are a past run's."""
    job_type: str = ""
    """The type of the job whose changes they are. Reviews belong to the table, so for them it is empty."""

    def as_json(self) -> dict[str, Any]:
        more = [_about(each) for each in self.listed] or [{}] * len(self.records)
        found = [
            records.as_json(record) | {"label": self.labels.get(record.key)} | about
            for record, about in zip(self.records, more)
        ]
        return {"run": self.run and self.run.id, "as_of": self.as_of.isoformat(), "total": self.total, "records": found}


def _about(each: Listed) -> dict[str, Any]:
    done = {"done_at": each.done_at.isoformat(), "done_by": each.done_by} if each.done_at else {}
    return {"since": each.since.isoformat(), **({"cause": each.problem.cause} if each.problem.cause else {}), **done}


def _record(problem: Problem) -> Record:
    return Record(problem.key, problem.kind, problem.fields, problem.reason)


def _shown(coverage: imports.Coverage, problem: Problem) -> Problem:
    return problem._replace(key=coverage.qualified(problem.key))


async def completed_run(runtime: Runtime, name: str, run_id: str) -> Run:
    run = await runtime.state.read(runs.get, run_id)
    if run is None or run.job != name:
        raise NotFoundError(f"{name} has no run {run_id!r}; `differ history {shlex.quote(name)}` lists its runs")
    if run.status not in COMPLETED:
        raise UsageError(f"run {run_id} has not completed (it is {run.status}), so it has set nothing aside")
    return run


async def find(
    runtime: Runtime,
    name: str,
    kind: Kind,
    run_id: str | None = None,
    *,
    done: bool = False,
    limit: int | None = None,
    offset: int = 0,
) -> Found:
    """A job's current problems of one kind. With a run: its holds that are still open, or all that it rejected."""
    job, now = await records.listing_job(runtime, name), runtime.clock.now()
    await moves.require_same_server(await records.sync_job(runtime, name), runtime.resources())
    run = await completed_run(runtime, name, run_id) if run_id else None
    coverages = await imports.coverages(runtime, name, write_backs=True)

    def current(db: sa.Connection) -> tuple[int, list[Listed]]:
        """Import by import."""
        total, found = 0, list[Listed]()
        for each in coverages:
            room, skip = limit and limit - len(found), max(offset - total, 0)
            count, some = problems.listed(db, each.listing, kind, as_of=now, done=done, limit=room, offset=skip)
            total, found = total + count, found + [one._replace(problem=_shown(each, one.problem)) for one in some]
        return total, found

    def read(db: sa.Connection) -> Found:
        listed: Sequence[Listed] = ()
        if not run:
            total, listed = current(db)
            found = [_record(each.problem) for each in listed]
        elif kind == "held":
            seen = ((each, deciding.seen_holds(db, each.listing, run, each.job.name_in_job)) for each in coverages)
            holds = [_shown(each, hold) for each, some in seen for hold in some]
            total, found = len(holds), list(map(_record, holds[offset:][:limit]))
        else:
            total = run.counts.get(kind, 0)
            found = stored_records.of_run(db, run.id, [kind], limit=limit, offset=offset)
        named = labels.of_imports(db, [each.import_id for each in coverages], [record.key for record in found])
        return Found(
            run or history.last_whole(db, name, COMPLETED),
            now,
            total,
            found,
            named,
            listed,
            "" if kind == "review" else job.type,
        )

    return await runtime.state.read(read)


async def count_to_review(runtime: Runtime, name: str) -> int:
    """How many records have an open review. One may have several."""
    coverages = await imports.coverages(runtime, name, write_backs=True)
    return await runtime.state.read(lambda db: sum(problems.count(db, each.listing)["review"] for each in coverages))


async def run_showing(runtime: Runtime, name: str, holds: Found) -> str | None:
    """The ID of a run whose holds are exactly those that were listed, if the job's last is one."""
    if holds.run and (await find(runtime, name, "held", holds.run.id, limit=0)).total == holds.total:
        return holds.run.id
    return None


async def decision(
    runtime: Runtime,
    name: str,
    *,
    approve: bool,
    run_id: str | None = None,
    as_of: datetime | None = None,
    keys: Sequence[str] = (),
) -> Options:
    """The options of a run that approves or declines what a run held, or else what was on the list at a moment."""
    await records.listing_job(runtime, name)
    run = (await completed_run(runtime, name, run_id)).id if run_id else None
    options = Options(approve=run) if approve else Options(decline=run)
    if not run:
        options["as_of"] = (as_of or runtime.clock.now()).isoformat()
    return options | Options(keys=list(keys)) if keys else options


async def tick_off(runtime: Runtime, name: str, keys: Sequence[str], *, by: str) -> None:
    """End some records' reviews, all or none."""
    job, coverages = await records.listing_job(runtime, name), await imports.coverages(runtime, name, write_backs=True)
    now, asked = runtime.clock.now(), {key: _meant(job, key) for key in keys}

    def write(db: sa.Connection) -> None:
        ticked = set[str]()
        for each in coverages:
            own = {typed: key for typed, (part, key) in asked.items() if part in (None, each.job.import_name)}
            ended = problems.tick_off(db, each.listing, own.values(), by, now)
            ticked.update(typed for typed, key in own.items() if key in ended)
        if others := sorted(asked.keys() - ticked):
            raise NotFoundError(f"{quote(others[0])} has no open review, so nothing was ticked off")
        audit.add(db, now, by, "review", name, " ".join(dict.fromkeys(keys)))

    await runtime.state.write(write)


def _meant(job: JobType, typed: str) -> tuple[str | None, str]:
    """The import that a typed key names, if it names one, and the key there."""
    parts, key = job.parts_for(typed) if isinstance(job, SyncJob) else ((), typed)
    return parts[0].import_name if len(parts) == 1 else None, key
