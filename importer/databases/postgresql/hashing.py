"""SQL that has PostgreSQL hash keys and rows."""

import zlib
from collections.abc import Mapping, Sequence

from importer.databases.postgresql.dialect import NATIVE, readable, untrimmed
from importer.databases.selection import COUNT_BITS, Expression, Selection

NULL_KEY = 0x5C1E_93A7_04DB_6F28
"""The hash of an integer key that is NULL. A real key is no likelier to equal it than two hashes are to collide."""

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
    # The two halves of a time are folded together, which loses nothing of whole seconds: they end in six zero bits.
    "time": "CASE WHEN {0} = {0}::time(0) THEN time_hash_extended({0}, {1}) "
    'ELSE hashtextextended({0}::text COLLATE "C", {1}) END',
    "date": "hashint4extended(CASE WHEN isfinite({0}) THEN {0} - DATE '2000-01-01' "
    "ELSE date_cmp({0}, '2000-01-01') * 2147483647 END, {1})",
}


def family(expr: Expression) -> str:
    """A name that two types share if their values hash alike."""
    return NATIVE.get(expr.type or "", expr.type or "")


def _columns(exprs: Sequence[Expression]) -> str:
    """SQL that combines the columns' hashes with XOR. Each has its own seed, so that their order matters."""
    parts = []
    for position, expr in enumerate(exprs):
        seed = zlib.crc32(f"{position} {family(expr)}".encode())
        form = _HASHES.get(expr.type or "") or _HASHES["text"].replace("{0}", "({0})")
        value = expr.sql if expr.type in _HASHES else readable(expr.sql, expr.type) + "::text"
        hashed = form.format(value, seed)
        if family(expr) == "text" and (padded := untrimmed(value)):
            # The hash of char(n) is that of the text without its trailing spaces, and takes half as long as trimming.
            quicker = f'hashbpcharextended({padded}::bpchar COLLATE "C", {seed})'
            hashed = f"CASE WHEN {padded}::\"char\" = ' ' THEN {hashed} ELSE {quicker} END"
        parts.append(f"coalesce({hashed}, 0)")
    return " # ".join(parts) or "0::int8"


def _mixed(bits: str) -> str:
    """A last round, without which two rows that swap a value would leave their sum the same."""
    return f"hashint4extended(1, {bits})"


def is_own_hash(key: Sequence[Expression]) -> bool:
    """An integer key is its own hash, so that its rows are fetched through its index."""
    return len(key) == 1 and family(key[0]) == "int8"


def key_hash(key: Sequence[Expression]) -> str:
    if is_own_hash(key):
        return f"coalesce({key[0].sql}::int8, {NULL_KEY})"
    return _mixed(_columns(key)) if key else "0::int8"


def _covers_key(rows: Selection) -> bool:
    return bool(rows.key) and {*rows.key} <= {*rows.hashed}


def row_hash(rows: Selection) -> str:
    """A hash of what a selection compares."""
    if not rows.hashed:
        return "0::int8"
    return finished(
        f"{key_hash(rows.key)} # {unfinished(rows)}" if _covers_key(rows) else unfinished(rows), rows.counted
    )


def unfinished(rows: Selection) -> str:
    """The part of a row's hash that does not come from its key hash. A query can then work that out only once."""
    return _columns([expr for expr in rows.hashed if expr not in rows.key] if _covers_key(rows) else rows.hashed)


def finished(bits: str, counted: bool) -> str:
    """A row's hash from its combined bits. If it is `counted`, its low bits are 1."""
    return f"(({_mixed(bits)} << {COUNT_BITS}) | 1)" if counted else _mixed(bits)


def hashes_of(selections: Mapping[int, Selection], *, grouped: bool = False) -> str:
    """A query for the rows of numbered selections: each one's number `n`, its key hash `k` and its hash `h`."""
    branches = [
        rows.sql([f"{n} AS n", f"{key_hash(rows.key)} AS k", f"{unfinished(rows)} AS x"])
        for n, rows in selections.items()
    ]
    # The planner takes a union to have few groups, and so sums them in parallel; for a table it would sort.
    branches += ["SELECT 0, 0::int8, 0::int8 FROM pg_am WHERE false"] if grouped else []
    forms = {n: finished("k # x" if _covers_key(rows) else "x", rows.counted) for n, rows in selections.items()}
    usual = next(iter(forms.values()))
    others = " ".join(f"WHEN {n} THEN {form}" for n, form in forms.items() if form != usual)
    row = f"CASE n {others} ELSE {usual} END" if others else usual
    return f"SELECT n, k, {row} AS h FROM ({' UNION ALL '.join(branches)}) u"
