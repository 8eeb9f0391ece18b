"""What a run changes: the one thing that the guard, the writer, the history, events and previews all read."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from importer import entries
from importer.databases.catalog import Column
from importer.databases.frames import complete, extended, filled, present, unlike, where, without
from importer.databases.integers import Mask, places_among
from importer.entries import CHANGED, WRITTEN, Edit, Plain, PlainColumn, PlainMemory, PlainRows
from importer.read import baselines
from importer.read.formatter import Formatter
from importer.report import WRITES, Action, Entry
from importer.schema.bound import Level, new, old

_Listing = Callable[[pl.Series], Any]

_NO_REASONS = pl.DataFrame(schema={"record": pl.UInt32, "reason": pl.String})
_NO_BASELINES = pl.DataFrame(schema={"record": pl.UInt32, **baselines.SCHEMA})


def unimported(column: Column) -> str:
    """The name, in a frame of deleted rows, of a column that the import does not know."""
    return f"unimported {column.name}"


def has_action(records: pl.DataFrame, *actions: str) -> Mask:
    """Which records have one of these actions."""
    given = records["action"]
    if given.n_unique() <= 1:
        return np.full(len(given), given.first() in actions)
    found: Mask = filled(given.is_in(actions), False).to_numpy(writable=True)
    return found


def is_written(records: pl.DataFrame) -> Mask:
    return has_action(records, *WRITES)


@dataclass(frozen=True)
class Rows:
    """Rows of one table to which the same kind of thing happens."""

    level: Level
    edit: Edit
    positions: tuple[int, ...]
    """The positions of the columns that are written or reported."""
    frame: pl.DataFrame
    """Each row's `record`, its `name` in reports, its identity, and the stored forms of those columns.

    An insert has no old values, and a delete no new ones. A row whose old and new value are the same does not change in
    that column, which is there for the sake of other rows.
    """

    def differs(self, position: int) -> pl.Series:
        """Which rows change in a column."""
        sides = [self.frame[name] for name in (old(position), new(position)) if name in self.frame.columns]
        return unlike(*sides) if len(sides) == 2 else present(sides[0])

    @property
    def relinks(self) -> bool:
        """Whether it changes values that children's links refer to."""
        return self.edit == "update" and not set(self.positions).isdisjoint(self.level.links_below)

    def reported(self) -> dict[int, str]:
        """By position, the names in reports of the columns that they show. An insert or a delete shows only fields."""
        whole = self.edit in ("insert", "delete", "cascade")
        return {p: self.level.names[p] for p in self.positions if not whole or p < len(self.level.fields)}


