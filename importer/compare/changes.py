"""Compares the two sides of one part, and decides for each record between leaving, writing and rejecting it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from importer.candidates import fingerprint
from importer.changeset import Changeset
from importer.compare import edits, notices
from importer.compare.align import align, as_given, marked
from importer.compare.diff import diff
from importer.compare.names import record_keys, value
from importer.compare.protect import forgotten, protect, recall, remembered
from importer.databases.columns import map_distinct
from importer.databases.stored import BAD
from importer.read.baselines import ALTERED, Baselines
from importer.read.formatter import Formatter
from importer.read.records import Records, skipped
from importer.read.sides import Part
from importer.report import WRITES
from importer.schema.bound import BoundImport, new, old


@dataclass(frozen=True)
class Comparison:
    """What comparing one part found. A record is in one of the three changesets, or needs no word at all."""

    writes: Changeset
    notices: Changeset
    rejected: Changeset
    unwritten: pl.DataFrame
    """The records that need no write, those with notices included, and whether each is known to be `in_sync`."""
    source: Records | None
    """The source's rows, where written records may have to be compared again."""

    @property
    def rows(self) -> int:
        frames = [
            self.unwritten,
            self.rejected.records,
            *(each.frame for each in self.writes.rows),
            *(self.source or ()),
        ]
        return sum(map(len, frames))


