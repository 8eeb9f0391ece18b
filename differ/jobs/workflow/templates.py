"""The `{{ name }}` in a workflow's texts. A value is only ever data: it is never itself read as a template."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar
from urllib.parse import quote

from pydantic import AfterValidator

from differ.config.tree import literal
from differ.jobs.contract import JobError
from differ.jobs.sheets import as_text

if TYPE_CHECKING:
    from jinja2 import Environment

T = TypeVar("T")
Values = Mapping[str, Any]
"""What a workflow can name, in lower case."""

Place = Literal["text", "url", "markup", "file"]

_ALONE = re.compile(r"\s*\{\{((?:(?!\{\{|\}\}).)+)\}\}\s*", re.DOTALL)


def _in_url(value: object) -> str:
    text = quote(as_text(value), safe="")
    # As a whole segment of a path, dots would climb out of it.
    return text if text.strip(".") else text.replace(".", "%2E")


def _in_file_name(value: object) -> str:
    """Without what would start another folder, or what Windows refuses in a name."""
    text = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "-", as_text(value))
    return text if text.strip(".") else text.replace(".", "-")


_ESCAPES: dict[Place, Callable[[object], str]] = {
    "text": as_text,
    "url": _in_url,
    "file": _in_file_name,
    "markup": lambda value: html.escape(as_text(value)),
}


@cache
def _environment(place: Place) -> Environment:
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    class Sandbox(ImmutableSandboxedEnvironment):
        def getattr(self, obj: Any, attribute: str) -> Any:
            """A column named items or values is that column, and not a method of its row."""
            return obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)

    environment = Sandbox(
        undefined=StrictUndefined,
        finalize=_ESCAPES[place],
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.clear()
    return environment


@lru_cache(4096)
def _names(text: str) -> frozenset[str]:
    if "{" not in text:
        return frozenset()
    from jinja2 import TemplateSyntaxError, meta

    try:
        return frozenset(meta.find_undeclared_variables(_environment("text").parse(text)))
    except TemplateSyntaxError as error:
        raise ValueError(f"this is not a valid template: {error.message}") from None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def names(value: Any) -> set[str]:
    """The names that a template, or the templates in a list or a mapping, use."""
    return {name.lower() for text in _texts(value) for name in _names(text)}


def _valid(value: T) -> T:
    names(value)
    return value


def _braced(text: str) -> str:
    return _valid(text if _ALONE.fullmatch(text) else f"{{{{ {text} }}}}")


Template = Annotated[str, AfterValidator(_valid)]
Templates = Annotated[Any, AfterValidator(_valid)]
"""Lists and mappings, to any depth, whose texts are templates."""
Expression = Annotated[str, AfterValidator(_braced)]
"""What would stand between {{ and }}, with or without them."""


@lru_cache(4096)
def _compiled(text: str, place: Place, typed: bool) -> Any:
    environment = _environment(place)
    if typed and (alone := _ALONE.fullmatch(text)):
        return environment.compile_expression(alone[1], undefined_to_none=False)
    return environment.from_string(text).render


def _evaluate(text: str, values: Values, place: Place = "text", *, typed: bool = False) -> Any:
    from jinja2 import Undefined

    try:
        result = _compiled(text, place, typed)({name: literal(values[name.lower()]) for name in _names(text)})
        return str(result) if isinstance(result, Undefined) else result
    except Exception as error:
        saved = ((name, values.get(name.lower())) for name in re.findall(r"(\w+)\.json\b", text))
        lacking = (name for name, reply in saved if isinstance(reply, dict) and reply.get("json", True) is None)
        hint = "".join(f"; the answer saved as {name} is not JSON" for name in dict.fromkeys(lacking))
        raise JobError(f"a template cannot be filled in: {error}{hint}") from None


def render(text: str, values: Values, place: Place = "text") -> str:
    """A template as text. Each value is escaped, so that it stays text in the place where it is going."""
    return _evaluate(text, values, place) if "{" in text else text


def fill(value: Any, values: Values) -> Any:
    """Templates as data. A text that is one {{ ... }} and nothing else keeps the type of its value."""
    if isinstance(value, dict):
        return {name: fill(item, values) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [fill(item, values) for item in value]
    return _evaluate(value, values, typed=True) if isinstance(value, str) and "{" in value else value
