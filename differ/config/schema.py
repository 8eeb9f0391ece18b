"""JSON Schemas for editors. They follow the forms that files are read by, so they allow the same short cuts."""

import ast
from collections.abc import Mapping
from inspect import cleandoc, getdoc, getsource
from itertools import pairwise
from typing import Any

from pydantic import BaseModel

from differ.config.forms import ANYTHING, Form, keys_of
from differ.config.tree import squash
from importer.wording import FLAGS

Schema = dict[str, Any]

_SCALARS: dict[object, Schema] = {
    bool: {"enum": [True, False, *FLAGS]},
    int: {"type": ["integer", "string"], "pattern": "^[0-9]+( ?[A-Za-z]+)?$"},
    float: {"type": "number"},
}
# An editor guesses at types, and takes the term 202710 for a number.
_TEXT = {"type": ["string", "number", "boolean"]}
_REFERENCE = {"type": "string", "pattern": "\\$\\{"}
_ANCHORS: Schema = {"patternProperties": {"^x-": {}}, "additionalProperties": False}


class Schemas:
    """Builds one file's schema."""

    def __init__(self) -> None:
        self._definitions: dict[str, Schema] = {}

    def of_settings(self, model: type[BaseModel]) -> Schema:
        """For a file that is a model's keys."""
        return self._file(self._object(model))

    def of_document(self, top: str, model: type[BaseModel]) -> Schema:
        """For a file that is a model under one top key."""
        return self._under(top, self._reference(model))

    def of_jobs(self, types: Mapping[str, type[BaseModel]]) -> Schema:
        """For a file of jobs, in which each job's type says what its keys are."""
        job = {
            "type": "object",
            "properties": {"type": {"description": "The kind of work.", "enum": list(types)}},
            "required": ["type"],
            "allOf": [
                {"if": {"properties": {"type": {"const": name}}, "required": ["type"]}, "then": self._reference(model)}
                for name, model in types.items()
            ],
        }
        return self._under("jobs", {"type": ["object", "null"], "additionalProperties": job})

    def _under(self, top: str, inner: Schema) -> Schema:
        return self._file({"type": "object", "properties": {top: inner}, "required": [top], **_ANCHORS})

    def _file(self, root: Schema) -> Schema:
        return {"$schema": "http://json-schema.org/draft-07/schema#", **root, "definitions": self._definitions}

    def _reference(self, model: type[BaseModel]) -> Schema:
        if model.__name__ not in self._definitions:
            # A model may contain itself.
            self._definitions[model.__name__] = {}
            self._definitions[model.__name__] = self._object(model)
        return {"$ref": f"#/definitions/{model.__name__}"}

    def _object(self, model: type[BaseModel]) -> Schema:
        properties: Schema = {}
        required: list[Schema] = []
        described = _descriptions(model)
        for (key, form), (name, info) in zip(keys_of(model).values(), model.model_fields.items()):
            properties[key] = {"description": described.get(name, key)} | self._value(form)
            ways = [key]
            if form.sql:
                ways.append(f"{key}_file")
                properties[ways[1]] = {"description": f"A file that holds the {key}.", "type": "string"}
            if info.is_required():
                required.append(_either([{"required": [way]} for way in ways]))
        if "on_missing" in properties:
            properties["restore"] = self._definitions["Mark"]["properties"]["restore"]
        summary = (getdoc(model) or "").partition("\n")[0]
        whole = {"description": summary, "type": "object", "properties": properties, **_ANCHORS}
        return whole | ({"allOf": required} if required else {})

    def _value(self, form: Form) -> Schema:
        if form is ANYTHING:
            return {}
        choices = [self._reference(model) for model in form.models]
        if form.shorthand:
            choices.append(self._value(keys_of(form.models[0])[squash(form.shorthand)][1]))
        if form.item:
            item = _TEXT if form.item.scalar is int else self._value(form.item)
            choices += [{"type": "array", "items": item}, item]
        if form.value:
            choices.append({"type": ["object", "null"], "additionalProperties": self._value(form.value)})
        if form.words:
            choices.append({"enum": list(form.words.values())})
        elif form.text or form.phrase:
            choices.append(_SCALARS.get(form.scalar, _TEXT))
        if _TEXT not in choices:
            choices.append(_REFERENCE)
        return _either(choices + [{"type": "null"}] * form.optional)


def _descriptions(model: type[BaseModel]) -> dict[str, str]:
    """The docstrings of a model's fields. Pydantic could read them too, but would do so as every command starts."""
    found = {}
    for ancestor in model.__mro__[: model.__mro__.index(BaseModel)][::-1]:
        [definition] = ast.parse(getsource(ancestor)).body
        for field, after in pairwise(ast.iter_child_nodes(definition)):
            match field, after:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = cleandoc(text)
    return found


def _either(choices: list[Schema]) -> Schema:
    flat = [inner for choice in choices for inner in choice.get("anyOf", [choice])]
    distinct = [choice for index, choice in enumerate(flat) if choice not in flat[:index]]
    return distinct[0] if len(distinct) == 1 and "$ref" not in distinct[0] else {"anyOf": distinct}
