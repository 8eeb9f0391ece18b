"""Holds changes that look more like a broken source than like real work."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import polars as pl

from importer.changeset import Changeset
from importer.compare.changes import Comparison
from importer.compare.notices import digest
from importer.compare.protect import blank
from importer.definition import Scope
from importer.memory import Hold
from importer.read.formatter import Formatter
from importer.read.target import TargetReader
from importer.schema.bound import BoundImport, new, old

_NO_LOSSES = pl.DataFrame(schema={"record": pl.UInt32, "level": pl.Int32, "field": pl.String, "name": pl.String})


class Loss(NamedTuple):
    """Something that the guard counts: a row removed, if there is no `field`, or a field emptied."""

    level: int
    field: str
    row: str | None


class Group(NamedTuple):
    """Losses that are counted together: removals from one table in one term, or the emptying of one field there."""

    term: str | None
    level: int
    field: str


def losses(changes: Changeset) -> pl.DataFrame:
    """The losses in the tables that are guarded, each with its record's `key`, `term` and `campus`."""
    found = [_NO_LOSSES]
    for rows in (each for each in changes.rows if each.level.guard):
        level, tests = rows.level, {}
        if rows.edit in ("mark", "delete"):
            tests[""] = pl.col("lost")
        elif rows.edit == "update":
            emptied = (p for p in rows.positions if p in level.imported and p not in level.mark)
            tests = {level.names[p]: blank(new(p)) & ~blank(old(p)) for p in emptied}
        for field, test in tests.items():
            found.append(rows.frame.filter(test).select("record", level=level.number, field=pl.lit(field), name="name"))
    if not any(map(len, found)):
        return _NO_LOSSES
    return pl.concat(found).join(changes.records["record", "key", "term", "campus"], on="record", maintain_order="left")


