"""Reads a MySQL source in as few values as can be, since PyMySQL takes longer over them than the server does.

A scan gets a digest in place of each row. All of a query's rows come as one value if they fit, or else each as one.
"""

from collections.abc import AsyncGenerator, Callable, Hashable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace

import polars as pl

from importer.concurrency import paced
from importer.databases import mysql_packing
from importer.databases.columns import Values, hash_rows
from importer.databases.contract import BATCH
from importer.databases.dialect import Dialect
from importer.databases.integers import Numbers
from importer.databases.local_scanner import Listing, LocalScanner, Row, Stream, counted, hash_keys, require_plain
from importer.databases.scanner import Batch
from importer.databases.selection import Expression, Selection
from importer.errors import DatabaseError

# It holds the digests of some 500,000 rows. MariaDB and MySQL each ignore the other's form.
_ROOM = f"group_concat_max_len = {mysql_packing.MOST_BYTES}"
_FOR_MARIADB, _FOR_MYSQL = f"/*M! SET STATEMENT {_ROOM} FOR */", f"/*+ SET_VAR({_ROOM}) */"
_DIGEST_LENGTH = 16


def _digested(selection: Selection) -> Selection:
    """The selection with one digest of the hashed values' bytes, so that no collation hides a change.

    QUOTE keeps values apart, and NULL from 'NULL'.
    """
    quoted = ", ".join(f"QUOTE(CAST({expr.sql} AS BINARY))" for expr in selection.hashed)
    # A row too long for the server to join up gives NULL. It then counts as changed every time.
    digest = f"COALESCE(LEFT(SHA2(CONCAT({quoted}), 224), {_DIGEST_LENGTH}), CAST(RAND() AS CHAR))"
    return replace(selection, hashed=(Expression(digest, "hash"),)) if selection.hashed else selection


def _field(expr: Expression) -> str:
    """A column as ASCII. It has a `?` for any other character, for NULL, and if the driver would give bytes."""
    text = f"IFNULL(CONVERT({expr.sql} USING ascii), '?')"
    return f"IF(CHARSET({expr.sql}) = 'binary', '?', {text})" if expr.type == "text" else text


def _packing(exprs: Sequence[Expression]) -> str:
    """A column that is taken for text may be one of bytes. Its rows are not packed."""
    binary = " OR ".join(["FALSE", *(f"CHARSET({expr.sql}) = 'binary'" for expr in exprs if expr.type == "text")])
    return f"IF({binary}, NULL, {mysql_packing.packing(exprs)})"


def _whole(rows: list[Row], width: int) -> list[Row]:
    """The rows whose packed values are all there."""
    if mysql_packing.is_whole(b"".join([row[0] or b"" for row in rows]), len(rows), width):
        return rows
    return [row for row in rows if mysql_packing.is_whole(row[0] or b"", 1, width)]


