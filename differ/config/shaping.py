"""The tree into plain data, in which each value has the shape that its key's type calls for."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, SecretStr

from differ.config.errors import ConfigError, Problem, suggest
from differ.config.forms import ANYTHING, Form, keys_of
from differ.config.tree import MAX_ITEMS, Bare, Budget, Node, from_data, squash
from differ.config.variables import Lookup, substitute, substitute_url
from importer.databases.url import Url
from importer.definition import Mapping
from importer.wording import quote

KeyPath = tuple[str | int, ...]
Pairs = list[tuple[str, Node]]

MAX_PROBLEMS = 20
_TEXT = Form(text=True)


def dotted(path: KeyPath) -> str:
    """A path as messages show it. Items count from 1."""
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part[:100]}" for part in path).lstrip(".")


class Shaper:
    """Shapes one document, and notes where each value stood."""

    def __init__(self, look_up: Lookup, read_sql: Callable[[str, Node], str], budget: Budget) -> None:
        self.places: dict[KeyPath, Node] = {}
        self.problems: list[Problem] = []
        self._look_up = look_up
        self._read_sql = read_sql
        self._budget = budget

    def shape(self, node: Node, form: Form, path: KeyPath) -> Any:
        """The data at a node. What is wrong with it is added to the problems."""
        self.places[path] = node
        self._budget.spend(node, len(path), 1, len(node.text or ""))
        try:
            return self._shape(node, form, path)
        except ValueError as error:
            self._complain(node, str(error), path)
            return None

    def _complain(self, node: Node, message: str, path: KeyPath) -> None:
        self.problems.append(Problem(node.position, message, dotted(path)))
        if len(self.problems) >= MAX_PROBLEMS:
            raise ConfigError(*self.problems)

    def _shape(self, node: Node, form: Form, path: KeyPath) -> Any:
        if node.text is not None:
            return self._scalar(node, form, path)
        if node.items is not None and form.item:
            return self._list(node.items, form.item, path)
        if node.pairs is not None:
            if form.models:
                return self._model(node.pairs, _best(form.models, node.pairs), path)
            if form.item and (not form.value or (form is ANYTHING and _repeats(node.pairs))):
                return self._list(_xml_items(node, form.item), form.item, path)
            if form.value:
                return self._named(node.pairs, form.value, path)
        elif form.shorthand:
            return self._model([(form.shorthand, node)], form.models[0], path)
        elif form.text and node.items and len(node.items) == 2 and path[-1] == "between":
            return self._list(node.items, _TEXT, path)
        wanted = "keys and values" if form.models or form.value else "one value"
        raise ValueError(f"this takes {wanted}, not {'a list' if node.pairs is None else 'keys'}")

    def _scalar(self, node: Node, form: Form, path: KeyPath) -> Any:
        assert node.text is not None
        if node.null and form.optional:
            return None
        if node.blank:
            return _nothing(form)
        if form.shorthand:
            return self._model([(form.shorthand, node)], form.models[0], path)
        if form.item and not form.text:
            return self._list(self._one_or_several(node, form.item), form.item, path)
        if form.sql:
            return node.text
        text = node.text.strip() if node.style in ("plain", "xml") else node.text
        if form.scalar is Url:
            return substitute_url(text, self._look_up)
        if (filled := self._filled(node)) is not node:
            return self.shape(filled, form, path)
        if form is ANYTHING:
            return Bare(text) if node.style in ("plain", "xml") else text
        return form.words.get(squash(text), str(text)) if form.words else str(text)

    def _filled(self, node: Node) -> Node:
        """The node that stands here once its references are substituted."""
        if node.text is None or node.style == "given" or "${" not in node.text:
            return node
        text = node.text if node.style == "quoted" else node.text.strip()
        return from_data(substitute(text, self._look_up), node.file, node.line)

    def _one_or_several(self, node: Node, item: Form) -> list[Node]:
        """Where a list is expected one value will do, and so will several with commas between them."""
        if item.sql or item.models:
            return [node]
        filled = self._filled(node)
        exact = item.free or node.style == "given" or (node.style == "quoted" and filled is node)
        if filled.text is None or exact or "://" in filled.text or "{{" in filled.text:
            return filled.items if filled.items is not None else [filled]
        return [replace(filled, text=part.strip()) for part in filled.text.split(",") if part.strip()]

    def _list(self, nodes: list[Node], form: Form, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        holds_sql = form.sql or bool(form.shorthand and keys_of(form.models[0])[squash(form.shorthand)][1].sql)
        for node in nodes:
            filled = node if holds_sql or form.item else self._filled(node)
            spliced = filled.items if filled is not node and filled.items is not None else [filled]
            if max(len(nodes), len(items) + len(spliced)) > MAX_ITEMS:
                raise ValueError(f"this list is too long; the limit is {MAX_ITEMS:,} items")
            for item in spliced:
                items.append(self.shape(item, form, (*path, len(items))))
        return items

    def _named(self, pairs: Pairs, form: Form, path: KeyPath) -> dict[str, Any]:
        named = [xml_named(name, node) for name, node in pairs] if form.models else pairs
        return {name: self.shape(node, form, (*path, name)) for name, node in self._once(named, path)}

    def _once(self, pairs: Pairs, path: KeyPath) -> Iterator[tuple[str, Node]]:
        seen: dict[str, Node] = {}
        for name, node in pairs:
            if name in seen:
                self._complain(node, repeated(name, seen[name]), path)
            else:
                seen[name] = node
                yield name, node

    def _model(self, pairs: Pairs, model: type[BaseModel], path: KeyPath) -> dict[str, Any]:
        keys = keys_of(model)
        if issubclass(model, Mapping):
            pairs = _restore_moved(pairs)
        known: Pairs = []
        lists: dict[str, list[Node]] = {}
        counts = (
            Counter(name for name, node in pairs if node.style == "xml")
            if pairs and pairs[0][1].style == "xml"
            else None
        )
        for name, node in pairs:
            key, form = keys.get(name) or keys.get(squash(name)) or (None, None)
            if key is None or form is None:
                known.extend(self._other_key(name, node, model, path))
            elif counts and counts[name] > 1 and form.item and not form.text:
                if key not in lists:
                    known.append((key, Node(node.file, node.line, items=lists.setdefault(key, []))))
                lists[key].append(node)
            else:
                known.append((key, node))
        return {key: self.shape(node, keys[squash(key)][1], (*path, key)) for key, node in self._once(known, path)}

    def _other_key(self, name: str, node: Node, model: type[BaseModel], path: KeyPath) -> Pairs:
        """A key that the model lacks is a mistake, unless it names the file that holds one of the model's queries."""
        keys = keys_of(model)
        key, form = keys.get(squash(name).removesuffix("file"), ("", _TEXT))
        if form.sql or (form.item and form.item.sql):
            file = self.shape(node, _TEXT, (*path, f"{key}_file"))
            try:
                return [(key, replace(node, text=self._read_sql(file, node), style="given"))] if file else []
            except ValueError as error:
                self._complain(node, str(error), (*path, f"{key}_file"))
        elif not name.startswith("x-"):
            choices = [key for key, _ in keys.values()] + [f"{key}_file" for key, form in keys.values() if form.sql]
            self._complain(node, unknown(name, choices), path)
        return []