@dataclass(frozen=True)
class Comparer:
    bound: BoundImport
    formatter: Formatter
    baselines: Baselines
    within: Mapping[str, pl.Expr]
    """For `source` and `target`: whether a top row's term and campus on that side are in scope."""
    everywhere: bool
    """Whether the scope has every campus."""

    def levels(self, part: Part) -> Records:
        """Both sides' rows side by side, with what differs and what stays."""
        bound, formatter = self.bound, self.formatter
        target = recall(bound, formatter, self.baselines, part.target)
        return protect(bound, diff(bound, align(bound, formatter, part.source, target)))

    def compare(self, part: Part) -> Comparison:
        levels = self.levels(part)
        records = self._records(part, levels)
        rejected = records.filter(pl.col("reason").is_not_null()).with_columns(action=pl.lit("rejected"))
        changes = self._changes(levels, records)
        if self.baselines.has(ALTERED):
            records, changes = self._without_altered(levels, records, changes)
        examined = records.filter(pl.col("reason").is_null() & pl.col("compared"))
        changes = notices.with_repeats(self.bound, self.baselines, changes, levels, examined)
        written = changes.records.filter(pl.col("action").is_in(WRITES))["record"]
        unwritten = records.filter(pl.col("reason").is_null() & ~pl.col("action").is_in(WRITES).fill_null(False))
        may_adopt = any(
            rows.edit == "insert" and any(c.may_be_orphaned for c in rows.level.children) for rows in changes.rows
        )
        return Comparison(
            changes.only(written),
            changes.without(written),
            Changeset(self.formatter, rejected),
            unwritten,
            part.source if len(written) and (self.bound.alters or may_adopt) else None,
        )

    def _records(self, part: Part, levels: Records) -> pl.DataFrame:
        """A row for each record that is this run's business, with its `action`, or the `reason` for rejecting it."""
        bound, root, tops = self.bound, self.bound.root, levels[0]
        in_source, in_target = pl.col("in_source"), pl.col("in_target")
        has_edits, matters = (
            self._of_any_row(levels, [test(level) for level in bound.levels]) for test in (edits.edited, edits.matters)
        )
        tops = tops.with_columns(
            pl.col(list(map(skipped, root.children))).fill_null(False), has_edits=has_edits, matters=matters
        )
        ours = pl.col("owned").fill_null(False) & self.within["target"]
        elsewhere = part.scanned or self.everywhere
        mine = pl.when(in_source).then(elsewhere | self.within["source"] | self.within["target"]).otherwise(ours)
        # Its row went after the scan. With children that were not read, it cannot be made again in this run.
        compared = in_target | ~pl.any_horizontal(False, *map(skipped, root.children))
        action = (
            pl.when(~compared).then(None)
            .when(~in_target).then(pl.lit("inserted"))
            .when(in_source).then(pl.when("matters").then(pl.lit("updated")))
            .when("has_edits").then(pl.lit("removed"))
            .when(~marked(root) & (not root.mapping.partial)).then(pl.lit("missing"))
        )  # fmt: skip
        keys = {name: value(tops, position) for name, position in zip(bound.key_names, root.key)}
        scope = {
            name: None if p is None else value(tops, p) for name, p in (("term", bound.term), ("campus", bound.campus))
        }
        records = tops.select(
            *("record", "in_source", "in_target", "source_key", "target_key", "listable", "has_edits"),
            *bound.given_names,
            *map(skipped, root.children),
            **keys,
            **{name: pl.lit(forms, pl.String) for name, forms in scope.items()},
            **self._fingerprints(part, tops),
            key=self._keys(tops),
            action=action,
            reason=self._problems(tops, levels),
            compared=compared,
            in_sync=compared & (~in_source | part.scanned),
            scanned=in_source & part.scanned,
            mine=mine,
        )
        return records.filter("mine").drop("mine")

    def _of_any_row(self, levels: Records, tests: list[pl.Expr]) -> pl.Series:
        """For each record, whether any of its rows meets its level's test."""
        found = np.zeros(len(levels[0]), np.bool_)
        for rows, test in zip(levels, tests):
            found[rows.select(pl.col("record").filter(test))["record"].to_numpy()] = True
        return pl.Series(found)

    def _keys(self, tops: pl.DataFrame) -> pl.Series:
        """A key that the target cannot hold is said as the source has it."""
        keys = record_keys(self.formatter, self.bound.root, tops)
        bad = tops.select(pl.any_horizontal(pl.col(new(p)).str.starts_with(BAD) for p in self.bound.root.key))[:, 0]
        return keys.clone().scatter(bad.arg_true(), as_given(self.bound, tops.filter(bad))) if bad.any() else keys

    def _fingerprints(self, part: Part, tops: pl.DataFrame) -> dict[str, pl.Series]:
        found = {}
        for side, frames in (("source", part.source), ("target", part.target)):
            key, hashes = f"{side}_key", f"{side}_hash"
            for level in self.bound.watched:
                name, rows = fingerprint(side, level.number), frames[level.number]
                if not rows[hashes].to_numpy().any():
                    found[name] = pl.zeros(len(tops), pl.Int64, eager=True)
                elif not level.parent and len(rows) == tops[key].count():
                    found[name] = tops[hashes].fill_null(0)
                else:
                    sums = tops.select(key).join(
                        rows.group_by(key).agg(pl.sum(hashes)), on=key, how="left", maintain_order="left"
                    )
                    found[name] = sums[hashes].fill_null(0)
        return found

    def _problems(self, tops: pl.DataFrame, levels: Records) -> pl.Expr:
        """The first reason, if there is one, why a record cannot be written."""
        root, term, paired = self.bound.root, self.bound.term, pl.col("in_source") & pl.col("in_target")
        reasons = [pl.col("problem"), pl.col("target_problem")]
        reasons.append(
            pl.when(paired & ~pl.col("owned")).then(pl.lit("a row with this key exists, but is outside target_where"))
        )
        if term is not None and term not in root.key:
            theirs = pl.lit(self.formatter.values(root, term, tops[old(term)])).fill_null("None")
            other = pl.format("a row with this key exists in another term ({})", theirs)
            reasons.append(pl.when(paired & pl.col(new(term)).ne_missing(pl.col(old(term)))).then(other))
        for rows in levels[1:]:
            found = (
                rows.select("record", why=pl.coalesce("problem", "target_problem"))
                .drop_nulls()
                .unique("record", keep="first")
            )
            if len(found):
                reasons.append(pl.col("record").replace_strict(found["record"], found["why"], default=None))
        for p in root.key if not tops["in_source"].all() else ():
            if codes := self.formatter.codes(root, p):
                why = f"its {codes.field.name} has no code of its own in the lookup, so it may still be in the source"
                nameless = map_distinct(tops[old(p)], lambda form: None if form in codes.codes else why)  # noqa: B023
                reasons.append(pl.when(~pl.col("in_source")).then(nameless))
        return pl.when(pl.col("in_source") | pl.col("has_edits")).then(pl.coalesce(reasons))

    def _changes(self, levels: Records, records: pl.DataFrame) -> Changeset:
        sound = records.filter(pl.col("reason").is_null() & pl.col("compared"))
        is_written = pl.col("action").is_in(WRITES).fill_null(False)
        flags = {
            "sound": sound["record"],
            "written": sound.filter(is_written)["record"],
            # Baselines move only with the write, so those of a record that differs but is not written stay.
            "settled": sound.filter(is_written | ~pl.col("has_edits"))["record"],
        }
        masks = {name: pl.repeat(False, len(levels[0]), eager=True).scatter(some, True) for name, some in flags.items()}
        rows, unmatched, baselines = [], [], []
        new_codes: dict[str, pl.DataFrame] = {}
        for level, frame in zip(self.bound.levels, levels):
            frame = frame.with_columns(**{name: mask.gather(frame["record"]) for name, mask in masks.items()})
            chosen = frame.filter((pl.col("written") & edits.edited(level)) | (pl.col("sound") & edits.noticed(level)))
            found = edits.Edits(self.formatter, level, chosen, levels)
            rows += [
                each
                if each.edit == "protected"
                else replace(each, frame=each.frame.filter(masks["written"].gather(each.frame["record"])))
                for each in found.all()
            ]
            new_codes |= found.new_codes()
            unmatched += [
                some.filter(masks["sound"].gather(some["record"])) for some in notices.unmatched(level, frame)
            ]
            if level.protected:
                has_inserts = pl.col("record").is_in(chosen.filter(~pl.col("in_target"))["record"].implode())
                baselines += remembered(
                    self.formatter, level, frame.filter("settled").with_columns(has_inserts=has_inserts)
                )
        changes = Changeset(self.formatter, sound, [each for each in rows if len(each.frame)], new_codes=new_codes)
        changes = replace(
            changes,
            unmatched=pl.concat([changes.unmatched, *unmatched]),
            baselines=pl.concat([changes.baselines, *baselines]),
        )
        noted = pl.concat(
            [changes.unmatched["record"], *(each.frame["record"] for each in changes.rows if each.edit == "protected")]
        )
        return replace(
            changes, records=sound.filter(pl.col("action").is_not_null() | pl.col("record").is_in(noted.implode()))
        )

    def _without_altered(
        self, levels: Records, records: pl.DataFrame, changes: Changeset
    ) -> tuple[pl.DataFrame, Changeset]:
        """Leave the records that the target would only alter again, and forget that it altered the others."""
        futile = pl.col("record").is_in(notices.altered_before(self.baselines, changes).implode())
        records = records.with_columns(action=pl.when(~futile).then("action"))
        changes = self._changes(levels, records)
        known = records.join(self.baselines.of(ALTERED, records["key"]), left_on="key", right_on="row", how="semi")
        ended = known.filter(
            ~futile & pl.col("reason").is_null() & (pl.col("action").is_not_null() | ~pl.col("has_edits"))
        )
        return records, replace(changes, baselines=pl.concat([changes.baselines, forgotten(ALTERED, ended, "key")]))
