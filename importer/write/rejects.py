"""Writes changes, and sets aside those that the target refuses while the rest go through."""

import random
from collections.abc import Mapping, Sequence

from importer.context import SyncContext
from importer.errors import DataError
from importer.plan import Change
from importer.write.apply import Statements

Refusals = list[tuple[Change, str]]

_PIECES = 8
_MOST_RETRIED_ALONE = 200


class Writer:
    def __init__(self, visit: SyncContext, refused_before: Mapping[int, str]) -> None:
        self._visit = visit
        self._refused_before = refused_before
        self._retries_left = _MOST_RETRIED_ALONE

    async def write(self, changes: Sequence[Change]) -> tuple[list[Change], Refusals]:
        """The changes that were written, and those refused with the reasons.

        Finding a bad record costs a statement, so those refused last time and unchanged since are tried together, and
        only a sample of them alone. A new change is always tried alone if need be.
        """
        before = self._refused_before
        fresh: list[Change] = []
        again: list[Change] = []
        for change in changes:
            (again if before and signature(change) in before else fresh).append(change)
        refusals = await self.isolate(fresh)
        if len(again) > self._retries_left:
            if not await self._attempt(again):
                again = []
            random.shuffle(again)
            refusals += [(change, before[signature(change)]) for change in again[self._retries_left :]]
            again = again[: self._retries_left]
        self._retries_left -= len(again)
        refusals += await self.isolate(again)
        refused = {id(change) for change, _ in refusals}
        return [change for change in changes if id(change) not in refused], refusals

    async def isolate(self, changes: Sequence[Change]) -> Refusals:
        """Write what can be written of a set, by splitting it."""
        refusals: Refusals = []
        while changes and (failure := await self._attempt(changes)):
            error, statements = failure
            if len(changes) == 1:
                return [*refusals, (changes[0], str(error))]
            culprits = await self._culprits(error, statements)
            if not culprits:
                step = -(-len(changes) // _PIECES)
                for start in range(0, len(changes), step):
                    refusals += await self.isolate(changes[start : start + step])
                break
            # The error's details are about one row, and would be wrong for the others.
            refusals += [(change, str(error).partition(" (Key ")[0]) for change in changes if id(change) in culprits]
            changes = [change for change in changes if id(change) not in culprits]
        return refusals

    async def _attempt(self, changes: Sequence[Change]) -> tuple[DataError, Statements] | None:
        statements, workspace = Statements(self._visit), self._visit.stored.workspace
        try:
            async with workspace.attempt():
                await statements.write(changes)
        except DataError as error:
            for codes in self._visit.codes.values():
                await codes.undo(workspace)
            return error, statements
        return None

    async def _culprits(self, error: DataError, statements: Statements) -> set[int]:
        if not statements.last or len(statements.last[2]) <= _PIECES:
            return set()
        table, columns, rows, owners = statements.last
        try:
            return {id(owners[n]) for n in await self._visit.stored.workspace.culprits(error, table, columns, rows)}
        except DataError:
            return set()


def signature(change: Change) -> int:
    """Tells one change from another within this process."""
    return hash((change.name, *change.fields))
