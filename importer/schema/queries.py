"""Builds the selections of both sides: for each level, its rows with the key of their record."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from importer.databases.dialect import Dialect
from importer.databases.selection import Expression, Selection, is_met
from importer.definition import Scope
from importer.errors import DefinitionError
from importer.schema.bound import BoundImport, Level, SourceColumns
from importer.schema.scope import scoped

_MOST_LISTED_FOR_DIRECT = 1_000
"""Past this many keys, a pass over a child's table is quicker than its index."""


class Query(NamedTuple):
    """A level's selection in the source."""

    level: Level
    selection: Selection
    named: Mapping[str, Expression]
    """The columns of the user's query that are read, by lower-case name."""
    up: Sequence[Expression]
    """What ties a row to its parent, beyond their record's key."""
    down: Mapping[int, Sequence[Expression]]
    """By a child's number: the columns of this level's rows that the child's `up` is matched with."""


class _Rows(NamedTuple):
    """Where a level's rows come from."""

    tables: str
    conditions: Sequence[str]
    with_items: Sequence[str]
    key: Sequence[Expression]
    up: Sequence[Expression] = ()


def _unique(*exprs: Iterable[Expression]) -> tuple[Expression, ...]:
    return tuple(dict.fromkeys(expr for some in exprs for expr in some))


def can_list(child: Level, keys: int, is_checked: bool) -> bool:
    """Whether a direct child's own columns are to be searched for so many records' keys."""
    # Where joins may be loose, only the parents' own columns are sure to find all their children.
    return not child.trim and (is_checked if child.presumed else keys <= _MOST_LISTED_FOR_DIRECT)


