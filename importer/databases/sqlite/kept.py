"""Keeps what scans of a SQLite source have found, for as long as the tables that they read stay the same."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importer.databases.local_scanner import Listing
    from importer.databases.selection import Selection

Versions = Mapping[str, object]
"""By table name, a value that changes whenever the table does. The empty name stands for every table."""

_OF_THE_FILE = "SELECT '', data_version FROM pragma_data_version"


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
        text = _words(sql)
        self._kept[selection] = {name: version for name, version in current.items() if _words(name) in text}, listing


def _words(text: str) -> str:
    """With a space around each, so that one name is not found inside another. Text with none gives a space."""
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])
