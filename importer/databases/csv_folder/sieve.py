"""Spares the parser the lines that the last version of a file had too, which in most deliveries are nearly all."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from importer.databases.csv_folder.layout import Layout
from importer.databases.csv_folder.table import Table
from importer.databases.integers import NO_NUMBERS, Numbers, places_among, sort_order

_LINES_AT_ONCE = 50_000


class Known(NamedTuple):
    """A file that has been parsed, and in which each row was one line."""

    separator: str
    header: list[str]
    hashes: Numbers
    """Of each row's line, in the order of the rows."""


class Sifted(NamedTuple):
    known: Known
    runs: list[int]
    """What turns a table of the earlier rows, followed by the parsed ones, into the file's. See `staging.rearrange`."""


class Sieve:
    """For one reading of a file."""

    def __init__(self, earlier: Known | None) -> None:
        self._earlier = earlier
        self._layout: Layout | None = None
        self._hashes, self._rows, self._parsed = [NO_NUMBERS], [NO_NUMBERS], [NO_NUMBERS]
        self._has_loose_quotes = False

    @property
    def kept(self) -> Numbers:
        """The hashes of the earlier rows, if the file is laid out as it was."""
        earlier, layout = self._earlier, self._layout
        is_alike = earlier and layout and (earlier.separator, earlier.header) == (layout.separator, layout.header)
        return earlier.hashes if earlier and is_alike else NO_NUMBERS

    def sift(self, body: Iterator[str], layout: Layout, *, is_loose: bool) -> Iterator[str]:
        """Those of the lines after the header that have to be parsed. `is_loose` says that quotes may be only text."""
        self._layout = layout
        return self._sifted(filter(None, body), is_loose)

    def _sifted(self, body: Iterator[str], is_loose: bool) -> Iterator[str]:
        order = sort_order(self.kept)
        ordered, order, done = self.kept[order], np.append(order, -1), 0
        while lines := list(islice(body, _LINES_AT_ONCE)):
            hashes = np.fromiter(map(hash, lines), np.int64, len(lines))
            rows = order[places_among(hashes, ordered)]
            is_parsed = rows < 0
            if len(known := np.flatnonzero(~is_parsed)):
                is_parsed[known[[0, -1]]] = True  # A file's first and last rows have rules of their own.
            places = np.flatnonzero(is_parsed)
            self._hashes.append(hashes)
            self._rows.append(rows)
            self._parsed.append(places + done)
            done += len(lines)
            lines = list(map(lines.__getitem__, places.tolist()))
            self._has_loose_quotes |= is_loose and '"' in "".join(lines)
            yield from lines

    def spared_before(self, line: int) -> int:
        """How many rows were left out before a line, which is numbered as the parser sees it."""
        assert self._layout
        place = line - self._layout.header_line - 1
        return int(np.concatenate(self._parsed)[place]) - place

    def finish(self, table: Table) -> Sifted | None:
        """Call this once the parser is done. It gives None if a line's meaning may depend on those around it."""
        hashes, rows, parsed = map(np.concatenate, (self._hashes, self._rows, self._parsed))
        if not self._layout or self._has_loose_quotes or table.records != len(parsed):
            return None
        count = np.count_nonzero(rows[parsed] >= 0)
        gave_rows = parsed[np.frombuffer(table.data_lines, np.int64) - self._layout.header_line - 1]
        if np.count_nonzero(rows[gave_rows] >= 0) < count:
            return None
        rows[gave_rows] = len(self.kept) + np.arange(len(gave_rows))
        hashes, rows = hashes[rows >= 0], rows[rows >= 0]
        known = Known(self._layout.separator, self._layout.header, hashes)
        firsts, lasts = rows[np.diff(rows, prepend=-2) != 1], rows[np.diff(rows, append=-2) != 1]
        return Sifted(known, ((firsts + 1) << 32 | (lasts + 1)).tolist())
