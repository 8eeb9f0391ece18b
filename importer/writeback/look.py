"""Reads a write-back's records on both sides, and matches what it finds with the edits that it already knows of."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace

import polars as pl

from importer import run
from importer.candidates import Candidates
from importer.compare.align.moves import handovers
from importer.compare.names import record_keys
from importer.compare.protect.baseline_fields import SENDING, Baseline, Cell, field_name, field_of
from importer.compare.protect.echoes import Sending, stored_sendings, to_store
from importer.compare.protect.origins import Uncertain, stored_origins
from importer.concurrency import paced
from importer.context import SyncContext
from importer.journal import Journal
from importer.problems import covers
from importer.read.regrouping import regrouped
from importer.read.sides import Part
from importer.restores.repair import load_baselines
from importer.restores.storage import Coverage, Restores, find_restores
from importer.writeback.candidates import edited_records
from importer.writeback.deciding import Plan, Record, Rules
from importer.writeback.edits import Edit
from importer.writeback.fields import Fields
from importer.writeback.finding import Finder
from importer.writeback.source_rows import WholeRows


def coverage_of(context: SyncContext, fields: Fields) -> Coverage:
    return Coverage(fields.owner, sorted(context.scope.terms or ()), sorted(context.scope.campuses or ()))


class Look:
    """One reading of some records on both sides."""

    def __init__(self, context: SyncContext, fields: Fields) -> None:
        self.level = level = next(at for at in context.bound.levels if at.path.lower() == fields.path)
        self._positions = [p for p in level.protected if level.stored[p].name.lower() in fields.columns]
        self._names = {field_name(level, p) for p in self._positions} or {field_of(level)}
        self._source = WholeRows(context.source, level)
        self._context = replace(context, source=self._source)
        self._records: dict[str, Record] = {}
        self._origins: dict[str, dict[Cell, Uncertain]] = {}
        self._sendings: Mapping[str, Sequence[Sending]] = {}
        self.arrivals: list[pl.DataFrame] = []
        """What to remember of the values that the source now shows."""
        self.compared = 0
        self.moved: list[tuple[Edit, Edit]] = []
        self._in_a_move: set[str] = set()
        """The keys of the records between which an import has yet to move a child."""
        self._coverage = coverage_of(context, fields)
        self._left_by_restore: dict[str, list[Uncertain]] = {}
        self.restore: Restores | None = None

    def _record(self, key: str) -> Record:
        return self._records.setdefault(key, Record(key))

    async def read(self, keys: Collection[str] | None, tracked: Sequence[Edit]) -> "Look":
        context, root = self._context, self._context.bound.root
        if keys is None:
            wanted, self.compared = await edited_records(context, self.level, self._positions)
        else:
            await load_baselines(context)
            wanted = await context.keys(keys)
            keys, self.compared = {*keys, *context.formatter.keys(root, wanted.get_columns())}, len(wanted)
        self._take(edit for edit in tracked if keys is None or edit.key in keys)
        for each in stored_origins(context.connector.baselines):
            if each.cell.field in self._names and (keys is None or each.key in keys):
                self._origins.setdefault(each.key, {})[each.cell] = each
        if keys is None and context.bound.movable and context.connector.baselines.has(SENDING):
            for key in context.connector.baselines.fields[SENDING]["row"]:
                self._record(key)
        if keys is None and (known_keys := self._records.keys() | self._origins.keys()):
            wanted = pl.concat([wanted, await context.keys(known_keys)]).unique()
        sides = await run.read(context, Candidates(keys=wanted), Journal())
        known = context.connector.baselines
        stored = stored_sendings(known, pl.Series(list(self._records), dtype=pl.String))
        for key, record in self._records.items():
            record.sendings = stored.get(key, [])
        async with aclosing(regrouped(context.bound, context.formatter, sides)) as parts:
            async for part in parts:
                await paced(part.rows, self._compare, part)
        if context.bound.movable:
            self._follow_moves(keys, tracked)
        self._sendings = stored_sendings(known, pl.Series(list(self._records), dtype=pl.String))
        if (found := await find_restores(context)).is_unseen_by(self._coverage):
            self._doubt(found)
            is_whole = keys is None and not self._in_a_move and not any(map(_may_yet_differ, self._records.values()))
            self.restore = found if is_whole else None
        return self

    def _follow_moves(self, keys: Collection[str] | None, tracked: Sequence[Edit]) -> None:
        """An edit goes with its row to another record. While such a move is still to be made, both records wait."""
        for key in [key for key in self._records if key in self._in_a_move or (keys is not None and key not in keys)]:
            del self._records[key]
        homes = {row: key for key, record in self._records.items() for row in record.rows}
        for edit in (each for each in tracked if self._is_ours(each) and each.key not in self._in_a_move):
            former = self._records.get(edit.key)
            if (home := homes.get(edit.row, edit.key)) != edit.key and not (former and edit.row in former.rows):
                self.moved.append((edit, moved := replace(edit, key=home, first_key=edit.first_key or edit.key)))
                self._records[home].before.append(moved)
                if former and edit in former.before:
                    former.before.remove(edit)
        ids = {edit.id for edit in tracked}
        for record in self._records.values():
            record.elsewhere = ({each.edit for each in record.sendings} & ids) - {edit.id for edit in record.before}

    def _doubt(self, restore: Restores) -> None:
        """Mark the new edits as uncertain, since only an edit that was known before a restore is surely a person's."""
        for key, record in self._records.items():
            known = {edit.id for edit in record.before}
            for edit in (each.edit for each in record.found if each.is_edited and each.edit.id not in known):
                if restore.may_have_left(self._coverage.owner, edit.term, edit.campus):
                    for cell in {Cell(*cell) for cell in edit.cells} - record.origins.keys():
                        record.origins[cell] = "target"
                        self._left_by_restore.setdefault(key, []).append(Uncertain(0, key, cell, "target"))

    def _take(self, tracked: Iterable[Edit]) -> None:
        scope = self._context.scope
        for edit in (e for e in tracked if covers(scope.terms, e.term) and covers(scope.campuses, e.campus)):
            record = self._record(edit.key)
            (record.before if self._is_ours(edit) else record.others).append(edit)

    def _is_ours(self, edit: Edit) -> bool:
        others = self._context.connector.neighbours.others
        return edit.importer not in others and self._names.issuperset(field for field, _, _ in edit.cells)

    def _compare(self, part: Part) -> None:
        merge = self._context.comparer(self._context.connector.baselines).merge(part)
        finder = Finder(self._context, self._source, self.level, self._positions, merge)
        if pairs := handovers(self._context.bound, merge.levels, only_due=True):
            names = record_keys(self._context.formatter, self._context.bound.root, merge.levels[0])
            self._in_a_move.update(names[record] for pair in pairs for record in pair)
        for found in finder.find():
            self._record(found.edit.key).found.append(found)
        for key, rows, is_in_source in finder.rows(self._records.keys() | self._origins.keys()):
            record = self._record(key)
            record.rows, record.is_in_source = rows, is_in_source
            record.origins |= {cell: each.origin for cell, each in self._origins.get(key, {}).items()}
        for each in (each for each in merge.origins.found if each.key in self._records):
            self._records[each.key].origins.setdefault(each.cell, each.origin)
        for key, sendings in merge.echoes.sendings().items():
            if key in self._records:
                self._records[key].sendings = sendings
        self.arrivals += [*merge.echoes.sent(), *merge.echoes.moved()]

    def plans(self, rules: Rules) -> list[Plan]:
        return [Plan(self._records[key], rules) for key in sorted(self._records)]

    def updates(self, plan: Plan) -> list[Baseline]:
        """What imports have to know of a plan."""
        key, sendings = plan.record.key, plan.sendings()
        found = list(to_store(0, key, sendings)) if sendings != self._sendings.get(key, []) else []
        found += [each.baseline for each in self._left_by_restore.get(key, ())]
        stored = self._origins.get(key, {})
        return found + [stored[c].baseline._replace(known=False) for c in plan.settled_origins() if c in stored]


def _may_yet_differ(record: Record) -> bool:
    """Whether a record may still come to differ. If a restore took back a sent edit, it does once that arrives."""
    standing = {each.edit.id for each in record.found}
    awaited = {each.edit for each in record.sendings if not each.shown} - standing
    return any(edit.status in ("sending", "sent") and edit.id in awaited for edit in record.before)
