"""Looks for what would make a run fail or reject records, before the first run."""

import difflib
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence

from importer.check.source_values import SourceProfile
from importer.check.volatile_columns import Rereading
from importer.context import SyncContext
from importer.databases import values
from importer.databases.catalog import Column, ForeignKey, Table
from importer.databases.stored import readable
from importer.definition import Scope
from importer.read.records import SourceRecords
from importer.read.source import Wanted
from importer.report import Finding
from importer.results import review_queries
from importer.schema.bound import Level
from importer.schema.queries import SourceQueries
from importer.schema.scope import EVERYTHING
from importer.wording import plural

_MOST_EXAMPLES = 5


async def check(context: SyncContext, rereading: Rereading) -> AsyncIterator[Finding]:
    bound, scope = context.bound, context.scope
    for finding in (finding for level in bound.levels for finding in _structure(context, level)):
        yield finding
    for finding in (*await _grants(context), *await _sequences(context), *await _links(context)):
        yield finding
    async for level, (key, table), is_seen in context.cascades.referrers.destructive():
        yield _cascade(level, key, table, is_seen=is_seen)
    for name, query in context.connector.definition.review.items():
        found = await review_queries.find(context, {name: query})
        yield Finding("ok", f"review {name}", f"{plural(len(found), 'record')} to look at")
    for what, position, wanted in (("term", bound.term, scope.terms), ("campus", bound.campus, scope.campuses)):
        for finding in await _scope(context, what, position, wanted):
            yield finding
    source = await SourceRecords.read_whole(context.source, Wanted(scope))
    profile = SourceProfile(context)
    for part in range(source.parts):
        profile.count(records := source.take(part))
        if not part:
            rereading.begin(context, records)
    for message in filter(None, [context.source.reader.zone_fault, *source.messages]):
        yield Finding("warning", "source", message)
    for finding in profile.findings():
        yield finding


def _cascade(level: Level, key: ForeignKey, table: Table, *, is_seen: bool) -> Finding:
    effect = "deletes" if key.on_delete == "cascade" else "unlinks"
    holds = level.guard and level.guard.cascade == "hold"
    fate = "held for approval" if holds else "not held, as the guard is set"
    through = f"through its foreign key on {', '.join(key.columns)}"
    how = f" {through}, where people may have work; such a delete"
    if not is_seen:
        how = f", which this import may not see and no undo brings back, {through}; every delete"
    message = f"deleting a row also {effect} rows of {table.name}{how} is {fate}"
    return Finding("warning", f"table {level.mapping.table}", message)


def _structure(context: SyncContext, level: Level) -> Iterator[Finding]:
    subject = f"table {level.mapping.table}"
    yield Finding("ok", subject, f"{plural(len(level.writable), 'column')} imported")
    key = [column.name for column in level.columns(level.link + level.key)]
    can_be_indexed = not (level.parent or level.derived.keys() & level.key)
    if can_be_indexed and not any(unique <= set(key) for unique in level.table.unique):
        advice = "add one, so that runs are quick and nothing else can insert a duplicate"
        yield Finding("warning", subject, f"no unique index covers the key ({', '.join(key)}); {advice}")
    if level.inserts and (unfilled := _unfilled(level.table, _inserted(level))):
        remedy = f"add it to the query, or under {level.named('on_insert')} as a constant or {{sql: ...}}"
        yield Finding("error", subject, f"{unfilled}; {remedy}. With on_new: skip, rows are only updated")
    for codes in (context.formatter.lookups[field] for field in level.fields if field.lookup):
        written = [*codes.match, *(each.column for each in codes.fills)]
        if codes.lookup.unknown == "create" and codes.table and (unfilled := _unfilled(codes.table, written)):
            remedy = f"add it under on_insert in the lookup for {codes.field.name}, as a constant or {{sql: ...}}"
            yield Finding("error", f"table {codes.lookup.table}", f"{unfilled}; {remedy}")


def _inserted(level: Level) -> list[Column]:
    return [*level.columns((*level.imported, *level.link)), *(each.column for each in level.on_insert)]


def _statements(level: Level) -> list[str]:
    """Those that a run may send to the level's table."""
    used = {
        "INSERT": level.inserts,
        "UPDATE": bool(level.mark or set(level.updatable) - set(level.key)),
        "DELETE": level.removes and not level.mark,
    }
    return [statement for statement, is_used in used.items() if is_used]


