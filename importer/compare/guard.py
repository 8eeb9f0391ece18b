"""Holds changes that look more like a broken source than like real work."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from importer.context import SyncContext
from importer.memory import Hold
from importer.plan import Change, Plan, digest


class Group(NamedTuple):
    """Losses that are counted together: removals from one table in one term, or the emptying of one field there."""

    term: object
    level: int
    field: str


class Guard:
    def __init__(
        self,
        visit: SyncContext,
        plan: Plan,
        holds: Mapping[str, Hold],
        approved: Mapping[str, str] | None,
        *,
        full: bool,
    ) -> None:
        self._visit = visit
        self._plan = plan
        self._holds = holds
        self._approved = approved or {}
        self._full = full
        self.reasons: dict[Group, str] = {}
        self._held: dict[str, Hold] = {}
        self._compared = {
            field.name for at in visit.layout.levels for p, field in enumerate(at.fields) if p in at.compared
        }
        self._compared |= {level.path for level in visit.layout.levels if level.watched}
        self._unseen = {hold.term for hold in holds.values() if not self._sees(hold)}

    def _sees(self, hold: Hold) -> bool:
        """Whether this run would have met the held change, if the source still called for it."""
        scope = self._visit.scope
        covered = hold.key in self._plan.examined or (
            self._full
            and hold.term in (scope.terms or [hold.term])
            and hold.campus in (scope.campuses or [hold.campus])
        )
        partial = self._visit.layout.root.mapping.partial and hold.key not in self._plan.examined
        return covered and not partial and set(hold.digest.split("\t")[1:]) <= self._compared

    async def weigh(self) -> None:
        """Find the groups that are over their limits."""
        levels = self._visit.layout.levels
        counts = Counter(
            Group(change.term, loss.level, loss.field)
            for batch in self._plan.risky
            for change in batch
            for loss in change.losses
        )
        suspects: dict[int, dict[Group, float]] = defaultdict(dict)
        for group, count in counts.items():
            guard = levels[group.level].guard
            emptied = self._full and not group.field and (group.term, group.level) not in self._plan.present
            if guard and count > guard.more_than:
                share = guard.blanked if group.field else guard.removed
                suspects[group.level][group] = max(count * 100 / max(share, 1e-9), count + 0.5 if emptied else 0)
            elif guard and emptied:
                suspects[group.level][group] = count + 0.5
        for number, limits in suspects.items():
            most: dict[object, int] = {}
            for group, limit in limits.items():
                most[group.term] = max(most.get(group.term, 0), math.ceil(limit))
            live = await self._visit.stored.live(levels[number], most)
            for group, limit in limits.items():
                if live.get(group.term, 0) < limit:
                    self.reasons[group] = self._reason(group, counts[group], live.get(group.term, 0))

    def _say(self, position: int | None, value: object) -> str | None:
        return None if position is None else self._visit.words.value(self._visit.layout.root, position, value)

    def _reason(self, group: Group, count: int, live: int) -> str:
        term = self._say(self._visit.layout.term, group.term)
        rows = f"{count:,} of {live:,} {self._visit.layout.levels[group.level].mapping.table} rows"
        rows += f" in term {term}" if term else ""
        return f"{group.field} would be emptied in {rows}" if group.field else f"{rows} would be removed"

    def hold(self, change: Change) -> Hold | None:
        """The hold on a change, if it has to wait."""
        layout = self._visit.layout
        losses = [loss for loss in change.losses if layout.levels[loss.level].guard]
        # The names after the tabs tell other jobs whether they compare enough to see this hold.
        subjects = sorted({loss.field or layout.levels[loss.level].path for loss in losses})
        mark = "\t".join([digest(sorted(map(str, losses))), *subjects])
        if not losses or self._approved.get(change.name) == mark:
            return None
        groups = (Group(change.term, loss.level, loss.field) for loss in losses)
        reason = next((self.reasons[group] for group in groups if group in self.reasons), None)
        term, earlier = self._say(layout.term, change.term), self._holds.get(change.name)
        # A run that sees only part of a hold finds it small. That does not mean that the source has recovered.
        if not reason and earlier and (not self._full or term in self._unseen):
            reason = earlier.reason
        if not reason:
            return None
        hold = Hold(change.name, term, self._say(layout.campus, change.campus), reason, change.fields, mark)
        self._held[hold.key] = hold
        return hold

    def held_for(self) -> list[str]:
        """The reasons for this run's holds."""
        return list(dict.fromkeys(hold.reason for hold in self._held.values()))

    def updates(self) -> tuple[list[Hold], list[str]]:
        """The holds that are new or different, and the keys of those that have ended."""
        before = self._holds

        def same(old: Hold, new: Hold) -> bool:
            return (old.digest, old.reason, list(map(tuple, old.fields))) == (new.digest, new.reason, list(new.fields))

        changed = [hold for key, hold in self._held.items() if key not in before or not same(before[key], hold)]
        return changed, [key for key, hold in before.items() if key not in self._held and self._sees(hold)]
