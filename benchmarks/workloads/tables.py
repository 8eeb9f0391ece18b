"""How the tables of an SIS map to those of the example scheduling database, for the peers and the checks."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple


def as_text(column: str, kind: str) -> str:
    """An expression whose text is the same on PostgreSQL and on SQLite."""
    return f"cast(cast({column} as integer) as text)" if kind == "boolean" else f"cast({column} as text)"


class Reference(NamedTuple):
    """How to find the ID of a row of another table in the target, be it a lookup or the parent."""

    table: str
    match: Mapping[str, str]
    """Each column of that table, with the source's column or the earlier reference that it has to equal."""


class Table(NamedTuple):
    """One of the target's tables."""

    name: str
    source: str
    given: Mapping[str, str]
    """The source's columns, with their types."""
    references: Mapping[str, Reference]
    key: tuple[str, ...]
    """What pairs a row with the source's."""
    values: tuple[str, ...]
    """The other columns that are written."""
    joined_to_codes: str
    """The table, with the joins that turn its IDs back into the source's codes."""
    identity: tuple[str, ...] = ("id",)
    """The primary key."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.key, *self.values)

    @property
    def stored(self) -> tuple[str, ...]:
        """The columns that a peer reads from the target."""
        return tuple(dict.fromkeys((*self.identity, *self.columns)))

    @property
    def source_as_text(self) -> str:
        """A query for the source's rows."""
        return self._as_text(self.source, {})

    @property
    def target_as_text(self) -> str:
        """A query that gives the same rows from a target that is in sync."""
        return self._as_text(self.joined_to_codes, {name: f"{name}.code" for name in LOOKUPS})

    def _as_text(self, tables: str, renamed: Mapping[str, str]) -> str:
        columns = (f"{as_text(renamed.get(name, name), kind)} as {name}" for name, kind in self.given.items())
        return f"select {', '.join(columns)} from {tables}"

    def type(self, column: str) -> str:
        return self.given.get(column, "integer")

    def same_row(self, staged: str) -> str:
        return " and ".join(f"{self.name}.{column} = {staged}.{column}" for column in self.identity)

    def update(self, staged: str, columns: Iterable[str], prefix: str = "") -> str:
        """The statement that sets these columns from another table's rows."""
        assignments = ", ".join(f"{column} = {staged}.{column}" for column in columns)
        return f"update {prefix}{self.name} set {assignments} from {staged} where {self.same_row(staged)}"


def _text(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "varchar")


def _joined(table: str, *others: str) -> str:
    return " ".join([table, *(f"left join {other} on {other}.id = {other}_id" for other in others)])


_TERM = {"term_id": Reference("term", {"code": "term"})}
_SECTION = _TERM | {"section_id": Reference("section", {"term_id": "term_id", "crn": "crn"})}

TABLES = (
    Table(
        "section",
        "class",
        _text("term", "crn", "campus", "status", "subject", "course_number", "section_number", "title", "cross_list")
        | {"capacity": "integer"},
        _TERM | {"subject_id": Reference("subject", {"code": "subject"})},
        ("term_id", "crn"),
        ("campus", "status", "subject_id", "course_number", "section_number", "title", "capacity", "cross_list"),
        _joined("section", "term", "subject"),
    ),
    Table(
        "meeting",
        "class_meeting",
        _text("term", "crn", "meeting_code", "days", "building", "room_number")
        | {"start_time": "time", "end_time": "time", "start_date": "date", "end_date": "date"},
        _SECTION | {"room_id": Reference("room", {"building": "building", "room_number": "room_number"})},
        # Differ is given no key for meetings. The peers are let off: they rely on the code being unique in this data.
        ("section_id", "meeting_code"),
        ("days", "start_time", "end_time", "start_date", "end_date", "room_id"),
        _joined("meeting", "section", "term", "room"),
    ),
    Table(
        "meeting_instructor",
        "class_instructor",
        _text("term", "crn", "meeting_code", "instructor") | {"is_primary": "boolean"},
        _SECTION
        | {
            "meeting_id": Reference("meeting", {"section_id": "section_id", "meeting_code": "meeting_code"}),
            "instructor_id": Reference("instructor", {"code": "instructor"}),
        },
        ("meeting_id", "instructor_id"),
        ("is_primary",),
        _joined("meeting_instructor", "meeting", "section", "term", "instructor"),
        identity=("meeting_id", "instructor_id"),
    ),
)

LOOKUPS = {"term": ("code",), "subject": ("code",), "room": ("building", "room_number"), "instructor": ("code",)}
"""The tables that are only read, each with the columns that it has beside its ID."""
