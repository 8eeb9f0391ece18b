"""What a run changes: the one thing that the guard, the writer, the history, events and previews all read."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from importer import entries
from importer.databases.catalog import Column
from importer.databases.columns import Mask, places_among
from importer.entries import CHANGED, WRITTEN, Edit, Plain, PlainColumn, PlainMemory, PlainRows
from importer.read import baselines
from importer.read.formatter import Formatter
from importer.report import Action, Entry
from importer.schema.bound import Level, new, old

_NO_REASONS = pl.DataFrame(schema={"record": pl.UInt32, "reason": pl.String})
_NO_BASELINES = pl.DataFrame(schema={"record": pl.UInt32, **baselines.SCHEMA})


def unimported(column: Column) -> str:
    """The name, in a frame of deleted rows, of a column that the import does not know."""
    return f"unimported {column.name}"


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

    def differs(self, position: int) -> pl.Expr:
        before, after = (
            pl.col(name) if name in self.frame.columns else None for name in (old(position), new(position))
        )
        return before.ne_missing(after) if before is not None else pl.col(new(position)).is_not_null()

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
    memory: PlainMemory | None = None
    """The baselines and reviews that the changeset replaces, which an undo puts back."""

    def __len__(self) -> int:
        return len(self.records)

    @property
    def has_inserts(self) -> bool:
        return any(each.edit == "insert" for each in self.rows)

    def where(self, chosen: pl.Expr) -> Self:
        """The part whose `record` numbers meet a condition."""

        def part(frame: pl.DataFrame) -> pl.DataFrame:
            return frame.filter(chosen) if len(frame) else frame

        records, rows = part(self.records), self.rows
        if len(records) < len(self):
            rows = [
                Rows(r.level, r.edit, r.positions, frame) for r in rows if len(records) and len(frame := part(r.frame))
            ]
        return replace(self, records=records, rows=rows, unmatched=part(self.unmatched), baselines=part(self.baselines))

    def only(self, records: pl.Series) -> Self:
        return self.where(pl.col("record").is_in(records.implode()))

    def without(self, records: pl.Series) -> Self:
        return self.where(~pl.col("record").is_in(records.implode())) if len(records) else self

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

    def counts(self) -> Counter[str]:
        """How many entries it has of each action."""
        counts = Counter(dict(self.records["action"].drop_nulls().value_counts().iter_rows()))
        for note in {each.edit for each in self.rows}.difference(CHANGED):
            counts[note] = pl.concat(each.frame["record"] for each in self.rows if each.edit == note).n_unique()
        return counts + Counter(unmatched=len(self.unmatched))

    def entries(self) -> list[Entry]:
        """What happens to each record, as text."""
        return entries.entries(self.plain())

    def outline(self) -> pl.DataFrame:
        """A row for each entry, with its `key`, its `action` and the names of its `fields`, but with no value."""
        parts = [self._with_fields(self.records.select("record", "action").drop_nulls(), self.changed())]
        if len(self.unmatched):
            parts.append(self._with_fields(self.unmatched.select("record", action=pl.lit("unmatched")), []))
        for note in dict.fromkeys(each.edit for each in self.rows if each.edit not in CHANGED):
            rows = [each for each in self.rows if each.edit == note]
            records = pl.concat(each.frame.select("record") for each in rows).unique().sort("record")
            parts.append(self._with_fields(records.with_columns(action=pl.lit(note)), rows))
        lines = pl.concat(parts).sort("record", maintain_order=True)
        return lines.select(
            key=self.records["key"].gather(self.records["record"].search_sorted(lines["record"])),
            action="action",
            fields="fields",
        )

    @staticmethod
    def _with_fields(records: pl.DataFrame, rows: Sequence[Rows]) -> pl.DataFrame:
        """The records, which have to be sorted, each with the names of its changed `fields`.

        Most records change in the same fields, so each different list of names is made only once.
        """
        numbers = records["record"].to_numpy()
        masks: dict[str, Mask] = defaultdict(lambda: np.zeros(len(records), np.bool_))
        for each in rows:
            at, reported = places_among(each.frame["record"].to_numpy(), numbers), each.reported()
            differing = each.frame.select(each.differs(position).alias(str(position)) for position in reported)
            for name, differs in zip(reported.values(), differing.get_columns()):
                masks[name][at[differs.to_numpy() & (at >= 0)]] = True
        changed = pl.DataFrame({"": np.zeros(len(records), np.bool_), **masks})
        kinds = changed.with_columns(changed.hash_rows().alias(""))
        lists = {row[0]: [name for name, mask in zip(masks, row[1:]) if mask] for row in kinds.unique("").iter_rows()}
        fields = pl.Series(list(lists.values()), dtype=pl.List(pl.String))
        return records.with_columns(
            fields=fields.gather(kinds[""].replace_strict(list(lists), range(len(lists)), return_dtype=pl.UInt32))
        )

    def plain(self) -> Plain:
        """The changeset as lists that JSON can hold, which is how the history stores it."""
        records = self.records
        return Plain(
            records=records["record"].to_list(),
            keys=records["key"].to_list(),
            actions=records["action"].to_list(),
            reasons=records["reason"].to_list(),
            rows=[self._plain_rows(each) for each in self.rows],
            unmatched=self.unmatched.rows(),
            memory=self.memory,
        )

    def _plain_rows(self, rows: Rows) -> PlainRows:
        level, frame, side = rows.level, rows.frame, new if rows.edit == "insert" else old
        identity = level.lasting if rows.edit in CHANGED else ()
        columns = [self._plain_column(rows, position) for position in rows.positions]
        for column in (column for column in level.table.columns if unimported(column) in frame.columns):
            forms = frame[unimported(column)].to_list()
            columns.append(
                PlainColumn(column=column.name, kind=column.kind, field=None, old=forms, new=None, codes=None)
            )
        return PlainRows(
            table=level.mapping.table,
            path=level.path,
            edit=rows.edit,
            records=frame["record"].to_list(),
            names=frame["name"].to_list() if level.parent else None,
            twins=frame["twins"].to_list() if "twins" in frame.columns else None,
            identity={level.stored[p].name: frame[side(p)].to_list() for p in identity if side(p) in frame.columns},
            columns=columns,
        )

    def _plain_column(self, rows: Rows, position: int) -> PlainColumn:
        level, column = rows.level, rows.level.stored[position]
        names = [name for name in (old(position), new(position)) if name in rows.frame.columns]
        forms = rows.frame.select(pl.when(rows.differs(position)).then(name).alias(name) for name in names).to_dict()
        codes = None
        if self.formatter.codes(level, position):
            ids = pl.concat(forms.values()).unique().drop_nulls()
            codes = dict(zip(ids.to_list(), self.formatter.values(level, position, ids).to_list()))
        before, after = (forms[name].to_list() if name in forms else None for name in (old(position), new(position)))
        return PlainColumn(
            column=column.name,
            kind=column.kind,
            field=rows.reported().get(position),
            old=before,
            new=after,
            codes=codes,
        )
