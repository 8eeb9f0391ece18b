"""What a job uses to reach the files and connections that it names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

from pydantic import BaseModel

from differ.config.documents import Document, top_key, validate
from differ.config.errors import ConfigError, suggest
from differ.config.files import Files
from differ.config.settings import Settings
from differ.config.shaping import KeyPath
from differ.config.tree import Budget, Node
from differ.config.variables import site_variables
from importer.databases import TARGETS
from importer.databases.url import Url
from importer.wording import quote

M = TypeVar("M", bound=BaseModel)
Key = str | KeyPath
"""A key as files spell it, or a path such as ("steps", 2, "connection")."""


def digest(*parts: str) -> str:
    """A short name for these texts."""
    return sha256("\0".join(parts).encode()).hexdigest()[:24]


@dataclass(frozen=True, slots=True)
class NamedFile:
    """A file that a job names."""

    file: str
    document: Document[BaseModel]
    digest: str


class ConfigReader:
    """Reads and validates files during one load of a site. Each is read once, however many jobs name it."""

    def __init__(self, files: Files, settings: Settings) -> None:
        self.files = files
        self.settings = settings
        self._look_up = site_variables(settings.vars)
        self._read: dict[tuple[object, ...], NamedFile | ConfigError] = {}

    def validate(self, node: Node, model: type[M], path: KeyPath, budget: Budget) -> Document[M]:
        """Read a node as a model, with the site's vars and files of SQL."""
        return validate(node, model, path, self._look_up, self._sql, budget)

    def named(self, name: str, models: Mapping[str, type[BaseModel]]) -> NamedFile:
        """A file under configs, as the model that its top key calls for. Raises ValueError if there is no such file."""
        key = (name, *models.items())
        if key not in self._read:
            file = self.files.find_config(name)
            try:
                top, node = top_key(self.files.tree(file), models)
                document = self.validate(node, models[top], (top,), Budget())
                content = document.model.model_dump_json(exclude_unset=True, warnings=False)
                self._read[key] = NamedFile(file, document, digest(content))
            except ConfigError as error:
                self._read[key] = error
        found = self._read[key]
        if isinstance(found, ConfigError):
            raise ConfigError(*found.problems)
        return found

    def _sql(self, name: str, node: Node) -> str:
        if node.line is None:
            raise ValueError("only a job in a file can name a file of SQL")
        return self.files.text(self.files.find_sql(name, node.file))


@dataclass(frozen=True, slots=True)
class References:
    """Passed to Job.load. Each method raises ConfigError, at the key that it is given."""

    _reader: ConfigReader
    _document: Document[BaseModel]
    named: list[NamedFile] = field(default_factory=list)
    """The files read so far, which count in the job's digest."""
    variables: dict[str, Any] = field(default_factory=dict)
    """The site's vars that its SQL names, which count too."""

    @property
    def home(self) -> Path:
        """The site's folder."""
        return self._reader.files.home

    @property
    def settings(self) -> Settings:
        """What differ.yaml says."""
        return self._reader.settings

    def read(self, name: str, top: str, model: type[M], *, key: Key = ()) -> M:
        """The file of this name under configs, which must have this top key. Its extension may be left out."""
        return self.read_any(name, {top: model}, key=key)

    def read_any(self, name: str, models: Mapping[str, type[M]], *, key: Key = ()) -> M:
        """As read, for a file that may be of several kinds."""
        try:
            self.named.append(self._reader.named(name, models))
        except ValueError as error:
            self.fail(str(error), key)
        return cast(M, self.named[-1].document.model)

    def note_variables(self, *models: BaseModel) -> None:
        """Count in the job's digest the vars that these models' SQL may name as `:name`."""
        text = " ".join(model.model_dump_json(exclude_unset=True, warnings=False) for model in models)
        names = set(re.findall(r":(\w+)", text))
        self.variables.update({name: value for name, value in self.settings.vars.items() if name in names})

    def within(self, model: BaseModel) -> "References":
        """The same, with errors that point into the file which this model was read from."""
        return replace(self, _document=next(file.document for file in self.named if file.document.model is model))

    def connection(self, name: str, *, key: Key = (), writable: bool = False) -> Url:
        """The connection of this name."""
        connections = self.settings.connections
        if "://" in name:
            self.fail("this takes a connection's name; put the URL under connections in differ.yaml", key)
        if name not in connections:
            self.fail(f"differ.yaml has no connection {quote(name)}; {suggest(name, connections)}", key)
        if writable and (scheme := connections[name].scheme) not in TARGETS:
            self.fail(f"{name} is a {scheme}:// connection, which is only read, and cannot be a target", key)
        return connections[name]

    def fail(self, message: str, key: Key = ()) -> NoReturn:
        """Report a mistake at a key."""
        self._document.fail(message, (key,) if isinstance(key, str) else key)
