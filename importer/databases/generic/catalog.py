"""Describes tables, from what SQLAlchemy reflects and what the engine's backend adds."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import ReflectedColumn

from importer.databases.catalog import ON_DELETE, Column, ForeignKey, Kind, Table
from importer.databases.dialect import Dialect
from importer.databases.generic.backend import Backend, Detail
from importer.databases.generic.forms import INCOMPARABLE
from importer.databases.placeholders import named_in, tokens

# Such a column is taken for text. A value that it would store as anything else is rejected.
warnings.filterwarnings("ignore", "Did not recognize type|Skipped unsupported reflection", sa.exc.SAWarning)
# MariaDB's PERIOD FOR, which says nothing that is needed.
warnings.filterwarnings("ignore", "Unknown schema content", sa.exc.SAWarning)

_TYPES: list[tuple[Any, Kind, str]] = [
    (sa.Boolean, "boolean", "boolean"),
    (sa.Integer, "integer", "integer"),
    (sa.REAL, "float", "float4"),
    (sa.Float, "float", "float8"),
    (sa.Numeric, "decimal", "decimal"),
    (sa.DateTime, "timestamp", "timestamp"),
    (sa.Date, "date", "date"),
    (sa.Time, "time", "time"),
    ((sa.CHAR, sa.NCHAR), "char", "char"),
    (sa.String, "text", "text"),
    (sa.LargeBinary, "bytes", "long bytes"),
    ((sa.BINARY, sa.VARBINARY), "bytes", "bytes"),
    (sa.Uuid, "text", "printed"),
    (object, "text", "document"),
]
"""A column takes the first entry that its type is an instance of: its kind, and the `type` that `forms` uses."""


def describe(backend: Backend, typed: str) -> Table | None:
    """The table with a name as a user typed it."""
    if not (found := backend.find(*backend.parts(typed))):
        return None
    with backend.describing():
        return _described(backend, *found)


def _described(backend: Backend, schema: str, name: str) -> Table:
    inspector, dialect = sa.inspect(backend.core), backend.core.dialect
    theirs, ours = _spellings(dialect)

    def names(reflected: Sequence[str | None]) -> tuple[str, ...]:
        return tuple(str(ours(each or "")) for each in reflected)

    place = (str(theirs(name)), None if schema == backend.default_schema else theirs(schema))
    facts = backend.facts(schema, name)
    columns = tuple(
        _column(backend, str(ours(each["name"])), each, facts.details) for each in inspector.get_columns(*place)
    )
    primary_key = names(inspector.get_pk_constraint(*place)["constrained_columns"])
    unique = [primary_key] if primary_key else []
    unique += [names(index["column_names"]) for index in inspector.get_indexes(*place) if _is_unique(index)]
    if dialect.name == "oracle":  # There, a constraint may be kept by an index that is not unique itself.
        unique += [names(each["column_names"]) for each in inspector.get_unique_constraints(*place)]
    # MariaDB adds the end of a row's period to each key of a versioned table. It is the same in all current rows.
    period = {name for name, detail in facts.details.items() if detail.in_period}
    primary_key, *unique = (tuple(name for name in key if name not in period) for key in (primary_key, *unique))
    required = {column.name for column in columns if not column.nullable}
    return Table(
        sql=quoted(backend, schema, name),
        schema=schema,
        name=name,
        columns=columns,
        primary_key=primary_key or next((each for each in unique if required.issuperset(each)), ()),
        unique=tuple(dict.fromkeys(map(frozenset, unique))),
        address=() if facts.is_view else _address(columns),
        alters=facts.has_triggers or facts.is_view,
        versioned=False,
        is_view=facts.is_view,
        readable=_is_readable(backend, schema, name),
        foreign_keys=tuple(
            ForeignKey(
                names(key["constrained_columns"]),
                quoted(backend, *names([key["referred_schema"], key["referred_table"]])),
                names(key["referred_columns"]),
                ON_DELETE.get(key.get("options", {}).get("ondelete", "").upper()),
            )
            for key in inspector.get_foreign_keys(*place)
        ),
        unwritable=facts.unwritable,
    )


def behind(backend: Backend, view: Table) -> list[str]:
    """The tables and views in a view's FROM, or anywhere in its definition if it has triggers."""
    inspector, dialect = sa.inspect(backend.core), backend.core.dialect
    theirs, ours = _spellings(dialect)
    sql = inspector.get_view_definition(str(theirs(view.name)), theirs(view.schema))
    sql = sql if backend.facts(view.schema, view.name).has_triggers else _from_clause(sql, backend.dialect) or sql
    return [
        quoted(backend, str(ours(schema)), str(ours(name)))
        for schema in {str(theirs(view.schema)), *named_in(sql, inspector.get_schema_names(), backend.dialect)}
        for name in named_in(sql, inspector.get_table_names(schema) + inspector.get_view_names(schema), backend.dialect)
    ]


