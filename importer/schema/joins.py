"""Finds the children whose source rows can be read and hashed by themselves, which is several times quicker."""

from importer.databases.dialect import Dialect
from importer.databases.scanner import Scanner
from importer.definition import Scope
from importer.schema.bound import BoundImport, Level
from importer.schema.queries import SourceQueries

_MOST_ROWS_A_RECORD = 10
_FEW_ROWS = 10_000


async def choose_direct(bound: BoundImport, scanner: Scanner, dialect: Dialect, scope: Scope) -> None:
    """Mark such children as `direct`."""
    queries, most = SourceQueries(bound, dialect, scope), 0
    for level in bound.levels[1:]:
        assert level.parent
        sides = (queries.joining([each], level.join) for each in (level, level.parent))
        if _holds_the_key(level, bound, scope) and await scanner.joins_by_value(*sides):
            most = most or int(await scanner.estimate(queries.joining([bound.root]))) * _MOST_ROWS_A_RECORD + _FEW_ROWS
            # A child's query may rely on the join to leave out all other terms. Read alone, it would be far too large.
            level.direct = await scanner.estimate(queries.joining([level]), most + 1) <= most
            level.found_by_hash = scanner.finds_by_hash


def _holds_the_key(child: Level, bound: BoundImport, scope: Scope) -> bool:
    root, parent = bound.root, child.parent
    assert parent
    key = set(root.inputs(root.key))
    filtered = root.inputs([bound.term]) if scope.terms and bound.term is not None else ()
    return (
        (parent is root or parent.direct)
        and not bound.detection_query
        and child.trim == root.trim
        and key <= set(child.join)
        and set(filtered) <= key
    )
