"""Decides where each of a table's columns comes from, and which tables are its children."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from importer.databases.catalog import Column, ForeignKey, Table
from importer.databases.dialect import Dialect
from importer.draft.tables import TERM, Key, Tables, key_of, own_id, reference

_MOST_TABLES = 12
_MOST_JOINS = 3
_CREATED = re.compile(r"(date_?)?(created|creation|inserted)(_?(at|on|by|date|time|user))?", re.IGNORECASE)
_MODIFIED = re.compile(r"(date_?|last_?)?(modified|updated?|changed)(_?(at|on|by|date|time|user))?", re.IGNORECASE)
_VERSION = re.compile(r"(row_?|lock_?)?version", re.IGNORECASE)


class Fill(NamedTuple):
    value: str
    is_sql: bool = True
    note: str = ""


class Lookup(NamedTuple):
    inputs: list[str]
    table: Table
    match: list[str]
    take: str
    query: str | None
    """Where the other table's key is itself made of IDs, the join that gives their codes."""
    is_guessed: bool


@dataclass
class Outline:
    """One table of the import."""

    table: Table
    key: Key
    link: dict[str, str] = field(default_factory=dict)
    join: list[str] = field(default_factory=list)
    selected: dict[str, str] = field(default_factory=dict)
    """The query's columns, each with a few words on what it has to hold."""
    copies: dict[str, str] = field(default_factory=dict)
    """By new name, the columns that the query selects a second time for a child's join.

    That is needed when the child has a column of its own with the original name.
    """
    lookups: dict[str, Lookup] = field(default_factory=dict)
    on_insert: dict[str, Fill] = field(default_factory=dict)
    on_write: dict[str, Fill] = field(default_factory=dict)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """The names of the columns and tables that the draft leaves out, by the reason."""
    term: str | None = None
    children: list["Outline"] = field(default_factory=list)

    def inputs(self, column: Column) -> list[str]:
        """The query's columns behind one of the table's."""
        return self.lookups[column.name].inputs if column.name in self.lookups else [column.name]


class _Code(NamedTuple):
    """One column of the natural key by which a source would identify a row."""

    name: str
    alias: str
    column: Column