def unknown(name: str, choices: list[str]) -> str:
    """The message for a key that does not belong."""
    # What follows a colon is a value, and may be a password.
    name, colon, _ = name.partition(":")
    return f"unknown key {quote(name)}; {'put a space after its colon' if colon else suggest(name, choices)}"


def repeated(name: str, first: Node) -> str:
    """The message for a key that is given twice."""
    return f"{quote(name)} is repeated{f' (first on line {first.line})' if first.line else ''}; keep one"


def _nothing(form: Form) -> Any:
    """What a key with no value means. It never lifts a restriction, as no terms, window or guard would."""
    if form.item and not form.text:
        return []
    if form.value and not form.text:
        return {}
    if form is ANYTHING or (form.optional and form.scalar in (str, SecretStr) and not form.sql):
        return None
    if form.models and not form.text and not form.optional:
        return {}
    raise ValueError("this has no value; give it one, or leave it out")


def _best(models: list[type[BaseModel]], pairs: Pairs) -> type[BaseModel]:
    """The member of a union that has most of these keys."""
    if len(models) == 1:
        return models[0]

    def fit(model: type[BaseModel]) -> int:
        found = ((keys_of(model).get(squash(name)), node) for name, node in pairs)
        return sum(1 + (squash(node.text or "") in key[1].words) for key, node in found if key)

    return max(models, key=fit)


def _repeats(pairs: Pairs) -> bool:
    return len(pairs) > 1 and pairs[0][1].style == "xml" and len({name for name, _ in pairs}) == 1


def _xml_items(node: Node, item: Form) -> list[Node]:
    """A list's items: an element's children, unless they are the keys of a single item."""
    pairs = node.pairs or []
    keys = {key for model in item.models for key in keys_of(model)}
    if node.style == "xml" and not any(squash(name) in keys for name, _ in pairs):
        return [child for _, child in pairs]
    return [node]


def xml_named(tag: str, node: Node) -> tuple[str, Node]:
    """An element may give its name in an attribute, as <lookup name="room id"> does."""
    pairs = node.pairs if node.style == "xml" and node.pairs else []
    for pair in pairs:
        if squash(pair[0]) == "name" and pair[1].text:
            return pair[1].text.strip(), replace(node, pairs=[other for other in pairs if other is not pair])
    return tag, node


def _restore_moved(pairs: Pairs) -> Pairs:
    """An import's restore may stand beside on_missing as well as inside it."""
    restores = [pair for pair in pairs if squash(pair[0]) == "restore"]
    if not restores:
        return pairs
    marks = [node for name, node in pairs if squash(name) == "onmissing" and node.pairs]
    if not marks:
        restores[0][1].refuse("restore undoes a mark, so it needs on_missing: {set: ...} beside it")
    return [
        (name, replace(node, pairs=[*(node.pairs or []), *restores]) if node is marks[0] else node)
        for name, node in pairs
        if squash(name) != "restore"
    ]
