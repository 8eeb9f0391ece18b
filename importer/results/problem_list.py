"""Updates a table's list of problems after a run: opens those that the run found, and ends those that are over."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import polars as pl

from importer.changeset import Changeset
from importer.compare.comparer import Comparison
from importer.compare.decisions import Note
from importer.context import SyncContext
from importer.databases.stored import BAD
from importer.problems import (
    DISPLACED,
    REVIEWS,
    Change,
    DisplacedRows,
    DisplacedValue,
    Problem,
    Update,
    covers,
    digest,
    same_fields,
)
from importer.report import Entry
from importer.results.open_reviews import with_new_ids
from importer.schema.bound import new
from importer.wording import plural

_EVERYTHING = "*"
"""Stands for all fields in `Problem.subjects`, when the job that found the problem compares every field."""
_MOST_REASONS = 5
_SUMMARIES = {
    "changed": "{} changed while holding a value that was set locally, and should be reviewed.",
    "displaced": "Local work in {} gave way to the source, and is kept for review.",
    "restored": "Local work in {} was put back, and should be reviewed.",
}


class _Place(NamedTuple):
    term: str | None
    campus: str | None


class ProblemList:
    """Is told what becomes of each record during one run. `begun` and `update` then give the changes to the list."""

    def __init__(self, context: SyncContext, *, full: bool) -> None:
        bound = context.bound
        self._context, self._full = context, full
        self._before, self._neighbours = context.decisions.problems, context.connector.neighbours
        self._open = {*self._before.held, *self._before.rejected, *self._before.declined}
        self._compared = {at.fields[p].name for at in bound.levels for p in at.compared if p in at.imported}
        self._compared |= {level.path for level in bound.watched}
        everything = all(at.watched and at.compared >= {*at.imported} for at in bound.levels)
        self._subjects = [_EVERYTHING] if everything else sorted(self._compared)
        self._compared |= {*self._subjects}
        self._examined: set[str] = set()
        """The keys of the records that had an open problem, and that this run has compared or looked for."""
        self._settled: set[str] = set()
        """Those of the examined keys whose records were written, or differ in nothing."""
        self._waiting: set[str] = set()
        """The keys of the records that are left for the next run, as when they were in use in the target."""
        self._still_declined: dict[str, Sequence[Change]] = {}
        self._handed_over: dict[str, Sequence[Problem]] = {}
        self._notes: dict[str, Sequence[Note]] = {}
        """By key, the notes for the review list. They wait here until their record has been written."""
        self._rejected: dict[str, Problem] = {}
        self._opened: list[Problem] = []
        self._ended: list[Problem] = []
        self._reviewed: Counter[str] = Counter()
        self.unrestorable: set[str] = set()
        """The keys of the records that the target refused with their local work put back."""

    def _places(self, records: pl.DataFrame) -> dict[str, _Place]:
        context = self._context

        def said(position: int | None, name: str) -> Iterable[str | None]:
            forms = records[name].set(records[name].str.starts_with(BAD).fill_null(False), None)
            return forms if position is None else context.formatter.values(context.bound.root, position, forms)

        places = map(_Place, said(context.bound.term, "term"), said(context.bound.campus, "campus"))
        return dict(zip(records["key"], places))

    def compared(self, comparison: Comparison) -> None:
        self._still_declined |= comparison.still_declined
        self._handed_over |= comparison.handed_over
        self._notes |= comparison.notes
        if comparison.put_off:
            self.in_use(comparison.put_off)
        if not (self._open or comparison.notes):
            return
        quiet = comparison.unwritten.filter(~pl.col("has_edits"))
        for records in (comparison.writes.records, comparison.rejected.records, comparison.unwritten):
            self._examined.update(self._open.intersection(records["key"].to_list()))
        self._settled.update(self._open.intersection(quiet["key"].to_list()))
        self._review(quiet, ())

    def absent(self, keys: pl.DataFrame) -> None:
        """Note the keys that the source was asked for and does not have. The target may not have them either."""
        if self._open and len(keys):
            said = self._context.formatter.keys(self._context.bound.root, keys.get_columns())
            self._examined.update(self._open.intersection(said.to_list()))

    def written(self, changes: Changeset) -> None:
        if self._open:
            self._settled.update(self._open.intersection(changes.records["key"].to_list()))
        noted = [each for each in changes.rows if each.edit == "review"]
        if noted or self._notes:
            self._notes |= with_new_ids(self._notes, changes)
            records = changes.records.with_columns(action=pl.lit(None, pl.String))
            changed = Changeset(changes.formatter, records, noted)
            wanted = pl.concat([records["record"].clear(), *(each.frame["record"] for each in noted)])
            self._review(self._as_written(changes), changed.only(wanted).entries())

    def _as_written(self, changes: Changeset) -> pl.DataFrame:
        """The records, each in the term and the campus that it has moved to."""
        records, bound = changes.records, self._context.bound
        for rows in (each for each in changes.rows if each.edit == "update" and each.level is bound.root):
            moved = {
                name: new(p)
                for name, p in zip(_Place._fields, (bound.term, bound.campus))
                if p in rows.positions and p is not None
            }
            records = records.update(rows.frame.select("record", **moved), on="record") if moved else records
        return records

    def in_use(self, changes: Changeset) -> None:
        self._waiting.update(changes.records["key"])

    def rejected(self, changes: Changeset) -> list[Problem]:
        places, found = self._places(changes.records), []
        for key, _, fields, reason in changes.entries():
            fields = same_fields(before := self._before.rejected.get(key), fields)
            subjects = before.subjects if before and self._subjects == [_EVERYTHING] else self._subjects
            self._rejected[key] = Problem("rejected", key, *places[key], reason or "", fields, subjects=subjects)
            found.append(self._rejected[key])
            if fields and any(note.cause == "restored" for note in self._notes.get(key, ())):
                self.unrestorable.add(key)
        return found

    def _review(self, records: pl.DataFrame, changed: Sequence[Entry]) -> None:
        """Open the reviews of some records, now that the run has written them or found nothing to write."""
        notes = {entry.key: [Note("changed", entry.fields)] for entry in changed}
        for key in self._notes.keys() & records["key"].to_list() if self._notes else ():
            own = list(self._notes.pop(key))
            told = {(each.field, each.row) for note in own if note.cause == DISPLACED for each in note.fields}
            others = [each for note in notes.get(key, ()) for each in note.fields if (each.field, each.row) not in told]
            notes[key] = [Note("changed", others), *own] if others else own
        for key, place in self._places(records.filter(pl.col("key").is_in(list(notes)))).items() if notes else ():
            by_cause: dict[str, list[Note]] = defaultdict(list)
            for note in notes[key]:
                by_cause[note.cause].append(note)
            self._reviewed.update(by_cause.keys())
            for cause in by_cause.keys() - {DISPLACED}:
                fields = [change for note in by_cause[cause] for change in note.fields]
                self._opened.append(Problem("review", key, *place, REVIEWS[cause], fields, cause))
            if any(note.work for note in notes[key]):
                self._keep_displaced(key, place, notes[key])

    def _keep_displaced(self, key: str, place: _Place, notes: Sequence[Note]) -> None:
        """Add newly displaced local work to the one review that a record has for it.

        Older work in the same field or rows stays listed, but will no longer be put back.
        """
        before = self._before.displaced.get(key)
        over = [note.work for note in notes if note.cause != DISPLACED]
        fresh = [note.work for note in notes if note.cause == DISPLACED and note.work]
        superseded = {work[:2] for work in fresh}
        older: list[DisplacedValue | DisplacedRows] = [*before.values, *before.rows] if before else []
        older = [each.outdated() if each[:2] in superseded else each for each in older if each not in over]
        if work := older + fresh:
            self._opened.append(keeping(Problem("review", key, *place, REVIEWS[DISPLACED], cause=DISPLACED), work))
        elif before:
            self._ended.append(before)

    def _sees(self, problem: Problem) -> bool:
        """Whether this run would have found a problem again if it still existed, so that its absence ends it."""
        key, context = problem.key, self._context
        if key in self._waiting or problem.owner in self._neighbours.others:
            return False
        if key in self._settled:
            return True
        # A feed of changes sends each change once, so a record's absence from it does not end a hold.
        is_feed = context.bound.root.mapping.partial and problem.kind != "rejected"
        in_scope = covers(context.scope.terms, problem.term) and covers(context.scope.campuses, problem.campus)
        covered = key in self._examined or (self._full and in_scope and not is_feed)
        return covered and self._compared.issuperset(problem.subjects)

    def unseen_holds(self) -> list[Problem]:
        """The holds that this run has not examined. The guard counts them along with the run's own losses."""
        return [hold for hold in self._before.held.values() if hold.key not in self._examined and not self._sees(hold)]

    def begun(self, set_aside: Mapping[str, Problem]) -> list[Problem]:
        """The holds and rejections that are new or different. They stand whether or not the run commits."""
        met = [(each, self._before.held.get(key)) for key, each in set_aside.items() if each.kind == "held"]
        met += [(each, self._before.rejected.get(key)) for key, each in self._rejected.items()]
        owned = ((now._replace(owner=self._neighbours.name), before) for now, before in met)
        return [now for now, before in owned if not before or _as_lists(now) != _as_lists(before)]

    def update(self, set_aside: Mapping[str, Problem]) -> Update:
        """The changes to the list that count only once the run has committed, which are all but those of `begun`."""
        before, opened, ended = self._before, list(self._opened), list(self._ended)
        holding = {key for key, each in set_aside.items() if each.kind == "held"}
        # A record that was rejected before it could be compared keeps its hold, since the change may still be there.
        standing = holding | {key for key, each in self._rejected.items() if not each.fields}
        ended += [h for key, h in before.held.items() if key not in standing and self._sees(h)]
        ended += [each for key, each in before.rejected.items() if key not in self._rejected and self._sees(each)]
        for key in before.declined.keys() | self._handed_over.keys() | set_aside.keys() - holding:
            old, new = before.declined.get(key), None if key in holding else set_aside.get(key)
            taken = (each._replace(key=key) for each in self._handed_over.get(key, ()))
            earlier = reduce(merged_declines, taken, old)
            now = merged_declines(earlier and self._declined_now(earlier), new)
            if now and now != old:
                opened.append(now)
            elif old and not now:
                ended.append(old)
        name = self._neighbours.name
        return Update([each._replace(owner=name) for each in opened], [each.id for each in ended])

    def _declined_now(self, declined: Problem) -> Problem | None:
        key = declined.key
        if key in self._rejected or key in self._waiting or declined.owner in self._neighbours.others:
            return declined
        if key in self._still_declined:
            return narrowed(declined, self._still_declined[key])
        # A declined insert is compared on every run, so one that a full run did not meet is on neither side.
        is_insert = any(change.edit == "insert" and not change.subject for change in declined.changes)
        return None if key in self._examined or (is_insert and self._sees(declined)) else declined

    def messages(self, set_aside: Mapping[str, Problem]) -> list[str]:
        reasons = list(dict.fromkeys(each.reason for each in set_aside.values() if each.kind == "held"))
        held = [f"Held for approval: {reason}." for reason in reasons[:_MOST_REASONS]]
        if (more := len(reasons) - _MOST_REASONS) > 0:
            held.append(f"There {'is' if more == 1 else 'are'} {plural(more, 'more reason')}.")
        counts = self._reviewed
        return held + [text.format(plural(counts[c], "record")) for c, text in _SUMMARIES.items() if counts[c]]


