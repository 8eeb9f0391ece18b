"""Watches one import from tick to tick."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from differ.detection import scans
from differ.detection.activity import Activity
from differ.detection.narrowing import DetectionState, Narrowed
from differ.detection.terms import TermWatch
from importer import run
from importer.compare.comparer import SkippedTooMuchError
from importer.context import SyncContext
from importer.databases.contract import Database
from importer.definition import Import, Scope
from importer.errors import BusyError, DefinitionError, ReadAgainError
from importer.journal import Journal
from importer.memory import Memory
from importer.problems import ALONE, Neighbours, covers
from importer.report import Outcome
from importer.schema.scope import EVERYTHING
from importer.standbys import Positions
from importer.updater import PATIENCE, Updater, tell_queried
from importer.write.other_imports import OtherImports, no_other_imports

_CACHE_LIFETIME = timedelta(days=1)


class Differencer:
    """Keep it between ticks. A new one has no fingerprints, so its first tick compares every record."""

    def __init__(
        self,
        definition: Import,
        source: Database,
        target: Database,
        *,
        scope: Scope = EVERYTHING,
        memory: Memory | None = None,
        positions: Positions | None = None,
        compare: Sequence[str] = (),
        query: str | None = None,
        neighbours: Neighbours = ALONE,
        other_imports: OtherImports = no_other_imports,
        activity_date: str | None = None,
        overlap: timedelta = timedelta(minutes=10),
        full_every: timedelta = timedelta(minutes=10),
    ) -> None:
        self.updater = Updater(
            definition, source, target, scope=scope, memory=memory, positions=positions, compare=compare, query=query
        )
        self.updater.neighbours, self.updater.other_imports = neighbours, other_imports
        self.reviewed_at: datetime | None = None
        """When its caller last ran the review queries."""
        self.terms = TermWatch(definition, scope)
        self.blocked_since: datetime | None = None
        """When the ticks began to meet locks that they could not wait out."""
        self._activity = Activity(activity_date, overlap) if activity_date else None
        self._full_every = full_every
        self._known: DetectionState | None = None
        self._version: object = None
        self._known_since: datetime | None = None
        self._last_full: datetime | None = None

    async def tick(
        self, now: datetime, *, journal: Journal | None = None, full: bool = False, patience: float = 0
    ) -> Outcome:
        """Find what has changed, and have it written. Locks that outlast `patience` raise `BusyError`."""
        try:
            outcome = await self.updater.with_databases(
                lambda context: self._tick(context, now, journal or Journal(), full), patience=patience
            )
        except BusyError:
            self.blocked_since = self.blocked_since or now
            raise
        self.blocked_since = None
        return self.terms.report(outcome)

    async def batch(self, journal: Journal, *, dry_run: bool = False) -> Outcome:
        """Compare every record, with no help from earlier ticks and none for later ones."""
        known: dict[object, DetectionState] = {}  # A retry has to know of the duplicate keys that were found.

        async def work(context: SyncContext) -> Outcome:
            this_run = known.setdefault(context.version, DetectionState(context.bound))
            await self.terms.look(context)
            return await _compare_all(context, this_run, journal, remembering=False, dry_run=dry_run)

        return self.terms.report(await self.updater.with_databases(work, write=not dry_run, patience=PATIENCE))

    async def _tick(self, context: SyncContext, now: datetime, journal: Journal, full: bool) -> Outcome:
        activity, known = self._activity, self._known
        # A tick that fails leaves no time of a last full comparison, so the next one is full.
        last_full, self._last_full = self._last_full, None
        is_current = context.version is self._version and _within(self._known_since, now, _CACHE_LIFETIME)
        # A record that another run has held, as after a decline, may be cached as in sync.
        if not (known and is_current and _holds(context) <= known.held):
            self._known = None  # It is large, so free it before the new one is made.
            self._known = known = DetectionState(context.bound)
            self._version, self._known_since, last_full = context.version, now, None
        only_recent = (
            not full
            and _within(last_full, now, self._full_every)
            and known.can_list_pending
            and activity is not None
            and activity.latest is not None
        )
        await self.terms.look(context)
        newest = await activity.newest(context, now, recent=only_recent) if activity else None
        if activity and only_recent:
            await tell_queried(context, journal, activity.queries(context, recent=True)[0])
            outcome = await _import(context, known, await activity.narrow(context, known), journal)
        else:
            outcome = await _compare_all(context, known, journal, remembering=True)
        if activity:
            activity.latest = newest
        if not only_recent:
            self._last_full = now
        elif not context.connector.correction:  # Otherwise the target may have been restored, and the next is full.
            self._last_full = last_full
        return outcome


def _within(then: datetime | None, now: datetime, limit: timedelta) -> bool:
    return then is not None and then <= now < then + limit


def _holds(context: SyncContext) -> set[str]:
    """The keys of the import's holds in the job's scope."""
    scope, others = context.scope, context.connector.neighbours.others
    return {
        key
        for key, hold in context.decisions.problems.held.items()
        if covers(scope.terms, hold.term) and covers(scope.campuses, hold.campus) and hold.owner not in others
    }


async def _compare_all(
    context: SyncContext, known: DetectionState, journal: Journal, *, remembering: bool, dry_run: bool = False
) -> Outcome:
    journal.progress("reading", 0, None)
    await tell_queried(context, journal)
    if not (known.cache.entries or dry_run) and (loaded := await run.first_load(context, journal)):
        return loaded.outcome
    narrowed = await scans.everything(context, known, remembering=remembering)
    return await _import(context, known, narrowed, journal, dry_run)


async def _import(
    context: SyncContext, known: DetectionState, narrowed: Narrowed, journal: Journal, dry_run: bool = False
) -> Outcome:
    """Take the candidates through the steps of `importer.run`, and learn from what becomes of them."""
    sides = await run.read(context, narrowed.candidates, journal)
    sources = narrowed.candidates.sources
    has_found_none = sources is not None and len(sources) and not (sides.found or known.cache.entries)
    if context.bound.detection_query and has_found_none:
        raise DefinitionError("the import's query has none of the differencer's keys; give them the same types")
    try:
        written = await run.compare_and_write(context, sides, journal, dry_run=dry_run)
        # Before the commit, so that the writes are rolled back.
        if known.drop_duplicate_keys(narrowed, compared := known.compared(sides.target_keys)):
            raise ReadAgainError("two of the source's keys stand for one record")
        result, has_left_some = await run.commit_and_report(context, written, journal), bool(sides.left_to_others)
    except SkippedTooMuchError:
        known.may_skip = False
        raise
    except BaseException:
        if context.bound.label:  # Labels are not rolled back, so these are due again even if the source reverts.
            known.cache.drop(narrowed.stale)
        raise
    del sides, written  # They are large.
    some_campuses = bool(context.scope.campuses) and context.bound.root.mapping.on_missing != "delete"
    known.learn(narrowed, compared, result, some_campuses=some_campuses)
    known.held = result.held | context.decisions.problems.held.keys()
    if has_left_some:
        known.marker = None  # Other imports' rows are not cached, and the next scan has to find them again.
    return result.outcome