class SourceQueries:
    """Selects from the user's queries."""

    def __init__(
        self,
        bound: BoundImport,
        dialect: Dialect,
        scope: Scope,
        since: datetime | None = None,
        *,
        detecting: bool = False,
    ) -> None:
        """`since` fills in the top query's `:since`.

        With `detecting`, only the watched levels are selected, and the differencer's query stands in for the top one.
        """
        self._bound = bound
        self._dialect = dialect
        self._scope = scope
        self._since = since
        self._detecting = detecting
        root = bound.root
        query, self.columns = (detecting and bound.detection_query) or (root.mapping.query, root.source)
        self._top = dialect.nest(scoped(query, dialect, scope, since), "q0")
        self._key_inputs = root.inputs(root.key)

    def has(self, name: str) -> bool:
        return name.lower() in self.columns

    def expr(self, name: str) -> Expression:
        """One of the top query's columns."""
        return self.column(self._bound.root, name.lower())

    def column(self, level: Level, name: str) -> Expression:
        """One of the columns of a level's query, by its name in lower case."""
        exact, type = self._columns_of(level)[name]
        return Expression(f"q{level.number}.{self._dialect.name(exact)}", type)

    def _columns_of(self, level: Level) -> SourceColumns:
        return level.source if level.parent else self.columns

    def _plain(self, level: Level, expr: Expression) -> Expression:
        """A column as the level's joins and filters compare it, which is without padding if the level is trimmed."""
        return Expression(self._dialect.trimmed(*expr), expr.type) if level.trim else expr

    def _exact(self, level: Level, name: str) -> Expression:
        """A column as it is imported. It is not cast to another type if the target's columns have its own."""
        expr = self.column(level, name)
        exact = Expression(*self._dialect.exact(*expr))
        same = {field.column.type for field in level.fields if name in field.inputs} == {expr.type}
        return expr if same and exact.type != expr.type else exact

    def _key_expr(self, name: str) -> Expression:
        """A key column in a form that prints exactly, so that two different keys never read the same.

        Its type is never changed, since a child's rows have to give the same key.
        """
        expr = self.expr(name)
        exact = Expression(*self._dialect.exact(*expr))
        return exact if exact.type == expr.type else expr

    def _scope_filter(self, level: Level, position: int | None, codes: Sequence[str] | None) -> list[str]:
        if not codes or position is None:
            return []
        [name] = self._bound.root.fields[position].inputs
        if not self.has(name):
            raise DefinitionError(f"the differencer's query needs the column {name}, which the job filters")
        expr, padded = self.column(level, name), any(above.trim for above in level.lineage)
        return [self._dialect.among_trimmed(*expr, codes) if padded else self._dialect.among(expr.sql, codes)]

    def _top_rows(self, *conditions: str) -> _Rows:
        bound, root = self._bound, self._bound.root
        filters = [*conditions, *self._scope_filter(root, bound.term, self._scope.terms)]
        filters += self._scope_filter(root, bound.campus, self._scope.campuses)
        key = [self._key_expr(name) for name in self._key_inputs]
        if any(child.direct for child in root.children):
            key = [self._plain(root, expr) for expr in key]
        return _Rows(self._top[1], filters, self._top[0], key)

    def build(
        self, *conditions: str, listed: Mapping[str, Sequence[str]] | None = None, is_checked: bool = False
    ) -> list[Query]:
        """A query for each level, parents first, for the records in scope that meet the conditions.

        `listed` has values of the key's columns. It lets an index be used, and may let other records through too.
        `is_checked` says that a scan has just found all the join columns' values to be as they are presumed.
        """
        bound, listed = self._bound, listed or {}
        top = self._top_rows(*conditions, *(self._dialect.among(self.expr(n).sql, some) for n, some in listed.items()))
        queries = {0: self._query(bound.root, top)}
        rows = {0: top}
        for level in (bound.watched if self._detecting else bound.levels)[1:]:
            assert level.parent
            if level.direct:
                own = listed if can_list(level, max(map(len, listed.values()), default=0), is_checked) else {}
                narrows = conditions or self._since or (listed and level.presumed)
                rows[level.number] = self._direct(level, top if narrows else None, own)
            else:
                rows[level.number] = self._joined(level, level.parent, rows[level.parent.number])
            queries[level.number] = self._query(level, rows[level.number])
        return list(queries.values())

    def carries_the_term(self, level: Level) -> bool:
        """Whether the term is among the join columns of a child and of all above it, so that it can filter them."""
        root, position = self._bound.root, self._bound.term
        return position is not None and all({*root.inputs([position])} <= {*at.join} for at in level.lineage[1:])

    def _in_the_terms(self, child: Level) -> list[str]:
        return self._scope_filter(child, self._bound.term, self._scope.terms) if self.carries_the_term(child) else []

    def _alone(self, level: Level) -> _Rows:
        if not level.parent:
            return self._top_rows()
        hoisted, table = self._nested(level)
        return _Rows(table, self._in_the_terms(level), hoisted, ())

    def joining(self, levels: Sequence[Level], names: Sequence[str] = ()) -> Selection:
        """Some columns of the last level's rows that join to those of the levels before it, parents first.

        The first level's rows need have no parent themselves, and only the scope filters them.
        """
        rows = self._alone(levels[0])
        for parent, level in pairwise(levels):
            rows = self._joined(level, parent, rows)
        columns = tuple(self.column(levels[-1], name) for name in names)
        return Selection((), (), columns, rows.tables, tuple(rows.conditions), tuple(rows.with_items))

    def _ties(self, child: Level) -> list[str]:
        """The join columns that are needed, beside the record's key, to find a row's parent."""
        known = self._key_inputs if child.direct or child.parent is self._bound.root else ()
        return [name for name in child.join if name not in known]

    def _query(self, level: Level, rows: _Rows) -> Query:
        children = [child for child in level.children if child.watched or not self._detecting]
        extras = [name for lookup in level.mapping.lookups.values() for name in lookup.copied]
        extras += level.copied.values()
        available = self._columns_of(level)
        named = {name: self._exact(level, name) for name in level.inputs(level.imported) if name in available}
        unwritten = {}
        if self._bound.label and not level.parent:
            unwritten = {name: self._exact(level, name) for name in available if name not in named}
        down = {child.number: [self.column(level, name) for name in self._ties(child)] for child in children}
        down |= {
            child.number: [self._plain(child, expr) for expr in down[child.number]]
            for child in children
            if child.direct
        }
        compared = [named[name] for name in level.inputs(sorted(level.compared & {*level.imported})) if name in named]
        # A change in one of these writes nothing, but the record has to be read again for its label.
        compared += [] if self._bound.detection_query else unwritten.values()
        named |= unwritten | {name: self._exact(level, name) for name in extras if name in available}
        hashed = _unique(
            rows.key if level.parent else (), rows.up, compared, *(down[c.number] for c in children if c.watched)
        )
        columns = _unique(named.values(), rows.up, *down.values())
        selection = Selection(
            tuple(rows.key),
            hashed if level.watched else (),
            columns,
            rows.tables,
            tuple(rows.conditions),
            tuple(rows.with_items),
            counted=bool(level.parent and level.children),
            joined_here=self._joined_here(level),
            untrimmed=() if level.parent else tuple(map(self._key_expr, self._key_inputs)),
        )
        return Query(level, selection, named, rows.up, down)

    def _joined_here(self, level: Level) -> tuple[tuple[Expression, str], ...]:
        found = {}
        for child in (level, *level.children):
            for name, type in child.presumed.items():
                plain = self._plain(child, expr := self.column(level, name))
                found[plain] = type if plain == expr else "text"
        return tuple(found.items())

    def _nested(self, child: Level) -> tuple[list[str], str]:
        return self._dialect.nest(scoped(child.mapping.query, self._dialect, self._scope), f"q{child.number}")

    def _direct(self, child: Level, narrowed: _Rows | None, listed: Mapping[str, Sequence[str]]) -> _Rows:
        """A child's rows by themselves. Those with no parent come too, and are dropped later."""
        hoisted, table = self._nested(child)
        key = [self._plain(child, self.column(child, name)) for name in self._key_inputs]
        conditions = self._in_the_terms(child)
        if listed:
            conditions += [self._dialect.among(self.column(child, name).sql, values) for name, values in listed.items()]
        elif narrowed:
            parents = Selection((), (), (), narrowed.tables, tuple(narrowed.conditions)).sql(
                [t.sql for t in narrowed.key]
            )
            conditions.append(f"({', '.join(expr.sql for expr in key)}) IN ({parents})")
            hoisted = [*narrowed.with_items, *hoisted]
        return _Rows(
            table, conditions, hoisted, key, [self._plain(child, self.column(child, n)) for n in self._ties(child)]
        )

    def _joined(self, child: Level, parent: Level, above: _Rows) -> _Rows:
        """A child's rows joined to their parents in the source, so that scope and keys apply to it as to them."""
        theirs = {name: self.column(parent, name) for name in child.join}
        alias = f"p{child.number}"
        # What is compared is picked as a column of its own, since an engine can index only a column.
        picked = _unique(above.key, theirs.values(), (self._plain(child, expr) for expr in theirs.values()))
        passed = {expr: Expression(f"{alias}.c{n}", expr.type) for n, expr in enumerate(picked)}
        picks = ", ".join(f"{expr.sql} c{n}" for n, expr in enumerate(picked))
        where = f" WHERE {' AND '.join(above.conditions)}" if above.conditions else ""
        same = " AND ".join(
            f"{self._plain(child, self.column(child, name)).sql} = {passed[self._plain(child, expr)].sql}"
            for name, expr in theirs.items()
        )
        hoisted, table = self._nested(child)
        parents = self._dialect.to_join(f"SELECT DISTINCT {picks} FROM {above.tables}{where}")
        return _Rows(
            f"{table} JOIN ({parents}) {alias} ON {same}",
            self._in_the_terms(child),  # The join implies this, but an index cannot serve a join of trimmed columns.
            [*above.with_items, *hoisted],
            [passed[expr] for expr in above.key],
            [passed[theirs[name]] for name in self._ties(child)],
        )


