"""Explains one record's state on both sides, by running the comparison for that record alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from importer import run
from importer.candidates import Candidates
from importer.compare.edits import edited
from importer.compare.names import distinct_names, record_keys
from importer.context import SyncContext
from importer.databases.stored import BAD
from importer.journal import Journal
from importer.read.baselines import ALTERED
from importer.read.records import Records, SourceRecords, none_skipped
from importer.read.sides import Part
from importer.read.source import Wanted
from importer.referenced_records import with_needed
from importer.report import Entry, Explanation, FieldView
from importer.restores.repair import load_baselines
from importer.schema.bound import Level, new, old
from importer.schema.scope import EVERYTHING
from importer.wording import plural


class _Collector(Journal):
    def __init__(self) -> None:
        self.entries: list[Entry] = []

    async def record(self, entries: Sequence[Entry]) -> None:
        self.entries += entries


async def explain(context: SyncContext, text: str) -> Explanation:
    root, keys = context.bound.root, await context.keys([text])
    if bad := next((part for part in keys.row(0) if part.startswith(BAD)), None):
        return Explanation(
            text, False, False, "unknown", [f"No record can have this key: {bad.removeprefix(BAD)}."], []
        )
    name = context.formatter.keys(root, keys.get_columns()).item()
    await load_baselines(context)
    baselines = context.connector.baselines
    keys = await with_needed(context, keys)
    found = await context.source.find(keys, EVERYTHING)
    levels = context.comparer(baselines).merge(await _in_any_scope(context, keys, found)).levels
    tops = levels[0].filter(record_keys(context.formatter, root, levels[0]) == name) if len(keys) > 1 else levels[0]
    if tops.is_empty():
        return Explanation(name, False, False, "unknown", ["Neither the source's query nor the target has it."], [])
    top, collector = tops.row(0, named=True), _Collector()
    # Finding a record may take a pass over all the source's keys, so it is not looked for again.
    candidates = Candidates(sources=found.key_hashes, source_keys=found.keys, keys=keys)
    outcome = (await run.sync(context, candidates, collector, dry_run=True)).outcome
    explanation = Explanation(
        name, top["in_source"], top["in_target"], "equal", [], list(_views(context, root, levels, tops))
    )
    if not outcome.compared:
        explanation.status, explanation.reasons = "out_of_scope", [_outside(context, top)]
        return explanation
    if not top["in_target"] and not root.inserts:
        explanation.status, explanation.reasons = "out_of_scope", ["The target lacks it, and on_new is skip."]
        return explanation
    if not top["in_source"]:
        explanation.status = "missing"
    # What is to be done comes before what needs no action.
    own = (entry for entry in collector.entries if entry.key == name)
    for entry in sorted(own, key=lambda entry: entry.action in ("protected", "unmatched")):
        _take_in(explanation, entry)
    if declined := context.decisions.problems.declined.get(name):
        explanation.status = "declined" if explanation.status in ("equal", "missing") else explanation.status
        explanation.reasons.append(f"A change to it is declined: {declined.reason}.")
    if explanation.status == "missing" and not explanation.reasons:
        partial = root.mapping.partial
        explanation.reasons.append(
            "It is not in the feed of changes." if partial else "It is gone from the source, and is marked."
        )
    if explanation.status == "equal" and any(
        len(rows) and len(rows.filter(edited(at))) for at, rows in zip(context.bound.levels, levels)
    ):
        altered = name in baselines.of(ALTERED, pl.Series([name]))["row"]
        why = "the target alters what is written" if altered else "this job does not compare those fields"
        explanation.status = "differs"
        explanation.reasons.append(f"It differs, but is not written, since {why}.")
    return explanation


async def _in_any_scope(context: SyncContext, keys: pl.DataFrame, found: Wanted) -> Part:
    source = await SourceRecords.read_whole(context.source, found)
    return Part(
        source.take(0), await context.target.records(keys.with_columns(**none_skipped(context.bound))), scanned=False
    )


def _take_in(explanation: Explanation, entry: Entry) -> None:
    """Add to an explanation what one entry of the dry run says."""
    fields = ", ".join(dict.fromkeys(change.field for change in entry.fields))
    reasons = {
        "inserted": "It is new in the source. The next run inserts it.",
        "updated": f"The next run updates {fields}.",
        "removed": "It is gone from the source. The next run removes it.",
        "missing": "It is gone from the source, and is kept.",
        "rejected": f"It is rejected: {entry.reason}.",
        "held": f"Its change is held for approval: {entry.reason}.",
        "unmatched": f"{entry.reason}, so it is left blank.",
    }
    if entry.action in reasons:
        explanation.reasons.append(reasons[entry.action])
    match entry.action:
        case "protected":
            explanation.reasons += _local_work(explanation.fields)
        case "inserted":
            explanation.status = "new"
        case "updated":
            explanation.status = "differs"
        case "rejected" | "held":
            explanation.status = entry.action


def _local_work(views: Sequence[FieldView]) -> Iterator[str]:
    """What stays as people have left it in the target."""
    if fields := ", ".join(dict.fromkeys(view.field for view in views if view.state == "protected")):
        yield f"The target's own value stays in {fields}, which is protected."
    for state, fate in (("added", "stay"), ("deleted", "stay deleted")):
        # New rows share a name, but each row has each of its child's fields once.
        counts = Counter(view.field for view in views if view.state == state)
        for child, count in {field.rpartition(".")[0]: n for field, n in counts.items()}.items():
            yield f"In {child}, {plural(count, 'row')} that somebody {state} in the target will {fate}."


def _outside(context: SyncContext, top: dict[str, Any]) -> str:
    """Why a record is out of scope."""
    bound, scope, side = context.bound, context.scope, new if top["in_source"] else old
    for what, position, codes in (("term", bound.term, scope.terms), ("campus", bound.campus, scope.campuses)):
        code = None if position is None else context.formatter.value(bound.root, position, top[side(position)])
        if codes and code not in codes:
            return f"Its {what} is {code or 'empty'}, and this job covers {', '.join(codes)}."
    return "Its row in the target is outside target_where."


def _views(context: SyncContext, level: Level, levels: Records, rows: pl.DataFrame) -> Iterator[FieldView]:
    """Each row's fields, and then those of its children."""
    names = distinct_names(context.formatter, level, rows, levels)
    for name, row in zip(names, rows.iter_rows(named=True)):
        for position in dict.fromkeys([*level.imported, *level.mark]):
            imported = position in level.imported
            ours = context.formatter.value(level, position, row[new(position)]) if imported else None
            theirs = context.formatter.value(level, position, row[old(position)])
            same = ours == theirs or not imported
            state = "protected" if row.get(f"kept{position}") else "equal" if same else "differs"
            if row.get("local"):
                state = "deleted" if row["in_source"] else "added"
            yield FieldView(level.names[position], ours, theirs, state, name)  # type: ignore[arg-type]
        for child in (child for child in level.children if len(levels[child.number])):
            yield from _views(context, child, levels, levels[child.number].filter(parent=row["row"]))
