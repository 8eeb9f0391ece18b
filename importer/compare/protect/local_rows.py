"""Finds the rows of a protected child that a person has added or deleted, so that the comparison leaves them so.

It adds to the level's aligned rows whether each is `local`, and so `stays`; whether a person `added` it; whether it
is to be `unmarked`; and whether its insert or delete `overwrites` a person's choice of rows. Rows of a table that was
emptied are `refills`. Only the few parents whose rows are not as the last run left them are looked at one by one.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from importer.compare.align.alignment import Pairing
from importer.compare.decisions import Note, PartDecisions
from importer.compare.diff import PAIRED
from importer.compare.names import holding_local, joined, marked, places, text_of
from importer.compare.protect.baseline_fields import field_of
from importer.compare.protect.echoes import Echoes
from importer.compare.protect.families import Families, Values
from importer.compare.protect.row_merge import Family, Forms, Merged, Remembered, Row, follows_source, keys, merge_rows
from importer.databases.frames import extended
from importer.databases.stored import BAD
from importer.definition import Cause
from importer.problems import DisplacedRows
from importer.read.baselines import Baselines
from importer.read.formatter import Formatter
from importer.read.records import Records
from importer.report import FieldChange
from importer.schema.bound import Level, new, old


class LocalSet(NamedTuple):
    """One parent's rows, where their set is the protected value and the two sides differ."""

    record: int
    parent: str
    family: Family


