"""A database that can be written to."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

from importer.databases.contract import Database

if TYPE_CHECKING:
    from importer.databases.transaction import TargetTransaction


class Target(Database):
    """A database that imports can write to."""

    @abstractmethod
    def transaction(self, lock: Sequence[str]) -> AbstractAsyncContextManager["TargetTransaction"]:
        """Wait until no other import holds the named tables, and hold them. With none named, it only reads.

        The lock orders imports among themselves, and blocks no other program.
        """

    @abstractmethod
    def address(self, table: str) -> str:
        """Names a table among all tables on all servers, with no secret and without connecting."""
