"""The tree into a validated model, with every complaint turned into a problem at a file and line."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from differ.config.errors import ConfigError, InvalidKeyError, Problem, suggest
from differ.config.forms import Form
from differ.config.shaping import MAX_PROBLEMS, KeyPath, Shaper, dotted, repeated, unknown
from differ.config.tree import Budget, Node, squash
from differ.config.variables import Lookup
from importer.wording import quote

M = TypeVar("M", bound=BaseModel, covariant=True)

_MESSAGES = {
    "bool_parsing": "{input} is not true or false",
    "int_parsing": "{input} is not a whole number",
    "float_parsing": "{input} is not a number",
    "greater_than": "{input} is too small; it must be more than {gt}",
    "greater_than_equal": "{input} is too small; the least is {ge}",
    "less_than_equal": "{input} is too large; the most is {le}",
    "too_short": "this is empty; give it a value, or leave it out",
    "string_too_short": "this is empty; give it a value",
    "model_type": "this takes keys and values, not a single value",
    "dict_type": "this takes names and values, not a single value",
}


@dataclass(frozen=True, slots=True)
class Document(Generic[M]):
    """A model, and the places of its values."""

    model: M
    path: KeyPath
    places: Mapping[KeyPath, Node]

    def fail(self, message: str, key: KeyPath) -> NoReturn:
        """Raise an error at one of its keys, or as near to it as anything was written."""
        path = _written(self.places, self.path, key)
        self.places[path].refuse(message, dotted(path))


def validate(
    node: Node,
    model: type[M],
    path: KeyPath,
    look_up: Lookup,
    read_sql: Callable[[str, Node], str],
    budget: Budget,
) -> Document[M]:
    """Read a node as a model. Raises ConfigError."""
    shaper = Shaper(look_up, read_sql, budget)
    data = shaper.shape(node, Form(models=[model]), path)
    if shaper.problems:
        raise ConfigError(*shaper.problems)
    try:
        return Document(model.model_validate(data), path, shaper.places)
    except ValidationError as error:
        raise ConfigError(*_problems(error.errors(include_url=False), path, shaper.places)) from None


def top_key(root: Node, choices: Collection[str]) -> tuple[str, Node]:
    """The one key at the top of a file, which says what kind of file it is. Keys that start with x- hold anchors."""
    pairs = [pair for pair in root.pairs or [] if not pair[0].startswith("x-")]
    wanted = " or ".join(f"{choice}:" for choice in choices)
    if not pairs:
        root.refuse(f"this file should start with {wanted}")
    (name, node), *others = pairs
    if squash(name) not in choices:
        remedy = suggest(name, choices)
        node.refuse(
            f"unknown key {quote(name)}; {remedy if '?' in remedy else f'this file should start with {wanted}'}"
        )
    for other, extra in others:
        if squash(other) == squash(name):
            extra.refuse(repeated(other, node))
        extra.refuse(f"{unknown(other, []).partition(';')[0]}; everything in this file is indented under {name}:")
    return squash(name), node


def _written(places: Mapping[KeyPath, Node], path: KeyPath, parts: KeyPath) -> KeyPath:
    """An error's path, less the parts that are not in the file, such as pydantic's names for a union's members."""
    for part in parts:
        if (*path, part) in places:
            path = (*path, part)
    return path


def _problems(errors: list[ErrorDetails], root: KeyPath, places: Mapping[KeyPath, Node]) -> list[Problem]:
    found = []
    for error in errors[: MAX_PROBLEMS * 5]:
        cause = error.get("ctx", {}).get("error")
        location = (*error["loc"], cause.key) if isinstance(cause, InvalidKeyError) else error["loc"]
        found.append((_written(places, root, location), error))
    problems, kinds = [], {(path, error["type"]) for path, error in found}
    for path, error in found:
        others = (o for p, o in found if o is not error and p[: len(path)] == path and not _wrong_shape(o))
        # Of a union's members, only those that take this shape of value have anything useful to say.
        if not (_wrong_shape(error) and any(others)) and not _emptied(error):
            or_keys = error["type"] == "literal_error" and (path, "model_type") in kinds
            message = _message(error) + ", or keys and values" * or_keys
            problems.append(Problem(places[path].position, message, dotted(path)))
    return problems[:MAX_PROBLEMS]


def _wrong_shape(error: ErrorDetails) -> bool:
    return error["type"].endswith("_type") or (error["type"] == "literal_error" and not isinstance(error["input"], str))


def _emptied(error: ErrorDetails) -> bool:
    """Whether a list is short only because its items were wrong."""
    return error["type"] == "too_short" and len(error["input"]) >= error["ctx"]["min_length"]


def _message(error: ErrorDetails) -> str:
    kind, value = error["type"], error["input"]
    context: dict[str, Any] = error.get("ctx", {})
    if kind == "value_error":
        return str(context["error"])
    if kind == "missing":
        return f"{error['loc'][-1]} is missing; add it"
    if kind == "literal_error":
        return f"{quote(value)} is not one of the choices; use {context['expected']}"
    if kind in _MESSAGES:
        return _MESSAGES[kind].format_map(context | {"input": quote(value)})
    return error["msg"][0].lower() + error["msg"][1:]
