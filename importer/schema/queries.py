"""Builds the selections of both sides: for each level, its rows joined up to their record's key."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from importer.databases.dialect import Dialect
from importer.databases.selection import Selection, Term
from importer.definition import Scope
from importer.errors import DefinitionError
from importer.schema.bound import BoundImport, Level, SourceColumns
from importer.schema.scope import scoped

PARENT = "parent "
"""Starts the name of a join column as the parent's row has it."""


class Query(NamedTuple):
    """A selection, and where in it each wanted column is: by name for a source, by position for a target."""

    level: Level
    selection: Selection
    places: dict[str | int, int]


def _query(
    level: Level,
    key: Sequence[Term],
    compared: Iterable[Term],
    wanted: dict[str | int, Term],
    tables: str,
    conditions: Sequence[str],
    with_items: Sequence[str] = (),
) -> Query:
    leading = list(dict.fromkeys([*key, *compared]))
    terms = list(dict.fromkeys([*leading, *wanted.values()]))
    selection = Selection(tuple(terms), len(key), len(leading), tables, tuple(conditions), tuple(with_items))
    return Query(level, selection, {name: terms.index(term) for name, term in wanted.items()})


def _tag(level: Level) -> list[Term]:
    """Hashed with a child's rows, or one that moved to a sibling table would leave its record's sum the same."""
    return [Term(str(level.number), "int4")] if level.path else []


class SourceQueries:
    """Selects from the user's queries."""

    def __init__(
        self, layout: BoundImport, dialect: Dialect, scope: Scope, since: datetime | None = None, *, light: bool = False
    ) -> None:
        """`since` fills in the top query's `:since`. With `light`, the differencer's query stands in for that one."""
        self._layout = layout
        self._dialect = dialect
        self._scope = scope
        root = layout.root
        query, self._columns = layout.light if light and layout.light else (root.mapping.query, root.source)
        self._top = dialect.nest(scoped(query, dialect, scope, since), "q0")
        self._light = light

    def has(self, name: str) -> bool:
        return name.lower() in self._columns

    def term(self, name: str) -> Term:
        """One of the top query's columns."""
        return self._term(self._layout.root, self._columns, name.lower())

    def _term(self, level: Level, columns: SourceColumns, name: str) -> Term:
        exact, type = columns[name]
        return Term(f"q{level.number}.{self._dialect.name(exact)}", type)

    def _plain(self, level: Level, term: Term) -> str:
        return self._dialect.trimmed(*term) if level.trim else term.sql

    def build(self, *conditions: str) -> list[Query]:
        """A query for each level, parents first, for the records in scope that meet the conditions."""
        layout, root = self._layout, self._layout.root
        filters = list(conditions)
        for codes, position in ((self._scope.terms, layout.term), (self._scope.campuses, layout.campus)):
            if codes and position is not None:
                [name] = root.fields[position].inputs
                if not self.has(name):
                    raise DefinitionError(f"the differencer's query needs the column {name}, which the job filters")
                filters.append(self._dialect.among(self._plain(root, self.term(name)), codes))
        key = [self.term(name) for name in root.inputs(root.key)]
        return self._descend(root, self._columns, key, {}, self._top[1], filters, self._top[0])

    def _descend(
        self,
        level: Level,
        columns: SourceColumns,
        key: list[Term],
        parent: dict[str | int, Term],
        tables: str,
        conditions: list[str],
        with_items: list[str],
    ) -> list[Query]:
        children = [child for child in level.children if child.watched or not self._light]
        compared = [*level.inputs(tuple(sorted(p for p in level.compared if p < len(level.fields))))]
        compared += [name for child in children if child.watched for name in child.join]
        extras = [name.lower() for lookup in level.mapping.lookups.values() for name in lookup.extras.values()]
        names = [*level.inputs(tuple(range(len(level.fields)))), *extras, *(n for c in children for n in c.join)]
        own: dict[str | int, Term] = {name: self._term(level, columns, name) for name in names if name in columns}
        hashed = [*_tag(level), *parent.values(), *(own[name] for name in compared if name in own)]
        queries = [_query(level, key, hashed, parent | own, tables, conditions, with_items)]
        for child in children:
            # Each child is joined to its parents in the source, so that scope and keys apply to it as they do to them.
            shared = list(dict.fromkeys([*key, *(own[name] for name in child.join)]))
            alias = f"p{child.number}"
            passed = {term: Term(f"{alias}.c{n}", term.type) for n, term in enumerate(shared)}
            where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
            picks = [f"{term.sql} c{n}" for n, term in enumerate(shared)]
            ties = {name: passed[own[name]].sql for name in child.join}
            for n, name in enumerate(child.join):
                if (plain := self._plain(child, own[name])) != own[name].sql:  # an engine can index only a column
                    picks.append(f"{plain} j{n}")
                    ties[name] = f"{alias}.j{n}"
            hoisted, nested = self._dialect.nest(
                scoped(child.mapping.query, self._dialect, self._scope), f"q{child.number}"
            )
            same = " AND ".join(
                f"{self._plain(child, self._term(child, child.source, name))} = {ties[name]}" for name in child.join
            )
            queries += self._descend(
                child,
                child.source,
                [passed[term] for term in key],
                {PARENT + name: passed[own[name]] for name in child.join},
                f"{nested} JOIN (SELECT DISTINCT {', '.join(picks)} FROM {tables}{where}) {alias} ON {same}",
                [],
                [*with_items, *hoisted],
            )
        return queries


OWNED = "owned"
"""The place of the top table's `target_where` as a value."""


def target_queries(layout: BoundImport, dialect: Dialect) -> list[Query]:
    """A query for each level, with no condition on the top table, which is `t0`."""
    root = layout.root

    def term(level: Level, position: int) -> Term:
        column = level.stored[position]
        return Term(f"t{level.number}.{dialect.name(column.name)}", column.type)

    def table(level: Level) -> str:
        where, alias = level.mapping.target_where, f"t{level.number}"
        if not where:
            return f"{level.table.sql} {alias}"
        names = ", ".join(f"{name} AS {name}" for name in (dialect.name(column.name) for column in level.stored))
        if level is root:
            return f"(SELECT {names}, ({where}\n) IS TRUE AS differ_owned FROM {level.table.sql}) {alias}"
        return f"(SELECT {names} FROM {level.table.sql} WHERE {where}\n) {alias}"

    def descend(level: Level, parent: Level, tables: str) -> list[Query]:
        wanted: dict[str | int, Term] = {position: term(level, position) for position in range(len(level.stored))}
        wanted |= {f"{PARENT}{n}": term(parent, position) for n, position in enumerate(level.parent_link)}
        if level is root and root.mapping.target_where:
            wanted[OWNED] = Term("t0.differ_owned", "bool")
        links = [
            *level.link,
            *(position for child in level.children if child.watched for position in child.parent_link),
        ]
        hashed = [*_tag(level), *(wanted[position] for position in (*sorted(level.compared), *links))]
        queries = [_query(level, [term(root, position) for position in root.key], hashed, wanted, tables, ())]
        for child in level.children:
            pairs = zip(child.link, child.parent_link)
            same = " AND ".join(f"{term(child, ours).sql} = {term(level, theirs).sql}" for ours, theirs in pairs)
            queries += descend(child, level, f"{tables} JOIN {table(child)} ON {same}")
        return queries

    return descend(root, root, table(root))