class Outliner:
    def __init__(self, tables: Tables, dialect: Dialect) -> None:
        self._tables = tables
        self._dialect = dialect

    async def outline(self, table: Table, depth: int | None) -> Outline:
        key = key_of(table)
        if not key.columns:
            key = Key(
                [column for column in table.columns if column.name in table.primary_key] or [table.columns[0]], True
            )
        root = await self._filled(Outline(table, key))
        terms = (column for column in key.columns if TERM.fullmatch(column.name) and len(root.inputs(column)) == 1)
        root.term = next((column.name for column in terms), None)
        parents, drafted, level = [root], {table.sql}, 0
        while parents:
            found = [(at, *each) for at in parents for each in await self._tables.referring_to(at.table)]
            fits = level < depth if depth is not None else not level or len(drafted) + len(found) <= _MOST_TABLES
            parents, level = [], level + 1
            for parent, other, link in found:
                if not fits or other.unwritable:
                    parent.left_out.setdefault("Tables that refer to this one", []).append(other.name)
                elif other.sql not in drafted:
                    drafted.add(other.sql)
                    parents.append(await self._child(parent, other, link))
        return root

    async def _child(self, parent: Outline, table: Table, link: ForeignKey) -> Outline:
        key = key_of(table, link.columns)
        child = Outline(table, key, link=dict(zip(link.columns, link.referred)))
        own = {column.name.lower() for column in table.columns if child.link.get(column.name) != column.name}
        for name in self._known_by(parent):
            shared = _unused(f"{parent.table.name.rstrip('_')}_{name}".lower(), own) if name.lower() in own else name
            parent.copies |= {shared: name} if shared != name else {}
            child.join.append(shared)
            child.selected[shared] = f"which {parent.table.name} it belongs to"
        parent.children.append(await self._filled(child))
        return child

    @staticmethod
    def _known_by(parent: Outline) -> list[str]:
        """The columns of a parent's query that single out one of its rows."""
        own = [name for c in parent.key.columns if c.name not in parent.link for name in parent.inputs(c)]
        if not parent.key.columns:
            own = [
                _unused(f"{parent.table.name.lower()}_ref", {column.name.lower() for column in parent.table.columns})
            ]
            parent.selected[own[0]] = "what the source's child rows know it by; it is not written"
        return list(dict.fromkeys([*parent.join, *own]))

    async def _filled(self, outline: Outline) -> Outline:
        for column in outline.table.columns:
            if column.name in outline.link or column.generated:
                continue
            is_key = column in outline.key.columns
            if column is own_id(outline.table) and not is_key:
                outline.on_insert |= {} if column.defaulted else {column.name: self._next_id(outline.table, column)}
            elif await self._looked_up(outline, column, is_key) or (not is_key and _kept_by_target(outline, column)):
                continue
            else:
                is_named = is_key and not (outline.link and outline.key.is_guessed)
                need = "key" if is_named else "" if column.nullable else "required"
                refers = (key := reference(outline.table, column.name)) and f"as in {key.table}.{key.referred[0]}"
                outline.selected[column.name] = ", ".join(filter(None, [refers or column.declared, need]))
        return outline

    def _next_id(self, table: Table, column: Column) -> Fill:
        sql = f"(select coalesce(max(t.{self._name(column)}), 0) + 1 as next_id from {table.sql} t)"
        note = "If the application has a sequence for its IDs, use that instead."
        return Fill(sql if self._dialect.inserts_read_own_table else f"(select next_id from {sql} highest)", note=note)

    def _name(self, column: Column) -> str:
        return column.name if re.fullmatch(r"[a-z][a-z0-9_]*", column.name) else self._dialect.name(column.name)

    async def _identified(self, table: Table, column: Column) -> tuple[Table, Column] | None:
        """The table whose own IDs a column holds, and its column for them."""
        key = reference(table, column.name)
        other = await (self._tables.named(key.table) if key else self._tables.named_by(table, column))
        id = own_id(other) if other else None
        return (other, id) if other and id and (not key or key.referred == (id.name,)) else None

    async def _looked_up(self, outline: Outline, column: Column, is_key: bool) -> bool:
        """Add a lookup for a column that holds another table's IDs, and say whether the column is now dealt with.

        If those rows have no code, an optional column is left out, and a required one is left to the query.
        """
        if not (identified := await self._identified(outline.table, column)):
            return False
        (other, id), joins = identified, list[str]()
        codes = await self._codes(other, _stem(column), "t", joins, [])
        if not codes:
            if optional := (column.nullable or column.defaulted) and not is_key:
                outline.left_out.setdefault("IDs of rows that have no code to find them by", []).append(column.name)
            return optional
        own = {each.name.lower() for each in outline.table.columns}
        inputs = [_unused(code.name, own) for code in codes]
        for name in inputs:
            outline.selected.setdefault(name, f"finds {column.name}" + ", key" * is_key)
        match, take, query = [code.column.name for code in codes], id.name, None
        if joins:
            match, take = [code.name for code in codes], _unused("id", inputs)
            picks = [f"t.{self._name(id)} as {take}"]
            picks += [f"{code.alias}.{self._name(code.column)} as {code.name}" for code in codes]
            query = "\n".join(["select " + ",\n       ".join(picks), f"from {other.sql} t", *joins])
        is_guessed = key_of(other).is_guessed or not reference(outline.table, column.name)
        outline.lookups[column.name] = Lookup(inputs, other, match, take, query, is_guessed)
        return True

    async def _codes(self, table: Table, stem: str, alias: str, joins: list[str], above: Sequence[str]) -> list[_Code]:
        """A table's key, with the codes of other tables in place of their IDs. It adds the joins that those take."""
        key, codes = key_of(table).columns, list[_Code]()
        for column in key:
            if not (identified := await self._identified(table, column)):
                name = re.sub(r"\W", "_", column.name.lower())
                codes.append(_Code(name if name.startswith(stem) else f"{stem}_{name}", alias, column))
                continue
            (other, id), joined = identified, f"t{len(joins) + 1}"
            if other.sql in (*above, table.sql) or len(above) >= _MOST_JOINS:
                return []
            joins.append(f"join {other.sql} {joined} on {joined}.{self._name(id)} = {alias}.{self._name(column)}")
            if not (theirs := await self._codes(other, _stem(column), joined, joins, [*above, table.sql])):
                return []
            codes += theirs
        return list({code.name: code for code in codes}.values())


def _kept_by_target(outline: Outline, column: Column) -> bool:
    """Fill or leave out a column that no source would have, and say whether it is one.

    Such a column is a stamp, a version, or one that has a default.
    """
    is_time = column.kind in ("date", "timestamp", "instant")
    stamp = Fill("current_timestamp") if is_time else Fill("differ", is_sql=False)
    fits = is_time or (column.kind == "text" and column.name.lower().endswith(("by", "user")))
    if fits and _MODIFIED.fullmatch(column.name) and not column.restamped:
        outline.on_write[column.name] = stamp
    elif _VERSION.fullmatch(column.name) and column.kind == "integer":
        outline.on_insert[column.name], outline.on_write[column.name] = Fill("1", False), Fill(f"{column.name} + 1")
    elif column.defaulted:
        outline.left_out.setdefault("Columns that are left to their defaults", []).append(column.name)
    elif fits and _CREATED.fullmatch(column.name):
        outline.on_insert[column.name] = stamp
    else:
        return False
    return True


def _stem(column: Column) -> str:
    """What a column of IDs is about: room, for room_id."""
    return re.sub(r"\W", "_", re.sub(r"(?<=.)(?i:_id)$|(?<=[a-z])I[Dd]$", "", column.name).lower())


def _unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_code"
    return name
