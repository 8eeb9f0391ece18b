"""The site's imports, each with the jobs that run it, and what people call their records."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from differ.engine.runtime import Runtime
from differ.jobs.contract import Resources
from differ.jobs.sync.job import SyncJob
from differ.jobs.writeback.job import WritebackJob
from differ.operations.records import sync_job
from differ.state import labels
from differ.state.keys import parts_of, qualified
from differ.state.problems import Listing
from importer.errors import ImporterError
from importer.problems import covers


class Coverage(NamedTuple):
    """One job's part in one import."""

    name: str
    job: SyncJob
    """The job's part for this import. For a write-back, a batch job that would import its records."""
    import_id: str
    listing: Listing
    view: str
    """A key that is equal for jobs that cover the same records in the same way."""

    @property
    def is_labelled(self) -> bool:
        return bool(self.job.sync.definition.label)

    @property
    def is_write_back(self) -> bool:
        return bool(self.listing.cause)

    def own_words(self, words: Iterable[str]) -> list[str]:
        """The folded words of a search, without the import's name that may be shown before a key."""
        prefix = labels.folded(qualified(self.job.import_name, ""))
        return [word.removeprefix(prefix) for word in words]

    def has_place(self, term: str | None, campus: str | None) -> bool:
        return covers(self.listing.terms, term) and covers(self.listing.campuses, campus)

    def has_key(self, key: str) -> bool:
        name, own = parts_of(key)
        return name in (None, self.job.import_name) and (not (admits := self.job.key_test()) or admits(own))

    def qualified(self, key: str) -> str:
        """One of its import's keys, as its job shows it."""
        return qualified(self.job.name_in_job, key)

    def compares(self, subjects: Iterable[str]) -> bool:
        """Whether its runs would see a difference in all these fields and children. An empty one is the record."""
        only = self.job.sync.detection.compare if self.job.type == "realtime" else ()
        return not only or all(
            not subject or any(f"{subject}.".startswith(f"{name}.") for name in only) for subject in subjects
        )


def of_job(runtime: Runtime, name: str) -> list[Coverage]:
    """The coverages of a sync or a write-back in the last catalog. Any other job has none."""
    # Nearly every page asks about every job, and the answers hold until a definition changes.
    known: dict[str, list[Coverage]] = runtime.site.derived.setdefault("coverages", {})
    if name not in known:
        job, resources = name in runtime.site.jobs and runtime.site.jobs[name].job, runtime.resources()
        parts: Sequence[SyncJob | WritebackJob] = job.parts if isinstance(job, SyncJob) else ()
        known[name] = [_coverage(name, part, resources) for part in ([job] if isinstance(job, WritebackJob) else parts)]
    return known[name]


def _coverage(name: str, part: SyncJob | WritebackJob, resources: Resources) -> Coverage:
    job, listing = part if isinstance(part, SyncJob) else part.batch, part.listing(resources)
    compared = job.type == "realtime" and job.sync.detection.compare
    return Coverage(name, job, part.import_id(resources), listing, repr((listing, compared)))


async def coverages(runtime: Runtime, job: str | None = None, *, write_backs: bool = False) -> list[Coverage]:
    """The coverages of one job, or of all syncs. The jobs that are best placed to act on a record come first."""
    if job:
        await sync_job(runtime, job)
        return list(of_job(runtime, job))
    entries, now, found = (await runtime.catalog()).entries, runtime.clock.now(), []
    for name in entries:
        # One job whose connection is wrong must not hide the records of the others.
        with suppress(ImporterError):
            found += [each for each in of_job(runtime, name) if write_backs or not each.is_write_back]

    def rank(each: Coverage) -> tuple[str, bool, bool, bool, str]:
        # Changes that a person approves have to reach the workflows that listen for changes.
        is_off = not entries[each.name].is_on(now)
        return each.listing.cause, not each.job.on_change, is_off, each.job.type != "realtime", each.name

    return sorted(found, key=rank)


def by_import(found: Iterable[Coverage]) -> dict[str, list[Coverage]]:
    """Of jobs that cover the same records in the same way, only the first is kept."""
    imports: dict[str, dict[str, Coverage]] = {}
    for each in found:
        imports.setdefault(each.import_id, {}).setdefault(each.view, each)
    return {import_id: list(distinct.values()) for import_id, distinct in imports.items()}


async def labelled(runtime: Runtime, job: str | None) -> list[str]:
    """The IDs of a job's imports that have a label. A job that is gone, or of another type, has none."""
    entry = (await runtime.catalog()).entries.get(job or "")
    if not entry or not isinstance(entry.job, SyncJob | WritebackJob):
        return []
    with suppress(ImporterError):
        return [each.import_id for each in await coverages(runtime, job, write_backs=True) if each.is_labelled]
    return []


async def labels_of(runtime: Runtime, job: str | None, keys: Collection[str]) -> dict[str, str]:
    """The labels of some of a job's records, by key."""
    import_ids = await labelled(runtime, job) if keys else []
    return await runtime.state.read(labels.of_imports, import_ids, keys) if import_ids else {}


async def other_job_for(runtime: Runtime, job: str, key: str) -> tuple[str, str] | None:
    """If a job does not cover a record, another that does, as `importing_job` gives it."""
    is_covered = any(each.has_key(key) for each in await coverages(runtime, job))
    return None if is_covered else await importing_job(runtime, job, key)


async def importing_job(runtime: Runtime, job: str, key: str) -> tuple[str, str] | None:
    """A sync that imports one of a job's records, as far as the key tells, and the key as that sync shows it."""
    import_ids = {each.import_id for each in await coverages(runtime, job)}
    found = (each for each in await coverages(runtime) if each.import_id in import_ids and each.has_key(key))
    return next(((each.name, each.qualified(parts_of(key)[1])) for each in found), None)
