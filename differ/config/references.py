"""What a job uses to reach the files and connections that it names."""

from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn, TypeVar

from pydantic import BaseModel

from differ.config.settings import Settings
from importer.databases.url import Url

M = TypeVar("M", bound=BaseModel)
Key = str | tuple[str | int, ...]


class References:
    """Passed to Job.load."""

    home: Path
    settings: Settings

    def read(self, name: str, top: str, model: type[M], *, key: Key = ()) -> M:
        raise NotImplementedError

    def read_any(self, name: str, models: Mapping[str, type[M]], *, key: Key = ()) -> M:
        raise NotImplementedError

    def within(self, document: BaseModel) -> "References":
        raise NotImplementedError

    def connection(self, name: str, *, key: Key = (), writable: bool = False) -> Url:
        raise NotImplementedError

    def fail(self, message: str, key: Key = ()) -> NoReturn:
        raise NotImplementedError
