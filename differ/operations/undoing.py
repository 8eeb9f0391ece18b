"""Finds the job that can undo a run, which has another name if the run's own has been renamed."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import sqlalchemy as sa

from differ.engine.runtime import Runtime
from differ.jobs.contract import JobError
from differ.jobs.sync import deciding
from differ.jobs.sync.job import SyncJob
from differ.operations import history, imports, records
from differ.operations.errors import UsageError
from differ.operations.imports import Coverage
from differ.state import changesets, problems
from differ.state.run import Options, Run


async def prepare(runtime: Runtime, run_id: str, keys: Sequence[str] = ()) -> tuple[str, SyncJob, Options]:
    """The job that is to undo a run, with its name, and the options of the run that does so."""
    run = await history.find(runtime, run_id)
    if run.type == "writeback":
        raise UsageError(
            f"run {run.id} sent edits to the source, which only its workflow can change, so it cannot be undone;"
            f" set the earlier values in the target, and {run.job} will send those"
        )
    if run.type not in ("batch", "realtime"):
        raise UsageError(f"run {run.id} is of a {run.type} job; only those of batch and realtime jobs can be undone")
    catalog, name = await runtime.catalog(), run.job
    if name not in catalog.entries and name not in catalog.site.broken:
        name = await runtime.state.read(_successor, run, await imports.coverages(runtime))
    job = await records.sync_job(runtime, name)
    try:
        await runtime.state.read(deciding.require_undoable, run.id)
        job.check_keys(keys)
    except JobError as error:
        raise UsageError(str(error)) from None
    return name, job, Options(undo=run.id, keys=list(keys)) if keys else Options(undo=run.id)


def _successor(db: sa.Connection, run: Run, coverages: Sequence[Coverage]) -> str:
    """Of the jobs that have a retired job's imports, the one that is most like it.

    The history does not name a job's only import, so that is known by its table, and by not being one of the others.
    """
    before = problems.listings_of(db, [run.job]).get(run.job, [])
    others = {(listing.table_id, name) for listing in before for name in listing.others}
    by_changeset, by_job = defaultdict[int, set[str]](set), defaultdict[str, list[Coverage]](list)
    for each in coverages:
        table, ours = each.listing.table_id, each.job.import_name
        for number, name in changesets.written_by(db, run.id, table):
            if name == ours or (name is None and (table, ours) not in others):
                by_changeset[number].add(ours)
                by_job[each.name].append(each)
    retired = f"run {run.id} is of {run.job}, which no file defines any more"
    if not by_job:
        raise UsageError(f"{retired}, and no job has its import; define the job again to undo the run")
    if len(names := max(by_changeset.values(), key=len)) > 1:
        which = f"any of the imports {', '.join(sorted(names))} may be the one that it had"
        raise UsageError(f"{retired}, and {which}; define the job again to undo the run")

    def likeness(found: Sequence[Coverage]) -> tuple[int, bool, bool]:
        has_its_scope = any(each.listing.includes(listing) for each in found for listing in before)
        return len(found), has_its_scope, found[0].job.type == run.type

    best = max(by_job, key=lambda name: likeness(by_job[name]))
    if {*chain(*by_changeset.values())} - {each.job.import_name for each in by_job[best]}:
        raise UsageError(f"{retired}, and no one job has all its imports; define the job again to undo the run")
    return best
