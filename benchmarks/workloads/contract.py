"""What a race needs to know of the tables that it syncs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any


class Workload(ABC):
    """Tables in a PostgreSQL source, the target's tables that follow them, and Differ's site for the two."""

    rows: int
    """The number of sections."""
    tables: Sequence[str] = ("section",)
    """The target's tables that are written, parents first."""
    tick_job = "tick"
    batch_job = "batch"

    @property
    @abstractmethod
    def source_sql(self) -> str:
        """Makes the source's tables, and fills them."""

    @abstractmethod
    def target_sql(self, engine: str) -> str:
        """Makes the target's tables. Only lookups have rows."""

    @property
    @abstractmethod
    def checks(self) -> list[tuple[str, str]]:
        """Pairs of queries, on the source and on the target, that have to give the same rows."""

    @abstractmethod
    def site(self, source: str, target: str) -> dict[str, Any]:
        """The files of a site with these two URLs, by path. None of its jobs runs unless it is asked to."""
