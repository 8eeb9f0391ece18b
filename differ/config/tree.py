"""The one tree that YAML and XML are read into. Values are still text, and each knows its place."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

from differ.config.errors import ConfigError, Position, Problem

MAX_BYTES = 5 * 2**20
MAX_DEPTH = 64
MAX_ITEMS = 10_000
MAX_VALUES = 500_000
MAX_TEXT = 20 * 2**20

_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_FRACTION = re.compile(r"-?(?:0|[1-9]\d{0,8})\.\d{0,5}[1-9]", re.ASCII)


@dataclass(slots=True)
class Node:
    """Text, a list, or the keys of a mapping. A node in a mapping stands on the line of its key."""

    file: str
    line: int | None
    text: str | None = None
    items: "list[Node] | None" = None
    pairs: "list[tuple[str, Node]] | None" = None
    """In the order written, with any repeats."""
    style: Literal["plain", "quoted", "xml", "given"] = "plain"
    """Quoted text is meant exactly. Given text came from a program or a variable, so nothing is substituted in it."""

    @property
    def position(self) -> Position:
        return Position(self.file, self.line)

    @property
    def blank(self) -> bool:
        """Whether nothing was written here."""
        return self.text is not None and self.style in ("plain", "xml") and not self.text.strip()

    @property
    def null(self) -> bool:
        """Whether it is an explicit null."""
        return self.style == "plain" and self.text in ("~", "null", "Null", "NULL")

    def refuse(self, message: str, key: str = "") -> NoReturn:
        """Raise an error at this place."""
        raise ConfigError(Problem(self.position, message, key))


class Bare(str):
    """Text that stood without quotes where any value will do. In JSON, a bare 5 is a number and "5" is not."""

    __slots__ = ()


def literal(value: Any) -> Any:
    """What was typed without quotes, as the number or truth value that it spells.

    Only a value that would be written back the same way counts, so 0123 and 3.10 stay text. So does a record's text.
    """
    if isinstance(value, dict):
        return {name: literal(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [literal(item) for item in value]
    if not isinstance(value, Bare):
        return value
    if _WHOLE.fullmatch(value):
        return int(value)
    return float(value) if _FRACTION.fullmatch(value) else {"true": True, "false": False}.get(value, str(value))


class Budget:
    """Bounds what one file may grow to, however its aliases and variables multiply it."""

    def __init__(self) -> None:
        self.values = 0
        self.characters = 0

    def spend(self, node: Node, depth: int, values: int = 1, characters: int = 0) -> None:
        """Count values and text, and refuse the file once it passes a limit."""
        self.values += values
        self.characters += characters
        if depth > MAX_DEPTH:
            node.refuse(f"this is nested too deeply; the limit is {MAX_DEPTH} levels")
        if self.values > MAX_VALUES or self.characters > MAX_TEXT:
            node.refuse(
                f"this file is too large with its aliases and variables written out; "
                f"the limit is {MAX_VALUES:,} values and {MAX_TEXT >> 20} MB of text"
            )


def from_data(data: object, file: str, line: int | None = None, depth: int = 0) -> Node:
    """The tree of plain data, such as a form's or a variable's."""
    node = Node(file, line, style="given")
    Budget().spend(node, depth)
    if isinstance(data, Mapping):
        node.pairs = [(str(key), from_data(value, file, line, depth + 1)) for key, value in data.items()]
    elif isinstance(data, list | tuple):
        node.items = [from_data(item, file, line, depth + 1) for item in data]
    elif data is None:
        node.text, node.style = "null", "plain"
    elif isinstance(data, bool | int | float):
        node.text = Bare(str(data).lower())
    else:
        node.text = data if isinstance(data, Bare) else str(data)
    return node


def squash(key: str) -> str:
    """A key with its spelling taken out: activityDate, ActivityDate and activity-date are one."""
    return "".join(key.lower().replace("_", "").replace("-", "").split())
