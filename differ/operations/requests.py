"""What a person asks the service to do, from the dashboard or the API."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from differ.engine.runtime import Runtime
from differ.jobs.inspection import Inspection
from differ.jobs.sync.realtime import RealtimeJob
from differ.jobs.writeback.job import WritebackJob
from differ.operations import check, history, imports, jobs, problems, queueing, undoing
from differ.operations.errors import UsageError
from differ.state import audit, records
from differ.state.run import UNFINISHED, Options, Run
from importer.keys import split
from importer.wording import quote


async def run(
    runtime: Runtime, job: str, *, by: str, at: datetime | None = None, parameters: Mapping[str, Any] | None = None
) -> Run:
    """Like `differ run`, it compares a sync's records in full."""
    options = Options(full=True) if isinstance((await jobs.find(runtime, job)).job, RealtimeJob) else None
    return await queueing.submit(runtime, job, by=by, at=at, parameters=parameters, options=options)


async def refresh(runtime: Runtime, job: str, key: str, *, by: str) -> Run:
    """Import one record."""
    split(key)  # Text that is no key is refused now, not by a run that fails.
    # A write-back's own run would write to the source.
    if isinstance((await jobs.find(runtime, job)).job, WritebackJob):
        if not (found := await imports.importing_job(runtime, job, key)):
            raise UsageError(f"{job} sends edits to the source, and no job imports {quote(key)} from there")
        job, key = found
    return await queueing.submit(runtime, job, by=by, options={"keys": [key]})


async def decide(
    runtime: Runtime,
    job: str,
    *,
    approve: bool,
    by: str,
    run_id: str | None = None,
    as_of: datetime | None = None,
    keys: Sequence[str] = (),
) -> Run:
    """Approve or decline holds. Naming the run, or the moment of the list, keeps out any hold that nobody has seen."""
    options = await problems.decision(runtime, job, approve=approve, run_id=run_id, as_of=as_of, keys=keys)
    return await queueing.submit(runtime, job, by=by, trigger="approve" if approve else "decline", options=options)


async def run_previewed(runtime: Runtime, job: str, counts: Mapping[str, int], *, by: str) -> Run:
    """Run a sync whose preview had these counts. The run says so if its own are different."""
    return await queueing.submit(runtime, job, by=by, options=Options(full=True, previewed=counts))


async def undo(
    runtime: Runtime, run_id: str, keys: Sequence[str] = (), *, by: str, previewed: Mapping[str, int] | None = None
) -> Run:
    job, _, options = await undoing.prepare(runtime, run_id, keys)
    if previewed:
        options["previewed"] = previewed
    return await queueing.submit(runtime, job, by=by, trigger="undo", options=options)


async def ended(runtime: Runtime, run: Run, patience: float = 5) -> Run:
    """The run once it has ended, or as it stands after so many seconds."""
    for _ in range(int(patience / 0.05)):
        if run.status not in UNFINISHED:
            break
        await runtime.clock.sleep(0.05)
        run = await history.find(runtime, run.id)
    return run


async def outcomes(runtime: Runtime, runs: Iterable[Run]) -> Counter[str]:
    """How many records had each outcome in some runs."""
    total: Counter[str] = Counter()
    for each in runs:
        total.update(await runtime.state.read(records.count, each.id))
    return total


async def self_test(runtime: Runtime, *, by: str) -> Inspection:
    """`differ check`, from this server. It sends no mail."""
    await runtime.state.write(audit.add, runtime.clock.now(), by, "self-test", None)
    return await check.check(runtime)
