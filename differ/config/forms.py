"""What a key's type calls for: text, a list, named values or a model's keys."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from differ.config.tree import squash
from differ.config.values import FREE_TEXT, OrKeys, Shorthand


@dataclass(slots=True)
class Form:
    """The shapes that a type accepts. A union accepts several."""

    text: bool = False
    scalar: Any = None
    """The type that the text is read as."""
    free: bool = False
    """The text is the user's data, so a comma in it never separates items."""
    sql: bool = False
    optional: bool = False
    words: dict[str, str] = field(default_factory=dict)
    """The choices of a Literal, by their squashed spelling."""
    item: Form | None = None
    """The form of a list's items."""
    value: Form | None = None
    """The form of the values under names that the user chooses."""
    models: list[type[BaseModel]] = field(default_factory=list)
    phrase: bool = False
    """A validator makes the model from text, as with guard: off."""
    shorthand: str | None = None
    """The model's key that a single value stands for."""


ANYTHING = Form(text=True, optional=True)
ANYTHING.item = ANYTHING.value = ANYTHING


def form_of(annotation: Any, *metadata: Any) -> Form:
    """The form of a type."""
    if annotation is Any or annotation is object:
        return ANYTHING
    form = Form()
    _add(form, annotation, metadata)
    return form


def _note(form: Form, note: Any) -> None:
    form.phrase |= str in get_args(getattr(note, "json_schema_input_type", None))
    if isinstance(note, FieldInfo) and isinstance(note.json_schema_extra, dict):
        form.sql |= note.json_schema_extra.get("contentMediaType") == "application/sql"
    elif note == FREE_TEXT:
        form.free = True
    elif isinstance(note, OrKeys):
        form.models.append(note.model)
    elif isinstance(function := getattr(note, "func", None), Shorthand):
        form.shorthand = function.key


def _add(form: Form, annotation: Any, metadata: tuple[Any, ...] = ()) -> None:
    for note in metadata:
        _note(form, note)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        _add(form, arguments[0], arguments[1:])
    elif origin in (Union, UnionType):
        for member in arguments:
            _add(form, member)
    elif origin in (tuple, list, set, frozenset):
        form.item = form_of(arguments[0])
    elif origin is dict:
        form.value = form_of(arguments[1])
    elif annotation is NoneType:
        form.optional = True
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        form.models.append(annotation)
    else:
        form.text, form.scalar = True, annotation
        form.words.update({squash(str(word)): word for word in arguments if origin is Literal})


@cache
def keys_of(model: type[BaseModel]) -> dict[str, tuple[str, Form]]:
    """A model's keys as files spell them, with their forms, by their squashed spelling."""
    if not model.__pydantic_fields_complete__:
        model.model_rebuild()
    return {
        squash(info.alias or name): (info.alias or name, form_of(info.annotation, info, *info.metadata))
        for name, info in model.model_fields.items()
    }
