"""Reads written records back, to settle them, to note their protected values, and to catch what triggers did."""

from collections.abc import Sequence

from importer.deciding import Remembered
from importer.layout import Level
from importer.lookups import NewCode
from importer.merging import Merge
from importer.pacing import paced
from importer.pairing import ConflictError, identical
from importer.plan import Change, Plan, digest
from importer.records import Node
from importer.report import Entry
from importer.stored import usable
from importer.visit import Visit


async def verify(visit: Visit, plan: Plan, written: Sequence[Change]) -> list[Entry]:
    """Compare the records again inside the transaction. Gives an entry for each that the target altered."""
    root = visit.layout.root
    creates = any(codes.creates for codes in visit.codes.values())
    sources = [(c, _with_ids(visit, root, c.source) if creates else c.source) for c in written if c.source]
    keys = [visit.stored.key(source) for _, source in sources]
    targets = await visit.stored.records([key for key in keys if usable(key)])

    def compare() -> list[Entry]:
        entries: list[Entry] = []
        settled = []
        remember: dict[str, str] = {}
        for key, (change, source) in zip(keys, sources):
            found = targets.get(key, ())
            if not found and visit.layout.alters:
                entries.append(Entry(change.name, "altered", (), "the target changed its key"))
            if len(found) == 1 and _stands(visit, change, source, found[0], entries, remember) and change.surveyed:
                settled.append((source.locator, source.fingerprint, found[0].locator, found[0].fingerprint))
            else:
                plan.postpone(key, source if change.surveyed else None)
        plan.settle(settled)
        if remember:
            plan.remember.add(remember, len(remember))
        return entries

    return await paced(len(sources), compare)


def _stands(
    visit: Visit, change: Change, source: Node, target: Node, entries: list[Entry], remember: dict[str, str]
) -> bool:
    """Whether a record that was just written needs nothing more."""
    layout = visit.layout
    if not layout.protects and not change.remembered and identical(layout.root, source, target):
        return True
    earlier = Remembered.read(change.remembered).protected
    try:
        merge = Merge(visit.words, earlier).record(layout.root, source, target)
    except ConflictError:
        return False
    if merge.edits:
        # What is left may be somebody's edit since we read the record. If so it is gone after the next write.
        wanted = {(field.field, field.new) for field in change.fields}
        ours = all((field.field, field.new) in wanted for field in merge.fields)
        if not layout.alters or not ours:
            return False
        entries.append(Entry(change.name, "altered", merge.fields, "the target stored other values than were written"))
    later = Remembered(merge.later, digest(merge.fields) if merge.edits else None).text()
    if later != (change.remembered or "{}"):
        remember[change.name] = later
    return True


def _with_ids(visit: Visit, level: Level, node: Node) -> Node:
    """A source row with the IDs that its new codes were given. One that was not written has none yet."""
    values = node.values
    if NewCode in map(type, values):
        values = tuple(visit.codes[f].known(v) if type(v) is NewCode else v for f, v in zip(level.fields, values))
    children = tuple([_with_ids(visit, child, n) for n in nodes] for child, nodes in zip(level.children, node.children))
    return Node(values, children, *node[2:])
