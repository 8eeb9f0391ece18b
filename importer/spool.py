"""A list that moves to a temporary file as it grows, so that a run's memory does not follow its size."""

import os
import pickle
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Generic, TypeVar

from importer.errors import ImporterError

T = TypeVar("T")

_ROWS_IN_MEMORY = 30_000


class Spool(Generic[T]):
    """Items in numbered parts. The file has no name, is private, and goes when the spool does."""

    def __init__(self) -> None:
        self.rows = 0
        self._kept: dict[int, list[T]] = defaultdict(list)
        self._spilled: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._file: IO[bytes] | None = None

    def add(self, item: T, rows: int, part: int = 0) -> None:
        """Add an item that holds about so many rows."""
        self.rows += rows
        if self.rows <= _ROWS_IN_MEMORY:
            self._kept[part].append(item)
            return
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            start = self._file.seek(0, os.SEEK_END)
            self._spilled[part].append((start, self._file.write(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))))
            self._file.flush()
        except OSError as error:
            raise ImporterError(f"cannot write to the temporary folder {tempfile.gettempdir()}: {error}") from None

    def part(self, part: int) -> Iterator[T]:
        """One part's items, in the order added."""
        yield from self._kept.get(part, ())
        for start, size in self._spilled.get(part, ()):
            assert self._file
            self._file.seek(start)
            yield pickle.loads(self._file.read(size))

    def __iter__(self) -> Iterator[T]:
        return self.part(0)
