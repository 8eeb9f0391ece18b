"""What has to be remembered about one target table between runs: its holds, and the source's earlier values."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from importer.report import FieldChange


class Hold(NamedTuple):
    """A record's change that waits for approval."""

    key: str
    term: str | None
    campus: str | None
    reason: str
    fields: Sequence[FieldChange]
    digest: str
    """Identifies what was held, so that an approval covers this change and no later one."""


class Memory:
    """Remembers for the life of the process. Subclass it to remember for longer.

    `table` names the target's server, database and table, so that nothing is ever applied to another target.
    """

    def __init__(self) -> None:
        self._holds: dict[str, dict[str, Hold]] = {}
        self._earlier: dict[str, dict[str, str]] = {}

    async def holds(self, table: str) -> Mapping[str, Hold]:
        """The table's holds, by key."""
        return dict(self._holds.get(table, {}))

    async def earlier(self, table: str, keys: Collection[str]) -> Mapping[str, str]:
        """The source's last known protected values, as opaque text, for those of the keys that have any."""
        known = self._earlier.get(table, {})
        return {key: known[key] for key in keys if key in known}

    async def update_holds(self, table: str, held: Sequence[Hold], ended: Collection[str]) -> None:
        """Add or replace the `held`, and forget the `ended` keys."""
        holds = self._holds.setdefault(table, {})
        holds.update((hold.key, hold) for hold in held)
        for key in ended:
            holds.pop(key, None)

    async def update_earlier(self, table: str, values: Mapping[str, str], as_of: datetime) -> None:
        """Store earlier values. A store shared between servers keeps what has a later `as_of` than this."""
        self._earlier.setdefault(table, {}).update(values)
