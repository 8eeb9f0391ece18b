"""A record's key as people type it: its parts with commas between, and quotes round a part that holds one."""

import csv
import re
from collections.abc import Iterable, Sequence

from importer.definition import Import
from importer.errors import DefinitionError
from importer.wording import quote

_NEEDS_QUOTES = re.compile(r'[,"\r\n]|^\s|\s$')


def join(parts: Sequence[str]) -> str:
    """The key with these parts."""
    if "".join(parts).isalnum():
        return ",".join(parts)
    return ",".join('"' + part.replace('"', '""') + '"' if _NEEDS_QUOTES.search(part) else part for part in parts)


def split(key: str) -> list[str]:
    """A key's parts. Spaces after a comma are not part of it."""
    if key.replace(",", "").isalnum():
        return key.split(",")
    try:
        return next(csv.reader([key.strip()], skipinitialspace=True, strict=True), None) or [""]
    except csv.Error as error:
        raise DefinitionError(f"{key[:100]!r} is not a key ({error}); write it as 202710,10023") from None


def names(definition: Import) -> list[str]:
    """The source columns that hold a key's parts, in lower case. A lookup column has one for each of its inputs."""
    inputs = {column.lower(): lookup.inputs for column, lookup in definition.lookups.items()}
    return [name.lower() for column in definition.key for name in inputs.get(column.lower(), [column])]


def parts(definition: Import, key: str) -> dict[str, str]:
    """A key's parts by the source columns that hold them."""
    return {name: part for name, (part,) in by_column(definition, [key]).items()}


def by_column(definition: Import, keys: Iterable[str]) -> dict[str, list[str]]:
    """The parts of many keys, in a list for each of the source columns that hold them."""
    columns, rows = names(definition), []
    for key in keys:
        rows.append(given := split(key))
        if len(given) != len(columns):
            raise DefinitionError(f"the key {quote(key)} does not have the parts {','.join(columns)}")
    return {name: [row[n] for row in rows] for n, name in enumerate(columns)}
