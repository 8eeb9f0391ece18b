"""A target's tables and columns, as each engine describes them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from string import ascii_lowercase, ascii_uppercase
from typing import Literal

_ASCII = str.maketrans(ascii_uppercase, ascii_lowercase)
_LATIN_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")

Kind = Literal[
    "text",
    "char",  # text whose trailing spaces mean nothing
    "integer",
    "decimal",  # exact, held as text
    "number",  # an integer or a double, whichever is exact
    "float",
    "boolean",
    "date",
    "time",
    "timestamp",
    "instant",  # a timestamp with a zone
    "bytes",
    "any",  # takes what it is given
]
Ignored = Literal["all", "ascii", "accents"]


@dataclass(frozen=True, slots=True)
class Column:
    """A target column. Its values are held as `conversion` gives them, so that equal values are stored alike."""

    name: str
    kind: Kind
    type: str = ""
    """The engine's short name for the type."""
    declared: str = ""
    """The type as people know it, such as numeric(4,2)."""
    cast: str = ""
    """The type as a cast that cuts nothing short."""
    size: int | None = None
    """The most characters, the most digits, or an integer's bits."""
    scale: int | None = None
    """Digits after the point, of a number or of a second."""
    nullable: bool = True
    defaulted: bool = False
    generated: bool = False
    opaque: bool = False
    """Only the server knows how it stores a value: see `TargetTransaction.normalise`."""
    ignores_case: Ignored | None = None
    """What the column ignores when it compares values: the case of all letters, of ASCII ones, or case and accents."""
    ignores_padding: bool = False
    """Whether it ignores trailing spaces when it compares values."""
    keeps_empty: bool = True
    """Whether empty text is stored as such, and not as NULL."""
    takes_flags: bool = False
    """Whether it is a number that stands in for a boolean, where the engine has none."""
    numbered: bool = False
    """Whether the engine gives each new row the next number in it."""
    restamped: bool = False
    """Whether the engine sets it to the time of any update that does not name it."""
    in_address: bool = False
    """Whether this is a copy of an ordinary column that serves in `Table.address`, for want of hidden ones."""
    zone: tzinfo = UTC
    """The time zone of the target's times that carry none."""
    source_zone: tzinfo = UTC
    """The time zone of the source's times that carry none."""

    @property
    def changes_zone(self) -> bool:
        """Whether a source's timestamp with no zone means something else than the same one written here."""
        return self.kind in ("timestamp", "instant") and self.source_zone != self.zone

    def folded(self, text: str) -> str:
        """A value without the case, accents or padding that the column ignores, so that equal values give one text."""
        text = text.rstrip(" ") if self.ignores_padding else text
        if self.ignores_case == "accents" and not text.isascii():
            return _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text.lower()))
        return text.translate(_ASCII) if self.ignores_case == "ascii" else text.lower() if self.ignores_case else text


OnDelete = Literal["cascade", "unlink"]
ON_DELETE: dict[str, OnDelete] = {"CASCADE": "cascade", "SET NULL": "unlink", "SET DEFAULT": "unlink"}


@dataclass(frozen=True, slots=True)
class ForeignKey:
    """Columns of one table that refer to a row of another, or of the same."""

    columns: tuple[str, ...]
    table: str
    """The table that they refer to, as its `Table.sql`."""
    referred: tuple[str, ...]
    on_delete: OnDelete | None = None
    """What deleting that row does to this one: it is deleted too, or its columns are set to NULL or their defaults."""
    deferrable: bool = False
    """Whether it is known that its check can wait until all rows are written or deleted."""


@dataclass(frozen=True, slots=True)
class Table:
    """A target table."""

    sql: str
    schema: str
    name: str
    columns: tuple[Column, ...]
    primary_key: tuple[str, ...]
    unique: tuple[frozenset[str], ...]
    address: tuple[Column, ...]
    """Hidden columns that single out a row when there is no primary key."""
    alters: bool
    """Whether it may store something other than what is written, as a trigger can."""
    cascades: bool = False
    """Whether a foreign key passes its changes on to other rows."""
    versioned: bool = True
    """Whether the engine can tell, as it writes a row, that nobody has changed it since it was read."""
    lockable: bool = True
    """Whether its rows can be locked before they are written."""
    foreign_keys: tuple[ForeignKey, ...] = ()
    readable: bool = True
    """Whether this account may read all its columns."""
    hides_rows: bool = False
    """Whether row security may keep some of its rows from this account."""
    unwritable: str | None = None
    """Why no import may write to it, and what to do."""
    reuses_ids: bool = False
    """Whether a new row may be given the ID of a deleted one."""
    is_view: bool = False
    without_returning: frozenset[str] = frozenset()
    """The statements, such as DELETE, that a rule replaces with one which does not return the rows."""
    inherited: bool = False
    """Whether it shows the rows of other tables too, which its unique indexes do not cover."""

    def is_unique_by(self, columns: Iterable[Column]) -> bool:
        """Whether no two of its rows can have the same values in these columns."""
        names = {column.name for column in columns}
        return not self.inherited and any(unique <= names for unique in self.unique)

    def has_twins_by(self, identity: Iterable[Column]) -> bool:
        """Whether these columns find a row by all its values, and so cannot tell it from an identical one."""
        copied = {column.name for column in self.address if column.in_address}
        return bool(copied) and not self.primary_key and copied <= {column.name for column in identity}

    def between(self, source_zone: tzinfo, zone: tzinfo) -> "Table":
        """The table as an import fills it, from a source in one time zone to a target in another or the same."""
        return replace(self, columns=tuple(replace(each, zone=zone, source_zone=source_zone) for each in self.columns))
