"""Which files are in a feed's folder, which table each is, and whether they have stopped changing."""

import asyncio
import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from importer.errors import UnavailableError

_TABLE = re.compile(r"(?![.~])(.+)\.(?:csv|tsv|txt|psv|xlsx)", re.IGNORECASE | re.DOTALL)
# An upload often has another name until it is complete, and the files beside it are then only half of a delivery.
_PART_OF_A_FEED = re.compile(r"^(?!~\$|\.~lock).*\.(csv|tsv|txt|psv|xlsx|tmp|part|filepart)\b", re.IGNORECASE)
_NOT_DELIVERED = re.compile(r"^(?:~\$|\.~lock|\._)|\.(?:tmp|part|filepart)$", re.IGNORECASE)
"""An unfinished upload, or what a spreadsheet or a Mac keeps beside a file."""


class File(NamedTuple):
    """One version of a file. Any write gives another, even one that puts the old time back."""

    name: str
    size: int
    modified_ns: int
    changed_ns: int
    inode: int

    @property
    def is_workbook(self) -> bool:
        return self.name.lower().endswith(".xlsx")


class Source(NamedTuple):
    """Where a table's rows are: in a text file, or in a sheet of a workbook."""

    file: File
    sheet: str | None = None


class Folder:
    """The files of a feed. `patterns` gives tables whose file has a changing name."""

    def __init__(self, name: str, path: Path, patterns: Mapping[str, str], settle: float) -> None:
        self.path = path
        self._name = name
        self._patterns = patterns
        self._settle = settle
        self._seen: frozenset[File] | None = None
        self._still_since = 0.0
        self._newest = ""

    def files(self) -> frozenset[File]:
        """What is there now."""
        files = set()
        try:
            with os.scandir(self.path) as entries:
                for entry in entries:
                    if (_PART_OF_A_FEED.search(entry.name) or self._claimed(entry.name)) and entry.is_file():
                        with suppress(FileNotFoundError):
                            stat = entry.stat()
                            files.add(File(entry.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino))
        except NotADirectoryError:
            raise UnavailableError(f"{self._name}: {self.path} is a file; the URL has to name its folder") from None
        except OSError as error:
            raise UnavailableError(f"{self._name}: cannot read the folder {self.path}: {error.strerror}") from None
        return frozenset(files)

    def _claimed(self, name: str) -> list[str]:
        return [
            table
            for table, pattern in self._patterns.items()
            if fnmatchcase(name.lower(), pattern.lower())
            and (_NOT_DELIVERED.search(pattern) or not _NOT_DELIVERED.search(name))
        ]

    async def settled(self, deadline: float) -> frozenset[File]:
        """The files, once none has changed for the settling time. The deadline is on the monotonic clock."""
        while True:
            files = await asyncio.to_thread(self.files)
            now = time.monotonic()
            if files != self._seen:
                self._note(files, now)
            remaining = self._still_since + self._settle - now
            if remaining <= 0:
                return files
            if now >= deadline:
                raise UnavailableError(f"{self._name}: {self._newest} is still changing, so the feed was not read")
            await asyncio.sleep(min(remaining, deadline - now))

    def _note(self, files: frozenset[File], now: float) -> None:
        newest = max(files - (self._seen or frozenset()), key=lambda file: file.changed_ns, default=None)
        # A removal leaves no time behind, and a file server's clock may be ahead: both count as having just happened.
        age = max(0, time.time() - newest.changed_ns / 1e9) if newest else 0
        self._seen, self._still_since, self._newest = files, now - age, newest.name if newest else str(self.path)

    def tables(self, files: frozenset[File], sheets: Callable[[File], list[str]]) -> dict[str, list[Source]]:
        """Each table, in lower case, with the sources that could be it.

        A pattern's table is its newest file. Otherwise a text file comes before a workbook, from which it may have
        been saved. Each sheet is a table, and a workbook's own name stands for its first sheet.
        """
        newest: dict[str, File] = {}
        named: list[tuple[str, File]] = []
        for file in sorted(files, key=lambda file: (file.modified_ns, file.name)):
            if claims := self._claimed(file.name):
                newest.update(dict.fromkeys(claims, file))
            elif match := _TABLE.fullmatch(file.name):
                named.append((match[1].lower(), file))
        texts: dict[str, list[Source]] = {}
        in_workbooks: dict[str, list[Source]] = {}
        patterned: dict[str, list[Source]] = {table: [] for table in self._patterns}
        for table, file in [*named, *newest.items()]:
            by_name = {sheet.lower(): Source(file, sheet) for sheet in sheets(file)} if file.is_workbook else {}
            by_name.setdefault(table, next(iter(by_name.values()), Source(file)))
            if newest.get(table) == file:
                patterned[table].append(by_name[table])
            for name, source in by_name.items():
                sources = (in_workbooks if file.is_workbook else texts).setdefault(name, [])
                if source not in sources:
                    sources.append(source)
        return in_workbooks | texts | patterned
