"""A lookup's rows at one moment. They may be all of a university's people, so jobs share them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Self
from weakref import WeakValueDictionary

import polars as pl

from importer.databases.catalog import Column
from importer.databases.stored import CODE, TAG

AMBIGUOUS = TAG + "*"
"""Stands for the ID of a code that several rows have."""


class CodeTable:
    """It never changes."""

    def __init__(self, match: Sequence[Column], ids: Mapping[str, str | None]) -> None:
        self.match = match
        self.ids = ids
        """The ID that each code gives, by the code's form."""

    @classmethod
    def of(cls, match: Sequence[Column], batches: Iterable[tuple[pl.Series, pl.Series]]) -> Self:
        """From the forms of some codes at a time, and their IDs."""
        ids: dict[str, str | None] = {}
        for codes, taken in batches:
            for code, value in zip(codes.to_list(), taken.to_list()):
                if code is not None and ids.setdefault(code, value) != value:
                    ids[code] = AMBIGUOUS
        return cls(match, ids)

    @cached_property
    def codes(self) -> Mapping[str | None, str]:
        """By ID, the first code that gives it and no other."""
        found = dict(zip(reversed([*self.ids.values()]), reversed([*self.ids])))
        found.pop(AMBIGUOUS, None)
        return found

    @property
    def is_loose(self) -> bool:
        """Whether the table takes several spellings for one code."""
        return any(column.ignores_case or column.ignores_padding for column in self.match)

    def folded(self, code: str) -> str:
        return TAG.join(map(Column.folded, self.match, code.removeprefix(CODE).split(TAG)))

    @cached_property
    def _spellings(self) -> Mapping[str, str]:
        """Its codes, by the form that their spellings share with no other's."""
        alike = defaultdict(list)
        for code in self.ids:
            alike[self.folded(code)].append(code)
        return {form: codes[0] for form, codes in alike.items() if len({*map(self.ids.get, codes)}) == 1}

    def spelt(self, code: str) -> str:
        """A code as the table spells it, if it has it at all."""
        if code in self.ids or not (self.is_loose and self.is_whole(code)):
            return code
        return self._spellings.get(self.folded(code), code)

    def is_whole(self, code: str) -> bool:
        """Whether a code's form has one part for each column. One with a bad value has more: `BAD` has a `TAG`."""
        return code.count(TAG) == len(self.match)


SHARED: WeakValueDictionary[Hashable, CodeTable] = WeakValueDictionary()
"""Those that some job still uses, by what was read and by a hash of its rows."""
