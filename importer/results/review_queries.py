"""Runs an import's review queries, which find the records in the target that a person should look at."""

from collections.abc import Mapping

from importer.context import SyncContext
from importer.databases.catalog import Column
from importer.databases.selection import Expression, Selection
from importer.errors import DatabaseError, DefinitionError, UnavailableError
from importer.problems import Problem

_REASON = Column("reason", "text")


async def find(context: SyncContext, queries: Mapping[str, str]) -> list[Problem]:
    found = []
    for name, query in queries.items():
        try:
            found += await _find(context, name, query)
        except UnavailableError:
            raise
        except DatabaseError as error:
            names = ", ".join(column.name for column in context.bound.root.columns(context.bound.root.key))
            raise DefinitionError(f"review.{name} has to give {names} and reason, and failed: {error}") from None
    return found


async def _find(context: SyncContext, name: str, query: str) -> list[Problem]:
    bound, dialect, root = context.bound, context.target.dialect, context.bound.root
    columns = dict(zip([*bound.key_names, "reason"], [*root.columns(root.key), _REASON]))
    with_items, table = dialect.nest(query, "q")
    exprs = tuple(Expression(f"q.{dialect.name(column.name)}", column.type or None) for column in columns.values())
    rows = (
        await context.target.read(Selection((), (), exprs, table, with_items=tuple(with_items)), columns)
    ).drop_nulls(bound.key_names)
    keys = context.formatter.keys(root, rows[bound.key_names].get_columns())
    terms_of, campuses = (
        context.formatter.values(root, p, rows[bound.key_names[root.key.index(p)]])
        if p in root.key
        else [None] * len(rows)
        for p in (bound.term, bound.campus)
    )
    reasons: dict[tuple[str, str | None, str | None], set[str]] = {}
    for key, term, campus, reason in zip(keys, terms_of, campuses, rows["reason"]):
        reasons.setdefault((key, term, campus), set()).add(reason or name)
    owner = context.connector.neighbours.name
    return [
        Problem("review", *record, "; ".join(sorted(why)), cause=name, owner=owner) for record, why in reasons.items()
    ]
