"""Looks for what would make a run fail or reject records, before the first run."""

import difflib
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, aclosing

from importer.context import SyncContext
from importer.databases import values
from importer.databases.conversion import Bad
from importer.definition import Scope
from importer.errors import ImporterError
from importer.read.lookups import NewCode
from importer.read.source import Chunk
from importer.report import Finding
from importer.schema.bound import Level
from importer.schema.queries import SourceQueries
from importer.schema.scope import EVERYTHING
from importer.wording import plural

_MOST_CODES = 100_000
_MOST_EXAMPLES = 5
_MOST_CREATED = 10


async def check(visiting: AbstractAsyncContextManager[SyncContext]) -> list[Finding]:
    findings: list[Finding] = []
    try:
        async with visiting as visit:
            for level in visit.layout.levels:
                findings += _structure(level)
            findings += await _scope(visit, "term", visit.layout.term, visit.scope.terms)
            findings += await _scope(visit, "campus", visit.layout.campus, visit.scope.campuses)
            census = _Census(visit)
            async with aclosing(visit.source.records(None, {})) as chunks:
                async for chunk in chunks:
                    census.count(chunk)
            findings += census.findings()
    except ImporterError as error:
        findings.append(Finding("error", "import", str(error)))
    return findings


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


async def codes(visit: SyncContext, position: int | None, scope: Scope = EVERYTHING) -> Counter[str]:
    """How many of the source's rows have each term, or each campus."""
    if position is None:
        return Counter()
    queries = SourceQueries(visit.layout, visit.source.dialect, scope)
    column = queries.term(visit.layout.root.fields[position].inputs[0]).sql
    rows = await visit.source.reader.fetch(
        queries.build()[0].selection.sql([f"{column} c0", "COUNT(*) c1"]) + f" GROUP BY {column}"
    )
    counts: Counter[str] = Counter()
    for code, count in rows:
        if code is not None:
            counts[values.text(code).strip()] += int(count)
    return counts


async def _scope(visit: SyncContext, what: str, position: int | None, wanted: tuple[str, ...] | None) -> list[Finding]:
    if not wanted or position is None:
        return []
    found = await codes(visit, position, visit.scope)
    known = await codes(visit, position) if set(wanted) - set(found) else found
    findings = []
    for code in wanted:
        subject = f"{what} {code}"
        if code in found:
            findings.append(Finding("ok", subject, f"{found[code]:,} rows in the source"))
        elif code in known:
            findings.append(
                Finding("warning", subject, "the source has it, but not within the rest of this job's scope")
            )
        elif await visit.stored.knows(position, code):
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

    def __init__(self, visit: SyncContext) -> None:
        self._visit = visit
        self._records = 0
        self._seen: dict[int, int] = {}
        self._trouble: dict[str, Counter[str]] = {}

    def _note(self, subject: str, problem: str) -> None:
        problems = self._trouble.setdefault(subject, Counter())
        problems[problem if problem in problems or len(problems) < _MOST_CODES else "others"] += 1

    def count(self, chunk: Chunk) -> None:
        visit = self._visit
        self._records += len(chunk.records)
        for reasons in chunk.unmatched.values():
            for reason in reasons:
                name, _, problem = reason.partition(": ")
                self._note(name, f"{problem}, and is left blank")
        for record in chunk.records:
            key = visit.stored.key(record)
            if self._seen.setdefault(hash(repr(key)), hash(record.values)) != hash(record.values):
                self._note("key", f"{visit.words.key(key)} is shared by different rows")
            if record.locator in chunk.troubled or visit.codes:
                for level, node in record.walk(visit.layout.root):
                    for field, value in zip(level.fields, node.values):
                        if type(value) is Bad:
                            self._note(field.name, value.reason)
                        elif type(value) is NewCode:
                            self._note(f"new {field.name}", " ".join(visit.codes[field].code(value)))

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
