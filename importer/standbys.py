"""Refuses to import from a standby or a file that is older than what has been imported, since that would undo changes.

A primary is never refused, so one that was restored from a backup or promoted in a failover is followed at once.
"""

import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from importer.context import SyncContext
from importer.databases.contract import Position
from importer.databases.placeholders import named_in
from importer.errors import BusyError, DatabaseError, UnavailableError

_EVERY_TERM = ""


class Positions:
    """Remembers for the life of the process how far each source had got. Subclass it to remember for longer."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], dict[str, Position]] = defaultdict(dict)

    async def of(self, table: str, cluster: str) -> Mapping[str, Position]:
        """By term, the position of the last snapshot of a cluster that was imported into a table."""
        return self._known[table, cluster]

    async def put(self, table: str, terms: Sequence[str], position: Position) -> None:
        self._known[table, position.cluster].update(dict.fromkeys(terms, position))


async def watch(context: SyncContext, positions: Positions, *, write: bool) -> None:
    """Have the source's position checked when its snapshot ends.

    That is before anything is compared, and while the target's lock is held. A preview or a check is refused only
    by an older file or a standby that is paused, since a run waits for one that lags.
    """
    reading = context.snapshot.pop_all()

    @asynccontextmanager
    async def judged() -> AsyncIterator[None]:
        async with reading:
            yield
        reached = _reached(context) if context.source.reader.has_given_rows else []
        for position in reached:
            if position.file or position.is_paused or (write and position.is_standby):
                await _refuse_if_behind(context, position, positions)
        for position in reached if write else ():
            # A standby that has just started has replayed no commit, and so does not know how far in time it is.
            dated = position._replace(seconds=position.seconds or time.time())
            await positions.put(context.connector.table, context.scope.terms or [_EVERY_TERM], dated)

    await context.snapshot.enter_async_context(judged())


def _reached(context: SyncContext) -> list[Position]:
    """The position of the source's server, or those of the files whose tables the import's queries name."""
    source = context.source
    if not (files := source.reader.files):
        return [source.reader.position] if source.reader.position else []
    queries = "\n".join(level.mapping.query for level in context.bound.levels)
    return [files[table] for table in named_in(queries, files, source.dialect)]


async def _refuse_if_behind(context: SyncContext, position: Position, positions: Positions) -> None:
    terms = context.scope.terms
    for term, imported in (await positions.of(context.connector.table, position.cluster)).items():
        if _is_behind(position, imported) and (not terms or term in (_EVERY_TERM, *terms)):
            raise _refusal(context, position, imported)


def _is_behind(position: Position, imported: Position) -> bool:
    if position.file:
        # A file that arrived later is a new delivery, whatever time it carries.
        return position.file != imported.file and position.log <= imported.log and position.seconds <= imported.seconds
    # After a restore or a failover the log may be shorter, but its commits are later.
    return position.log < imported.log and position.seconds < imported.seconds


def _refusal(context: SyncContext, position: Position, imported: Position) -> DatabaseError:
    """A standby that is replaying may catch up in a moment, so a run waits for it as it does for a lock."""
    connector, when = context.connector, datetime.fromtimestamp(imported.seconds, UTC)
    if position.file:
        return DatabaseError(
            f"{connector.source.name} would read {position.file}, but {connector.definition.table} has already been "
            f"imported from the newer {imported.file}. Nothing was written. Put that file back or deliver a new one; "
            f"to import {position.file} after all, update its modification time with touch"
        )
    newer = f"{connector.definition.table} has already been imported from newer data ({when:%Y-%m-%d %H:%M:%S} UTC)"
    if position.is_paused:
        remedy = "Nothing was written. Resume its replay, or read the primary"
        return UnavailableError(f"{connector.source.name} is a paused standby, and {newer}. {remedy}")
    return BusyError(f"{connector.source.name} is a lagging standby, and {newer}")
