"""Looks for what would make a run fail or reject records, before the first run."""

import difflib
from collections import Counter
from collections.abc import AsyncIterator, Iterator

import polars as pl

from importer.compare.align import attached
from importer.context import SyncContext
from importer.databases import values
from importer.databases.columns import hash_rows, map_distinct
from importer.databases.stored import BAD, CODE, readable
from importer.definition import Scope
from importer.read.records import Records, SourceRecords
from importer.read.source import Wanted
from importer.report import Finding
from importer.schema.bound import Level, new
from importer.schema.queries import SourceQueries
from importer.schema.scope import EVERYTHING
from importer.wording import plural

_MOST_CODES = 100_000
_MOST_EXAMPLES = 5
_MOST_CREATED = 10


async def check(context: SyncContext) -> AsyncIterator[Finding]:
    bound, scope = context.bound, context.scope
    for finding in (finding for level in bound.levels for finding in _structure(level)):
        yield finding
    for what, position, wanted in (("term", bound.term, scope.terms), ("campus", bound.campus, scope.campuses)):
        for finding in await _scope(context, what, position, wanted):
            yield finding
    source, census = SourceRecords(context.source, Wanted(scope), {}, hashed=False), _Census(context)
    await source.read_top()
    await source.read_children()
    for part in range(source.parts):
        census.count(source.take(part))
    for message in source.messages:
        yield Finding("warning", "source", message)
    for finding in census.findings():
        yield finding


def _structure(level: Level) -> Iterator[Finding]:
    table = level.mapping.table
    yield Finding("ok", f"table {table}", f"{len(level.fields)} columns are imported")
    key = [column.name for column in level.columns(level.link + level.key)]
    if not level.path and not any(unique <= set(key) for unique in level.table.unique):
        advice = "add one, so that runs are quick and nothing else can insert a duplicate"
        yield Finding("warning", f"table {table}", f"no unique index covers the key ({', '.join(key)}); {advice}")
    written = {column.name for column in level.columns((*range(len(level.fields)), *level.link))}
    unfilled = [c.name for c in level.table.columns if not (c.nullable or c.defaulted or c.name in written)]
    if unfilled and not level.table.alters:
        yield Finding(
            "warning", f"table {table}", f"new rows will be rejected, since nothing fills {', '.join(unfilled)}"
        )


async def codes(context: SyncContext, position: int | None, scope: Scope = EVERYTHING) -> Counter[str]:
    """How many of the source's rows have each term, or each campus."""
    if position is None:
        return Counter()
    queries = SourceQueries(context.bound, context.source.dialect, scope)
    column = queries.term(context.bound.root.fields[position].inputs[0]).sql
    rows = await context.source.reader.fetch(
        queries.build()[0].selection.sql([f"{column} c0", "COUNT(*) c1"]) + f" GROUP BY {column}"
    )
    counts: Counter[str] = Counter()
    for code, count in rows:
        if code is not None:
            counts[values.text(code).strip()] += int(count)
    return counts


async def _scope(
    context: SyncContext, what: str, position: int | None, wanted: tuple[str, ...] | None
) -> list[Finding]:
    if not wanted or position is None:
        return []
    found = await codes(context, position, context.scope)
    known = await codes(context, position) if set(wanted) - set(found) else found
    findings = []
    for code in wanted:
        subject = f"{what} {code}"
        if code in found:
            findings.append(Finding("ok", subject, f"{found[code]:,} rows in the source"))
        elif code in known:
            findings.append(
                Finding("warning", subject, "the source has it, but not within the rest of this job's scope")
            )
        elif await context.target.knows(position, code):
            findings.append(Finding("warning", subject, f"the target knows this {what}, but it is empty in the source"))
        else:
            near = difflib.get_close_matches(code, known, 3, 0.5) or sorted(known)[-_MOST_EXAMPLES:]
            hint = f"; the source has {', '.join(near)}" if near else ""
            findings.append(
                Finding("warning", subject, f"neither the source nor the target knows it, so it may be mistyped{hint}")
            )
    return findings


class _Census:
    """Counts the source's bad values, unknown codes and repeated keys."""

    def __init__(self, context: SyncContext) -> None:
        self._context = context
        self._records = 0
        self._trouble: dict[str, Counter[str]] = {}

    def _note(self, subject: str, found: pl.Series) -> None:
        for problem, count in Counter(found.drop_nulls()).items():
            problems = self._trouble.setdefault(subject, Counter())
            problems[problem if problem in problems or len(problems) < _MOST_CODES else "others"] += count

    def count(self, source: Records) -> None:
        bound, formatter, root = self._context.bound, self._context.formatter, self._context.bound.root
        self._records += len(source[0])
        key, different = (
            [*map(new, root.key)],
            source[0].filter(hash_rows(source[0][[*map(new, root.imported)]]).is_first_distinct()),
        )
        shared = different.filter(~hash_rows(different[key]).is_first_distinct())
        self._note("key", formatter.keys(root, shared[key].get_columns()) + " is shared by different rows")
        for level, rows in zip(bound.levels, attached(bound, formatter, source)):
            for position, field in enumerate(level.fields):
                forms = rows[new(position)]
                if f"unmatched{position}" in rows.columns:
                    self._note(field.name, rows[f"unmatched{position}"] + ", and is left blank")
                self._note(field.name, forms.filter(forms.str.starts_with(BAD)).str.strip_prefix(BAD))
                self._note(f"new {field.name}", map_distinct(forms.filter(forms.str.starts_with(CODE)), readable))

    def findings(self) -> Iterator[Finding]:
        yield Finding("ok" if self._records else "warning", "source", f"{self._records:,} records in scope")
        for subject, problems in self._trouble.items():
            if subject.startswith("new "):
                listed = ", ".join(f"{code} ({count:,})" for code, count in problems.most_common(_MOST_CREATED))
                listed += f", and {len(problems) - _MOST_CREATED:,} more" if len(problems) > _MOST_CREATED else ""
                yield Finding("ok", subject.removeprefix("new "), f"unmatched codes that a run will create: {listed}")
                continue
            every = any("matches" in problem for problem in problems)
            shown = problems.most_common(None if every else _MOST_EXAMPLES)
            for problem, count in shown:
                yield Finding("warning", subject, f"{problem} ({plural(count, 'row')})")
            if rest := problems.total() - sum(count for _, count in shown):
                yield Finding("warning", subject, f"and {rest:,} more rows that will be rejected")
