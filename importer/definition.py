"""What an import file says."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from importer.durations import parse_duration
from importer.wording import FLAGS

Sql = Annotated[str, Field(min_length=1, json_schema_extra={"contentMediaType": "application/sql"})]
"""SQL text. Config readers leave it exactly as it was typed."""

Names = tuple[str, ...]

Cause = Literal["changed", "displaced", "restored", "offered", "refused", "unexplained", "cancelled", "doubtful"]
"""Why Differ itself lists a record for review."""


class Model(BaseModel):
    """A part of a definition: immutable, with no unknown keys."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        populate_by_name=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


def _percent(value: object) -> float:
    text = str(value).strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = -1
    if not 0 <= number <= 100 or not (text.endswith("%") or number == 0):
        raise ValueError(f"{text!r} is not a percentage; write one from 0% to 100%, with its sign")
    return number


Percent = Annotated[float, BeforeValidator(_percent, json_schema_input_type=str)]


LONGEST_WINDOW = timedelta(days=30)


def _window(value: object) -> timedelta:
    if (length := parse_duration(value)) > LONGEST_WINDOW:
        raise ValueError(f"the guard counts over {LONGEST_WINDOW.days} days at most")
    return length


class Guard(Model):
    """How much of a term may vanish, go blank or be overwritten before a person has to approve it."""

    removed: Percent = 2
    """Hold removals above this share of the term's live rows."""
    blanked: Percent = 20
    """Hold updates that empty one field in more than this share of the term's live rows."""
    overwritten: Percent = 20
    """Hold updates that replace more than this share of the term's local values in one field."""
    more_than: int = Field(default=20, ge=0)
    """A share counts only when it is also more than this many rows."""
    within: Annotated[timedelta, BeforeValidator(_window, json_schema_input_type=str)] = timedelta(hours=1)
    """The changes of all runs in this long count together."""
    cascade: Literal["hold", "allow"] = "hold"
    """What to do with a delete that a foreign key would pass on to rows or links which no import fills."""


def _switch(value: Any) -> Any:
    if isinstance(value, str | bool):
        if (word := str(value).strip().lower()) in FLAGS:
            return {} if FLAGS[word] else None
        raise ValueError(f"{value!r} is not a guard; write off, or give its limits, such as removed")
    return value


class Mark(Model):
    """Marks the rows that are gone from the source, and keeps them."""

    set: dict[str, str | None] = Field(min_length=1)
    """The values that mark a row as gone."""
    restore: dict[str, str | None] = {}
    """The values for columns that are not imported, written when a marked row returns."""


class Fill(Model):
    """A value for a column that the source does not have, where a constant will not do."""

    sql: Sql | None = None
    """An expression that the target evaluates for each row."""
    source: str | None = Field(alias="from", default=None)
    """A column of the query."""

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.sql is None) == (self.source is None):
            raise ValueError("give either sql, with an expression, or from, with a column of the query")
        return self


Fills = dict[str, str | Fill | None]


class ScopeColumn(Model):
    """A term or a campus for which the target table has no column."""

    source: str
    """The query's column that holds the code."""
    target: Sql
    """An expression on the target table that gives a row's code."""


class Lookup(Model):
    """Turns the source's codes into the target's IDs."""

    inputs: Names = Field(alias="from", min_length=1)
    """The query's columns that hold the code. They are not written."""
    table: str | None = None
    """The target table to look in."""
    query: Sql | None = None
    """A query on the target to look in, instead of a table."""
    match: Names = Field(min_length=1)
    """The columns to match with the inputs, in the same order."""
    take: str
    """The column whose value is written."""
    unknown: Literal["reject", "blank", "create"] = "reject"
    """What to do with a code that matches no row."""
    extras: dict[str, str] = Field(alias="with", default={})
    """More columns of a created row, each with the query's column that fills it."""
    on_insert: Fills = {}
    """More columns of a created row: each a constant, {sql: ...} or {from: ...}."""
    on_write: Fills = {}
    """The same, since a created row is written only once."""

    @property
    def fills(self) -> Fills:
        """All the further columns of a created row."""
        return {name: Fill(source=source) for name, source in self.extras.items()} | self.on_write | self.on_insert

    @property
    def copied(self) -> list[str]:
        """The query's columns that a created row takes, in lower case."""
        return [fill.source.lower() for fill in self.fills.values() if isinstance(fill, Fill) and fill.source]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.table or self.query):
            raise ValueError("a lookup needs a table or a query")
        if len(self.inputs) != len(self.match):
            raise ValueError(f"from names {len(self.inputs)} columns but match names {len(self.match)}")
        if self.unknown == "create" and not self.table:
            raise ValueError("unknown: create needs the table to create the row in")
        for key, given in (("with", self.extras), ("on_insert", self.on_insert), ("on_write", self.on_write)):
            if given and self.unknown != "create":
                raise ValueError(f"{key} fills created rows, so it needs unknown: create")
        return self


