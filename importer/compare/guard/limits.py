"""Weighs the guard's counts against the rows that a term has, and says which are over their limits."""

import math
from collections import Counter
from collections.abc import Mapping, Set
from typing import NamedTuple

import polars as pl

from importer.compare.names import identities, joined
from importer.compare.protect.baseline_fields import SENT, field_of, with_sent
from importer.compare.protect.recall import count_local
from importer.definition import Guard
from importer.problems import Group
from importer.read.baselines import Baselines
from importer.read.formatter import Formatter
from importer.read.target import TargetReader
from importer.schema.bound import Level, old

_REPLACED = 20
"""The percentage of a term that has to come, and to go, before it looks as if its keys had changed."""


class Counted(NamedTuple):
    """One group in this run."""

    level: Level
    term: str | None
    """As the target holds it."""
    count: int  # type: ignore[assignment]


class Limits:
    def __init__(
        self,
        target: TargetReader,
        formatter: Formatter,
        baselines: Baselines,
        applied: Counter[Group],
        waiting: Counter[Group],
    ) -> None:
        """`applied` is what recent runs have committed, and `waiting` all that is held or that this run would add."""
        self._target, self._formatter, self._baselines = target, formatter, baselines
        self._applied, self._total = applied, applied + waiting

    async def excesses(self, groups: Mapping[Group, Counted], emptied: Set[Group]) -> dict[Group, str]:
        """Why each group that is over its limit is so. The source has no rows at all for the `emptied` ones."""
        reasons, asked = {}, dict[Level, dict[Group, float]]()
        for group, counted in groups.items():
            if counted.level.guard and (least := self._fewest_rows(group, counted.level.guard, counted, emptied)):
                asked.setdefault(counted.level, {})[group] = least
        for level, limits in asked.items():
            most: dict[str | None, int] = {}
            for group, least in limits.items():
                # The count stops there, and rows that recent runs inserted are yet to be taken off it.
                enough = math.ceil(least) + (self._applied[group] if group.kind == "inserted" else 0)
                most[groups[group].term] = max(most.get(groups[group].term, 0), enough)
            live = await self._target.live(level, most)
            for group, least in limits.items():
                term = groups[group].term
                rows = await self._local(group, level, term) if group.kind == "overwritten" else live.get(term, 0)
                if (rows := self._at_first(group, rows)) < least:
                    reasons[group] = self._reason(group, level, rows)
        return reasons

    def _count(self, group: Group) -> int:
        if group.kind == "inserted":
            return min(self._total[group], self._gone(group))
        return self._total[group] - (self._applied[group._replace(kind="filled")] if group.kind == "blanked" else 0)

    def _gone(self, group: Group) -> int:
        return self._total[group._replace(kind="missing")] + self._total[group._replace(kind="removed")]

    def _fewest_rows(self, group: Group, guard: Guard, counted: Counted, emptied: Set[Group]) -> float:
        """How many rows there have to be for a group to be within its limits."""
        shares = {"removed": guard.removed, "blanked": guard.blanked, "overwritten": guard.overwritten}
        share, count = (shares | {"inserted": _REPLACED}).get(group.kind), self._count(group)
        by_share = count * 100 / max(share, 1e-9) if share is not None and count > guard.more_than else 0
        return max(by_share, self._applied[group] + counted.count + 0.5 if group in emptied else 0)

    def _at_first(self, group: Group, rows: int) -> int:
        """The rows that there were before the recent runs."""
        if group.kind == "inserted":
            return max(rows + self._applied[group._replace(kind="removed")] - self._applied[group], 0)
        return rows + (self._applied[group] if group.kind in ("removed", "overwritten") else 0)

    async def _local(self, group: Group, level: Level, term: str | None) -> int:
        """How many local values a field has in a term."""
        if group.field:
            position = level.names.index(group.field)
            rows = await self._target.of_term(level, [*level.known_by, position], term)
            rows = with_sent(self._baselines, level, [position], rows)
            return count_local(self._formatter, self._baselines, level, position, rows)
        assert level.parent
        parents = await self._target.of_term(level.parent, level.parent.known_by, term)
        stored = self._baselines.of(field_of(level), parents.select(identities(level.parent, old))[:, 0])
        sent = self._baselines.count(SENT + field_of(level), stored.select(joined(["row", "value"]))[:, 0]) > 0
        return stored.filter((pl.col("code") != "present") | pl.Series(sent))["row"].n_unique()

    def _reason(self, group: Group, level: Level, rows: int) -> str:
        count, table = self._total[group], level.mapping.table
        term = f" in term {group.term}" if group.term else ""
        share = f"{count:,} of {max(count, rows):,}"
        term += f" ({self._applied[group]:,} of them in recent runs)" if self._applied[group] else ""
        if group.kind == "inserted":
            return f"{count:,} {table} rows{term} are new while {self._gone(group):,} of {rows:,} have gone missing"
        if group.kind == "overwritten":
            return f"{share} local values of {group.field or group.path}{term} would be overwritten"
        if group.kind == "blanked":
            return f"{group.field} would be emptied in {share} {table} rows{term}"
        return f"{share} {table} rows{term} would be removed"