async def _grants(context: SyncContext) -> list[Finding]:
    writes = [(level.table, _statements(level), _inserted(level)) for level in context.bound.levels]
    writes += [
        (codes.table, ["INSERT"], [*codes.match, *(each.column for each in codes.fills)])
        for codes in context.formatter.lookups.values()
        if codes.table and codes.lookup.unknown == "create"
    ]
    async with (transaction := context.target.transaction).reading():
        return [
            Finding("warning", f"table {table.name}", f"a run can fail for lack of rights; {'; '.join(grants)}")
            for table, statements, inserted in writes
            if (grants := await transaction.missing_grants(table, statements, inserted))
        ]


async def _sequences(context: SyncContext) -> list[Finding]:
    written = [
        (level.table, [*level.columns((*level.writable, *level.link)), *(each.column for each in level.copied)])
        for level in context.bound.levels
    ]
    written += [
        (codes.table, [*codes.match, *(each.column for each in codes.fills if each.source)])
        for codes in context.formatter.lookups.values()
        if codes.table and codes.lookup.unknown == "create"
    ]
    async with (transaction := context.target.transaction).reading():
        return [
            Finding("warning", f"table {table.name}", fault)
            for table, columns in written
            for fault in await transaction.sequence_faults(table, columns)
        ]


async def _links(context: SyncContext) -> list[Finding]:
    found = []
    for level in context.bound.levels[1:]:
        async with (transaction := context.target.transaction).reading():
            starts = await transaction.index_starts(level.table)
        link = [column.name for column in level.columns(level.link)]
        if starts is not None and {*link}.isdisjoint(starts):
            advice = "add one, or each run reads the whole table, and a foreign key does so for each deleted parent"
            found.append(
                Finding(
                    "warning", f"table {level.mapping.table}", f"no index covers the link ({', '.join(link)}); {advice}"
                )
            )
    return found


def _unfilled(table: Table, written: Sequence[Column]) -> str | None:
    """Why no row can be inserted, if nothing fills a required column. A table with a trigger is not judged."""
    names = [c.name for c in table.columns if not (c.nullable or c.defaulted or c in written or table.alters)]
    return f"new rows would be rejected, since nothing fills the required {', '.join(names)}" if names else None


async def codes(context: SyncContext, position: int | None) -> set[str]:
    """The terms, or the campuses, that the source or the target has."""
    return {*await _source_codes(context, position), *await _target_codes(context, position)} - {""}


async def _source_codes(context: SyncContext, position: int | None, scope: Scope = EVERYTHING) -> Counter[str]:
    """How many of the source's rows have each term, or each campus."""
    if position is None:
        return Counter()
    queries = SourceQueries(context.bound, context.source.dialect, scope)
    column = queries.expr(context.bound.root.fields[position].inputs[0]).sql
    rows = await context.source.reader.fetch(
        queries.build()[0].selection.sql([f"{column} c0", "COUNT(*) c1"]) + f" GROUP BY {column}"
    )
    counts: Counter[str] = Counter()
    for code, count in rows:
        if code is not None:
            counts[values.text(code).strip()] += int(count)
    return counts


async def _target_codes(context: SyncContext, position: int | None) -> set[str]:
    """The terms, or the campuses, that the target knows: those of its lookup, or else those of its rows."""
    if position is None:
        return set()
    root, target = context.bound.root, context.target
    if lookup := context.formatter.codes(root, position):
        return {readable(code) for code in lookup.codes.values()}
    [column] = target.queries.exprs(root, [position])
    async with target.transaction.reading():
        rows = await target.transaction.fetch(target.queries.rows(root, ()).sql([f"DISTINCT {column.sql}"]))
    return {values.text(code).strip() for (code,) in rows if code is not None}


async def _scope(
    context: SyncContext, what: str, position: int | None, wanted: tuple[str, ...] | None
) -> list[Finding]:
    if not wanted or position is None:
        return []
    found = await _source_codes(context, position, context.scope)
    known = await _source_codes(context, position) if set(wanted) - set(found) else found
    findings = []
    for code in wanted:
        subject = f"{what} {code}"
        if code in found:
            findings.append(Finding("ok", subject, f"{plural(found[code], 'row')} in the source"))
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
