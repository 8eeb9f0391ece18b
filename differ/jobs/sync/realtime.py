"""The `realtime` job type."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING, ClassVar

from differ.jobs.contract import Context, Resources, Result
from differ.jobs.sync.job import SyncJob
from differ.state.errors import StateError

if TYPE_CHECKING:
    from differ.detection.differencer import Differencer
    from importer.journal import Journal
    from importer.report import Finding, Outcome

_LONGEST_GIVING_WAY = timedelta(minutes=5)


@dataclass
class _Kept:
    """What the job keeps between its runs in one process."""

    usual: Differencer
    of_every_field: Differencer | None = None
    """Takes the usual one's place while the job is reconciling."""


class RealtimeJob(SyncJob):
    """On each tick, finds the records that changed and imports those."""

    summary: ClassVar[str] = "Finds what changed in the source, as often as every second, and imports it"

    def differencer(self, resources: Resources, *, every_field: bool = False) -> Differencer:
        from differ.detection.differencer import Differencer
        from differ.jobs.sync.memory import StoredMemory
        from differ.jobs.sync.positions import StoredPositions

        definition, detection = self.with_variables(resources)
        return Differencer(
            definition,
            resources.databases[definition.source],
            resources.databases[definition.target],
            scope=self.scope,
            memory=StoredMemory(resources),
            positions=StoredPositions(resources.state),
            neighbours=self.neighbours(resources),
            other_imports=self.other_imports(resources),
            compare=() if every_field else detection.compare,
            query=None if every_field else detection.query,
            # The import's own query need not have the column, if the differencer has a query.
            activity_date=None if every_field and detection.query else detection.activity_date,
            overlap=detection.overlap,
            full_every=detection.full_every,
        )

    async def run(self, context: Context) -> Result:
        from differ.jobs.sync import reconciling
        from differ.jobs.sync.running import perform

        narrow = [(part, every) for part in self.parts if (every := part._reconciled_every)]
        every = min((every for _, every in narrow), default=None)
        since = await reconciling.due_since(context, every) if every else None
        for part, _ in narrow:
            kept = part._kept(context)
            kept.of_every_field = kept.of_every_field or part.differencer(context, every_field=True) if since else None
        if not (every and since and context.run.is_whole):
            return await perform(self, context)
        try:
            result = await perform(self, context)
        except BaseException:
            with suppress(StateError):
                await reconciling.put_off(context, every)
            raise
        if result.skipped:
            return result
        # Its work is committed, so a stop is too late. If this is not noted, the next tick only compares again.
        with suppress(StateError, asyncio.CancelledError):
            await reconciling.finish(context, since)
        return replace(result, result=f"{result.result} Every field was compared.")

    @property
    def _reconciled_every(self) -> timedelta | None:
        detection = self.sync.detection
        return detection.reconcile_every if detection.compare or detection.query else None

    def _kept(self, context: Context) -> _Kept:
        return self.keep(context, lambda: _Kept(self.differencer(context)))

    def differencer_for_run(self, context: Context) -> Differencer:
        return (kept := self._kept(context)).of_every_field or kept.usual

    async def cover_scope(self, context: Context, journal: Journal) -> Outcome:
        from differ.jobs.sync.pauses import follows_pause, patience

        run = context.run
        asked = run.trigger == "manual" or bool(run.options.get("full"))
        full = asked or (self.sync.detection.activity_date is not None and await follows_pause(context))
        return await self.differencer_for_run(context).tick(
            context.clock.now(), journal=journal, full=full, patience=patience(context)
        )

    def may_give_way(self, context: Context) -> bool:
        since = self.differencer_for_run(context).blocked_since
        return (
            context.run.trigger == "schedule"
            and since is not None
            and context.clock.now() - since < _LONGEST_GIVING_WAY
        )

    async def check(self, resources: Resources) -> list[Finding]:
        from differ.jobs.sync.checking import check

        return await check(self, resources)
