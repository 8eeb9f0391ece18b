"""Writes an outline as an import file, with comments on what a person has yet to decide."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from sqlalchemy.dialects.mysql.reserved_words import RESERVED_WORDS_MARIADB, RESERVED_WORDS_MYSQL
from sqlalchemy.sql.compiler import RESERVED_WORDS

from importer.databases.catalog import Table
from importer.databases.dialect import Dialect
from importer.databases.mysql import MySqlDialect
from importer.draft.outline import Fill, Lookup, Outline

_WIDTH = 100
_PLAIN = re.compile(r"(?!null$)[a-z_]\w*(\.[a-z_]\w*)?", re.IGNORECASE | re.ASCII)


def as_yaml(root: Outline, source: str, target: str, dialect: Dialect) -> str:
    """`dialect` is the source's."""
    head = [
        f"# A draft of an import into {_one_line(root.table.name)}. In each query, name the source's table, and give",
        "# its columns these names with AS. Delete what the source does not have. Then run: differ check",
        "import:",
    ]
    lines = [f"source: {_scalar(source)}", f"target: {_scalar(target)}", *_mapping(root, dialect)]
    return "\n".join([*head, *_indented(lines)]) + "\n"


def _mapping(outline: Outline, dialect: Dialect) -> Iterator[str]:
    key, is_child = [column.name for column in outline.key.columns], bool(outline.link)
    yield f"table: {_scalar(_table(outline.table))}"
    if key and not outline.key.is_guessed:
        yield f"key: {_list(key)}"
    elif not is_child:
        yield f"key: {_list(key)}  # a guess, since no unique index says what a source knows a row by"
    else:
        yield "# With no key, a changed row is paired with the most similar one."
    if outline.term:
        yield f"term: {_scalar(outline.term)}"
    yield "query: |"
    yield from _indented(_query(outline, dialect))
    if is_child:
        yield f"join: {_list(outline.join)}"
        yield "link: {" + ", ".join(f"{_scalar(a)}: {_scalar(b)}" for a, b in outline.link.items()) + "}"
    yield "on_missing: keep  # or delete"
    yield from _section("lookups", {name: _lookup(each) for name, each in outline.lookups.items()})
    for name, fills in (("on_insert", outline.on_insert), ("on_write", outline.on_write)):
        yield from (f"# {each.note}" for each in fills.values() if each.note)
        yield from _section(name, {column: [_fill(each)] for column, each in fills.items()})
    for why, names in outline.left_out.items():
        text = _one_line(f"{why}: {', '.join(names)}")
        yield from textwrap.wrap(text, _WIDTH, initial_indent="# ", subsequent_indent="#   ")
    children = {
        re.sub(r"\W", "_", each.table.name.lower()): ["", *_mapping(each, dialect)] for each in outline.children
    }
    yield from _section("children", children)


def _query(outline: Outline, dialect: Dialect) -> Iterator[str]:
    column = partial(_column, dialect)
    picks = {column(name): note for name, note in outline.selected.items()}
    picks |= {f"{column(name)} as {column(copy)}": "for its children" for copy, name in outline.copies.items()}
    width = max(map(len, picks)) + 1
    yield "select"
    for n, (sql, note) in enumerate(picks.items(), 1):
        pick = sql + "," * (n < len(picks))
        yield f"  {pick:{width}}  -- {_one_line(note)}" if note else f"  {pick}"
    yield "from source_" + re.sub(r"\W", "_", outline.table.name.lower())


def _lookup(lookup: Lookup) -> list[str]:
    place = (
        ["query: |", *_indented(lookup.query.splitlines())]
        if lookup.query
        else [f"table: {_scalar(_table(lookup.table))}"]
    )
    match = f"match: {_list(lookup.match)}" + "  # a guess" * lookup.is_guessed
    return ["", f"from: {_list(lookup.inputs)}", *place, match, f"take: {_scalar(lookup.take)}"]


def _fill(fill: Fill) -> str:
    return f"{{sql: {_scalar(fill.value)}}}" if fill.is_sql else fill.value


def _section(name: str, items: Mapping[str, list[str]]) -> Iterator[str]:
    """Each item is what follows its name, and then the lines below it."""
    if items:
        yield f"{name}:"
    for key, (first, *rest) in items.items():
        yield from _indented([f"{_scalar(key)}: {first}".rstrip(), *_indented(rest)])


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _table(table: Table) -> str:
    """Its name without quotes, where it needs none."""
    bare = re.sub(r'["`\[\]]', "", table.sql)
    return bare if _PLAIN.fullmatch(bare) and "." not in table.name else table.sql


def _column(dialect: Dialect, name: str) -> str:
    """A column of the source's query, in which letter case does not matter."""
    reserved = RESERVED_WORDS_MYSQL | RESERVED_WORDS_MARIADB if isinstance(dialect, MySqlDialect) else RESERVED_WORDS
    is_plain = re.fullmatch(r"[a-z_]\w*", name, re.IGNORECASE | re.ASCII) and name.lower() not in reserved
    return name.lower() if is_plain else dialect.name(name)


def _scalar(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def _list(names: Iterable[str]) -> str:
    return f"[{', '.join(map(_scalar, names))}]"


def _one_line(text: str) -> str:
    return " ".join(text.split())
