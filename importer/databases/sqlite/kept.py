"""Keeps what scans of a SQLite source have found, for as long as the tables that they read stay the same."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importer.databases.local_scanner import Listing
    from importer.databases.selection import Selection
    from importer.databases.sqlite.lines import Lines

Versions = Mapping[str, object]
"""By table name, a value that changes whenever the table does. The empty name stands for every table."""

_OF_THE_FILE = "SELECT '', data_version FROM pragma_data_version"
_MOST_LINES_KEPT = 100
_QUOTES = str.maketrans("", "", "\"'`[]")


class KeptScans:
    def __init__(self, versions_query: str = _OF_THE_FILE) -> None:
        """The query gives the `Versions`. The default one is valid only within one connection."""
        self.versions_query = versions_query
        self._kept: dict[Selection, tuple[Versions, Listing]] = {}

    def get(self, selection: "Selection", current: Versions) -> "Listing | None":
        self._kept = {scanned: kept for scanned, kept in self._kept.items() if kept[0].items() <= current.items()}
        return self._kept[selection][1] if selection in self._kept else None

    def add(self, selection: "Selection", sql: str, current: Versions, listing: "Listing") -> None:
        """A query is taken to read every table whose name occurs in its text, which may be more than it does read."""
        text = _unquoted(sql)
        self._kept[selection] = {name: version for name, version in current.items() if _unquoted(name) in text}, listing


class KeptLines:
    """The lines of the latest scans. What a line stands for never changes, so they outlast any write."""

    def __init__(self) -> None:
        self._kept: dict[Selection, Lines | None] = {}

    def get(self, selection: "Selection", default: "Lines") -> "Lines | None":
        """None if lines cannot carry this selection's values."""
        return self._kept.get(selection, default)

    def put(self, selection: "Selection", lines: "Lines | None") -> None:
        self._kept.pop(selection, None)
        self._kept[selection] = lines
        if len(self._kept) > _MOST_LINES_KEPT:
            del self._kept[next(iter(self._kept))]


def _unquoted(text: str) -> str:
    return text.translate(_QUOTES).casefold()
