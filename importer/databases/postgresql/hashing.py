"""SQL that has PostgreSQL hash keys and rows."""

import zlib
from collections.abc import Sequence

from importer.databases.postgresql.dialect import NATIVE, readable
from importer.databases.selection import Term

# The server's own hashes take 1.5 for -1.5, 2^32 for 1 and a month for 30 days. These forms are exact, and any other
# type is hashed as its text.
_HASHES = {
    "text": 'hashtextextended({0} COLLATE "C", {1})',
    "varchar": 'hashtextextended({0} COLLATE "C", {1})',
    "bpchar": 'hashbpcharextended({0} COLLATE "C", {1}::int8 + octet_length({0}))',
    "int2": "hashint2extended({0}, {1})",
    "int4": "hashint4extended({0}, {1})",
    "int8": "hashint8extended({0}, ({0} >> 32) # {1})",
    "bool": "hashint4extended({0}::int4, {1})",
    "date": "hashint4extended(CASE WHEN isfinite({0}) THEN {0} - DATE '2000-01-01' "
    "ELSE date_cmp({0}, '2000-01-01') * 2147483647 END, {1})",
}


def family(term: Term) -> str:
    """A name that two types share if their values hash alike."""
    return NATIVE.get(term.type or "", term.type or "")


def row_hash(terms: Sequence[Term]) -> str:
    """Each column has its own seed, and a last round mixes them, so that two rows that swap a value change the sum."""
    parts = []
    for position, term in enumerate(terms):
        seed = zlib.crc32(f"{position} {family(term)}".encode())
        form = _HASHES.get(term.type or "") or _HASHES["text"].replace("{0}", "({0})")
        value = term.sql if term.type in _HASHES else readable(term.sql, term.type) + "::text"
        parts.append(f"coalesce({form.format(value, seed)}, 0)")
    return f"hashint4extended(1, {' # '.join(parts)})" if parts else "0::int8"


def is_own_hash(key: Sequence[Term]) -> bool:
    """An integer key is its own hash, so that its rows are fetched through its index."""
    return len(key) == 1 and family(key[0]) == "int8"


def key_hash(key: Sequence[Term]) -> str:
    return f"coalesce({key[0].sql}::int8, 0)" if is_own_hash(key) else row_hash(key)