def _as_lists(problem: Problem) -> list[object]:
    return [list(part) if isinstance(part, tuple) else part for part in problem]


def keeping(review: Problem, work: Sequence[DisplacedValue | DisplacedRows]) -> Problem:
    """A copy of a review of displaced work that lists only this work."""
    return review._replace(
        fields=[change for each in work for change in each.shown],
        values=[each for each in work if isinstance(each, DisplacedValue)],
        rows=[each for each in work if isinstance(each, DisplacedRows)],
    )


def narrowed(declined: Problem, changes: Sequence[Change]) -> Problem | None:
    """A decline cut down to some of its changes, or None if there are none left."""
    if Counter(changes) == Counter(declined.changes):
        return declined
    subjects = {change.subject for change in changes}
    fields = [each for each in declined.fields if not subjects.isdisjoint((each.field, each.field.rpartition(".")[0]))]
    return declined._replace(changes=changes, fields=fields, digest=digest(changes)) if changes else None


def merged_declines(old: Problem | None, new: Problem | None) -> Problem | None:
    if not new or not new.changes:
        return old
    changes, fields = [*(old.changes if old else ()), *new.changes], [*(old.fields if old else ()), *new.fields]
    reach = f"{old.reach if old else ''} {new.reach}".strip()
    return new._replace(changes=changes, fields=fields, digest=digest(changes), subjects=(), reach=reach)
