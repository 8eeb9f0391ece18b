"""Finds the local edits in one part, once its two sides are merged."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

import polars as pl

from importer.compare.diff import PAIRED, blank
from importer.compare.merge import Merge
from importer.compare.names import identities, joined, parent_names, record_keys, row_names, split, text_of
from importer.compare.protect.baseline_fields import Cell, field_name, field_of, or_none
from importer.compare.protect.echoes import Aligned
from importer.compare.protect.row_merge import keys
from importer.context import SyncContext
from importer.read.baselines import Baselines
from importer.report import FieldChange
from importer.schema.bound import Level, earlier_value, new, old
from importer.writeback.codes import NoCodeError, SourceCodes
from importer.writeback.edits import Edit, Obstacle
from importer.writeback.source_rows import WholeRows


class Found(NamedTuple):
    """An edit as the two sides show it now."""

    edit: Edit
    term: str | None
    """The record's term, as the target holds it."""
    obstacle: Obstacle | None = None
    reason: str = ""
    is_under_a_blank: bool = False
    """Whether an import has seen the source go blank, and has let the local value stay."""
    is_declined: bool = False
    """Whether imports leave the source's value out, since a person has declined or undone it."""
    is_edited: bool = True
    """Whether the target's value is another than the baseline."""
    is_unmatched: bool = False
    """Whether the source has a code that the lookup lacks."""
    source: Mapping[str, Any] = {}
    """The columns of its row in the source, and of the rows above that."""
    local: Mapping[str, Any] = {}
    """The source's columns that the edit changes, with their new values."""


