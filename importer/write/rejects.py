"""Writes what can be written of a changeset, and sets aside the records that the target refuses or that are in use."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from importer.changeset import Changeset
from importer.compare.align import write_order
from importer.context import SyncContext
from importer.databases.columns import hash_rows
from importer.databases.transaction import ConflictError
from importer.errors import BusyError, ClashError, DataError
from importer.write import turns
from importer.write.apply import StatementError, apply
from importer.write.checks import InUseError, RefusedError, require_unchanged
from importer.write.side_effects import sparing_referrers

_PIECES = 8
_MOST_RETRIED_ALONE = 200
_MOST_TRIED_TOGETHER = 400
_MOST_WAITS = 15
"""Each wait for a lock is short, but our own locks are held meanwhile."""


@dataclass
class Attempted:
    """What became of a changeset's records."""

    written: list[Changeset] = field(default_factory=list)
    refused: list[Changeset] = field(default_factory=list)
    """Those that a constraint refused. They are tried again, since another record's write may satisfy it."""
    rejected: list[Changeset] = field(default_factory=list)
    in_use: list[Changeset] = field(default_factory=list)


class Writer:
    def __init__(self, context: SyncContext, refused_before: Mapping[int, str], *, hashed: bool) -> None:
        self.context = context
        """Is replaced as lookup rows are created."""
        self._refused_before = refused_before
        self._hashed = hashed
        self._retries_left = _MOST_RETRIED_ALONE
        self._waits_left = _MOST_WAITS
        self._rechecking = not all(level.table.versioned for level in context.bound.levels)
        self._written: set[str] = set()
        """The keys of the records that have been written, where others may need them."""
        self._deferred: set[str] = set()
        """The reasons that deferred constraints gave for refusing records."""

    async def write(self, changes: Changeset) -> Attempted:
        """Write what can be written.

        Finding a bad record costs a statement, so those refused last time and unchanged since are tried together, and
        only a sample of them alone. A new change is always tried alone if need be.
        """
        done = Attempted()
        if not self._refused_before:
            return await self.isolate(changes, done)
        reasons = pl.Series([self._refused_before.get(each) for each in signatures(changes)], dtype=pl.String)
        # A record that is tied to another may go through once that one has changed.
        alone = ~pl.col("key").is_in(write_order.tied_keys(changes.records))
        again = changes.records.with_columns(why=reasons).filter(alone).select("record", "why").drop_nulls()
        await self.isolate(changes.without(again["record"]), done)
        if len(again) > self._retries_left:
            try:
                done.written.append(await self._attempt(changes.only(again["record"])))
                return done
            except (DataError, ConflictError, BusyError):
                again = again.sample(fraction=1, shuffle=True)
                done.rejected.append(_rejected(changes, again[self._retries_left :]))
                again = again[: self._retries_left]
        self._retries_left -= len(again)
        return await self.isolate(changes.only(again["record"]), done)

    async def isolate(self, changes: Changeset, done: Attempted) -> Attempted:
        """Write what can be written, by taking out the records at fault or, failing that, by splitting."""
        while len(changes):
            try:
                done.written.append(await self._attempt(changes))
                break
            except (DataError, ConflictError, BusyError) as error:
                if isinstance(error, DataError | InUseError) or self._rechecking:
                    changes = await self._after_failure(changes, error, done)
                self._rechecking |= not isinstance(error, DataError)
        return done

    def may_go_together(self, refused: Sequence[Changeset]) -> dict[int, Changeset]:
        """By position, the single records that a deferred constraint refused, if there are several."""
        untied = ((n, each) for n, each in enumerate(refused) if not write_order.are_tied(each.records))
        chosen = {n: each for n, each in untied if each.records["reason"].item() in self._deferred}
        return chosen if len(chosen) > 1 else {}

    async def together(self, refused: Mapping[int, Changeset]) -> dict[int, Changeset]:
        """Write such records as one, as two that swap a room have to be.

        One that is refused for the same reason as when it was alone is left out. Gives the written ones by position.
        """
        reasons = {n: each.records["reason"].item() for n, each in refused.items()}
        chosen, tried = list(refused), 0
        while len(chosen) > 1 and (tried := tried + len(chosen)) <= _MOST_TRIED_TOGETHER:
            try:
                return dict(zip(chosen, await self._attempt_all([afresh(refused[n]) for n in chosen])))
            except DataError as error:
                if (why := str(error)) not in map(reasons.get, chosen):
                    break
                chosen = [n for n in chosen if reasons[n] != why]
            except (ConflictError, BusyError):
                break
        return {}

    async def _attempt(self, changes: Changeset) -> Changeset:
        if is_tied := write_order.are_tied(changes.records):
            await self._require_what_they_need(changes)
        # Tied rows may be written twice, and the second write must not take the first for another program's.
        return (await self._attempt_all([changes], rechecked=is_tied))[0]

    async def _attempt_all(self, changesets: Sequence[Changeset], *, rechecked: bool = False) -> list[Changeset]:
        context, done = self.context, []
        async with context.target.transaction.attempt(rechecked=(rechecked := rechecked or self._rechecking)):
            for changes in changesets:
                edited = await require_unchanged(context, changes, hashed=self._hashed) if rechecked else None
                async with sparing_referrers(context, changes):
                    context, written = await apply(context, changes, hashed=self._hashed)
                if edited is not None:
                    in_sync = pl.col("in_sync") & ~pl.col("record").is_in(edited.implode())
                    written = replace(written, records=written.records.with_columns(in_sync))
                done.append(written)
        if context is not self.context:
            context.connector.note_lookups(context.formatter.lookups)
        self.context = context
        self._written.update(key for each in done if context.bound.interlinked for key in each.records["key"])
        return done

    async def _require_what_they_need(self, changes: Changeset) -> None:
        if (unmet := write_order.unmet(changes.records, self._written)).is_empty():
            return
        if len(changes) > 1:
            raise RefusedError(unmet["record"], unmet["why"])
        # Two records that need each other must not blame each other, so a fault of this one's own is looked for first.
        async with self.context.target.transaction.attempt(rechecked=True):
            await require_unchanged(self.context, changes, hashed=False)
            with suppress(RefusedError, InUseError):
                await apply(self.context, changes, hashed=False)
            raise RefusedError(unmet["record"], unmet["why"])

    async def _after_failure(self, changes: Changeset, error: Exception, done: Attempted) -> Changeset:
        """Deal with some or all of the records, and give those that are left."""
        records = changes.records["record"]
        self._waits_left -= isinstance(error, BusyError)
        if isinstance(error, InUseError):
            done.in_use.append(changes.only(records := error.records))
        elif isinstance(error, RefusedError):
            done.rejected.append(
                _rejected(changes, reasons := write_order.with_dependents(changes.records, error.reasons))
            )
            records = reasons["record"]
        elif not isinstance(error, DataError) and (len(changes) == 1 or self._waits_left < 0):
            done.in_use.append(changes)
        elif other_order := self._in_another_order(changes, error):
            return other_order
        elif len(changes) == 1:
            self._deferred.update(() if isinstance(error, StatementError) else [str(error)])
            why = pl.lit(await self._reason(error))
            done.refused.append(_with_reasons(changes, records.to_frame().with_columns(why=why)))
        elif len(culprits := await self._culprits(error)):
            # The error's details are about one row, and would be wrong for the others.
            why = pl.lit((await self._reason(error)).partition(" (Key ")[0])
            done.refused.append(_with_reasons(changes, (records := culprits).to_frame().with_columns(why=why)))
        elif refusals := await self._refusals(changes, error):
            records = pl.Series("record", list(refusals), pl.UInt32)
            done.refused.append(_with_reasons(changes, pl.DataFrame({"record": records, "why": [*refusals.values()]})))
        else:
            for piece in write_order.pieces(changes.records, _PIECES):
                await self.isolate(changes.only(piece), done)
        return changes.without(records)

    def _in_another_order(self, changes: Changeset, error: Exception) -> Changeset | None:
        """A trigger may stand in for a unique index, as for the rule that a section has one primary instructor."""
        if not (isinstance(error, StatementError) and (isinstance(error.cause, ClashError) or error.table.alters)):
            return None
        if len(changes) == 1:
            return turns.reordered(changes, error.rows)
        refusals = self.context.target.transaction.refusals(error.cause)
        at_fault = [place for place, why in refusals.items() if isinstance(why, ClashError) or error.table.alters]
        return turns.postponed(changes, error.rows, at_fault) if at_fault else None

    async def _refusals(self, changes: Changeset, error: Exception) -> dict[int, str]:
        """By record, why the target refused a row of it when it tried each one. Tied rows cannot be tried so."""
        if not isinstance(error, StatementError) or write_order.are_tied(changes.records):
            return {}
        transaction = self.context.target.transaction
        found = reversed([*transaction.refusals(error.cause).items()])
        return {error.records[place]: await transaction.reason(why, error.table) for place, why in found}

    async def _reason(self, error: Exception) -> str:
        if not isinstance(error, StatementError):
            return str(error)
        return await self.context.target.transaction.reason(error.cause, error.table)

    async def _culprits(self, error: Exception) -> pl.Series:
        if not isinstance(error, StatementError) or len(error.values) <= _PIECES:
            return pl.Series([], dtype=pl.UInt32)
        try:
            places = await self.context.target.transaction.culprits(
                error.cause, error.table, error.columns, error.values
            )
        except (DataError, BusyError):
            places = []
        return error.records.gather(pl.Series(places, dtype=pl.UInt32)).unique()