OWNED = Expression("t0.differ_owned", "integer")
"""1 if a top row meets `target_where`, and otherwise 0."""


class TargetQueries:
    """Selects from the target's tables. A level's table is `t` and its number."""

    def __init__(self, bound: BoundImport, dialect: Dialect) -> None:
        self._root = bound.root
        self._dialect = dialect

    def exprs(self, level: Level, positions: Iterable[int]) -> tuple[Expression, ...]:
        return tuple(
            Expression(f"t{level.number}.{self._dialect.name(c.name)}", c.type) for c in level.columns(positions)
        )

    def _table(self, level: Level) -> str:
        where, alias = level.mapping.target_where, f"t{level.number}"
        if not (where or level.derived):
            return f"{level.table.sql} {alias}"
        derived, tables = {}, level.table.sql
        for position, sql in level.derived.items():
            derived[position], joined = self._dialect.once(self._dialect.as_text(f"({sql}\n)"), f"differ_{position}")
            tables += joined
        quoted = (self._dialect.name(column.name) for column in level.stored)
        names = ", ".join(dict.fromkeys(f"{derived.get(at, name)} AS {name}" for at, name in enumerate(quoted)))
        if level is self._root:
            owned = f", {is_met(where)} AS differ_owned" if where else ""
            return f"(SELECT {names}{owned} FROM {tables}) {alias}"
        return f"(SELECT {names} FROM {level.table.sql} WHERE {where}\n) {alias}"

    def _linked(self, level: Level, parent: Level) -> str:
        pairs = zip(self.exprs(level, level.link), self.exprs(parent, level.parent_link))
        return f"JOIN {self._table(level)} ON {' AND '.join(f'{ours.sql} = {theirs.sql}' for ours, theirs in pairs)}"

    def rows(self, level: Level, positions: Iterable[int]) -> Selection:
        """Some columns of a level's table, with no join and no condition on the top table."""
        return Selection((), (), self.exprs(level, positions), self._table(level))

    def with_parents(self, level: Level, parent: Level) -> str:
        """A child's table joined to its parent's."""
        return f"{self._table(parent)} {self._linked(level, parent)}"

    def hashes(self, level: Level) -> Selection:
        """The hashes of a level's rows, joined up to their record's key."""
        tables = (
            f"{self.hashes(level.parent).tables} {self._linked(level, level.parent)}"
            if level.parent
            else self._table(level)
        )
        alone = self._table(level) if all(map(_has_one_parent, level.lineage[1:])) else None
        return Selection(
            self.exprs(self._root, self._root.key), self.exprs(level, level.hashed), (), tables, alone=alone
        )


def _has_one_parent(child: Level) -> bool:
    """Whether each of a child's rows is sure to join to one row of the table above."""
    parent, link = child.parent, child.columns(child.link)
    assert parent
    theirs = [column.name for column in parent.columns(child.parent_link)]
    pairs = set(zip((column.name for column in link), theirs))
    keys = (key for key in child.table.foreign_keys if key.table == parent.table.sql)
    return (
        any(set(zip(key.columns, key.referred)) == pairs for key in keys)
        and frozenset(theirs) in parent.table.unique
        and not (any(column.nullable for column in link) or (parent.parent and parent.mapping.target_where))
    )
