"""Before a record is removed, asks the other imports that fill its table whether it is one of theirs.

Otherwise one import would remove what another has inserted, and that one would insert it again, for ever.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from typing import NamedTuple

import polars as pl

from importer.context import Connector, SyncContext
from importer.databases.columns import hash_rows, stored_forms
from importer.databases.contract import Database
from importer.databases.integers import among
from importer.databases.selection import Expression, Selection
from importer.definition import Import, Scope
from importer.errors import BusyError, ImporterError
from importer.memory import Memory
from importer.read.records import SourceRecords
from importer.read.target import storable
from importer.schema.bound import Level, old
from importer.wording import plural

_ANSWER_LASTS = 60
"""Seconds for which a job is not asked again about records that it has. Each tick would otherwise read its source."""


class OtherImport(NamedTuple):
    """Another job that inserts records into the same table."""

    name: str
    definition: Import
    source: Database
    scope: Scope


OtherImports = Callable[[], Sequence[OtherImport]]
"""Called only when a record is to be removed."""


def no_other_imports() -> Sequence[OtherImport]:
    return ()


class _Answer(NamedTuple):
    at: float
    keys: pl.DataFrame
    """Those that the job has or, if it could not be asked, may have."""
    error: str | None = None


class Sharing:
    """Takes other imports' records out of the keys that our source lacks."""

    def __init__(self) -> None:
        self._answers: dict[str, _Answer] = {}
        self.is_in_doubt = False
        """Whether the last run put off a removal because another job's source could not be read."""

    async def sift(
        self, context: SyncContext, other_imports: OtherImports, gone: pl.DataFrame
    ) -> tuple[pl.DataFrame, list[str]]:
        """The other keys, and a sentence about each job that has any."""
        messages, self.is_in_doubt = [], False
        for other in other_imports() if len(gone) and context.bound.root.removes else ():
            _, theirs, error = await self._ask(other, context, gone.filter(storable(gone.columns)))
            if len(theirs):
                gone, self.is_in_doubt = gone.join(theirs, on=gone.columns, how="anti"), self.is_in_doubt or bool(error)
                why = f"could not be asked whether it has them: {error}" if error else "has them"
                messages.append(f"Left {plural(len(theirs), 'record')} to the job {other.name}, whose source {why}.")
        return gone, messages

    async def _ask(self, other: OtherImport, context: SyncContext, keys: pl.DataFrame) -> _Answer:
        last, now = self._answers.get(other.name), time.monotonic()
        if last and now - last.at < _ANSWER_LASTS and keys.join(last.keys, on=keys.columns, how="anti").is_empty():
            return last._replace(keys=keys)
        connector = Connector(other.definition, other.source, context.connector.target, other.scope, Memory(), (), None)
        if where := other.definition.target_where:
            keys = await _rows(context, keys, [f"({where}\n)"], None) if len(keys) else keys
        try:
            answer = _Answer(now, await _supplied_by(connector, context, keys))
        except BusyError:
            raise
        except ImporterError as error:
            answer = _Answer(now, keys, str(error))
        self._answers[other.name] = answer
        return answer


async def _reads_the_same(ours: Connector, theirs: Connector) -> bool:
    """Whether two imports have one query on one database, or on a primary and its standby."""
    if ours.definition.query != theirs.definition.query or ours.source.url.path != theirs.source.url.path:
        return False
    if ours.source.url == theirs.source.url:
        return True
    clusters = set()
    for connector in (ours, theirs):
        async with connector.source.import_snapshot() as reader:
            pass
        clusters.add(reader.position and reader.position.cluster)
    return len(clusters) == 1 and None not in clusters


async def _supplied_by(
    other: Connector, context: SyncContext, keys: pl.DataFrame, *, is_second: bool = False
) -> pl.DataFrame:
    """Those of our keys whose rows another import owns and still has. It may know them by other columns."""
    if keys.is_empty() or await _reads_the_same(context.connector, other):
        return keys.clear()
    async with other.open(write=False) as theirs:
        root, names = theirs.bound.root, theirs.bound.key_names
        pairs = await _rows(context, keys, (), root)
        as_theirs = pl.DataFrame(dict(zip(names, pairs.get_columns()[keys.width :])))
        owned = (await theirs.target.tops(as_theirs)).filter(theirs.target.codes.within(old))
        asked = pl.DataFrame({name: owned[old(position)] for name, position in zip(names, root.key)})
        if asked.is_empty():
            return keys.clear()
        found = SourceRecords(theirs.source, await theirs.source.find(asked, theirs.scope), {}, hashed=False)
        await found.read_top()
    has = pairs.filter(among(hash_rows(as_theirs).to_numpy(), found.converted_keys))[keys.columns]
    if theirs.source.reader.may_miss_rows and not is_second:
        lacks = keys.join(has, on=keys.columns, how="anti")
        return pl.concat([has, await _supplied_by(other, context, lacks, is_second=True)])
    return has


async def _rows(context: SyncContext, keys: pl.DataFrame, where: Sequence[str], theirs: Level | None) -> pl.DataFrame:
    """The keys of the target's rows that have one of them and meet the conditions, and then their keys in `theirs`."""
    ours, transaction = context.bound.root, context.target.transaction
    levels = [ours, *filter(None, [theirs])]
    exprs = [expr for level in levels for expr in _key_exprs(context, level)]
    columns = [column for level in levels for column in level.columns(level.key)]
    names = [*keys.columns, *map(str, range(len(columns) - keys.width))]
    matching = transaction.matching(exprs[: keys.width], columns[: keys.width], keys)
    frames = [pl.DataFrame(schema=dict.fromkeys(names, pl.String))]
    selection = Selection((), (), tuple(exprs), ours.table.sql).where(matching, *where)
    async with transaction.reading(), aclosing(transaction.scanner().read(selection)) as batches:
        frames += [pl.DataFrame(dict(zip(names, map(stored_forms, columns, each.columns)))) async for each in batches]
    return pl.concat(frames)


def _key_exprs(context: SyncContext, level: Level) -> list[Expression]:
    dialect = context.connector.target.dialect
    return [
        Expression(
            dialect.as_text(f"({sql}\n)") if (sql := level.derived.get(position)) else dialect.name(column.name),
            column.type,
        )
        for position, column in zip(level.key, level.columns(level.key))
    ]
