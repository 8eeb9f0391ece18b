"""Fingerprints for a server that can hash a row, so that a survey fetches a key and a digest and no other column."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace

from importer.databases.contract import Reader
from importer.databases.fingerprints import Batch, Fingerprints, LocalFingerprints, Numbers, Survey
from importer.databases.selection import Selection, Term


class Digests(LocalFingerprints):
    """Has the server's digest of the compared columns stand in for them."""

    def __init__(self, reader: Reader, digest: Callable[[Sequence[str]], str]) -> None:
        super().__init__(reader)
        self._digest = digest

    def _digested(self, selection: Selection) -> Selection:
        width = selection.key_width
        digest = Term(self._digest([term.sql for term in selection.compared]))
        return replace(selection, terms=(*selection.key, digest, *selection.terms[width:]), compared_width=width + 1)

    async def survey(self, selections: Sequence[Selection], expected: Numbers | None, size: int) -> Survey | None:
        return await super().survey(list(map(self._digested, selections)), expected, size)

    async def rows(self, selection: Selection, locators: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        width = selection.key_width
        async with aclosing(super().rows(self._digested(selection), locators)) as batches:
            async for batch in batches:
                yield batch._replace(columns=[*batch.columns[:width], *batch.columns[width + 1 :]])

    def alike(self, ours: Selection, theirs: Selection, other: Fingerprints) -> bool:
        return False
