"""Compares the two sides of one part, and decides for each record between leaving, writing and rejecting it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from importer.candidates import fingerprint
from importer.changeset import Changeset, is_written
from importer.compare import edits, notices
from importer.compare.align.alignment import as_given
from importer.compare.align.dependencies import with_dependencies
from importer.compare.align.moves import earlier_keys, moves
from importer.compare.decisions import Decisions, Note, PartDecisions
from importer.compare.diff import PAIRED, differs
from importer.compare.merge import Merge
from importer.compare.names import identities, marked, record_keys, remembered_key, value
from importer.compare.protect.baseline_fields import field_of
from importer.compare.protect.fields import baseline_updates, forgotten
from importer.compare.protect.refills import Emptied
from importer.databases.columns import has_tags, map_distinct
from importer.databases.frames import extended, filled, present, where, without
from importer.databases.integers import Mask, sums_by
from importer.databases.stored import BAD
from importer.errors import ReadAgainError
from importer.problems import Change, Problem
from importer.read.baselines import ALTERED, Baselines
from importer.read.formatter import Formatter
from importer.read.records import Records, none_skipped, skipped
from importer.read.sides import Part
from importer.schema.bound import BoundImport, as_queried, new, old


class SkippedTooMuchError(ReadAgainError):
    """Children that the candidates called unchanged are needed after all."""


@dataclass(frozen=True)
class Comparison:
    """What comparing one part found. A record is in one of the three changesets, or has nothing to report."""

    writes: Changeset
    notices: Changeset
    rejected: Changeset
    unwritten: pl.DataFrame
    """The records that need no write, those with notices included, and whether each is known to be `in_sync`."""
    source: Records | None
    """The source's rows, where written records may have to be compared again."""
    queried: pl.DataFrame | None
    """The source's top rows with all the columns of its query, if the import has a `label`."""
    notes: Mapping[str, Sequence[Note]]
    """By key, what is to be reviewed once the record's changes are written."""
    still_declined: Mapping[str, Sequence[Change]]
    """For each record that has declined changes, those that the source still calls for."""
    handed_over: Mapping[str, Sequence[Problem]]
    """By a record's key, the declines of the records that its children have moved from. They may now apply to it."""
    emptied: Sequence[Emptied]
    put_off: Changeset | None = None
    """The writes that are left for the next run, because the source may have been misread."""


