"""Holds changes that look more like a broken source than like real work, and those that would destroy local work."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from datetime import timedelta
from typing import NamedTuple

import polars as pl

from importer.changeset import Changeset
from importer.compare.comparer import Comparison
from importer.compare.decisions import Decisions
from importer.compare.declines import changes_of
from importer.compare.guard.limits import Counted, Limits
from importer.compare.guard.losses import Loss, losses
from importer.problems import Change, Group, Problem, digest, same_fields, word
from importer.read.baselines import Baselines
from importer.read.formatter import Formatter
from importer.read.target import TargetReader
from importer.schema.bound import BoundImport, Level
from importer.wording import plural

_STILL = "still held from when "
_SHARED = "another import also fills {}, and no target_where says whose rows these are"
_EMPTIED = "{} has been emptied in the target{}; approve to import its rows again, or decline to leave them deleted"
_WAYS = {
    "cascade": "{1} of {0}",
    "unlink": "the link to them in {1} of {0}",
    "unseen": "any rows of {0} that refer to them and that this import cannot see",
}


class _Lost(NamedTuple):
    group: Group
    loss: Loss
    value: str | None


class Guard:
    """Counts a run's losses, part by part. Then `weigh` finds the excesses, and `hold` what has to wait.

    A hold is never released because the others have become few: it stands while its record still has that loss.
    """

    def __init__(
        self,
        bound: BoundImport,
        formatter: Formatter,
        decisions: Decisions,
        shared: Set[str],
        *,
        full: bool,
        loading: bool,
    ) -> None:
        """Removals from `shared` tables are always held. When `loading` an empty scope, no insert is a duplicate."""
        self._bound = bound
        self._formatter = formatter
        self._decisions = decisions
        self._shared = shared
        self._full = full
        self._loading = loading
        self._levels: dict[int, Level] = {}
        self._groups: dict[Group, Counted] = {}
        self._missing: Counter[Group] = Counter()
        self._applied: Counter[Group] = Counter()
        self._present: set[tuple[str | None, int]] = set()
        """The terms and levels for which the source has rows among the changes."""
        self._reasons: dict[Group, str] = {}
        self._terms_losing: set[str | None] = set()
        self.set_aside: dict[str, Problem] = {}
        """By key, what this run holds or declines."""

    def _losses(self, changes: Changeset) -> pl.DataFrame:
        return losses(changes, self._levels, inserts=not self._loading)

    def _shown(self, position: int | None, form: str | None) -> str | None:
        return None if position is None else self._formatter.value(self._bound.root, position, form)

    def _group(self, kind: str, number: int, field: str, term: str | None) -> Group:
        level = self._levels[number]
        return Group(kind, self._shown(self._bound.term, term), (level.counts_as or level).path, field)  # type: ignore[arg-type]

    def _unapproved(self, lost: pl.DataFrame) -> Iterator[tuple[Group, Counted]]:
        lost = lost.filter(~pl.col("key").is_in(list(self._decisions.approved)))
        for kind, number, field, term, count in lost.group_by("kind", "level", "field", "term").len().iter_rows():
            level = self._levels[number]
            yield self._group(kind, number, field, term), Counted(level.counts_as or level, term, count)

    def count(self, comparison: Comparison, writes: Changeset) -> bool:
        """Count a part, and say whether it has any loss, and so has to wait until all have been counted."""
        kept = comparison.notices.records
        if self._bound.root.guard and len(kept):
            for term, count in Counter(kept.filter(action="missing", repeated=False)["term"]).items():
                self._missing[Group("missing", self._shown(self._bound.term, term), "", "")] += count
        for records in filter(len, (writes.records, comparison.rejected.records, comparison.unwritten)):
            self._present.update((term, 0) for term in records["term"].filter(records["in_source"]).unique())
        # A level is empty only if every live row is removed, so the rows that the source has there are new or return.
        arrivals = (
            each for each in writes.rows if each.edit == "insert" or (each.edit == "update" and each.level.mark)
        )
        for rows in (each for each in arrivals if each.level.parent):
            terms = writes.records.join(rows.frame, on="record", how="semi")["term"].unique()
            self._present.update((term, rows.level.number) for term in terms)
        lost = self._losses(writes)
        for group, counted in self._unapproved(lost) if len(lost) else ():
            before = self._groups.get(group)
            self._groups[group] = counted._replace(count=counted.count + (before.count if before else 0))
        return not lost.is_empty()

    @property
    def window(self) -> timedelta | None:
        """How far back the counts of earlier runs are needed. None if this run has no losses to judge."""
        return max((level.guard.within for level, *_ in self._groups.values() if level.guard), default=None)

    async def weigh(
        self, target: TargetReader, baselines: Baselines, applied: Counter[Group], unseen: Sequence[Problem]
    ) -> None:
        """Find the groups over their limits, counting what recent runs `applied` and the holds that are `unseen`."""
        waiting = Counter({group: counted.count for group, counted in self._groups.items()}) + self._missing
        for hold in unseen:
            waiting.update(dict(hold.counted))
        emptied = {
            group
            for group, (level, term, _) in self._groups.items()
            if self._full
            and group.kind == "removed"
            and level.number >= 0
            and (term, level.number) not in self._present
        }
        self._terms_losing = {g.term for g in applied + waiting if g.kind in ("missing", "removed") and not g.path}
        limits = Limits(target, self._formatter, baselines, applied, waiting)
        self._reasons = await limits.excesses(self._groups, emptied)
        for group, (level, *_) in self._groups.items():
            if group.kind == "removed" and level.mapping.table in self._shared:
                self._reasons.setdefault(group, _SHARED.format(level.mapping.table))
            elif group.kind == "refilled":
                self._reasons[group] = _EMPTIED.format(level.mapping.table, f" in term {group.term}" * bool(group.term))

    def hold(self, changes: Changeset) -> tuple[list[Changeset], dict[str, Problem], Changeset]:
        """The parts of a changeset that are held or declined, their problems by key, and the rest."""
        problems = self._decisions.problems
        if not (self._reasons or problems.held or any(each.level.is_foreign for each in changes.rows)):
            return [], {}, changes
        by_record: dict[tuple[int, str, str | None, str | None], list[_Lost]] = defaultdict(list)
        groups: dict[tuple[str, int, str, str | None], Group] = {}
        for record, kind, number, field, name, value, key, term, campus in self._losses(changes).iter_rows():
            if (group := groups.get(of := (kind, number, field, term))) is None:
                group = groups[of] = self._group(*of)
            if kind == "overwritten" and field:  # A code gets its ID once any record's write has created its row.
                value = self._formatter.value(level := self._levels[number], level.names.index(field), value)
            if kind != "filled":
                by_record[record, key, term, campus].append(_Lost(group, Loss(number, field, name), value))
        holds = {record: hold for (record, *about), lost in by_record.items() if (hold := self._hold(lost, *about))}  # type: ignore[arg-type]
        declining = {n: hold for n, hold in holds.items() if self._decisions.declining.get(hold.key) == hold.digest}
        held = self._set_aside(changes, {n: hold for n, hold in holds.items() if n not in declining})
        declined = self._set_aside(changes, self._declined(changes, declining))
        found = {hold.key: self.set_aside[hold.key] for hold in holds.values()}
        return [held, declined], found, changes.without(pl.Series(list(holds), dtype=pl.UInt32))

    def _set_aside(self, changes: Changeset, problems: Mapping[int, Problem]) -> Changeset:
        some = changes.only(pl.Series(list(problems), dtype=pl.UInt32))
        if ordered := [problems[record] for record in some.records["record"]]:
            some = some.set_aside(ordered[0].kind, pl.Series([problem.reason for problem in ordered]))
            for problem, entry in zip(ordered, some.entries()):
                fields = same_fields(self._decisions.problems.held.get(entry.key), entry.fields)
                self.set_aside[entry.key] = problem._replace(fields=fields)
        return some

    def _subject(self, lost: _Lost) -> str:
        """The field or the child that a job has to compare in order to find a loss.

        Empty for a cascade, or a whole record.
        """
        return lost.loss.field or (lost.group.path if lost.loss.level >= 0 else "")

    def _word(self, lost: _Lost) -> str:
        """The name of a row that a delete reaches. The number of its table differs from run to run."""
        return word(self._levels[lost.loss.level].path, lost.loss.row, lost.value)

    def _identified(self, lost: Sequence[_Lost], earlier: Problem | None) -> tuple[str, str]:
        """A hold's digest and its reach. The digest stays if the delete only reaches fewer rows than it did."""
        own = digest(sorted(f"{each.loss}{each.value or ''}" for each in lost if each.loss.level >= 0))
        reach = sorted(self._word(each) for each in lost if each.loss.level < 0)
        if not (reach or (earlier and earlier.reach)):
            return own, ""
        hold_digest, words = digest([own, *reach]) if reach else own, [word(own), *reach]
        if earlier and Counter(words) <= Counter(earlier.reach.split()):
            return earlier.digest, " ".join(words)
        return hold_digest, " ".join(words) if reach else ""

    def _is_approved(self, key: str, hold_digest: str, reached: Sequence[_Lost]) -> bool:
        """Whether a person has approved the hold, or a decline in which they have seen all the rows that it reaches."""
        approved, declined = self._decisions.approved.get(key), self._decisions.problems.declined.get(key)
        if declined and approved == declined.digest:
            return Counter(map(self._word, reached)) <= Counter(declined.reach.split())
        return approved == hold_digest

    def _hold(self, lost: Sequence[_Lost], key: str, term: str | None, campus: str | None) -> Problem | None:
        decisions, earlier = self._decisions, self._decisions.problems.held.get(key)
        reached = [each for each in lost if each.group.kind == "cascade"]
        hold_digest, reach = self._identified(lost, earlier)
        if self._is_approved(key, hold_digest, reached):
            return None
        over = [each for each in lost if each.group in self._reasons or each.group.kind == "cascade"]
        # A delete that was held only for the rows that it reached goes ahead once it reaches none.
        stands = earlier and (key in decisions.declining or {group.kind for group, _ in earlier.counted} != {"cascade"})
        still = [each for each in lost if earlier and stands and self._subject(each) in earlier.subjects]
        if not over and not still:
            return None
        reason = next((self._reasons[each.group] for each in over if each.group in self._reasons), None)
        if reached:
            reason = f"{reason or self._removal(lost)}, and {self._what_else(reached)}"
        elif earlier and not reason:
            reason = earlier.reason if key in decisions.declining else _STILL + earlier.reason.removeprefix(_STILL)
        return Problem(
            "held",
            key,
            self._shown(self._bound.term, term),
            self._shown(self._bound.campus, campus),
            reason or "",
            digest=hold_digest,
            subjects=sorted({self._subject(each) for each in over + still}),
            counted=sorted(Counter(each.group for each in dict.fromkeys(over + still)).items(), key=repr),
            reach=reach,
        )

    def _removal(self, lost: Sequence[_Lost]) -> str:
        deleted = (self._levels[each.loss.level].parent for each in lost if each.group.kind == "cascade")
        return f"rows of {' and '.join(dict.fromkeys(at.mapping.table for at in deleted if at))} would be deleted"

    def _what_else(self, reached: Sequence[_Lost]) -> str:
        levels = (self._levels[each.loss.level] for each in reached)
        counts = Counter((level.mapping.table, level.reached_by) for level in levels)
        return " and ".join(
            _WAYS[how or "cascade"].format(table, plural(n, "row")) for (table, how), n in counts.items()
        )

    def _declined(self, changes: Changeset, holds: Mapping[int, Problem]) -> dict[int, Problem]:
        """Decline what was held, and the new rows that would be duplicates of those which now stay."""
        refused: dict[int, list[Change]] = defaultdict(list)
        written = list(changes.only(pl.Series(list(holds), dtype=pl.UInt32)).written())
        removing = {(n, r.level) for r in written if r.edit in ("delete", "mark") for n in r.frame["record"]}
        for rows in written:
            for record, change in changes_of(rows):
                hold = holds[record]
                whole_rows = {group.path for group, _ in hold.counted if not group.field}
                if change.edit == "update":
                    is_held = change.subject in hold.subjects
                else:
                    is_held = any(
                        at.path in whole_rows or (whole_rows and (record, at) in removing) for at in rows.level.lineage
                    )
                refused[record] += [change] if is_held else []
        return {n: hold._replace(kind="declined", changes=refused[n], counted=()) for n, hold in holds.items()}

    def note_written(self, written: Sequence[Changeset]) -> None:
        for changes in written if self._groups else ():
            for group, counted in self._unapproved(self._losses(changes)):
                # Inserts are counted only in a term that is also losing records, or filling a new term would count
                # against it.
                if group.kind != "inserted" or group.term in self._terms_losing:
                    self._applied[group] += counted.count

    def counted(self) -> list[tuple[Group, int]]:
        """What this run adds to the counts, once it is committed."""
        return list((self._applied + self._missing).items())
