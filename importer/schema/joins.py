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
    queries = SourceQueries(bound, dialect, scope)
    for level in (level for level in bound.levels[1:] if _holds_the_key(level, bound, scope)):
        assert level.parent
        types = await scanner.joins_by_value(*(queries.joining([each], level.join) for each in (level, level.parent)))
        # Where it is presumed, all the rows are sent here, and those of other campuses would be sent for nothing.
        # That is still quicker than a join of trimmed columns, which no index serves.
        if types is not None and not (types and scope.campuses and not level.trim):
            # A child's query may rely on the join to leave out all other terms. Read alone, it would be far too large.
            records, rows = [await scanner.estimate(queries.joining([each])) for each in (bound.root, level)]
            level.direct = rows <= records * _MOST_ROWS_A_RECORD + _FEW_ROWS
            level.presumed = dict(zip(level.join, types))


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
