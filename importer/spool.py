"""A list that moves to a temporary file once it is long, so that a run's memory does not follow its size."""

import os
import pickle
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO
from typing import IO, Generic, TypeVar

import polars as pl

from importer.errors import ImporterError

T = TypeVar("T")

_ROWS_IN_MEMORY = 20_000


@dataclass(frozen=True, slots=True)
class _Spilled:
    start: int
    size: int

    def read(self, file: IO[bytes]) -> bytes:
        """It leaves the file's position alone, since another thread may be adding to it."""
        return os.pread(file.fileno(), self.size, self.start)


class _Pickler(pickle.Pickler):
    """Writes each frame straight to the spool's file, which takes half the time and makes no copy of it."""

    def __init__(self, pickled: IO[bytes], file: IO[bytes], shared: Mapping[int, object]) -> None:
        super().__init__(pickled, pickle.HIGHEST_PROTOCOL)
        self._file = file
        self._shared = shared

    def persistent_id(self, obj: object) -> int | tuple[int, int] | None:
        if isinstance(obj, pl.DataFrame) and obj.width:
            start = self._file.seek(0, os.SEEK_END)
            obj.write_ipc_stream(self._file, compression="lz4")
            return start, self._file.seek(0, os.SEEK_END) - start
        return id(obj) if id(obj) in self._shared else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, file: IO[bytes], shared: Mapping[int, object]) -> None:
        super().__init__(BytesIO(pickled))
        self._file = file
        self._shared = shared

    def persistent_load(self, pid: int | tuple[int, int]) -> object:
        if isinstance(pid, int):
            return self._shared[pid]
        return pl.read_ipc_stream(_Spilled(*pid).read(self._file))


class Spool(Generic[T]):
    """Items in numbered parts. The file has no name, is private, and goes when the spool does.

    One thread may add items while another reads a part.
    """

    def __init__(self, shared: Iterable[object] = ()) -> None:
        """Where items refer to a `shared` object, it stays in memory and is not copied."""
        self.rows = 0
        self._shared = {id(each): each for each in shared}
        self._parts: dict[int, list[T | _Spilled]] = defaultdict(list)
        self._file: IO[bytes] | None = None

    def add(self, item: T, rows: int, part: int = 0) -> None:
        """Add an item that holds about so many rows."""
        self.rows += rows
        self._parts[part].append(item)
        if self.rows > _ROWS_IN_MEMORY and self._file:
            self._parts[part][-1] = self._spill(item)
        elif self.rows > _ROWS_IN_MEMORY:
            for items in self._parts.values():
                items[:] = map(self._spill, items)

    def _spill(self, item: T | _Spilled) -> _Spilled:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            _Pickler(pickled := BytesIO(), self._file, self._shared).dump(item)
            start = self._file.seek(0, os.SEEK_END)
            self._file.write(pickled.getbuffer())
            self._file.flush()
        except OSError as error:
            raise ImporterError(f"cannot write to the temporary folder {tempfile.gettempdir()}: {error}") from None
        return _Spilled(start, pickled.tell())

    def part(self, part: int) -> Iterator[T]:
        """One part's items, in the order added."""
        for item in self._parts.get(part, ()):
            if isinstance(item, _Spilled):
                assert self._file
                yield _Unpickler(item.read(self._file), self._file, self._shared).load()
            else:
                yield item

    def take(self, part: int) -> list[T]:
        """One part's items, which are then dropped from the spool."""
        items = list(self.part(part))
        self._parts.pop(part, None)
        return items

    def __iter__(self) -> Iterator[T]:
        return self.part(0)
