"""A record's key as people type it: its parts with commas between, and quotes round a part that holds one."""

import csv
import re
from collections.abc import Sequence

from importer.errors import DefinitionError

_NEEDS_QUOTES = re.compile(r'[,"\r\n]|^\s|\s$')


def join(parts: Sequence[str]) -> str:
    """The key with these parts."""
    if "".join(parts).isalnum():
        return ",".join(parts)
    return ",".join('"' + part.replace('"', '""') + '"' if _NEEDS_QUOTES.search(part) else part for part in parts)


def split(key: str) -> list[str]:
    """A key's parts. Spaces after a comma are not part of it."""
    try:
        return next(csv.reader([key.strip()], skipinitialspace=True, strict=True), None) or [""]
    except csv.Error as error:
        raise DefinitionError(f"{key[:100]!r} is not a key ({error}); write it as 202710,10023") from None