class MySqlScanner(LocalScanner):
    def __init__(
        self, stream: Stream, dialect: Dialect, decoders: Mapping[str, Callable[[str], object]], unpacked: set[Hashable]
    ) -> None:
        """`decoders` has, by type, what the driver would make of a value's text.

        `unpacked` lasts from run to run. It has the queries whose rows, for their size or their values, did not come
        as one.
        """
        super().__init__(stream, dialect)
        self._decoders = decoders
        self._unpacked = unpacked

    def read(self, selection: Selection, key_hashes: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        return super().read(_digested(selection), key_hashes)

    async def _pages(self, selection: Selection) -> AsyncGenerator[list[Values], None]:
        """The rows that cannot be packed, such as those too long for the server to join, follow in a second query."""
        exprs, left = self.exprs(selection), 0
        if packed := [expr for expr in exprs if mysql_packing.can_pack(expr)]:
            others = [expr for expr in exprs if expr not in packed]
            async with aclosing(self._packed_rows(selection, packed, others)) as stream:
                async for rows in stream:
                    left += len(rows) - len(whole := _whole(rows, len(packed)))
                    if whole:
                        columns = await paced(len(whole), self._columns, whole, packed, others)
                        yield [columns[expr] for expr in exprs]
            if not left:
                return
            selection = selection.where(mysql_packing.is_not_whole(_packing(packed)))
        async with aclosing(super()._pages(selection)) as pages:
            async for page in pages:
                left -= len(page[0])
                yield page
        if packed and left:
            raise DatabaseError("the source's query gave other rows when it was run again in the same snapshot")

    async def _packed_rows(
        self, selection: Selection, packed: Sequence[Expression], others: Sequence[Expression]
    ) -> AsyncGenerator[list[Row], None]:
        """Rows of the packed values and then the `others`. If they can, they all come from the server as one."""
        packing = _packing(packed)
        # A query for a few keys has more conditions than one for all of them.
        if not others and (kind := (selection.tables, len(selection.conditions), packing)) not in self._unpacked:
            count, joined = await self._aggregated(selection, f"{packing}, X'{mysql_packing.ROW_END.hex()}'", "")
            *rows, _ = joined.split(mysql_packing.ROW_END)
            if len(rows) == count and mysql_packing.is_whole(joined, count, len(packed)):
                for start in range(0, count, BATCH):
                    yield list(zip(rows[start : start + BATCH]))
                return
            self._unpacked.add(kind)
        async with aclosing(self._rows(self.query(selection, [Expression(packing), *others]))) as stream:
            async for some in stream:
                yield some

    async def _aggregated(self, selection: Selection, line: str, separator: str) -> tuple[int, bytes]:
        """The number of rows, and as many of their lines as the server will join."""
        joined = f"CAST(GROUP_CONCAT({line} SEPARATOR '{separator}') AS BINARY)"
        count, packed = await self._one_row(f"{_FOR_MARIADB} {selection.sql([f'{_FOR_MYSQL} COUNT(*)', joined])}")
        return count, packed or b""

    def _columns(
        self, rows: Sequence[Row], packed: Sequence[Expression], others: Sequence[Expression]
    ) -> dict[Expression, Values]:
        first, *rest = zip(*rows)
        try:
            texts = mysql_packing.unpacked(joined := b"".join(first), len(packed))
        except UnicodeDecodeError as error:
            raise DatabaseError(f"the source's query gave text that is not valid Unicode ({error.reason})") from None
        decoded = (self._decoded(expr, column, b"\0" in joined) for expr, column in zip(packed, texts))
        return dict(zip((*packed, *others), (*decoded, *rest)))

    def _decoded(self, expr: Expression, texts: pl.Series, has_nul: bool) -> Values:
        """The values that the driver would have given."""
        if expr.type == "int8" and (numbers := texts.cast(pl.Int64, strict=False)).count() == texts.count():
            return numbers
        if not (decode := int if expr.type == "int8" else self._decoders.get(expr.type or "")):
            return texts.to_list() if has_nul else texts
        known = {text: decode(text) for text in texts.unique().drop_nulls().to_list()}
        return list(map(known.get, texts.to_list()))

    def _hashes(self, columns: Sequence[Values]) -> Numbers:
        return hash_rows(pl.DataFrame({"digest": columns[0]}, {"digest": pl.String})).to_numpy()

    async def listed(self, selection: Selection) -> Listing:
        digest, *keys = self.exprs(_digested(selection))
        if selection.tables not in self._unpacked and all(expr.type in ("text", "int8") for expr in keys):
            line = ", ',', ".join(map(_field, [*keys, digest]))
            count, packed = await self._aggregated(selection, f"CONCAT({line})", "\n")
            if not count:
                return Listing.joined([])
            if listing := await paced(count, _unpacked, selection, keys, count, packed):
                return listing
            self._unpacked.add(selection.tables)
        return await super().listed(selection)


def _unpacked(selection: Selection, keys: Sequence[Expression], count: int, packed: bytes) -> Listing | None:
    """None unless it has every row, whole. The server cuts off what does not fit, of a line and of them all."""
    has_all = (packed.count(b"\n") + 1, packed.count(b",")) == (count, count * len(keys))
    if not has_all or b"?" in packed or b"\r" in packed:
        return None
    schema = dict.fromkeys(map(str, range(len(keys) + 1)), pl.String)
    # A line comes before the first key, which Polars could take for the start of a compressed file.
    text = b"-\n" + packed
    *fields, digests = pl.read_csv(text, has_header=False, skip_lines=1, schema=schema, quote_char=None).get_columns()
    columns = {e: texts.cast(pl.Int64, strict=False) if e.type == "int8" else texts for e, texts in zip(keys, fields)}
    if (
        any(each.has_nulls() for each in (*columns.values(), digests))
        or (digests.str.len_bytes() < _DIGEST_LENGTH).any()
    ):
        return None
    require_plain((columns[expr], type) for expr, type in selection.joined_here if expr in columns)
    hashes = counted(selection, hash_rows(digests.to_frame()).to_numpy())
    key_hashes = hash_keys([columns[expr] for expr in selection.key])
    return Listing.of(selection, Batch(key_hashes, hashes, [columns[expr] for expr in selection.columns]))
