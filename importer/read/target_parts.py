"""Reads the target's side of each part: while the source is being read, or else just before the part is compared."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AsyncExitStack

import numpy as np
import polars as pl

from importer.candidates import Candidates
from importer.concurrency import together
from importer.databases.columns import hash_rows
from importer.databases.frames import where
from importer.databases.integers import NO_NUMBERS, Numbers, among
from importer.read.records import Records, joined_targets, none_skipped, records_a_part
from importer.read.target import TargetReader
from importer.schema.bound import BoundImport, old
from importer.spool import Spool

_READERS = 2
"""They share a connection, on which one runs a query while the other works on the rows that it got."""


class TargetParts:
    """Parts are known here by their places, which `ask` gives them."""

    def __init__(self, target: TargetReader, bound: BoundImport, candidates: Candidates) -> None:
        self._target, self._bound, self._candidates = target, bound, candidates
        self._keys: list[Callable[[], pl.DataFrame]] = []
        self._waiting: asyncio.Queue[int] = asyncio.Queue()
        self._read: Spool[Records] = Spool()
        self._met: dict[int, Numbers] = {}
        self._foreseen: Records | None = None

    def ask(self, keys: Callable[[], pl.DataFrame]) -> int:
        """Add a part. `keys` gives those of its records, and which of their children are skipped."""
        self._waiting.put_nowait(place := len(self._keys))
        self._keys.append(keys)
        return place

    def stop(self) -> None:
        """Have `read` end, and leave the parts that it has not begun."""
        while not self._waiting.empty():
            self._waiting.get_nowait()
        self._waiting.put_nowait(-1)

    async def read(self) -> None:
        """Read the parts as they are asked for, until `stop`."""
        known, root = self._candidates.counterparts, self._bound.root
        # Where keys can repeat, a row outside the scope may have the same one, and has to be met too.
        can_find = self._target.scanner.finds_by_hash and root.table.is_unique_by(root.columns(root.key))
        if known and can_find and len(known.key_hashes) <= records_a_part(self._bound):
            self._foreseen = await self._target.records_by_hash(known.key_hashes, known.unchanged)
        while (place := await self._waiting.get()) >= 0:
            # A part that is read only when it is needed does not have to wait in a file.
            if not (self._met and self._may_read_beside):
                await self._keep(place)

    @property
    def _may_read_beside(self) -> bool:
        """A trigger of ours could hold a lock that the second connection would wait for."""
        return self._target.transaction.reads_beside and not self._bound.alters

    async def each(self, places: Sequence[int]) -> AsyncGenerator[Records, None]:
        """The records of these parts. None of them shows anything that this run writes.

        So all are read before the first is given, unless a second connection can read them beside the writes.
        """
        unread = [place for place in places if place not in self._met]
        async with AsyncExitStack() as stack:
            is_wanted = any(place != places[0] for place in unread) and self._may_read_beside
            second = await stack.enter_async_context(self._target.beside()) if is_wanted else None

            async def reader() -> None:
                while unread:
                    await self._keep(unread.pop(0))

            if not second:
                await together(*(reader() for _ in range(_READERS)))
            for place in places:
                yield await self._records(second, place) if second and place in unread else self._read.take(place)[0]

    def met(self, places: Sequence[int]) -> Numbers:
        """The key hashes of the records in these parts, once they have been read, if the candidates are hashed."""
        return np.concatenate([NO_NUMBERS, *(self._met[place] for place in places)])

    async def _keep(self, place: int) -> None:
        found = await self._records(self._target, place)
        self._read.add(found, sum(map(len, found)), place)

    async def _records(self, target: TargetReader, place: int) -> Records:
        hashed, (sides, keys) = self._candidates.hashed, self._use_foreseen(self._keys[place]())
        if len(keys) or not sides:
            sides.append(await target.records(keys, hashed=hashed))
        found = joined_targets(self._bound, sides)
        self._met[place] = found[0]["target_key"].to_numpy() if hashed else NO_NUMBERS
        return found

    def _use_foreseen(self, keys: pl.DataFrame) -> tuple[list[Records], pl.DataFrame]:
        """The records that were read by their key hashes, if all are wanted just as they are, and the other keys."""
        (foreseen, self._foreseen), bound = (self._foreseen, None), self._bound
        if foreseen:
            held = hash_rows(foreseen[0][[*map(old, bound.root.key), *none_skipped(bound)]]).to_numpy()
            wanted = hash_rows(keys[[*bound.key_names, *none_skipped(bound)]]).to_numpy()
            if among(held, wanted).all():
                return [foreseen], where(keys, ~among(wanted, held))
        return [], keys
