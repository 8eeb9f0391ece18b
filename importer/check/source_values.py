"""For a check: counts the source's bad values, unknown codes and repeated keys, and reports each kind in one line."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import polars as pl

from importer.compare.align.alignment import attached
from importer.context import SyncContext
from importer.databases.columns import hash_rows, map_distinct
from importer.databases.stored import BAD, CODE, readable
from importer.read.lookups import NO_MATCH
from importer.read.own_codes import offered
from importer.read.records import Records
from importer.report import Finding
from importer.schema.bound import Field, new
from importer.wording import plural

_MOST_COUNTED = 100_000
_MOST_EXAMPLES = 3
_MOST_CODES = 10


class SourceProfile:
    def __init__(self, context: SyncContext) -> None:
        self._context = context
        self._expected: dict[Field, set[str]] = defaultdict(set)
        """By field, the new codes whose rows an earlier import of the job would write."""
        self._records = 0
        self._bad: dict[str, Counter[str]] = defaultdict(Counter)
        self._unknown: dict[Field, Counter[str]] = defaultdict(Counter)
        self._open: dict[Field, list[pl.DataFrame]] = defaultdict(list)
        """For a lookup in one of the import's own tables: each `code` that has no row in the target yet.

        Its `reason` is reported only if the source does not supply that row either.
        """
        self._offered: dict[Field, list[pl.Series]] = defaultdict(list)
        """For the same lookups: the codes of the rows that the source supplies."""

    def count(self, source: Records) -> None:
        bound, formatter, root = self._context.bound, self._context.formatter, self._context.bound.root
        self._records += len(source[0])
        key = [*map(new, root.key)]
        different = source[0].filter(hash_rows(source[0][[*map(new, root.imported)]]).is_first_distinct())
        shared = different.filter(~hash_rows(different[key]).is_first_distinct())
        _add(self._bad["key"], formatter.keys(root, shared[key].get_columns()) + " is shared by different rows")
        levels = attached(bound, formatter, source)
        for lookup in bound.own_lookups:
            field, rows, p = lookup.level.fields[lookup.position], levels[lookup.level.number], lookup.position
            self._offered[field].append(offered(bound, lookup, formatter.lookups[field], levels[lookup.other.number]))
            reason = pl.coalesce(pl.col(f"unknown{p}").str.strip_prefix(BAD), f"^unmatched{p}$")
            self._open[field].append(rows.select(code=new(p), reason=reason).drop_nulls())
            levels[lookup.level.number] = rows.drop(f"unmatched{p}", strict=False)
        for level, rows in zip(bound.levels, levels):
            for each in level.copied:
                _add(self._bad[each.place], _reasons(rows[each.place]))
            for position, field in enumerate(level.fields):
                forms = rows[new(position)]
                reasons = pl.concat([_reasons(forms), rows.get_column(f"unmatched{position}", default=forms.clear())])
                is_code = reasons.str.contains(NO_MATCH, literal=True) & bool(field.lookup)
                _add(self._bad[field.name], reasons.filter(~is_code))
                if field.lookup:
                    _add(self._unknown[field], _codes(reasons.filter(is_code)))
                if field.lookup and field.lookup.unknown == "create":
                    _add(self._unknown[field], map_distinct(forms.filter(forms.str.starts_with(CODE)), readable))
                elif field.lookup and field not in self._open:
                    self._expected[field].update(forms.filter(forms.str.starts_with(CODE)).unique())

    def findings(self) -> Iterator[Finding]:
        yield Finding("ok" if self._records else "warning", "source", f"{plural(self._records, 'record')} in scope")
        for field, frames in self._open.items():
            unknown = pl.concat(frames).join(pl.concat(self._offered[field]).to_frame("code"), on="code", how="anti")
            _add(self._unknown[field], _codes(unknown["reason"]))
        for field, forms in self._expected.items():
            if forms and (expected := self._context.formatter.lookups[field].expected):
                verb = "may be supplied" if expected.forms is None else "will be supplied"
                yield Finding(
                    "ok",
                    field.name,
                    f"{plural(len(forms), 'new code')} {verb} by {expected.supplier}, earlier in the job",
                )
        yield from (self._unknown_codes(field, codes) for field, codes in self._unknown.items() if codes)
        for subject, problems in self._bad.items():
            shown = problems.most_common(_MOST_EXAMPLES)
            parts = [f"{problem} ({plural(count, 'row')})" for problem, count in shown]
            if rest := problems.total() - sum(count for _, count in shown):
                parts.append(f"and {plural(rest, 'more row')} that will be rejected")
            if parts:
                yield Finding("warning", subject, "; ".join(parts))

    def _unknown_codes(self, field: Field, codes: Counter[str]) -> Finding:
        assert field.lookup
        parts = len(field.inputs)
        shown = [f"{code} ({count:,})" for code, count in codes.most_common(max(_MOST_CODES // parts, 1))]
        shown += [f"and {len(codes) - len(shown):,} more"] if len(codes) > len(shown) else []
        listed = ("; " if parts > 1 else ", ").join(shown)
        if field.lookup.unknown == "create":
            return Finding("ok", field.name, f"unmatched codes that a run will create: {listed}")
        place, rows = self._context.formatter.lookups[field].place, plural(codes.total(), "row")
        blank = field.lookup.unknown == "blank"
        if len(codes) == 1:
            fate = ", and is left blank" if blank else ""
            return Finding("warning", field.name, f"{next(iter(codes))}{NO_MATCH}{place}{fate} ({rows})")
        fate = f"{rows} will be {'left blank' if blank else 'rejected'}"
        return Finding("warning", field.name, f"{len(codes):,} codes match no row of {place}, so {fate}: {listed}")


def _reasons(forms: pl.Series) -> pl.Series:
    return forms.filter(forms.str.starts_with(BAD)).str.strip_prefix(BAD)


def _codes(reasons: pl.Series) -> pl.Series:
    return map_distinct(reasons, lambda reason: reason.rpartition(NO_MATCH)[0])


def _add(counts: Counter[str], found: pl.Series) -> None:
    for text, count in Counter(found.drop_nulls()).items():
        counts[text if text in counts or len(counts) < _MOST_COUNTED else "others"] += count