def _from_clause(sql: str, dialect: Dialect) -> str:
    """That of the outermost query."""
    found, depth, is_inside = [], 0, False
    for _, text in tokens(sql, dialect):
        depth += (text == "(") - (text == ")")
        if not depth and text.lower() in ("from", "where"):
            is_inside = text.lower() == "from"
        found += [text] * is_inside
    return "".join(found)


def _spellings(dialect: sa.Dialect) -> tuple[Callable[[str], str | None], Callable[[str], str | None]]:
    """To SQLAlchemy's spelling of a name, and back. It has Oracle's upper-case names in lower case."""
    return (dialect.normalize_name, dialect.denormalize_name) if dialect.requires_name_normalize else (str, str)


def quoted(backend: Backend, schema: str, name: str) -> str:
    """A table's name in SQL."""
    return ".".join(map(backend.dialect.name, [name] if schema in ("", backend.default_schema) else [schema, name]))


def _is_readable(backend: Backend, schema: str, name: str) -> bool:
    try:
        backend.fetch(f"SELECT * FROM {quoted(backend, schema, name)} WHERE 1 = 0")
    except backend.connection.driver.Error as error:
        if not backend.is_forbidden(error):
            raise
        return False
    return True


def _is_unique(index: Mapping[str, Any]) -> bool:
    """Whether an index is unique over whole columns, in every row."""
    options = index.get("dialect_options", {})
    partial = any(value is not None for name, value in options.items() if name.endswith("_where"))
    return index["unique"] and not partial and all(index["column_names"] or [None])


def _address(columns: Sequence[Column]) -> tuple[Column, ...]:
    """With no key, a row is known by all its values, and it does not matter which of two such twins is written."""
    usable = (c for c in columns if c.type not in INCOMPARABLE and not (c.generated or c.restamped))
    return tuple(replace(column, in_address=True) for column in usable)


def _column(backend: Backend, name: str, reflected: ReflectedColumn, details: Mapping[str, Detail]) -> Column:
    given, detail = reflected["type"], details.get(name, Detail())
    kind, type = next((kind, type) for classes, kind, type in _TYPES if isinstance(given, classes))
    size = scale = None
    if kind in ("text", "char") and not isinstance(given, sa.Enum):
        size = getattr(given, "length", None)
    elif kind == "integer":
        size = 64  # The server refuses what a narrower one cannot hold.
    elif kind == "decimal":
        size, scale = getattr(given, "precision", None), getattr(given, "scale", None)
        size, scale = (size, scale or 0) if size else (None, None)
        type = f"decimal({scale})" if size else type
    elif kind in ("time", "timestamp"):
        scale = min(6 if detail.scale is None else detail.scale, 6)
        if kind == "timestamp" and (getattr(given, "timezone", False) or getattr(given, "local_timezone", False)):
            kind = type = "instant"
    declared = "" if isinstance(given, sa.types.NullType) else given.compile(backend.core.dialect)
    declared = declared.partition(" CHARACTER SET ")[0].partition(" COLLATE ")[0]
    numbered = reflected.get("autoincrement") is True or "identity" in reflected
    generated = "computed" in reflected or detail.in_period
    column = Column(
        name,
        kind,
        type,
        declared=declared if "'" in declared else declared.lower(),
        cast=declared,
        size=size,
        scale=scale,
        nullable=reflected["nullable"],
        defaulted=reflected.get("default") is not None or detail.defaulted or numbered or generated,
        generated=generated,
        opaque=type in ("float4", "printed"),
        numbered=numbered,
        restamped=detail.restamped,
    )
    return backend.refine(column, given, detail)
