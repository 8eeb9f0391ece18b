"""One run's access to both databases: the target's lock, then the source's snapshot, and the import fitted to both."""

from collections.abc import AsyncIterator, Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from importer import keys
from importer.concurrency import together
from importer.databases.contract import Database, Reader, Row
from importer.databases.target import Target, TargetTransaction
from importer.definition import Import, Scope
from importer.errors import DatabaseError, DefinitionError, UnavailableError
from importer.memory import Hold, Memory
from importer.read.convert import Converter
from importer.read.lookups import Codes
from importer.read.source import Source
from importer.read.target import TargetReader
from importer.records import Formatter
from importer.schema.bind import Described, fit, mappings
from importer.schema.bound import BoundImport, Field
from importer.schema.scope import scoped


@dataclass
class SyncContext:
    layout: BoundImport
    scope: Scope
    codes: Mapping[Field, Codes]
    source: Source
    stored: TargetReader
    words: Formatter
    memory: Memory
    table: str
    """What the memory calls the target table."""
    began: datetime
    refitted: bool
    """Whether a schema or a lookup changed since the last visit, so that no earlier comparison stands."""
    snapshot: AsyncExitStack
    """Closing it lets go of the source."""

    _holds: Mapping[str, Hold] | None = None

    async def holds(self) -> Mapping[str, Hold]:
        """The table's holds, read once."""
        if self._holds is None:
            self._holds = await self.memory.holds(self.table)
        return self._holds

    async def earlier(self, names: Collection[str]) -> Mapping[str, str]:
        return await self.memory.earlier(self.table, names) if names else {}

    async def keys(self, typed: Iterable[str]) -> list[Row]:
        """Keys that a person typed, as the target would hold them."""
        root = self.layout.root
        assert isinstance(root.mapping, Import)
        given = [keys.parts(root.mapping, text) for text in typed]
        columns: dict[str | int, Sequence[Any]] = {name: [key[name] for key in given] for name in root.inputs(root.key)}
        for field in (root.fields[position] for position in root.key if root.stored[position].kind == "bytes"):
            with suppress(ValueError):
                columns[field.inputs[0]] = list(map(bytes.fromhex, columns[field.inputs[0]]))
        converter = Converter(self.codes)
        return list(zip(*await converter.stored(self.stored.workspace, root, root.key, columns, range(len(given)))))


class Visitor:
    """Makes visits, and keeps the layout and the lookups from one to the next."""

    def __init__(
        self,
        definition: Import,
        source: Database,
        target: Database,
        scope: Scope,
        memory: Memory,
        compare: Sequence[str],
        query: str | None,
    ) -> None:
        if not isinstance(target, Target):
            raise DefinitionError(f"{target.name} cannot be a target; targets are PostgreSQL and SQLite")
        self._definition = definition
        self._source = source
        self._target = target
        self._scope = scope
        self._memory = memory
        self._compare = compare
        self._query = query
        self._mappings = list(mappings(definition))
        self._fitted: tuple[Hashable, BoundImport, dict[Field, Codes]] | None = None
        self.table = target.address(definition.table)

    @asynccontextmanager
    async def visit(self, *, write: bool) -> AsyncIterator[SyncContext]:
        """Writers lock before they read, so that no older reading of the source can be written over a newer one."""
        tables = [mapping.table for mapping in self._mappings]
        async with self._target.workspace(tables if write else []) as workspace, AsyncExitStack() as snapshot:
            began = datetime.now(UTC)
            reader = await snapshot.enter_async_context(self._source.snapshot())
            lookups = [lookup.table for at in self._mappings for lookup in at.lookups.values() if lookup.table]
            described, schema = await together(self._describe(reader), workspace.schema_version([*tables, *lookups]))
            version = (tuple(map(tuple, described)), schema)
            refitted = not self._fitted or self._fitted[0] != version
            if refitted or not self._fitted:
                self._fitted = (version, *await self._fit(workspace, described))
            fitted, self._fitted = self._fitted, None  # until the caller has heard of any change
            _, layout, codes = fitted
            for lookup in codes.values():
                refitted |= await lookup.refresh(workspace)
            self._fitted = fitted
            yield SyncContext(
                layout,
                self._scope,
                codes,
                Source(reader, self._source.dialect, layout, self._scope, codes, workspace),
                TargetReader(workspace, self._target.dialect, layout, self._scope, codes),
                Formatter(layout.root, codes),
                self._memory,
                self.table,
                began,
                refitted,
                snapshot,
            )

    async def _describe(self, reader: Reader) -> list[Described]:
        queries = {f"the query for {mapping.table} ({n})": mapping.query for n, mapping in enumerate(self._mappings)}
        if self._query:
            queries["the differencer's query ()"] = self._query
        described = []
        for name, query in queries.items():
            try:
                described.append(await reader.describe(scoped(query, self._source.dialect, self._scope)))
            except UnavailableError:
                raise
            except (DatabaseError, DefinitionError) as error:
                raise type(error)(f"{name.rpartition(' (')[0]}: {error}") from None
        return described  # type: ignore[return-value]

    async def _fit(
        self, workspace: TargetTransaction, described: Sequence[Described]
    ) -> tuple[BoundImport, dict[Field, Codes]]:
        tables = [await workspace.table(mapping.table) for mapping in self._mappings]
        light = (self._query, described[-1]) if self._query else None
        layout = fit(self._definition, self._scope, described, tables, self._compare, light)
        fields = [field for level in layout.levels for field in level.fields]
        dialect = self._target.dialect
        return layout, {
            field: await Codes.of(field, field.lookup, workspace, dialect) for field in fields if field.lookup
        }
