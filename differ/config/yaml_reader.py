"""YAML into the tree. It is built from the parser's events, so that limits apply before anything large exists."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import yaml

from differ.config.tree import MAX_DEPTH, Budget, Node

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|timestamp|seq|map|merge)")
_REMEDIES = {
    r"^```": "remove the lines of backticks that came with a copied example",
    r"^ *\xa0|:\xa0": "this line has a no-break space, as text copied from a web page does; type an ordinary one",
    r"^ *\t": "indent with spaces, not tabs",
    r"(?:^|[:,\[-] *)\*[/ ,]": 'put the value in quotes, as in cron: "*/5 * * * *"',
    r"[\[{,][^\"']*\$\{": 'between brackets or braces, put the value in quotes, as in "${NAME}"',
    r"(?:: |- )[@`%*&!]": "put the value in quotes, since it starts with a character that YAML reserves",
    r'"[^"]*\\': "use single quotes around a value that holds a backslash",
    r"^[^{\[]*: .*: ": "put the value in quotes, since it holds a colon and a space",
}


def read_yaml(text: str, file: str) -> Node:
    """The tree of a file's one document."""
    try:
        return _Builder(yaml.parse(text, Loader=_LOADER), file).document()
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a password.
        number, remedy = _diagnose(error, text.split("\n"))
        Node(file, number + 1).refuse(f"this is not valid YAML ({error.problem}); {remedy}")
    except yaml.YAMLError:
        control = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, control.start()) + 1 if control else None
        Node(file, line).refuse("this line holds a control character; remove it")


def _diagnose(error: yaml.MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    """The line at fault, from 0, and the remedy. The parser often notices a mistake only on the next line."""
    noticed = error.problem_mark.line if error.problem_mark else 0
    begun = error.context_mark.line if error.context_mark else max(noticed - 1, 0)
    if "nesting" in str(error.problem):
        return noticed, f"the limit is {MAX_DEPTH} levels"
    for number in (noticed, begun):
        for sign, remedy in _REMEDIES.items():
            if number < len(lines) and re.search(sign, lines[number][:500]):
                return number, remedy
    return noticed, f"check the indentation, quotes and brackets from line {begun + 1} on"


class _Builder:
    def __init__(self, events: Iterator[Any], file: str) -> None:
        self._events = events
        self._file = file
        self._budget = Budget()
        self._anchors: dict[str, tuple[Node, int, int]] = {}

    def document(self) -> Node:
        found = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                node = self._node(next(self._events), 0)
                if found and not node.blank:
                    node.refuse("a second document starts here; remove the --- above it, or use two files")
                found = found if node.blank else node
        return found or Node(self._file, 1, "")

    def _node(self, event: Any, depth: int) -> Node:
        node = Node(self._file, event.start_mark.line + 1)
        budget, kind = self._budget, type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event.anchor, node, depth)
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            node.refuse("YAML tags are not read; put a value that starts with ! in quotes")
        values, characters = budget.values, budget.characters
        if kind is yaml.ScalarEvent:
            node.text = event.value
            if event.style or event.tag == "tag:yaml.org,2002:str":
                node.style = "quoted"
        budget.spend(node, depth, 1, len(node.text or ""))
        if kind is yaml.SequenceStartEvent:
            node.items = []
            while type(inner := next(self._events)) is not yaml.SequenceEndEvent:
                node.items.append(self._node(inner, depth + 1))
        elif kind is yaml.MappingStartEvent:
            node.pairs = self._pairs(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node, budget.values - values, budget.characters - characters
        return node

    def _alias(self, name: str, here: Node, depth: int) -> Node:
        if name not in self._anchors:
            here.refuse("this alias has no complete anchor above it; put a value that starts with * in quotes")
        node, values, characters = self._anchors[name]
        self._budget.spend(here, depth, values, characters)
        return replace(node, line=here.line)

    def _pairs(self, depth: int) -> list[tuple[str, Node]]:
        pairs, merged = [], []
        while type(event := next(self._events)) is not yaml.MappingEndEvent:
            key, value = self._node(event, depth), self._node(next(self._events), depth)
            if key.text is None:
                key.refuse("a key must be plain text; put a value that starts with { or [ in quotes")
            value.line = key.line
            if key.text == "<<" and key.style == "plain":
                merged.extend(value.items or [value])
            else:
                pairs.append((key.text.strip(), value))
        taken = {name for name, _ in pairs} if merged else set()
        for source in merged:
            if source.pairs is None:
                source.refuse("<< takes an alias of a mapping, or a list of them")
            pairs.extend(pair for pair in source.pairs if pair[0] not in taken)
            taken.update(name for name, _ in source.pairs)
        return pairs
