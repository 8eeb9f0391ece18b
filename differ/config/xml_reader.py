"""XML into the tree: the root element is the top key, and a key is a child element or an attribute."""

import re
from typing import Any
from xml.parsers.expat import errors

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from differ.config.tree import Budget, Node

_LATE_DECLARATION = re.compile(rb"(\s+)(<\?xml[^>]*>)")
_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"
_NOT_KEYS = (_INSTANCE, "{http://www.w3.org/XML/1998/namespace}")
_REMEDIES = {
    errors.XML_ERROR_INVALID_TOKEN: "put text that holds < or & in <![CDATA[ ]]>, and save the file as UTF-8",
    errors.XML_ERROR_INCORRECT_ENCODING: "save the file in the encoding that its first line names",
    errors.XML_ERROR_MISPLACED_XML_PI: "<?xml ?> must be the very first thing in the file",
}


def read_xml(data: bytes, file: str) -> Node:
    """The tree of a document. Namespaces and comments are dropped; entities are refused."""
    if not data.strip():
        Node(file, 1).refuse("this file is empty")
    builder = _Builder(file)
    if declared := _LATE_DECLARATION.match(data):
        # Blank lines before the declaration move to after it, so that line numbers hold.
        data = declared[2] + declared[1] + data[declared.end() :]
    try:
        builder.parser.feed(data)
        builder.parser.close()
    except ParseError as error:
        cause = errors.messages[error.code]
        remedy = _REMEDIES.get(cause, "check the tags on and above this line")
        Node(file, error.position[0]).refuse(f"this is not valid XML ({cause}); {remedy}")
    except DefusedXmlException:
        builder.here().refuse("XML entities are not read; write their text out in full")
    except (LookupError, ValueError):
        Node(file, 1).refuse("the encoding named here cannot be read; save the file as UTF-8")
    return builder.root


def _local(name: str) -> str:
    return name.rpartition("}")[2]


class _Builder:
    """The parser's target."""

    def __init__(self, file: str) -> None:
        self.root = Node(file, 1, pairs=[])
        self.parser: Any = DefusedXMLParser(target=self)
        self._budget = Budget()
        self._open: list[tuple[Node, list[str]]] = [(self.root, [])]

    def here(self, text: str | None = None) -> Node:
        return Node(self.root.file, self.parser.parser.CurrentLineNumber, text, style="xml")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        node = self.here()
        self._budget.spend(node, len(self._open), 1 + len(attributes), sum(map(len, attributes.values())))
        node.pairs = [
            (_local(key), self.here(text)) for key, text in attributes.items() if not key.startswith(_NOT_KEYS)
        ]
        if attributes.get(f"{_INSTANCE}nil") == "true":
            node.style = "plain"
        siblings = self._open[-1][0].pairs
        assert siblings is not None
        siblings.append((_local(tag), node))
        self._open.append((node, []))

    def data(self, text: str) -> None:
        self._open[-1][1].append(text)

    def end(self, tag: str) -> None:
        node, pieces = self._open.pop()
        text = "".join(pieces)
        if not node.pairs:
            node.text, node.pairs = "null" if node.style == "plain" else text, None
        elif text.strip():
            node.refuse(f"<{_local(tag)}> has both text and keys; put text that holds < in <![CDATA[ ]]>")

    def close(self) -> None:
        pass
