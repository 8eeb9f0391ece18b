"""One run's access to both databases: the target's lock, then the source's snapshot, and the import bound to both."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, Self
from weakref import WeakValueDictionary

import polars as pl

from importer import keys, receipts
from importer.compare.comparer import Comparer
from importer.compare.decisions import Decisions
from importer.compare.guard.cascades import Cascades
from importer.compare.guard.holds import Guard
from importer.compare.guard.referrers import Triggered
from importer.concurrency import together
from importer.databases.contract import Database, Reader
from importer.databases.target import Target
from importer.databases.transaction import TargetTransaction
from importer.definition import Import, Scope
from importer.errors import DatabaseError, DefinitionError, UnavailableError
from importer.memory import Memory
from importer.problems import ALONE, Group, Problems
from importer.read.baselines import Baselines, Correction
from importer.read.formatter import Formatter
from importer.read.lookups import Codes, Expected, refreshed
from importer.read.source import SourceReader
from importer.read.target import TargetReader
from importer.schema.bind import Described, bind
from importer.schema.bound import BoundImport, Field, new, old
from importer.schema.expressions import try_expressions
from importer.schema.joins import choose_direct
from importer.schema.references import relate
from importer.schema.scope import scoped
from importer.tries import EarlierTries
from importer.wording import no_break_hint

_LATEST_BASELINES: WeakValueDictionary[str, Baselines] = WeakValueDictionary()
"""By table, what any job has read last. The others start from that, so that they keep one copy between them."""


@dataclass(frozen=True)
class SyncContext:
    """All that the stages of one run share. It is valid only inside `Connector.open`."""

    connector: "Connector"
    bound: BoundImport
    formatter: Formatter
    source: SourceReader
    target: TargetReader
    cascades: Cascades
    decisions: Decisions
    version: object
    """Is replaced by a new object when a schema or a lookup changes, since earlier comparisons are then out of date."""
    snapshot: AsyncExitStack
    """Closing it lets go of the source."""

    @property
    def scope(self) -> Scope:
        return self.connector.scope

    def with_lookups(self, lookups: Mapping[Field, Codes]) -> Self:
        """The context once rows have been added to lookups."""
        target = TargetReader(self.target.transaction, self.connector.target.dialect, self.bound, self.scope, lookups)
        return replace(self, formatter=Formatter(lookups), target=target)

    def comparer(self, baselines: Baselines) -> Comparer:
        within = {"source": self.target.codes.within(new), "target": self.target.codes.within(old)}
        return Comparer(self.bound, self.formatter, baselines, within, not self.scope.campuses, self.decisions)

    def guard(self, *, full: bool, loading: bool) -> Guard:
        shared = self.connector.neighbours.shared
        return Guard(self.bound, self.formatter, self.decisions, shared, full=full, loading=loading)

    async def keys(self, typed: Iterable[str]) -> pl.DataFrame:
        """Keys that a person typed, as the target would hold them."""
        root = self.bound.root
        columns: dict[str, Sequence[Any]] = {**keys.by_column(self.connector.definition, typed)}
        for name in root.inputs(position for position in root.key if root.stored[position].kind == "bytes"):
            with suppress(ValueError):
                columns[name] = list(map(bytes.fromhex, columns[name]))
        return (await self.source.typed_keys(columns)).unique(maintain_order=True)


@dataclass(frozen=True)
class _Binding:
    columns: Hashable
    """The source queries' columns and the target's schema version. When they change, the import is bound again."""
    bound: BoundImport
    lookups: Mapping[Field, Codes]
    version: object
    triggered: Triggered = field(default_factory=dict)


class Connector:
    """Opens contexts for one import, and keeps its binding, its lookups and its baselines from one to the next."""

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
            raise DefinitionError(f"{target.name} is a {target.url.scheme}:// connection, which cannot be a target")
        self.definition = definition
        self.target = target
        self.scope = scope
        self.memory = memory
        self.neighbours = ALONE
        self.tries = EarlierTries()
        self.table = target.address(definition.table)
        """What the memory calls the target table."""
        self.zones = source.url.zone, target.url.zone
        self.source = source
        self._compare = compare
        self._query = query
        self._mappings = list(definition.walk())
        self._tables = [mapping.table for mapping in self._mappings]
        self._binding: _Binding | None = None
        self._must_join = False
        self.expected: Callable[[Codes], Expected | None] = lambda codes: None
        self.baselines = Baselines()
        """The table's baselines, as this run has read and corrected them."""
        self.correction: Correction | None = None
        """If this run has found the target rebuilt or restored, what has to be stored with its commit."""

    @asynccontextmanager
    async def open(self, *, write: bool) -> AsyncIterator[SyncContext]:
        """Writers lock before they read, so that no older reading of the source can be written over a newer one."""
        async with self.target.transaction(self._tables if write else []) as transaction, AsyncExitStack() as snapshot:

            async def remembered() -> Problems:
                if write:
                    await receipts.confirm_earlier(transaction, self.target.dialect, self.memory, self.table)
                return await self.memory.problems(self.table)

            reader = await snapshot.enter_async_context(self.source.import_snapshot())
            binding, problems = await together(self._bind(reader, transaction), remembered())
            bound, lookups = binding.bound, binding.lookups
            target = TargetReader(transaction, self.target.dialect, bound, self.scope, lookups)
            source = SourceReader(reader, self.source.dialect, bound, self.scope, lookups, transaction, target.respell)
            cascades = Cascades(target, bound, self.neighbours.filled, binding.triggered)
            now = self.memory.now().timestamp()
            decisions = Decisions(problems, now, unrestorable=self.tries.unrestorable, refilling=self.tries.refilling)
            yield SyncContext(
                self, bound, Formatter(lookups), source, target, cascades, decisions, binding.version, snapshot
            )

    async def confirm_earlier(self) -> None:
        """Do no more than find out what became of unconfirmed commits."""
        async with self.target.transaction(self._tables) as transaction:
            await receipts.confirm_earlier(transaction, self.target.dialect, self.memory, self.table)

    async def counted_within(self, window: timedelta) -> Counter[Group]:
        """What recent commits have added to the guard's counts."""
        return await self.memory.counted(self.table, self.memory.now() - window)

    def join_in_the_source(self, always: bool) -> None:
        """Say whether, from now on, no child is to be read apart from its parents."""
        self._must_join, self._binding = always, None

    def note_lookups(self, lookups: Mapping[Field, Codes]) -> None:
        """Keep the lookups with the rows that a run has created, so that the next run notices if those rows change."""
        if self._binding and self._binding.lookups.keys() == lookups.keys():
            self._binding = replace(self._binding, lookups=lookups)

    def skip_baselines(self, *, afresh: bool = False) -> None:
        """For a run that needs none: it compares nothing, or it begins `afresh` on empty tables."""
        self.baselines = Baselines(afresh=True) if afresh else _LATEST_BASELINES.get(self.table, self.baselines)
        self.correction = None

    async def load_stored_baselines(self) -> None:
        self.skip_baselines()
        self.baselines = _LATEST_BASELINES[self.table] = await self.baselines.current(self.memory, self.table)

    async def _bind(self, reader: Reader, transaction: TargetTransaction) -> _Binding:
        async def schema_version() -> Hashable:
            lookups = [lookup.table for at in self._mappings for lookup in at.lookups.values() if lookup.table]
            async with transaction.reading():
                return await transaction.schema_version([*self._tables, *lookups])

        described, schema = await together(self._describe(reader), schema_version())
        columns, binding = (tuple(map(tuple, described)), schema), self._binding
        if not binding or binding.columns != columns:
            async with transaction.reading():
                bound, lookups = await self._bind_anew(transaction, described)
            if not self._must_join:
                await choose_direct(bound, reader.scanner(), self.source.dialect, self.scope)
            binding = _Binding(columns, bound, lookups, object())
        async with transaction.reading():
            lookups = await refreshed(transaction, self.target.address(""), binding.lookups)
        stands = all(
            codes is binding.lookups[f] or codes.agrees_with(binding.lookups[f]) for f, codes in lookups.items()
        )
        self._binding = binding = replace(binding, lookups=lookups, version=binding.version if stands else object())
        return binding

    async def _describe(self, reader: Reader) -> list[Described]:
        queries = [(f"the query for {mapping.table}", mapping.query) for mapping in self._mappings]
        queries += [("the differencer's query", self._query)] if self._query else []
        try:
            await reader.pin_tables([scoped(query, self.source.dialect, self.scope) for _, query in queries])
        except UnavailableError:
            raise
        except (DatabaseError, DefinitionError):
            pass  # Describing them one by one says which is at fault.
        described: list[Described] = []
        for name, query in queries:
            try:
                described.append(await reader.describe(scoped(query, self.source.dialect, self.scope)))
            except UnavailableError:
                raise
            except (DatabaseError, DefinitionError) as error:
                raise type(error)(f"{name}: {error}{no_break_hint(query)}") from None
        return described

    async def _bind_anew(
        self, transaction: TargetTransaction, described: Sequence[Described]
    ) -> tuple[BoundImport, dict[Field, Codes]]:
        tables = [(await transaction.table(name)).between(*self.zones) for name in self._tables]
        detection_query = (self._query, described[-1]) if self._query else None
        bound = bind(self.definition, self.scope, described, tables, self._compare, detection_query)
        fields = [each for level in bound.levels for each in level.fields]
        lookups = {f: await Codes.describe(f, f.lookup, transaction, self.target.dialect) for f in fields if f.lookup}
        lookups = {f: replace(codes, expected=self.expected(codes)) for f, codes in lookups.items()}
        created = {each: codes.table for codes in lookups.values() if codes.table for each in codes.fills}
        relate(bound, lambda each, table: lookups[each].looks_in(table, self.target.dialect))
        await try_expressions(bound, created, transaction, self.target.dialect)
        return bound, lookups
