"""Finds the children whose source rows can be read and hashed by themselves, which is several times quicker."""

from importer.databases.dialect import Dialect
from importer.databases.scanner import Scanner
from importer.databases.selection import Expression
from importer.definition import Scope
from importer.schema.bound import BoundImport, Level
from importer.schema.queries import SourceQueries

_MOST_ROWS_A_RECORD = 10
_FEW_ROWS = 10_000


async def choose_direct(bound: BoundImport, scanner: Scanner, dialect: Dialect, scope: Scope) -> None:
    """Mark such children as `direct`."""

    async def estimate(level: Level) -> float | None:
        return await scanner.estimate(SourceQueries(bound, dialect, scope).build()[level.number].selection)

    for level in bound.levels[1:]:
        level.direct = _holds_the_key(level, bound, scanner, scope)
        if level.direct:
            # A child's query may rely on the join to leave out all other terms. Read alone, it would be far too large.
            records, rows = await estimate(bound.root), await estimate(level)
            level.direct = (
                records is not None and rows is not None and rows <= records * _MOST_ROWS_A_RECORD + _FEW_ROWS
            )


def _holds_the_key(child: Level, bound: BoundImport, scanner: Scanner, scope: Scope) -> bool:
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
        and all(
            scanner.joins_exactly(Expression(*child.source[name]), Expression(*parent.source[name]))
            for name in child.join
        )
    )
