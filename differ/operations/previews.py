"""What a run or an undo would do. It reads both databases and writes nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from differ.engine.runtime import Runtime
from differ.jobs.contract import JobError
from differ.jobs.sync import moves, plan
from differ.jobs.sync.job import SyncJob
from differ.jobs.writeback.job import WritebackJob
from differ.operations import records, undoing
from differ.operations.errors import UsageError
from differ.state import labels
from differ.state import problems as stored_problems
from differ.state.keys import qualified
from differ.state.problems import Listing
from differ.state.run import Options
from importer.journal import Journal
from importer.problems import Problem
from importer.report import WRITES, Entry, Outcome

if TYPE_CHECKING:
    from importer.changeset import Changeset
    from importer.labels import Labels

Take = Callable[[Sequence[Entry], Mapping[str, str]], None]
"""Is handed every entry, in batches, with labels by key."""
Progress = Callable[[str, int, int | None], None]

_GRAVEST = ("removed", "held", "rejected", "missing", "inserted", "updated", "sent")


@dataclass(slots=True)
class Diff:
    outcome: Outcome = field(default_factory=Outcome)
    entries: list[Entry] = field(default_factory=list)
    """The first ones, up to the limit. Removals come first, then what is held or rejected."""
    labels: dict[str, str] = field(default_factory=dict)
    actions: Counter[str] = field(default_factory=Counter)
    """How many entries there are of each action, in the same order."""
    digest: int = 0
    """Differs between two previews that would write different things."""

    @property
    def total(self) -> int:
        return self.actions.total()

    @property
    def writes(self) -> dict[str, int]:
        return {action: getattr(self.outcome.counts, action) for action in WRITES}

    @property
    def differs(self) -> bool:
        """Kept rows and protected values do not count: no run would ever change them."""
        return bool(any(self.writes.values()) or self.outcome.counts.rejected or self.outcome.counts.held)


@dataclass
class _Preview(Journal):
    runtime: Runtime
    labelled_imports: Sequence[str]
    limit: int
    only: str | None
    take: Take | None
    on_progress: Progress | None = None
    rejections: Mapping[str, Problem] = field(default_factory=dict)
    name_in_job: str | None = None
    listener: Journal | None = None
    """Another journal that is given the changesets too."""

    wants_loaded = True

    def __post_init__(self) -> None:
        self.begin()

    def begin(self) -> None:
        self._first: dict[str, list[Entry]] = {}
        self._actions: Counter[str] = Counter()
        self._refused: Counter[str] = Counter()
        self._labels: dict[str, str] = {}
        self._digest = 0

    def _room(self, action: str) -> int:
        return self.limit - len(self._first.get(action, ())) if self.only in (None, action) else 0

    async def labelled(self, found: "Labels", gone: Sequence[str]) -> None:
        self._labels.update(zip(map(self._shown, found.keys.to_list()), found.texts().to_list()))

    def _shown(self, key: str) -> str:
        return qualified(self.name_in_job, key)

    async def _named(self, entries: Sequence[Entry]) -> dict[str, str]:
        """A record that is gone from the source has the label that was stored for it."""
        keys = {entry.key for entry in entries}
        if self.labelled_imports and (unknown := {key for key in keys if key not in self._labels}):
            self._labels |= await self.runtime.state.read(labels.of_imports, self.labelled_imports, unknown)
        return {key: self._labels[key] for key in keys if key in self._labels}

    async def record(self, entries: Sequence[Entry]) -> None:
        self._actions.update(entry.action for entry in entries)
        await self._keep(entries)

    async def _keep(self, entries: Sequence[Entry]) -> None:
        entries = [entry._replace(key=self._shown(entry.key)) for entry in entries] if self.name_in_job else entries
        for entry in entries:
            if self._room(entry.action) > 0:
                self._first.setdefault(entry.action, []).append(entry)
        if self.take and entries:
            self.take(entries, await self._named(entries))

    async def store(self, commit_id: str, changes: "Changeset") -> None:
        from importer.write.rejects import signatures

        changes = await self._without_refused(changes)
        if self.listener:
            await self.listener.store(commit_id, changes)
        counts = changes.counts()
        self._actions.update(counts)
        if any(counts[action] for action in WRITES):
            self._digest += sum(each for each, action in zip(signatures(changes), changes.records["action"]) if action)
        # Making the entries is most of the work, and most are never shown.
        room = {action: max(self._room(action), 0) for action in counts}
        await self._keep((changes if self.take else changes.first(room)).entries())

    async def _without_refused(self, changes: "Changeset") -> "Changeset":
        """Show a change as rejected if the target refused the very same one in an earlier run.

        A preview cannot find that out itself, since only a write shows what the target's constraints refuse.
        """
        if not self.rejections:
            return changes
        known, refused = changes.records.filter(changes.records["key"].is_in(list(self.rejections))), {}
        for entry in changes.only(known["record"]).entries():
            before = self.rejections[entry.key]
            if entry.action in WRITES and Counter(entry.fields) == Counter(before.fields):
                self._refused[entry.action] += 1
                refused[entry.key] = entry._replace(action="rejected", reason=before.reason)
        await self.record(list(refused.values()))
        return changes.without(known.filter(known["key"].is_in(list(refused)))["record"]) if refused else changes

    def progress(self, stage: str, done: int, total: int | None) -> None:
        if self.on_progress:
            self.on_progress(stage, done, total)

    async def result(self, outcome: Outcome) -> Diff:
        for action, count in self._refused.items():
            setattr(outcome.counts, action, getattr(outcome.counts, action) - count)
            outcome.counts.rejected += count
        order = sorted(+self._actions, key=_gravity)
        entries = [entry for action in order for entry in self._first.get(action, ())][: self.limit]
        actions = Counter({action: self._actions[action] for action in order})
        return Diff(outcome, entries, await self._named(entries), actions, self._digest % 2**64)


async def of_job(
    runtime: Runtime,
    name: str,
    *,
    keys: Sequence[str] = (),
    terms: Sequence[str] = (),
    limit: int = 100,
    only: str | None = None,
    take: Take | None = None,
    progress: Progress | None = None,
) -> Diff:
    """Compare field by field. With `only`, the entries are those of one action."""
    job, resources = await records.listing_job(runtime, name), runtime.resources()
    asked = _Asked(limit, only, take, progress)
    if isinstance(job, WritebackJob):
        if terms:
            raise UsageError(f"{name} is a writeback job; only batch and realtime jobs can be narrowed to terms")
        preview = await _begin(runtime, job.batch, job.listing(resources), asked)
        return await preview.result(await job.preview(resources, keys, preview))
    try:
        return await _of_plan(runtime, job.for_terms(terms), Options(keys=keys) if keys else Options(), asked)
    except JobError as error:
        raise UsageError(f"{name}: {error}") from None


async def of_undo(
    runtime: Runtime,
    run_id: str,
    keys: Sequence[str] = (),
    *,
    limit: int = 100,
    only: str | None = None,
    take: Take | None = None,
) -> Diff:
    _, job, options = await undoing.prepare(runtime, run_id, keys)
    return await _of_plan(runtime, job, options, _Asked(limit, only, take, None))


class _Asked(NamedTuple):
    limit: int
    only: str | None
    take: Take | None
    progress: Progress | None


async def _begin(runtime: Runtime, part: SyncJob, listing: Listing | None, asked: _Asked) -> _Preview:
    """The journal for one import. It knows the rejections on a listing, if it is given one."""
    _, rejected = await runtime.state.read(stored_problems.listed, listing, "rejected") if listing else (0, [])
    labelled = [part.import_id(runtime.resources())] if part.sync.definition.label else []
    return _Preview(runtime, labelled, *asked, {each.problem.key: each.problem for each in rejected}, part.name_in_job)


async def _of_plan(runtime: Runtime, job: SyncJob, options: Options, asked: _Asked) -> Diff:
    """Each import is compared as if the rows that those before it would write were there."""
    from importer.check.expected_rows import ExpectedRows

    resources, by_target, found = runtime.resources(), defaultdict[str, ExpectedRows](ExpectedRows), []
    await moves.require_same_server(job, resources)
    planned = await plan.make(job, resources, options)
    for task in planned.tasks:
        part, differencer = task.part, task.part.differencer(resources)
        preview = await _begin(runtime, part, None if "undo" in options else part.listing(resources), asked)
        if len(planned.tasks) > 1 and "undo" not in options:
            differencer.updater.expect(expected := by_target[part.sync.definition.target])
            preview.listener = None if task is planned.tasks[-1] else expected
        if task.keys is None and "undo" not in options:
            outcome = await differencer.batch(preview, dry_run=True)
        else:
            outcome = await planned.carry_out(task, differencer.updater, runtime.state, preview, dry_run=True)
        found.append((part, await preview.result(outcome)))
    diffs = [diff for _, diff in found]
    actions = sum((diff.actions for diff in diffs), Counter[str]())
    entries = sorted((entry for diff in diffs for entry in diff.entries), key=lambda entry: _gravity(entry.action))
    return Diff(
        planned.total([(part, diff.outcome) for part, diff in found]),
        entries[: asked.limit],
        {key: label for diff in diffs for key, label in diff.labels.items()},
        Counter({action: actions[action] for action in sorted(actions, key=_gravity)}),
        sum(diff.digest for diff in diffs) % 2**64,
    )


def _gravity(action: str) -> tuple[int, str]:
    return (*_GRAVEST, action).index(action), action