class Guard:
    """Counts a run's losses, part by part. Then `weigh` finds the excesses, and `hold` what has to wait."""

    def __init__(
        self,
        bound: BoundImport,
        scope: Scope,
        formatter: Formatter,
        holds: Mapping[str, Hold],
        approved: Mapping[str, str],
        *,
        full: bool,
    ) -> None:
        self._bound = bound
        self._scope = scope
        self._formatter = formatter
        self._holds = holds
        self._approved = approved
        self._full = full
        self._counts: Counter[Group] = Counter()
        self._present: set[tuple[str | None, int]] = set()
        """The terms and levels for which the source has rows among the changes."""
        self._examined: set[str] = set()
        """The held keys that were compared."""
        self._unseen: set[str | None] = set()
        """The terms that have holds which this run could not see."""
        self._reasons: dict[Group, str] = {}
        self._held: dict[str, Hold] = {}
        self._compared = {field.name for at in bound.levels for p, field in enumerate(at.fields) if p in at.compared}
        self._compared |= {level.path for level in bound.watched}

    def count(self, comparison: Comparison) -> bool:
        """Count a part, and say whether it has any loss, and so has to wait until all have been counted."""
        writes = comparison.writes
        for records in filter(len, (writes.records, comparison.rejected.records, comparison.unwritten)):
            self._present.update((term, 0) for term in records.filter("in_source")["term"].unique())
            self._examine(records["key"])
        # A level is empty only if every live row is removed, so the rows that the source has there are new or return.
        arrivals = (
            each for each in writes.rows if each.edit == "insert" or (each.edit == "update" and each.level.mark)
        )
        for rows in (each for each in arrivals if each.level.parent):
            terms = writes.records.join(rows.frame, on="record", how="semi")["term"].unique()
            self._present.update((term, rows.level.number) for term in terms)
        lost = losses(writes)
        for *group, count in lost.group_by(Group._fields).len().iter_rows() if len(lost) else ():
            self._counts[Group(*group)] += count
        return not lost.is_empty()

    def count_absent(self, keys: pl.DataFrame) -> None:
        """Note the keys that the source was asked for and does not have. The target may not have them either."""
        if self._holds and len(keys):
            self._examine(self._formatter.keys(self._bound.root, keys.get_columns()))

    def _examine(self, keys: pl.Series) -> None:
        if self._holds:
            self._examined.update(self._holds.keys() & keys.to_list())

    def _sees(self, hold: Hold) -> bool:
        """Whether this run would have met the held change, if the source still called for it."""
        scope = self._scope
        covered = hold.key in self._examined or (
            self._full
            and hold.term in (scope.terms or [hold.term])
            and hold.campus in (scope.campuses or [hold.campus])
        )
        partial = self._bound.root.mapping.partial and hold.key not in self._examined
        return covered and not partial and set(hold.digest.split("\t")[1:]) <= self._compared

    async def weigh(self, target: TargetReader) -> None:
        """Find the groups that are over their limits."""
        levels = self._bound.levels
        self._unseen = {hold.term for hold in self._holds.values() if not self._sees(hold)}
        suspects: dict[int, dict[Group, float]] = defaultdict(dict)
        for group, count in self._counts.items():
            guard = levels[group.level].guard
            emptied = self._full and not group.field and (group.term, group.level) not in self._present
            if guard and count > guard.more_than:
                share = guard.blanked if group.field else guard.removed
                suspects[group.level][group] = max(count * 100 / max(share, 1e-9), count + 0.5 if emptied else 0)
            elif guard and emptied:
                suspects[group.level][group] = count + 0.5
        for number, limits in suspects.items():
            most: dict[str | None, int] = {}
            for group, limit in limits.items():
                most[group.term] = max(most.get(group.term, 0), math.ceil(limit))
            live = await target.live(levels[number], most)
            for group, limit in limits.items():
                if live.get(group.term, 0) < limit:
                    self._reasons[group] = self._reason(group, live.get(group.term, 0))

    def _say(self, position: int | None, form: str | None) -> str | None:
        return None if position is None else self._formatter.value(self._bound.root, position, form)

    def _reason(self, group: Group, live: int) -> str:
        term = self._say(self._bound.term, group.term)
        rows = f"{self._counts[group]:,} of {live:,} {self._bound.levels[group.level].mapping.table} rows"
        rows += f" in term {term}" if term else ""
        return f"{group.field} would be emptied in {rows}" if group.field else f"{rows} would be removed"

    def hold(self, changes: Changeset) -> Changeset:
        """The part of a changeset that has to wait for approval."""
        if not self._reasons and not self._holds:
            return Changeset(changes.formatter, changes.records.clear())
        by_record: dict[tuple[int, str, str | None, str | None], list[Loss]] = defaultdict(list)
        for record, level, field, name, key, term, campus in losses(changes).iter_rows():
            by_record[record, key, term, campus].append(Loss(level, field, name))
        holds = {record: hold for (record, *about), lost in by_record.items() if (hold := self._hold(lost, *about))}  # type: ignore[arg-type]
        held = changes.only(pl.Series(list(holds), dtype=pl.UInt32))
        held = held.set_aside(
            "held", pl.Series([holds[record].reason for record in held.records["record"]], dtype=pl.String)
        )
        for record, entry in zip(held.records["record"], held.entries()):
            self._held[entry.key] = holds[record]._replace(fields=entry.fields)
        return held

    def without_held(self, changes: Changeset) -> Changeset:
        """The rest of it."""
        if not self._held:
            return changes
        return changes.without(
            changes.records.filter(pl.Series([key in self._held for key in changes.records["key"]], dtype=pl.Boolean))[
                "record"
            ]
        )

    def _hold(self, lost: Collection[Loss], key: str, term: str | None, campus: str | None) -> Hold | None:
        # The names after the tabs tell other jobs whether they compare enough to see this hold.
        subjects = sorted({loss.field or self._bound.levels[loss.level].path for loss in lost})
        mark = "\t".join([digest(sorted(map(str, lost))), *subjects])
        if self._approved.get(key) == mark:
            return None
        reason = next(filter(None, (self._reasons.get(Group(term, loss.level, loss.field)) for loss in lost)), None)
        term, earlier = self._say(self._bound.term, term), self._holds.get(key)
        # A run that sees only part of a hold finds it small. That does not mean that the source has recovered.
        if not reason and earlier and (not self._full or term in self._unseen):
            reason = earlier.reason
        return Hold(key, term, self._say(self._bound.campus, campus), reason, (), mark) if reason else None

    def reasons(self) -> list[str]:
        """Why this run holds changes."""
        return list(dict.fromkeys(hold.reason for hold in self._held.values()))

    def new_holds(self) -> list[Hold]:
        """The holds that are new or different."""

        def same(before: Hold, now: Hold) -> bool:
            return (before.digest, before.reason, [*before.fields]) == (now.digest, now.reason, [*now.fields])

        return [hold for key, hold in self._held.items() if key not in self._holds or not same(self._holds[key], hold)]

    def ended_holds(self, waiting: Collection[str]) -> list[str]:
        """The keys of the holds that have ended. Those of records that are `waiting` for a lock have not."""
        return [
            key
            for key, hold in self._holds.items()
            if key not in self._held and key not in waiting and self._sees(hold)
        ]