@dataclass(frozen=True)
class Changeset:
    """Some whole records, and all that happens to them. The column `record` in every frame numbers the record."""

    formatter: Formatter
    records: pl.DataFrame
    """Each record's `key` as people type it, its `action` and the `reason` for that.

    A record that has only notes, such as a protected value that stayed, has no action.
    """
    rows: Sequence[Rows] = ()
    unmatched: pl.DataFrame = field(default_factory=lambda: _NO_REASONS)
    """For each code that no lookup matched and that was left blank: its `record` and the `reason`."""
    baselines: pl.DataFrame = field(default_factory=lambda: _NO_BASELINES)
    """The updates of the baselines, which count once the changeset is committed."""
    new_codes: Mapping[str, pl.DataFrame] | None = None
    """By field, the lookup rows that may have to be created: each code's form, and then the further columns."""
    created: frozenset[tuple[str, str]] = frozenset()
    """Once it is written, the table and the code of each lookup row that was created."""
    memory: PlainMemory | None = None
    """The baselines and reviews that the changeset replaces, which an undo puts back."""

    def __len__(self) -> int:
        return len(self.records)

    @property
    def has_inserts(self) -> bool:
        return any(each.edit == "insert" for each in self.rows)

    def _part(self, numbers: pl.Series, *, others: bool) -> Self:
        """The part with the records that have these numbers, or with the `others`."""

        def part(frame: pl.DataFrame) -> pl.DataFrame:
            return where(frame, np.isin(frame["record"].to_numpy(), numbers.to_numpy(), invert=others))

        records, rows = part(self.records), self.rows
        if len(records) < len(self):
            rows = [
                Rows(r.level, r.edit, r.positions, frame) for r in rows if len(records) and len(frame := part(r.frame))
            ]
        return replace(self, records=records, rows=rows, unmatched=part(self.unmatched), baselines=part(self.baselines))

    def only(self, records: pl.Series) -> Self:
        return self._part(records, others=False)

    def without(self, records: pl.Series) -> Self:
        return self._part(records, others=True) if len(records) else self

    def first(self, most: Mapping[str, int]) -> Self:
        """The part with the first records of each action. `most` says how many to take for each."""
        frames = {action: [self.records.filter(action=action)] for action in most}
        for each in (each for each in self.rows if each.edit not in CHANGED):
            frames.get(each.edit, []).append(each.frame)
        frames.get("unmatched", []).append(self.unmatched)
        numbers = {action: pl.concat(frame["record"] for frame in some) for action, some in frames.items()}
        heads = (records.unique().sort().head(most[action]) for action, records in numbers.items())
        return self.only(pl.concat([self.records["record"].clear(), *heads]))

    def joined(self, others: Sequence[Self]) -> Self:
        """This and other parts of the same changeset, as one."""
        if not others:
            return self
        parts = [self, *others]
        alike: dict[tuple[Level, Edit, tuple[int, ...]], list[pl.DataFrame]] = {}
        for each in (each for part in parts for each in part.rows):
            alike.setdefault((each.level, each.edit, each.positions), []).append(each.frame)
        return replace(
            others[-1],
            records=pl.concat(part.records for part in parts).sort("record"),
            rows=[Rows(*kind, pl.concat(frames)) for kind, frames in alike.items()],
            unmatched=pl.concat(part.unmatched for part in parts),
            baselines=pl.concat(part.baselines for part in parts),
            created=self.created.union(*(part.created for part in others)),
        )

    def with_rows(self, rows: Sequence[Rows]) -> Self:
        """The same records with these rows instead. A record that is left with nothing written loses its action."""
        rows = [each for each in rows if len(each.frame)]
        written = (each.frame["record"] for each in rows if each.edit in WRITTEN)
        is_written = pl.col("record").is_in(pl.concat([self.records["record"].clear(), *written]).implode())
        return replace(self, rows=rows, records=self.records.with_columns(action=pl.when(is_written).then("action")))

    def written(self) -> Iterator[Rows]:
        return (each for each in self.rows if each.edit in WRITTEN)

    def changed(self) -> list[Rows]:
        """The rows that are written, and those that foreign keys delete or unlink as a result."""
        return [each for each in self.rows if each.edit in CHANGED]

    def set_aside(self, action: Action, reasons: pl.Series | str) -> Self:
        """The same records as held, declined or rejected. They still show what would have been written."""
        records = self.records.with_columns(action=pl.lit(action), reason=pl.lit(reasons))
        return type(self)(self.formatter, records, self.changed())

    def says_the_same(self, written: Self) -> bool:
        """Whether writing it has changed nothing that is reported of it."""

        def told(changes: Self) -> tuple[object, list[pl.DataFrame]]:
            facts = [changes.formatter, changes.memory, *((r.level, r.edit, r.positions) for r in changes.rows)]
            frames = (without(each.frame, "written_hash") for each in changes.rows)
            return facts, [changes.records["record", "key", "action", "reason"], changes.unmatched, *frames]

        (facts, frames), (other_facts, others) = told(self), told(written)
        return facts == other_facts and all(map(pl.DataFrame.equals, frames, others))

    def counts(self) -> Counter[str]:
        """How many entries it has of each action."""
        counts = Counter({action: n for action, n in self.records["action"].value_counts().iter_rows() if action})
        for note in {each.edit for each in self.rows}.difference(CHANGED):
            counts[note] = pl.concat(each.frame["record"] for each in self.rows if each.edit == note).n_unique()
        return counts + Counter(unmatched=len(self.unmatched))

    def entries(self) -> list[Entry]:
        """What happens to each record, as text."""
        return entries.entries(self.plain())

    def outline(self) -> pl.DataFrame:
        """A row for each entry, with its `key`, its `action` and the names of its `fields`, but with no value."""
        parts = [self._with_fields(complete(self.records["record", "action"]), self.changed())]
        if len(self.unmatched):
            parts.append(self._with_fields(self.unmatched.select("record", action=pl.lit("unmatched")), []))
        for note in dict.fromkeys(each.edit for each in self.rows if each.edit not in CHANGED):
            rows = [each for each in self.rows if each.edit == note]
            records = pl.concat(each.frame.select("record") for each in rows).unique().sort("record")
            parts.append(self._with_fields(records.with_columns(action=pl.lit(note)), rows))
        lines = pl.concat(parts).sort("record", maintain_order=True) if len(parts) > 1 else parts[0]
        keys = self.records["key"][self.places(lines)]
        return extended(lines, key=keys)["key", "action", "fields"]

    def places(self, frame: pl.DataFrame) -> pl.Series:
        """For each row of one of its frames, the position of its record."""
        found = np.searchsorted(self.records["record"].to_numpy(), frame["record"].to_numpy())
        return pl.Series(found.astype(np.uint32))

    @staticmethod
    def _with_fields(records: pl.DataFrame, rows: Sequence[Rows]) -> pl.DataFrame:
        """The records, which have to be sorted, each with the names of its changed `fields`.

        Most records change in the same fields, so each different list of names is made only once.
        """
        numbers = records["record"].to_numpy()
        masks: dict[str, Mask] = defaultdict(lambda: np.zeros(len(records), np.bool_))
        for each in rows:
            at = places_among(each.frame["record"].to_numpy(), numbers)
            for position, name in each.reported().items():
                masks[name][at[each.differs(position).to_numpy() & (at >= 0)]] = True
        changed = pl.DataFrame({"": np.zeros(len(records), np.bool_), **masks})
        _, firsts, kinds = np.unique(changed.hash_rows().to_numpy(), return_index=True, return_inverse=True)
        lists = [[name for name, mask in masks.items() if mask[first]] for first in firsts]
        return extended(records, fields=pl.Series(lists, dtype=pl.List(pl.String))[kinds])

    def plain(self, listed: _Listing = pl.Series.to_list) -> Plain:
        """The changeset as lists that JSON can hold, which is how the history stores it.

        `listed` makes each of them but that of the keys.
        """
        records = self.records
        return Plain(
            records=listed(records["record"]),
            keys=records["key"].to_list(),
            actions=listed(records["action"]),
            reasons=listed(records["reason"]),
            rows=[self._plain_rows(each, listed) for each in self.rows],
            unmatched=self.unmatched.rows(),
            memory=self.memory,
        )

    def _plain_rows(self, rows: Rows, listed: _Listing) -> PlainRows:
        level, frame, side = rows.level, rows.frame, new if rows.edit == "insert" else old
        identity = level.lasting if rows.edit in CHANGED else ()
        columns = [self._plain_column(rows, position, listed) for position in rows.positions]
        for column in (column for column in level.table.columns if unimported(column) in frame.columns):
            forms = listed(frame[unimported(column)])
            columns.append(
                PlainColumn(column=column.name, kind=column.kind, field=None, old=forms, new=None, codes=None)
            )
        plain = PlainRows(
            table=level.mapping.table,
            path=level.path,
            edit=rows.edit,
            records=listed(frame["record"]),
            names=listed(frame["name"]) if level.parent else None,
            twins=listed(frame["twins"]) if "twins" in frame.columns else None,
            identity={level.stored[p].name: listed(frame[side(p)]) for p in identity if side(p) in frame.columns},
            columns=columns,
        )
        if identity and (derived := [p for p in level.key if p in level.derived and side(p) in frame.columns]):
            plain["derived"] = {level.stored[p].name: listed(frame[side(p)]) for p in derived}
        return plain

    def _plain_column(self, rows: Rows, position: int, listed: _Listing) -> PlainColumn:
        level, column = rows.level, rows.level.stored[position]
        names = [name for name in (old(position), new(position)) if name in rows.frame.columns]
        same = ~rows.differs(position)
        forms = {name: rows.frame[name].set(same, None) if same.any() else rows.frame[name] for name in names}
        codes = None
        if self.formatter.codes(level, position):
            ids = pl.concat(forms.values()).unique().drop_nulls()
            codes = dict(zip(ids.to_list(), self.formatter.values(level, position, ids).to_list()))
        before, after = (listed(forms[name]) if name in forms else None for name in (old(position), new(position)))
        return PlainColumn(
            column=column.name,
            kind=column.kind,
            field=rows.reported().get(position),
            old=before,
            new=after,
            codes=codes,
        )