class Finder:
    """`positions` are protected fields of one level. There are none if its set of rows is what is sent."""

    def __init__(
        self, context: SyncContext, source: WholeRows, level: Level, positions: Sequence[int], merge: Merge
    ) -> None:
        self._context, self._source, self._level, self._positions = context, source, level, positions
        self._merge, self._levels = merge, merge.levels
        self._codes = SourceCodes(context.formatter, level)
        tops = merge.levels[0]
        self._keys = record_keys(context.formatter, context.bound.root, tops)
        ours = pl.col("in_target") & pl.col("owned") & context.target.codes.within(old)
        self._is_ours = tops.select(ours.fill_null(False))[:, 0]

    def rows(self, wanted: Collection[str]) -> Iterator[tuple[str, list[str], bool]]:
        """For some of the records: the rows that could have an edit, and whether the source has them all."""
        level = self._level if self._positions else self._level.parent
        assert level
        chosen, rows = self._keys.is_in(list(wanted)) & self._is_ours, self._levels[level.number]
        if len(rows):
            rows = rows.filter("in_target", chosen[rows["record"]]).with_columns(identities(level, old))
            for record, names, in_source in rows.group_by("record").agg("identity", pl.all("in_source")).iter_rows():
                yield self._keys[record], names, in_source

    def find(self) -> list[Found]:
        if self._levels[self._level.number].is_empty():
            return []
        found, earlier = [], Counter[str]()
        for each in self._in_fields() if self._positions else self._in_sets():
            found.append(each._replace(edit=replace(each.edit, twin=earlier[name := each.edit.id])))
            earlier[name] += 1
        return found

    def _in_fields(self) -> Iterator[Found]:
        level, rows = self._level, self._levels[self._level.number]
        rows = rows.with_columns(
            **{f"edited{p}": _is_edited(p) for p in self._positions},
            **{f"declined{p}": self._is_declined(p) for p in self._positions},
        )
        rows = rows.filter(pl.any_horizontal(pl.col("^(edited|declined)[0-9]+$")), self._is_ours[rows["record"]])
        names = row_names(self._context.formatter, level, rows, self._levels)
        for row, name in zip(rows.iter_rows(named=True), names):
            edited = [p for p in self._positions if row[f"edited{p}"] or row[f"declined{p}"]]
            cells = [Cell(field_name(level, p), or_none(row[old(p)])) for p in edited]
            source = [or_none(row[new(p)]) for p in edited]
            shown = [self._shown(p, row[old(p)], row[new(p)], name) for p in edited]
            found = self._found(row["record"], row["identity"], cells, source, shown)
            moved = [p for p in edited if row[f"known{p}"] and or_none(row[new(p)]) != or_none(row[earlier_value(p)])]
            if not row["in_source"]:
                yield found._replace(obstacle="gone")
                continue
            found = found._replace(
                obstacle="conflict" if moved else None,
                is_under_a_blank=all(row[f"was_withdrawn{p}"] and not or_none(row[new(p)]) for p in moved),
                is_declined=all(row[f"declined{p}"] for p in moved),
                is_edited=any(row[f"edited{p}"] for p in edited),
                is_unmatched=any(row.get(f"unmatched{p}") for p in edited),
            )
            yield self._with_values(found, level, row, {p: row[old(p)] for p in edited})

    def _is_declined(self, position: int) -> pl.Expr:
        changes = (change for some in self._merge.decisions.still_declined.values() for change in some)
        rows = [change.row for change in changes if change.subject == self._level.names[position]]
        return (PAIRED & pl.col("identity").is_in(rows)).fill_null(False)

    def _in_sets(self) -> Iterator[Found]:
        level, above, field = self._level, self._level.parent, field_of(self._level)
        assert above
        rows = self._levels[level.number].filter(~PAIRED)
        held, given = (joined([*map(side, level.natural_key)]) for side in (old, new))
        text = pl.when("in_target").then(held).otherwise(given)
        by_key = {(row["parent"], row["text"]): row for row in rows.with_columns(text=text).iter_rows(named=True)}
        for parent, (record, name, family) in self._merge.sets(level).items():
            ours, theirs, earlier = keys(family.source), keys(family.unknown), keys(family.before.source)
            stays = bool(family.before.added)
            is_edited = theirs != earlier or (stays and not ours)
            is_declined = any(c.subject == level.path for c in self._merge.decisions.still_declined.get(record, ()))
            if not self._is_ours[record] or not (is_edited or is_declined):
                continue
            source = sorted(map(text_of, ours))
            added, removed = sorted(map(text_of, theirs - ours)), sorted(map(text_of, ours - theirs))
            for comes, goes in zip_longest(added, removed):
                found = self._in_set(record, name, comes, goes)._replace(is_declined=is_declined, is_edited=is_edited)
                if ours != earlier and not family.is_new:
                    found = found._replace(obstacle="conflict", is_under_a_blank=stays and not ours)
                    found = found._replace(edit=replace(found.edit, source=source))
                forms = self._key_forms(comes)
                if goes is not None and (row := by_key.get((parent, goes))) and row["in_source"]:
                    yield self._with_values(found, level, row, forms)
                else:
                    row = by_key.get((parent, comes), {})
                    forms = {p: row.get(old(p)) for p in level.imported} | forms
                    yield self._with_values(found, above, self._levels[above.number].row(parent, named=True), forms)
        yield from self._under_lost_parents(self._context.connector.baselines, above, field, by_key)

    def _key_forms(self, text: str | None) -> dict[int, str | None]:
        """By position, the parts of a row's key, if there is a row."""
        forms = dict.fromkeys(self._level.key)
        return forms if text is None else forms | dict(zip(self._level.natural_key, split(text)))

    def _in_set(self, record: int, parent: str, comes: str | None, goes: str | None) -> Found:
        level = self._level
        cells = [Cell(field_of(level), key, gone) for key, gone in ((comes, False), (goes, True)) if key is not None]
        local, source = (self._key_forms(key).values() for key in (comes, goes))
        name = self._context.formatter.keys(
            level, [pl.Series([form], dtype=pl.String) for form in (local if comes else source)]
        )
        shown = [self._shown(*each, name[0]) for each in zip(level.key, local, source)]
        return self._found(record, parent, cells, [goes], shown)

    def _under_lost_parents(
        self, baselines: Baselines, above: Level, field: str, rows: Mapping[tuple[int, str], Aligned]
    ) -> Iterator[Found]:
        parents = self._levels[above.number]
        names, in_source = parent_names(above, parents), parents["in_source"]
        stored = baselines.of(field, names.filter(~in_source))
        known, width = set(stored["row"]), len(self._level.key)
        theirs = stored.filter(pl.col("code") != "added")
        earlier = {(name, text_of(split(text)[:width])) for name, text in theirs["row", "value"].iter_rows()}
        for (parent, key), row in rows.items() if known else ():
            name = names[parent]
            if not in_source[parent] and name in known and (name, key) not in earlier and self._is_ours[row["record"]]:
                yield self._in_set(row["record"], name, key, None)._replace(obstacle="gone")

    def _shown(self, position: int, local: str | None, source: str | None, row: str | None) -> FieldChange:
        ours, theirs = (self._context.formatter.value(self._level, position, form) for form in (local, source))
        return FieldChange(self._level.names[position], theirs, ours, row)

    def _found(
        self, record: int, row: str, cells: Sequence[Cell], source: Sequence[str | None], shown: Sequence[FieldChange]
    ) -> Found:
        bound, formatter = self._context.bound, self._context.formatter
        places = (bound.term, bound.campus)
        forms = [None if p is None else self._levels[0][old(p)][record] for p in places]
        term, campus = (None if p is None else formatter.value(bound.root, p, form) for p, form in zip(places, forms))
        key = self._keys[record]
        return Found(
            Edit(key=key, term=term, campus=campus, row=row, cells=cells, source=source, fields=shown), forms[0]
        )

    def _with_values(self, found: Found, level: Level, row: Aligned, forms: Mapping[int, str | None]) -> Found:
        """An edit with its `source` and `local` columns. `row` is the edited row or, for a new row, its parent."""
        lineage = [row]
        for above in level.lineage[-2::-1]:
            lineage.append(self._levels[above.number].row(lineage[-1]["parent"], named=True))
        source = dict.fromkeys(self._level.source)
        for each in reversed(lineage):
            source |= self._source.values(each)
        try:
            if problem := next((why for r in lineage if (why := r["problem"] or r["target_problem"])), None):
                raise NoCodeError(f"Its record cannot be imported: {problem}.")
            return found._replace(source=source, local=self._codes.of(forms, source))
        except NoCodeError as error:
            return found._replace(obstacle="unsendable", reason=str(error))


def _is_edited(p: int) -> pl.Expr:
    """Whether a row holds a local value that the source does not have."""

    def unlike(name: str) -> pl.Expr:
        return pl.col(old(p)).ne_missing(pl.col(name)) & ~(blank(old(p)) & blank(name))

    stays = pl.col(f"was_withdrawn{p}") & blank(new(p))
    paired = unlike(new(p)) & pl.when(f"known{p}").then(unlike(earlier_value(p)) | stays).otherwise(~blank(old(p)))
    gone = pl.col(f"known{p}") & unlike(earlier_value(p)) & ~blank(old(p))
    edited = pl.col("in_target") & ~pl.col(f"respelt{p}")
    return (edited & pl.when("in_source").then(paired).otherwise(gone)).fill_null(False)
