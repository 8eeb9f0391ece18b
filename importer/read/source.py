"""Reads records from the source, within one snapshot."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Mapping, Sequence
from contextlib import aclosing
from datetime import datetime
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from importer.concurrency import paced
from importer.databases.contract import Reader, Row
from importer.databases.conversion import Bad
from importer.databases.dialect import Dialect
from importer.databases.fingerprints import MOST_LISTED, Batch, Numbers
from importer.databases.selection import Selection
from importer.databases.target import TargetTransaction
from importer.definition import Scope
from importer.read.convert import Converter
from importer.read.lookups import Codes
from importer.records import Node, Rows, assemble
from importer.schema.bound import BoundImport, Field
from importer.schema.queries import PARENT, Query, SourceQueries
from importer.spool import Spool

# For a key column's type, in the source's words or in Python's, the kind of target column that spells it the same.
_KINDS: dict[object, str] = {
    **dict.fromkeys(("text", "varchar", str), "text"),
    **dict.fromkeys(("int2", "int4", "int8", int), "integer"),
}
_LISTABLE = {None, "bpchar", *_KINDS}


class Chunk(NamedTuple):
    """Some whole records."""

    records: list[Node]
    troubled: Collection[int]
    unmatched: Mapping[int, list[str]]


class Source:
    def __init__(
        self,
        reader: Reader,
        dialect: Dialect,
        layout: BoundImport,
        scope: Scope,
        codes: Mapping[Field, Codes],
        workspace: TargetTransaction,
    ) -> None:
        self.reader = reader
        self.dialect = dialect
        self.layout = layout
        self.scope = scope
        self.fingerprints = reader.fingerprints()
        self.queries = SourceQueries(layout, dialect, scope)
        self._codes = codes
        self._workspace = workspace

    def light(self, since: datetime | None = None) -> SourceQueries:
        """The queries that surveys use: of the watched levels, and the differencer's own if it has one."""
        return SourceQueries(self.layout, self.dialect, self.scope, since, light=True)

    def surveyed(self) -> list[Selection]:
        """What a full survey fingerprints."""
        return [query.selection for query in self.light().build()]

    async def records(
        self,
        locators: Numbers | None,
        keys: Mapping[int, Row],
        conditions: Sequence[str] = (),
        queries: SourceQueries | None = None,
    ) -> AsyncGenerator[Chunk, None]:
        """The records with these locators, or all. `keys` has what is known of their keys in the source."""
        if locators is not None and not len(locators):
            return
        queries = queries or self.queries
        if (
            locators is not None
            and len(locators) <= len(keys) <= MOST_LISTED
            and all(n in keys for n in locators.tolist())
        ):
            names = self.layout.root.inputs(self.layout.root.key)
            listed = (self._listing(queries, *column) for column in zip(names, zip(*keys.values())))
            conditions = [*conditions, *filter(None, listed)]
        top, *below = built = queries.build(*conditions)
        async with aclosing(self.fingerprints.rows(top.selection, locators)) as stream:
            if not below:
                async for batch in stream:
                    yield await self._chunk(built, [batch])
                return
            spool, parts = await self._gather(stream, below, locators)
        for part in range(parts):
            found = list(spool.part(part))
            levels = [([batch for n, batch in found if n == q.level.number], len(q.selection.terms)) for q in built]
            yield await self._chunk(built, [Batch.joined(*level) for level in levels])

    def _listing(self, queries: SourceQueries, name: str, values: Sequence[Any]) -> str | None:
        """A condition that lets through at least these values of a key column, if they are of a kind that is safe."""
        if (
            {*map(type, values)} <= {int, str}
            and queries.term(name).type in _LISTABLE
            and "\0" not in "".join(map(str, values))
        ):
            return self.dialect.among(queries.term(name).sql, [str(value) for value in dict.fromkeys(values)])
        return None

    async def _gather(
        self, parents: AsyncGenerator[Batch, None], below: Sequence[Query], locators: Numbers | None
    ) -> tuple[Spool[tuple[int, Batch]], int]:
        """Read each level once, and sort its rows into parts that each hold whole records."""
        spool: Spool[tuple[int, Batch]] = Spool()
        seen: list[Numbers] = []
        async for batch in parents:
            spool.add((0, batch), len(batch.locators), len(seen))
            seen.append(np.array(batch.locators, np.int64))
        if not seen:
            return spool, 0
        known, first = np.unique(np.concatenate(seen), return_index=True)
        part_of = np.repeat(np.arange(len(seen)), list(map(len, seen)))[first]
        for query in below:
            async with aclosing(self.fingerprints.rows(query.selection, locators)) as stream:
                async for batch in stream:
                    parts = part_of.take(np.searchsorted(known, batch.locators), mode="clip")
                    for part in np.unique(parts).tolist():
                        some = batch.take(np.flatnonzero(parts == part).tolist())
                        spool.add((query.level.number, some), len(some.locators), part)
                    await asyncio.sleep(0)
        return spool, len(seen)

    async def _chunk(self, queries: Sequence[Query], batches: Sequence[Batch]) -> Chunk:
        converter = Converter(self._codes)
        rows = []
        for (level, _, places), batch in zip(queries, batches):
            columns = {name: batch.columns[place] for name, place in places.items()}
            values = await self.fields(converter, queries[level.number], batch, range(len(level.fields)))
            down = [[columns[name] for name in child.join] for child in level.children]
            rows.append(Rows(batch, values, [columns[PARENT + name] for name in level.join], down))
        tags = zip(*batches[0].columns[: queries[0].selection.key_width])
        size = sum(len(batch.locators) for batch in batches)
        return Chunk(await paced(size, assemble, self.layout.root, rows, tags), converter.troubled, converter.unmatched)

    async def fields(
        self, converter: Converter, query: Query, batch: Batch, positions: Sequence[int]
    ) -> list[Sequence[Any]]:
        """Some of a batch's fields, converted."""
        level = query.level
        columns = {name: batch.columns[place] for name, place in query.places.items() if place < len(batch.columns)}
        return await converter.stored(self._workspace, level, positions, columns, batch.locators)

    async def keys(
        self, query: Query, locators: Numbers | None = None
    ) -> AsyncGenerator[tuple[Batch, list[Row]], None]:
        """The keys alone of a top query, as the source has them and converted."""
        selection = query.selection.only(query.selection.key_width)
        async with aclosing(self.fingerprints.rows(selection, locators)) as stream:
            async for batch in stream:
                yield batch, list(zip(*await self.fields(Converter(self._codes), query, batch, query.level.key)))

    async def find(self, wanted: Collection[Row], scope: Scope) -> AsyncGenerator[Chunk, None]:
        """The records whose converted keys are these.

        The source may spell a key otherwise than the target, as '007' for 7, so a column narrows the search only
        where that cannot be.
        """
        queries, root = SourceQueries(self.layout, self.dialect, scope), self.layout.root
        conditions = []
        for position, values in zip(root.key, zip(*wanted) if len(wanted) <= MOST_LISTED else ()):
            field = root.fields[position]
            term = queries.term(field.inputs[0])
            held = _KINDS.get(term.type or self.fingerprints.key_types.get(term.sql))
            same = held == field.column.kind and not (
                field.lookup or field.column.opaque or (root.trim and held == "text")
            )
            if same and (listed := self._listing(queries, field.inputs[0], values)):
                conditions.append(listed)
        found: dict[int, Row] = {}
        async with aclosing(self.keys(queries.build(*conditions)[0])) as stream:
            async for batch, converted in stream:
                keep = [key in wanted for key in converted]
                found.update(compress(zip(batch.locators, zip(*batch.columns)), keep))
        async with aclosing(self.records(np.fromiter(found, np.int64), found, (), queries)) as chunks:
            async for chunk in chunks:
                yield chunk


def first_problem(layout: BoundImport, record: Node) -> str | None:
    """Why a record cannot be written, if one of its values is bad."""
    for level, node in record.walk(layout.root):
        for field, value in zip(level.fields, node.values):
            if type(value) is Bad:
                return f"{field.name}: {value.reason}"
    return None