@dataclass(frozen=True)
class Comparer:
    bound: BoundImport
    formatter: Formatter
    baselines: Baselines
    within: Mapping[str, pl.Expr]
    """For `source` and `target`: whether a top row's term and campus on that side are in scope."""
    everywhere: bool
    """Whether the scope has every campus."""
    decisions: Decisions

    def merge(self, part: Part) -> Merge:
        part = part._replace(target=self._for_moves(part.target)) if self.bound.movable else part
        return Merge(self.bound, self.formatter, self.baselines, self.decisions, part)

    def _for_moves(self, target: Records) -> Records:
        """The target's rows, with what decides whether their children may move."""
        target = [target[0].with_columns(ours=pl.col("owned") & self.within["target"]), *target[1:]]
        for child in (child for child in self.bound.movable if child.keeps_rows):
            assert child.parent
            names = target[child.parent.number].select(identities(child.parent, old))
            earlier = self.baselines.of(field_of(child), names["identity"])
            key = remembered_key(child)
            keys = earlier.filter(pl.col("code").is_in(["present", "cancelled"])).group_by(identity="row").agg(keys=key)
            found = names.join(keys, on="identity", how="left", maintain_order="left")["keys"]
            target[child.parent.number] = target[child.parent.number].with_columns(found.alias(earlier_keys(child)))
        return target

    def compare(self, part: Part) -> Comparison:
        queried = map(as_queried, self.bound.root.source if self.bound.label else ())
        merge = self.merge(part._replace(source=[without(part.source[0], *queried), *part.source[1:]]))
        levels, decided = merge.levels, merge.decisions
        self._require_parents_to_stay(levels)
        self._require_declines_read(decided, levels[0])
        found = [edits.row_flags(level, rows) for level, rows in zip(self.bound.levels, levels)]
        records = self._records(part, levels, found)
        if decided.lacking_codes:
            records = records.with_columns(pl.col("in_sync") & ~pl.col("record").is_in(list(decided.lacking_codes)))
        if self.bound.interlinked:
            records = with_dependencies(self.bound, levels, records)
        is_rejected = present(records["reason"])
        rejected, records = where(records, is_rejected), where(records, ~is_rejected)
        rejected = rejected.with_columns(action=pl.lit("rejected")) if len(rejected) else rejected
        changes = self._changes(merge, records, found)
        if self.baselines.has(ALTERED):
            records, changes = self._without_altered(merge, records, found, changes)
        changes = notices.with_repeats(self.bound, self.baselines, changes, levels, records)
        is_write = is_written(records)
        written, unwritten = records["record"].filter(is_write), where(records, ~is_write)
        may_adopt = any(
            rows.relinks or (rows.edit == "insert" and any(c.may_be_orphaned for c in rows.level.children))
            for rows in changes.rows
        )
        keys = dict(records["record", "key"].iter_rows()) if decided.notes or decided.declined else {}
        with_declines = (*decided.declined, *decided.handed_over)
        return Comparison(
            writes=changes.only(written),
            notices=changes.without(written),
            rejected=Changeset(self.formatter, rejected),
            unwritten=unwritten,
            source=part.source if len(written) and (self.bound.alters or may_adopt) else None,
            queried=part.source[0] if self.bound.label else None,
            notes={keys[record]: notes for record, notes in decided.notes.items() if record in keys},
            still_declined={keys[n]: decided.still_declined[n] for n in with_declines if n in keys},
            handed_over=_handed_over(decided, (records, rejected)),
            emptied=_emptied(decided, records),
        )

    def _require_declines_read(self, decided: PartDecisions, tops: pl.DataFrame) -> None:
        """When a decline ends, those of the rows below it may end too, although these rows have not changed."""
        ending = [n for n, each in decided.declined.items() if len(decided.still_declined[n]) < len(each.changes)]
        if ending and any(tops[skipped(child)].gather(ending).any() for child in self.bound.levels[1:]):
            raise SkippedTooMuchError("the source has taken back a change that was declined")

    def _require_parents_to_stay(self, levels: Records) -> None:
        """Raise if a child was skipped as unchanged, but one of its parents is new, gone, moved or relinked."""
        for child in self.bound.levels[1:]:
            parent, unread = child.parent, levels[0][skipped(child)]
            assert parent
            if unread.any() and len(rows := levels[parent.number]):
                ties = [
                    p for p in parent.imported if p in child.parent_link or {*parent.fields[p].inputs} & {*child.join}
                ]
                changed = pl.any_horizontal(~PAIRED, moves(parent), *map(differs, ties))
                moved = rows.select(pl.col("record").filter(changed))["record"]
                if unread.gather(moved).any():
                    raise SkippedTooMuchError(f"rows of {parent.mapping.table} came or went while they were compared")

    def _records(self, part: Part, levels: Records, found: Sequence[edits.RowFlags]) -> pl.DataFrame:
        """A row for each record that this run covers, with its `action`, or the `reason` for rejecting it."""
        bound, root, tops = self.bound, self.bound.root, levels[0]
        in_source, in_target = pl.col("in_source"), pl.col("in_target")
        has_edits, matters = np.zeros((2, len(tops)), np.bool_)
        for each in found:
            has_edits[each.records[each.edited]] = matters[each.records[each.matters]] = True
        tops = extended(tops, has_edits=pl.Series(has_edits), matters=pl.Series(matters))
        ours = pl.col("owned").fill_null(False) & self.within["target"]
        is_in_scope = part.scanned or self.everywhere
        mine = pl.when(in_source).then(is_in_scope | self.within["source"] | self.within["target"]).otherwise(ours)
        action = (
            pl.when(~in_target).then(pl.when(~pl.col("stays") & root.inserts).then(pl.lit("inserted")))
            .when(in_source).then(pl.when("matters").then(pl.lit("updated")))
            .when("has_edits").then(pl.lit("removed"))
            .when(~marked(root) & (not root.mapping.partial)).then(pl.lit("missing"))
        )  # fmt: skip
        keys = {name: value(tops, position) for name, position in zip(bound.key_names, root.key)}
        scope = {
            name: None if p is None else value(tops, p) for name, p in (("term", bound.term), ("campus", bound.campus))
        }
        decided = tops.with_columns(
            action=action,
            reason=self._problems(tops, levels, scanned=part.scanned),
            # A declined insert is compared on every run, so that the decline ends if the source drops the record.
            in_sync=~in_source | (~pl.col("stays") & part.scanned),
            scanned=in_source & part.scanned,
            mine=mine,
        )
        kept = ["record", "in_source", "in_target", "source_key", "target_key", "listable", "has_edits"]
        records = extended(
            decided[[*kept, *bound.given_names, "action", "reason", "in_sync", "scanned"]],
            **{name: filled(tops[name], False) for name in none_skipped(bound)},
            **keys,
            **scope,
            **self._fingerprints(part, tops),
            key=self._keys(tops),
        )
        return where(records, decided["mine"])

    def _keys(self, tops: pl.DataFrame) -> pl.Series:
        """Records' keys as people type them. One that the target cannot hold is given as the source has it."""
        keys = record_keys(self.formatter, self.bound.root, tops)
        if not any(has_tags(tops[new(p)]) for p in self.bound.root.key):
            return keys
        bad = tops.select(pl.any_horizontal(pl.col(new(p)).str.starts_with(BAD) for p in self.bound.root.key))[:, 0]
        return keys.clone().scatter(bad.arg_true(), as_given(self.bound, tops.filter(bad))) if bad.any() else keys

    def _fingerprints(self, part: Part, tops: pl.DataFrame) -> dict[str, pl.Series]:
        found = {}
        for side, frames in (("source", part.source), ("target", part.target)):
            key, hashes = f"{side}_key", f"{side}_hash"
            for level in self.bound.watched:
                name, rows = fingerprint(side, level.number), frames[level.number]
                if not rows[hashes].to_numpy().any():
                    found[name] = pl.Series(np.zeros(len(tops), np.int64))
                elif not level.parent and len(rows) == tops[key].count():
                    found[name] = filled(tops[hashes], 0)
                else:
                    sums = sums_by(rows[key].to_numpy(), rows[hashes].to_numpy(), filled(tops[key], 0).to_numpy())
                    found[name] = pl.Series(sums * present(tops[key]).to_numpy())
        return found

    def _problems(self, tops: pl.DataFrame, levels: Records, *, scanned: bool) -> pl.Expr:
        """The first reason, if there is one, why a record cannot be written."""
        root, term = self.bound.root, self.bound.term
        reasons = [pl.col("problem"), pl.col("target_problem")]
        reasons.append(
            pl.when(PAIRED & ~pl.col("owned")).then(pl.lit("a row with this key exists, but is outside target_where"))
        )
        reasons += self._misspelt(tops) if scanned else []
        if term is not None and term not in root.key:
            theirs = pl.lit(self.formatter.values(root, term, tops[old(term)])).fill_null("None")
            remedy = "" if root.removes else "; if it is the same record, change that row's term in the target"
            other = pl.format("a row with this key exists in another term ({})" + remedy, theirs)
            # Only a job that would otherwise remove the row may move it.
            may_move = self.within["target"] & root.removes
            reasons.append(pl.when(PAIRED & pl.col(new(term)).ne_missing(pl.col(old(term))) & ~may_move).then(other))
        for rows in (
            rows for rows in levels[1:] if len(rows) and rows["problem"].count() + rows["target_problem"].count()
        ):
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

    def _misspelt(self, tops: pl.DataFrame) -> list[pl.Expr]:
        """The source may match a term or a campus that the target would not. No later run would find such a row."""
        root, named = self.bound.root, (("term", self.bound.term), ("campus", self.bound.campus))
        scoped = {name: p for name, p in named if p is not None}
        # Only the server knows which spellings of an opaque value are the same.
        if not scoped or any(root.stored[p].opaque for p in scoped.values()):
            return []
        is_outside = pl.col("in_source") & ~self.within["source"]
        if not tops.select(is_outside.any()).item():
            return []
        given = (
            pl.coalesce(
                f"{name} '" + pl.lit(self.formatter.values(root, p, tops[new(p)])) + "'",
                f"no {name} (" + pl.col(f"^unmatched{p}$") + ")",
                pl.lit(f"no {name}"),
            )
            for name, p in scoped.items()
        )
        why = "its row would be outside the job's scope, with {}; have the query and the job spell these alike"
        return [pl.when(is_outside).then(pl.format(why, pl.concat_str(given, separator=" and ")))]

    def _changes(self, merge: Merge, records: pl.DataFrame, found: Sequence[edits.RowFlags]) -> Changeset:
        """The changes to some records, none of which is rejected."""
        # Baselines move only with the write, so those of a record that differs but is not written stay.
        accepted, written, settled = np.zeros((3, len(merge.levels[0])), np.bool_)
        numbers, is_write = records["record"].to_numpy(), is_written(records)
        accepted[numbers], written[numbers], settled[numbers] = (
            True,
            is_write,
            is_write | ~records["has_edits"].to_numpy(),
        )
        changes = Changeset(self.formatter, records)
        rows, unmatched, baselines = [], [changes.unmatched], [changes.baselines]
        new_codes: dict[str, pl.DataFrame] = {}

        def of_records(frame: pl.DataFrame, chosen: Mask) -> pl.DataFrame:
            return where(frame, chosen[frame["record"].to_numpy()])

        for level, frame, flags in (each for each in zip(self.bound.levels, merge.levels, found) if len(each[1])):
            chosen = where(frame, (written[flags.records] & flags.edited) | (accepted[flags.records] & flags.noticed))
            if len(chosen):
                made = edits.Edits(self.formatter, level, chosen, merge.levels)
                for each in made.all():
                    wanted = of_records(each.frame, accepted if each.edit == "protected" else written)
                    rows += [replace(each, frame=wanted)] if len(wanted) else []
                new_codes |= made.new_codes()
            unmatched += [of_records(some, accepted) for some in notices.unmatched(level, frame)]
            if level.protected:
                baselines += baseline_updates(
                    self.formatter, level, extended(frame, settled=pl.Series(settled[flags.records]))
                )
        baselines += [of_records(some, settled) for some in merge.baselines]
        noted = np.zeros_like(accepted)
        for some in (*unmatched, *(each.frame for each in rows if each.edit == "protected")):
            noted[some["record"].to_numpy()] = True
        reported = where(records, present(records["action"]).to_numpy() | noted[numbers])
        return Changeset(self.formatter, reported, rows, pl.concat(unmatched), pl.concat(baselines), new_codes)

    def _without_altered(
        self, merge: Merge, records: pl.DataFrame, found: Sequence[edits.RowFlags], changes: Changeset
    ) -> tuple[pl.DataFrame, Changeset]:
        """Do not write the records whose changes the target altered last time, since it would do so again.

        For the other records, drop the baseline that says that they were altered.
        """
        futile = pl.col("record").is_in(notices.altered_before(self.baselines, changes).implode())
        futile &= not self.decisions.insists
        records = records.with_columns(action=pl.when(~futile).then("action"))
        changes = self._changes(merge, records, found)
        known = records.join(self.baselines.of(ALTERED, records["key"]), left_on="key", right_on="row", how="semi")
        ended = known.filter(~futile & (pl.col("action").is_not_null() | ~pl.col("has_edits")))
        return records, replace(changes, baselines=pl.concat([changes.baselines, forgotten(ALTERED, ended, "key")]))


def _handed_over(decided: PartDecisions, records: Sequence[pl.DataFrame]) -> dict[str, list[Problem]]:
    named = (pair for each in records if decided.handed_over for pair in each["record", "key"].iter_rows())
    return {
        key: [decided.declined[n] for n in decided.handed_over[record]]
        for record, key in named
        if record in decided.handed_over
    }


def _emptied(decided: PartDecisions, records: pl.DataFrame) -> list[Emptied]:
    about = {n: rest for n, *rest in records["record", "key", "term"].iter_rows()} if decided.emptied else {}
    return [Emptied(level, about[n][0], about[n][1], rows) for level, n, rows in decided.emptied if n in about]
