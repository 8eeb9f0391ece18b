"""Scans a MySQL source. The server sends a digest in place of each row, and if it can, all of a table's as one value.

PyMySQL takes longer over a row than the server takes to digest it.
"""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

import polars as pl

from importer.concurrency import paced
from importer.databases.columns import Numbers, Values, hash_rows
from importer.databases.dialect import Dialect
from importer.databases.local_scanner import Listing, LocalScanner, Stream, counted, hash_keys, require_plain
from importer.databases.scanner import Batch
from importer.databases.selection import Expression, Selection

# It is under the usual limit of a packet, and holds some 500,000 rows. MariaDB and MySQL each ignore the other's form.
_ROOM = "group_concat_max_len = 15000000"
_FOR_MARIADB, _FOR_MYSQL = f"/*M! SET STATEMENT {_ROOM} FOR */", f"/*+ SET_VAR({_ROOM}) */"
_DIGEST_LENGTH = 16


def _digested(selection: Selection) -> Selection:
    """The selection with one digest of the hashed values' bytes, so that no collation hides a change.

    QUOTE keeps values apart, and NULL from 'NULL'.
    """
    quoted = ", ".join(f"QUOTE(CAST({expr.sql} AS BINARY))" for expr in selection.hashed)
    # A row too long for the server to join up gives NULL. It then counts as changed every time.
    digest = f"COALESCE(LEFT(SHA2(CONCAT({quoted}), 224), {_DIGEST_LENGTH}), CAST(RAND() AS CHAR))"
    return replace(selection, hashed=(Expression(digest),)) if selection.hashed else selection


def _field(expr: Expression) -> str:
    """A column as ASCII. It has a `?` for any other character, for NULL, and if the driver would give bytes."""
    text = f"IFNULL(CONVERT({expr.sql} USING ascii), '?')"
    return f"IF(CHARSET({expr.sql}) = 'binary', '?', {text})" if expr.type == "text" else text


class MySqlScanner(LocalScanner):
    def __init__(self, stream: Stream, dialect: Dialect, unpacked: set[str]) -> None:
        """`unpacked` lasts from run to run. It has the tables that cannot be packed, for their size or their keys."""
        super().__init__(stream, dialect)
        self._unpacked = unpacked

    def read(self, selection: Selection, key_hashes: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        return super().read(_digested(selection), key_hashes)

    def _hashes(self, columns: Sequence[Values]) -> Numbers:
        return hash_rows(pl.DataFrame({"digest": columns[0]}, {"digest": pl.String})).to_numpy()

    async def listed(self, selection: Selection) -> Listing:
        digest, *keys = self.exprs(_digested(selection))
        if selection.tables not in self._unpacked and all(expr.type in ("text", "int8") for expr in keys):
            line = ", ',', ".join(map(_field, [*keys, digest]))
            sql = selection.sql([f"{_FOR_MYSQL} COUNT(*)", f"CAST(GROUP_CONCAT({line} SEPARATOR '\n') AS BINARY)"])
            count, packed = await self._one_row(f"{_FOR_MARIADB} {sql}")
            if not count:
                return Listing.joined([])
            if listing := await paced(count, _unpacked, selection, keys, count, packed or b""):
                return listing
            self._unpacked.add(selection.tables)
        return await super().listed(selection)


def _unpacked(selection: Selection, keys: Sequence[Expression], count: int, packed: bytes) -> Listing | None:
    """None unless it has every row, whole. The server cuts off what does not fit."""
    has_all = (packed.count(b"\n") + 1, packed.count(b",")) == (count, count * len(keys))
    if not has_all or b"?" in packed or b"\r" in packed or len(packed) - packed.rfind(b",") <= _DIGEST_LENGTH:
        return None
    schema = dict.fromkeys(map(str, range(len(keys) + 1)), pl.String)
    # A line comes before the first key, which Polars could take for the start of a compressed file.
    text = b"-\n" + packed
    *fields, digests = pl.read_csv(text, has_header=False, skip_lines=1, schema=schema, quote_char=None).get_columns()
    columns = {e: texts.cast(pl.Int64, strict=False) if e.type == "int8" else texts for e, texts in zip(keys, fields)}
    if any(column.has_nulls() for column in columns.values()):
        return None
    require_plain((columns[expr], type) for expr, type in selection.joined_here if expr in columns)
    hashes = counted(selection, hash_rows(digests.to_frame()).to_numpy())
    key_hashes = hash_keys([columns[expr] for expr in selection.key])
    return Listing.of(selection, Batch(key_hashes, hashes, [columns[expr] for expr in selection.columns]))
