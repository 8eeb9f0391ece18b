"""Says how one record stands, by asking the updater what it would do."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from importer.compare.align import ConflictError
from importer.compare.diff import Merge
from importer.context import SyncContext
from importer.databases.conversion import Bad
from importer.deciding import Remembered
from importer.ledger import Ledger
from importer.narrowing import Candidates
from importer.read.target import usable
from importer.records import Node
from importer.report import Entry, Explanation, FieldView, Journal
from importer.run import Update
from importer.schema.scope import EVERYTHING


class _Notebook(Journal):
    def __init__(self) -> None:
        self.entries: list[Entry] = []

    async def record(self, entries: Sequence[Entry]) -> None:
        self.entries += entries


async def explain(visit: SyncContext, text: str) -> Explanation:
    [key] = await visit.keys([text])
    if bad := next((part for part in key if isinstance(part, Bad)), None):
        return Explanation(text, False, False, "unknown", [f"No record can have this key: {bad.reason}."], [])
    name = visit.words.key(key)
    found = [record async for chunk in visit.source.find({key}, EVERYTHING) for record in chunk.records]
    source = next((record for record in found if visit.stored.key(record) == key), None)
    target = next(iter((await visit.stored.records([key] if usable(key) else [])).get(key, ())), None)
    if not source and not target:
        return Explanation(name, False, False, "unknown", ["Neither the source's query nor the target has it."], [])
    before = Remembered.read((await visit.earlier([name])).get(name))
    merge = Merge(visit.words, before.protected)
    with suppress(ConflictError):  # the dry run below gives the reason
        merge.record(visit.layout.root, source, target)
    notebook = _Notebook()
    outcome = await Update(visit, Ledger(), notebook, watching=False, dry_run=True).run(Candidates(keys={key}))
    explanation = Explanation(name, bool(source), bool(target), "equal", [], list(_views(visit, merge)))
    if not outcome.compared:
        explanation.status, explanation.reasons = "out_of_scope", [_outside(visit, source, target)]
        return explanation
    if not source:
        explanation.status = "missing"
    for entry in notebook.entries:
        _take_in(explanation, entry)
    if explanation.status == "missing" and not explanation.reasons:
        partial = visit.layout.root.mapping.partial
        explanation.reasons.append(
            "It is not in the feed of changes." if partial else "It is gone from the source, and is marked."
        )
    if explanation.status == "equal" and merge.edits:
        why = "the target alters what is written" if before.altered else "this job does not compare those fields"
        explanation.status = "differs"
        explanation.reasons.append(f"It differs, but is not written, since {why}.")
    return explanation


def _take_in(explanation: Explanation, entry: Entry) -> None:
    fields = ", ".join(dict.fromkeys(change.field for change in entry.fields))
    reasons = {
        "inserted": "It is new in the source. The next run inserts it.",
        "updated": f"The next run updates {fields}.",
        "removed": "It is gone from the source. The next run removes it.",
        "missing": "It is gone from the source, and is kept.",
        "rejected": f"It is rejected: {entry.reason}.",
        "held": f"Its change is held for approval: {entry.reason}.",
        "protected": f"The target's own value stays in {fields}, which is protected.",
        "unmatched": f"{entry.reason}, so it is left blank.",
    }
    if entry.action in reasons:
        explanation.reasons.append(reasons[entry.action])
    match entry.action:
        case "inserted":
            explanation.status = "new"
        case "updated":
            explanation.status = "differs"
        case "rejected" | "held":
            explanation.status = entry.action


def _outside(visit: SyncContext, source: Node | None, target: Node | None) -> str:
    layout, scope, node = visit.layout, visit.scope, source or target
    assert node
    for what, position, codes in (("term", layout.term, scope.terms), ("campus", layout.campus, scope.campuses)):
        code = None if position is None else visit.words.value(layout.root, position, node.values[position])
        if codes and code not in codes:
            return f"Its {what} is {code or 'empty'}, and this job covers {', '.join(codes)}."
    return "Its row in the target is outside target_where."


def _views(visit: SyncContext, merge: Merge) -> Iterator[FieldView]:
    kept = {(change.field, change.row) for change in merge.kept}
    for level, row, source, target in merge.pairs:
        for position in dict.fromkeys([*range(len(level.fields)), *level.mark]):
            name = level.named(level.stored[position].name)
            imported = position < len(level.fields)
            value = source.values[position] if source and imported else None
            ours = value.reason if isinstance(value, Bad) else visit.words.value(level, position, value)
            theirs = visit.words.value(level, position, target.values[position]) if target else None
            same = ours == theirs or not imported
            yield FieldView(
                name, ours, theirs, "protected" if (name, row) in kept else "equal" if same else "differs", row
            )