class LocalRows:
    """Finds the added and deleted rows of one protected child, in one part."""

    def __init__(
        self,
        level: Level,
        levels: Records,
        baselines: Baselines,
        formatter: Formatter,
        decisions: PartDecisions,
        echoes: Echoes,
    ) -> None:
        assert level.parent
        self._level, self._above, self._levels = level, level.parent, levels
        self._baselines, self._formatter, self._decisions = baselines, formatter, decisions
        self._echoes = echoes
        self._families = Families(level, field_of(level), levels, baselines)
        self._parents = levels[level.parent.number]
        self._names, self._plain, self._values = self._families.names, self._families.plain, self._families.values
        self._cancelled: list[int] = []
        self._kept: list[int] = []
        self._added: list[int] = []
        self._overwritten: list[int] = []
        self._unmarked: list[int] = []
        self._refilled: list[int] = []
        self._restored: list[dict[str, object]] = []
        self._entries: list[tuple[int, str, str]] = []
        self._lost_if_deleted: dict[int, DisplacedRows] = {}
        self.sets: dict[int, LocalSet] = {}
        self.baselines: list[pl.DataFrame] = []
        """Updates of the baselines. Those of a record are stored only if it is written, or needs no write."""

    def merge(self, pairing: Pairing) -> pl.DataFrame:
        rows = pairing.rows()
        displaced = (record for record, problem in self._decisions.displaced.items() if problem.rows)
        stale, unusual = self._families.sort(rows, [*displaced, *self._echoes.waiting(field_of(self._level))])
        if unusual.any():
            for parent, family in self._families.chosen(rows, unusual).items():
                stale[parent] = self._merge_family(parent, family)
        self.baselines += self._families.updates(rows, stale, unusual, self._entries)
        rows = pairing.rows(self._cancelled, self._kept) if self._cancelled or self._kept else rows
        if self._refilled:
            rows = rows.with_columns(refills=pl.col("parent").is_in(self._refilled))
        if not (self._cancelled or self._added or self._kept or self._overwritten or self._restored):
            return extended(rows, local=False, stays=False, added=False, overwrites=False, unmarked=False)
        target_row = pl.col("target_row").cast(pl.Int64).fill_null(-1)
        local = (pl.col("in_source") & pl.col("row").is_in(self._cancelled)) | target_row.is_in(self._kept)
        first_change = pl.when(~PAIRED & ~local).then("parent").is_first_distinct() & ~PAIRED & ~local
        overwrites = first_change & pl.col("parent").is_in(self._overwritten)
        rows = rows.with_columns(local=local, stays=local, added=target_row.is_in(self._added), overwrites=overwrites)
        rows = rows.with_columns(unmarked=target_row.is_in(self._unmarked) & local)
        if self._restored:
            flags = dict.fromkeys(("in_target", "local", "stays", "overwrites", "unmarked"), False)
            restored = pl.DataFrame(self._restored, schema={name: rows.schema[name] for name in self._restored[0]})
            rows = pl.concat([rows, restored.with_columns(in_source=True, added=True, **flags)], how="diagonal")
        return rows.with_columns(row=pl.int_range(pl.len(), dtype=pl.UInt32))

    def finish(self, levels: Records) -> None:
        """Correct the baselines and the notes for what was decided later: declined changes and deleted parents."""
        path, notes = self._level.path, self._decisions.notes
        if self._level.is_one_value and self._kept:
            chosen = levels[self._level.number].filter("local", "in_target")["parent"].implode()
            levels[self._above.number] = holding_local(levels[self._above.number], pl.col("row").is_in(chosen))
        if self._overwritten and self._decisions.still_declined:
            # While a change is declined, a set of rows keeps its earlier baseline, as a field does.
            declined = (n for n, some in self._decisions.still_declined.items() if any(c.subject == path for c in some))
            waiting = list({*self._parents["record"].gather(self._overwritten)}.intersection(declined))
            self.baselines = [frame.filter(~pl.col("record").is_in(waiting)) for frame in self.baselines]
            for n in notes.keys() & waiting:
                notes[n] = [
                    each for each in notes[n] if not isinstance(each.work, DisplacedRows) or each.work.path != path
                ]
        if self._decisions.lacking_codes and self._level.is_one_value and len(rows := levels[self._level.number]):
            # So does one with a declined code that has no row, since the source's set cannot be known without it.
            lacking = rows.filter(pl.any_horizontal(pl.col(new(p)).str.starts_with(BAD) for p in self._level.key))
            unknown = self._names.gather(lacking["parent"]).implode()
            self.baselines = [frame.filter(~pl.col("row").is_in(unknown)) for frame in self.baselines]
        if self.baselines and self._decisions.still_declined and not self._level.is_one_value:
            # A row whose insert is declined is not on record, or its absence would pass for a person's deletion.
            rows = levels[self._level.number]
            absent = rows.filter("in_source", "stays", ~pl.col("in_target"), ~pl.col("local")) if len(rows) else rows
            if len(absent):
                names = absent.select(row=self._names.gather(absent["parent"]), value=self._families.signature())
                self.baselines = [frame.join(names, on=["row", "value"], how="anti") for frame in self.baselines]
        # A person's rows are displaced if their parent, which the source no longer has, is deleted.
        deleted = levels[self._above.number].filter("deleted") if self._lost_if_deleted else None
        for record, parent in deleted["record", "target_row"].iter_rows() if deleted is not None else ():
            if work := self._lost_if_deleted.get(parent):
                notes[record].append(Note("displaced", work.shown, work))

    def were_remembered(self, rows: pl.DataFrame) -> pl.Series:
        """Whether the source already had each of some rows, just as it is now, at the last run."""
        ours = rows.select(row=self._names.gather(rows["parent"]), value=self._families.signature())
        stored = self._baselines.of(field_of(self._level), ours["row"])
        stored = stored.filter(pl.col("code").is_in(["present", "cancelled"]), ~pl.col("doubtful"))
        return ours.select(joined(ours.columns).is_in(stored.select(joined(ours.columns))[:, 0].implode()))[:, 0]

    def _merge_family(self, parent: int, family: Family) -> bool:
        """Decide about one parent's rows, and say whether its baselines change."""
        stored, was_doubtful = self._families.entries(family.before), family.is_doubtful
        in_target = self._parents["in_target"][parent]
        if family.was_emptied and in_target:
            self._take_emptied(parent, family)
        if self._level.is_one_value and in_target:
            self._take_set(parent, family)
        if not self._parents["in_source"][parent]:
            after = self._of_deleted_parent(parent, family)
        else:
            self._unmark(parent, family)
            after = self._merge_set(parent, family) if self._level.is_one_value else self._merge_rows(parent, family)
            self._cancelled += [row.at for row in after.cancelled]
            self._kept += [row.at for row in after.added]
        entries = self._families.entries(after)
        if entries == stored and in_target and not was_doubtful:
            return False
        self._entries += [(parent, *entry) for entry in entries]
        return True

    def _take_emptied(self, parent: int, family: Family) -> None:
        """If the whole table was emptied, the rows that went with it are new again. Earlier deletions stand."""
        level, decisions, record = self._level, self._decisions, self._parents["record"][parent]
        # Other rows may have replaced them. Only a refill that is held already stands when a person adds some.
        if family.unknown and (level.is_one_value or not decisions.refills(level, record)):
            return
        declined = decisions.declined[record].changes if record in decisions.declined else ()
        is_declined = any(change.subject == level.path for change in declined)
        # An empty set that passed for a local value would end its decline, which could then not be approved after all.
        is_same_set = level.is_one_value and keys(family.source) == keys(family.before.present)
        if decisions.refills(level, record) or (is_declined and is_same_set):
            rest = replace(family.before, present=[], added=family.unknown)
            family.before = Remembered() if level.is_one_value else rest
            self._refilled.append(parent)
        elif not is_declined:
            decisions.emptied.append((level, record, len(family.before.present)))

    def _take_set(self, parent: int, family: Family) -> None:
        field, record, name = field_of(self._level), self._parents["record"][parent], self._names[parent]
        if self._parents["in_source"][parent]:
            self._echoes.take_in_set(field, record, name, family)
            if keys(family.source) != keys(family.unknown):
                self.sets[parent] = LocalSet(record, name, family)
        family.was_sent = self._echoes.was_sent(field, name, family.unknown)

    def _unmark(self, parent: int, family: Family) -> None:
        """Rows that were marked when their parent left the source count as live again when it returns."""
        if not family.dormant or family.known or family.unknown or not self._level.mark:
            return
        above, before = self._above, family.before
        if self._parents[parent].select(marked(above)).item() if above.mark else before.present:
            live = keys(before.added + before.present if self._level.is_one_value else before.added)
            family.unknown = [row._replace(protected=self._held(row)) for row in family.dormant if row.plain in live]
            family.dormant = [row for row in family.dormant if row.plain not in live]
            self._unmarked += [row.at for row in family.unknown]

    def _of_deleted_parent(self, parent: int, family: Family) -> Remembered:
        level, before = self._level, family.before
        earlier = keys(before.source) if level.is_one_value and not family.was_sent else frozenset()
        gone = [] if level.is_one_value else self._merged(family).after.gone
        # A record's deleted rows stay on record under its key. Lower down, the parent's ID goes with the parent.
        deleted = gone if self._above.parent else []
        if level.is_one_value and not (family.unknown or family.dormant):
            deleted = before.source
        if deleted or (family.unknown and keys(family.unknown) != earlier):
            self._added += [row.at for row in family.unknown if row.plain not in earlier]
            work = self._displaced(parent, family)
            texts = work.earlier or [text_of(row.plain + row.protected) for row in deleted]
            work = work._replace(earlier=texts, shown=[*work.shown, *self._shown(deleted, new)])
            self._lost_if_deleted[self._parents["target_row"][parent]] = work
        return Remembered(gone=[] if self._above.parent else gone)

    def _merged(self, family: Family) -> Merged:
        return merge_rows(family, keyed=bool(self._level.mapping.key), has_ids=not self._level.has_twins)

    def _merge_rows(self, parent: int, family: Family) -> Remembered:
        after, returned, changed = self._merged(family)
        self._note(parent, "cancelled", changed, new)
        self._note(parent, "unexplained", after.added if family.is_new and family.source else [], old)
        if returned:
            shown = self._shown([row for row, _ in returned], new)
            earlier = [text_of(row.plain + then.protected) for row, then in returned]
            self._overwrite(
                parent, DisplacedRows(self._level.path, self._place(parent), earlier, [], self._decisions.now, shown)
            )
        elif work := self._waiting(parent):
            # A person's deletion is displaced work too. The row is deleted again unless it has been given a local
            # value.
            is_back = not self._parents["in_target"][parent]
            unedited = {row.plain for row in family.known if row.protected == self._held(row)}
            again, deleted = [], Counter(work.earlier)
            for row in (row for row in family.source if is_back or row.plain in unedited):
                if deleted[text := text_of(row.plain + row.protected)]:
                    deleted[text] -= 1
                    again.append(row)
            if (again or (work.local and is_back)) and self._restore(parent, family, work):
                return family.with_only(after.cancelled + again, after.added, after.gone)
        return after

    def _held(self, row: Row) -> Forms:
        return tuple(self._values[row.at][self._level.names[p]] for p in self._level.protected)

    def _merge_set(self, parent: int, family: Family) -> Remembered:
        ours, theirs, earlier = keys(family.source), keys(family.unknown), keys(family.before.source)
        if not follows_source(family):
            self._note(parent, "doubtful", family.source if family.is_doubtful and ours != earlier else [], new)
            after = self._become(family, theirs)
            # While the source has no rows, its earlier ones stay as the baseline, or their return would look like a
            # change.
            return after if ours else replace(after, present=family.before.source)
        if theirs != ours and (theirs != earlier or family.was_sent) and not family.is_new:
            self._overwrite(parent, self._displaced(parent, family))
        elif (ours != theirs or not self._parents["in_target"][parent]) and (work := self._waiting(parent)):
            is_back = not ours or sorted(map(text_of, ours)) == list(work.earlier)
            if is_back and self._restore(parent, family, work):
                return self._become(family, frozenset(map(self._key_of, work.local)))
        return family.with_only([], [])

    @staticmethod
    def _become(family: Family, wanted: frozenset[Forms]) -> Remembered:
        """What to leave alone on each side, so that the target has the rows with these keys."""
        return family.with_only(
            [row for row in family.source if row.plain not in wanted],
            [row for row in family.unknown if row.plain in wanted - keys(family.source)],
        )

    def _overwrite(self, parent: int, work: DisplacedRows) -> None:
        self._overwritten.append(parent)
        self._decisions.notes[self._parents["record"][parent]].append(Note("displaced", work.shown, work))

    def _waiting(self, parent: int) -> DisplacedRows | None:
        """What the source has displaced under a parent."""
        displaced = self._decisions.displaced
        problem = displaced.get(self._parents["record"][parent]) if displaced else None
        if not problem or not problem.rows:
            return None
        place = self._level.path, self._place(parent)
        return next((work for work in problem.rows if (work.path, work.place) == place), None)

    def _key_of(self, values: Values) -> Forms:
        return tuple(values.get(self._level.names[p]) for p in self._plain)

    def _restore(self, parent: int, family: Family, work: DisplacedRows) -> bool:
        """Insert a person's rows again, unless it is too late or the target has refused them."""
        level, record = self._level, self._parents["record"][parent]
        shown = ({p: values.get(level.names[p]) for p in (*self._plain, *level.protected)} for values in work.local)
        codes = {code for forms in shown for code in self._formatter.looked_up(level, forms)}
        if not self._decisions.restores(record, work, codes):
            return False
        for values in work.local:
            if not self._plain or self._key_of(values) not in keys(family.source + family.unknown):
                forms = {new(p): values.get(level.names[p]) for p in level.imported}
                self._restored.append({"parent": parent, "record": record, **forms})
        return True

    def _place(self, parent: int) -> str:
        return str(places(self._above, self._parents[parent], self._levels).item())

    def _displaced(self, parent: int, family: Family) -> DisplacedRows:
        shown = self._shown(family.unknown, old) + self._shown(family.source, new)
        earlier = sorted(text_of(row.plain) for row in family.before.source if self._level.is_one_value)
        local = [self._values[row.at] for row in family.unknown]
        return DisplacedRows(self._level.path, self._place(parent), earlier, local, self._decisions.now, shown)

    def _shown(self, rows: Iterable[Row], side: Callable[[int], str]) -> list[FieldChange]:
        level, found = self._level, []
        for row in rows:
            for p, form in sorted(zip((*self._plain, *level.protected), row.plain + row.protected)):
                if value := self._formatter.value(level, p, form):
                    found.append(FieldChange(level.names[p], *((value, None) if side is old else (None, value))))
        return found

    def _note(self, parent: int, cause: Cause, rows: Sequence[Row], side: Callable[[int], str]) -> None:
        if rows:
            self._decisions.notes[self._parents["record"][parent]].append(Note(cause, self._shown(rows, side)))