class Mapping(Model):
    """One query and the table that its rows go to."""

    table: str
    """The target table, which exists already. schema.table works."""
    query: Sql
    """The source query. Its columns go to the target columns of the same name."""
    key: Names = ()
    """The columns that identify a row."""
    ignore: Names = ()
    """The query's columns that are not written."""
    trim: bool | None = None
    """Strip padding, and write blanks as NULL. A child follows its parent."""
    target_where: Sql | None = None
    """A condition on the target table: the rows that this import owns."""
    on_insert: Fills = {}
    """Columns that are written once and never compared: each a constant, {sql: ...} or {from: ...}."""
    on_write: Fills = {}
    """The same, written on insert and whenever something else in the row changes."""
    on_new: Literal["insert", "skip"] = "insert"
    """What happens to a row that the target does not have."""
    on_missing: Literal["keep", "delete"] | Mark = "keep"
    """What happens to a row that is gone from the source."""
    partial: bool = False
    """The query gives changes only, so absence means nothing."""
    guard: Annotated[Guard | None, BeforeValidator(_switch, json_schema_input_type=Guard | str | bool)] = Guard()
    """The limits past which changes are held, or off. A child follows its parent."""
    protect: Names = ()
    """Columns whose edits in the target stay until the source's own value changes."""
    lookups: dict[str, Lookup] = {}
    """Target columns that are filled by looking up the source's codes."""
    children: dict[str, Child] = {}
    """Tables whose rows belong to a row of this one, and are written with it."""

    def walk(self) -> Iterator[Mapping]:
        """This and all its children, in the order of a bound import's levels."""
        yield self
        for child in self.children.values():
            yield from child.walk()


class Child(Mapping):
    """Rows that belong to a parent row."""

    on_missing: Literal["keep", "delete"] | Mark = "delete"
    """What happens to a row that is gone from a live parent."""
    join: Names = ()
    """The source columns shared with the parent. Default: those of the parent's key."""
    link: dict[str, str] = {}
    """Child column: parent column, in the target. Default: the parent's key columns."""
    source: str | None = None
    """Not needed. It can only be the import's own."""
    target: str | None = None
    """Not needed. It can only be the import's own."""
    term: str | None = None
    """Not needed, since a child is in scope when its parent is. It can be the import's own, or a join column."""
    campus: str | None = None
    """Not needed, since a child is in scope when its parent is. It can be the import's own, or a join column."""


def label_parts(label: str) -> list[tuple[str, bool]]:
    """A label's pieces in order, each with whether it is a column's name."""
    pieces = re.split(r"\{\{\s*([^{}|]+?)\s*\}\}", label)
    return [(text, place % 2 == 1) for place, text in enumerate(pieces)]


def _usable_label(label: str) -> str:
    parts = label_parts(label)
    if len(parts) == 1 or any(re.search(r"\{[{%]|\}\}", text) for text, _ in parts):
        raise ValueError('a label is text with columns of the query, as in "{{ subject }} {{ title }}", and no filters')
    return label


def _usable_names(queries: dict[str, str]) -> dict[str, str]:
    if taken := queries.keys() & set(get_args(Cause)):
        raise ValueError(f"Differ uses the name {taken.pop()!r} for reviews of its own; choose another")
    return queries


class Import(Mapping):
    """A source query, the target table that follows it, and the rules for doing so."""

    source: str = "source"
    """The connection to read."""
    target: str = "target"
    """The connection to write."""
    key: Names = Field(min_length=1)
    """The columns that identify a record."""
    term_given: str | ScopeColumn | None = Field(alias="term", default=None)
    """The column that a job's terms filter. Where the table has none, give source and target."""
    campus_given: str | ScopeColumn | None = Field(alias="campus", default=None)
    """The column that a job's campuses filter. Where the table has none, give source and target."""
    label: Annotated[str, AfterValidator(_usable_label)] | None = None
    """What people call a record: text with columns of the query, such as {{ subject }} {{ title }}."""
    review: Annotated[dict[str, Sql], AfterValidator(_usable_names)] = {}
    """By name, queries on the target that give the key and a reason for each record that a person should look at."""

    @property
    def term(self) -> str | None:
        """The name of the term's column."""
        return self.term_given.source if isinstance(self.term_given, ScopeColumn) else self.term_given

    @property
    def campus(self) -> str | None:
        return self.campus_given.source if isinstance(self.campus_given, ScopeColumn) else self.campus_given


class Scope(Model):
    """The terms and campuses that a run covers, in the source's codes. None means all."""

    terms: Annotated[Names, Field(min_length=1)] | None = None
    campuses: Annotated[Names, Field(min_length=1)] | None = None
