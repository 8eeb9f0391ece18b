"""Reads records from the target."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import aclosing
from itertools import chain, repeat

import numpy as np

from importer.concurrency import paced
from importer.databases.contract import Row
from importer.databases.conversion import Bad
from importer.databases.dialect import Dialect
from importer.databases.fingerprints import Batch, Numbers, among
from importer.databases.placeholders import tokens
from importer.databases.selection import Selection
from importer.databases.target import TargetTransaction, Watched, WriteMarker
from importer.definition import Scope
from importer.read.convert import Converter
from importer.read.lookups import Codes, NewCode
from importer.records import Node, Rows, assemble
from importer.schema.bound import BoundImport, Field, Level, select
from importer.schema.queries import OWNED, PARENT, Query, target_queries

_NOT_ROW_LOCAL = re.compile(r"\bselect\b|\bcurrent_|\blocaltime|\b(?!(?:in|and|or|not|coalesce|lower|upper)\b)\w+\s*\(")
_MOST_TERMS_APART = 30


def usable(key: Row) -> bool:
    """Whether the target could hold a row with this key already."""
    return not any(value is None or type(value) in (Bad, NewCode) for value in key)


def _counting(selection: Selection, most: int) -> str:
    return f"(SELECT count(*) FROM ({selection.sql(['1'])} LIMIT {most}) c)"


class TargetReader:
    def __init__(
        self,
        workspace: TargetTransaction,
        dialect: Dialect,
        layout: BoundImport,
        scope: Scope,
        codes: Mapping[Field, Codes],
    ) -> None:
        self.workspace = workspace
        self.fingerprints = workspace.fingerprints()
        self._dialect = dialect
        self._layout = layout
        self._scope = scope
        self._codes = codes
        self._queries = target_queries(layout, dialect)
        self.rescope()

    def rescope(self) -> None:
        """Put the scope into the target's values, which change when a lookup creates a term."""
        root, converter = self._layout.root, Converter(self._codes)
        self._allowed: dict[int, set[object]] = {}
        for codes, position in ((self._scope.terms, self._layout.term), (self._scope.campuses, self._layout.campus)):
            if codes and position is not None:
                values = converter.field(root, position, {root.fields[position].inputs[0]: codes}, [0] * len(codes))
                self._allowed[position] = {value for value in values if usable((value,))}
        self._filters = {position: self._among(position, values) for position, values in self._allowed.items()}
        keyed = [
            f"t0.{self._dialect.name(column.name)} IS NOT NULL" for column in root.columns(root.key) if column.nullable
        ]
        self._in_scope = [*self._filters.values(), *keyed, *(["t0.differ_owned"] if root.mapping.target_where else [])]

    def _among(self, position: int, values: Collection[object]) -> str:
        column = self._layout.root.stored[position]
        return self.workspace.matching("t0", [column], [(value,) for value in sorted(values, key=str)])

    def within(self, values: Row) -> bool:
        """Whether a top row's term and campus are in scope."""
        return all(values[position] in allowed for position, allowed in self._allowed.items())

    def surveyed(self) -> list[Selection]:
        """What a survey fingerprints."""
        return [query.selection.where(*self._in_scope) for query in self._queries if query.level.watched]

    async def witness(self, earlier: WriteMarker | None) -> WriteMarker | None:
        """A witness of the watched tables, unless a row can enter or leave the scope without being written."""
        levels = [level for level in self._layout.levels if level.watched]
        for level in levels:
            code = (t.text for t in tokens(level.mapping.target_where or "", self._dialect) if t.kind != "string")
            if _NOT_ROW_LOCAL.search("".join(code).lower()) or "'now'" in (level.mapping.target_where or ""):
                return None
        # Our writes never move a record to another term, so the counts for the job's terms stay true to them.
        terms = self._filters.get(self._layout.term, "true") if self._layout.term is not None else "true"
        return await self.workspace.witness([Watched(at.table, "true" if at.path else terms) for at in levels], earlier)

    async def knows(self, position: int, code: str) -> bool:
        """Whether the target has a term or a campus, in a lookup table or in any row."""
        root = self._layout.root
        [value] = Converter(self._codes).field(root, position, {root.fields[position].inputs[0]: [code]}, [0])
        if not usable((value,)) or root.fields[position].lookup:
            return usable((value,))
        return await self._count(self._queries[0].selection.where(self._among(position, [value])), 1) > 0

    async def is_empty(self) -> bool:
        return not await self._count(self.surveyed()[0], 1)

    async def records(self, keys: Collection[Row]) -> dict[Row, list[Node]]:
        """The records with these keys, in scope or not. A key has several only where the table allows that."""
        root = self._layout.root
        if not keys:
            return {}
        matching = self.workspace.matching("t0", root.columns(root.key), list(keys))
        batches = [await self._batch(query, matching) for query in self._queries]
        return await paced(sum(len(batch.locators) for batch in batches), self._assemble, batches)

    async def _batch(self, query: Query, condition: str) -> Batch:
        async with aclosing(self.fingerprints.rows(query.selection.where(condition, few=True))) as stream:
            return Batch.joined([batch async for batch in stream], len(query.selection.terms))

    def _assemble(self, batches: Sequence[Batch]) -> dict[Row, list[Node]]:
        rows = []
        for (level, _, places), batch in zip(self._queries, batches):
            values = [batch.columns[places[position]] for position in range(len(level.stored))]
            down = [[values[position] for position in child.parent_link] for child in level.children]
            up = [batch.columns[places[f"{PARENT}{n}"]] for n in range(len(level.link))]
            rows.append(Rows(batch, values, up, down))
        top, places = batches[0], self._queries[0].places
        owned = top.columns[places[OWNED]] if OWNED in places else repeat(True)
        keys = zip(*(rows[0].values[position] for position in self._layout.root.key))
        records: dict[Row, list[Node]] = {}
        for key, node in zip(keys, assemble(self._layout.root, rows, owned)):
            records.setdefault(key, []).append(node)
        return records

    async def keys(self, locators: Numbers) -> list[Row]:
        """The keys of the records in scope that have these locators."""
        known = self.fingerprints.keys(locators) if len(locators) else {}
        rest = locators[~among(locators, np.sort(np.fromiter(known, np.int64)))]
        if not len(rest):
            return list(known.values())
        top = self.surveyed()[0]
        root = self._layout.root
        if [column.kind for column in root.columns(root.key)] == ["integer"]:
            return [(locator,) for locator in rest.tolist()]
        async with aclosing(self.fingerprints.rows(top.only(top.key_width), rest)) as stream:
            return [*known.values(), *chain.from_iterable([zip(*batch.columns) async for batch in stream])]

    async def live(self, level: Level, most: Mapping[object, int]) -> dict[object, int]:
        """For each term, how many of a level's rows in scope are not marked, counting at least as far as `most`."""
        conditions = list(self._in_scope)
        for above in self._layout.levels:
            if above.mark and level in above.walk():
                conditions.append(f"({self._marked(above)}) IS NOT TRUE")
        selection, position = self._queries[level.number].selection.where(*conditions), self._layout.term
        if position is None:
            return {None: await self._count(selection, most[None])}
        if len(most) <= _MOST_TERMS_APART and None not in most:
            counts = [_counting(selection.where(self._among(position, [term])), most[term]) for term in most]
            return dict(zip(most, (await self.workspace.fetch(f"SELECT {', '.join(counts)}"))[0]))
        term = self.fingerprints.readable(*self._queries[0].selection.terms[self._queries[0].places[position]])
        return dict(await self.workspace.fetch(selection.sql([term, "count(*)"]) + " GROUP BY 1"))

    async def _count(self, selection: Selection, most: int) -> int:
        return int((await self.workspace.fetch(f"SELECT {_counting(selection, most)}"))[0][0])

    def _marked(self, level: Level) -> str:
        alias = f"t{level.number}"
        return " AND ".join(
            f"{alias}.{self._dialect.name(level.stored[position].name)} IS NULL"
            if value is None
            else self.workspace.matching(alias, [level.stored[position]], [(value,)])
            for position, value in level.mark.items()
        )

    def key(self, record: Node) -> Row:
        return select(record.values, self._layout.root.key)