def _with_reasons(changes: Changeset, reasons: pl.DataFrame) -> Changeset:
    """The records named in `reasons`, each with its reason. They keep their actions, so they can be tried again."""
    some = changes.only(reasons["record"])
    return replace(
        some,
        records=some.records.with_columns(reason=pl.col("record").replace_strict(reasons["record"], reasons["why"])),
    )


def afresh(refused: Changeset) -> Changeset:
    """Refused records as they were before they were tried."""
    return replace(
        refused,
        records=refused.records.with_columns(reason=pl.lit(None, pl.String)),
        rows=[*map(turns.at_once, refused.rows)],
    )


def as_rejected(refused: Changeset) -> Changeset:
    return refused.set_aside("rejected", refused.records["reason"])


def _rejected(changes: Changeset, reasons: pl.DataFrame) -> Changeset:
    return as_rejected(_with_reasons(changes, reasons))


def signatures(changes: Changeset) -> Sequence[int]:
    """For each record, a number that tells its change from any other within this process."""
    sums = changes.records["key"].hash().reinterpret(signed=True).to_numpy(writable=True)
    for rows in changes.written():
        at = changes.places(rows.frame).to_numpy()
        for position in rows.positions:
            values = rows.frame.select(pl.col(f"^(old|new){position}$"), position=position)
            np.add.at(sums, at, hash_rows(values).to_numpy() * rows.differs(position).to_numpy())
    return sums.tolist()  # type: ignore[no-any-return]
