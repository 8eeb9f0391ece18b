"""What has to be remembered about one target table between runs: its holds, its baselines and its commits."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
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


class Commit(NamedTuple):
    """A transaction that the target is about to commit, and what will follow if it does."""

    id: str
    receipt: str
    """Opaque text, with which a later run can ask the target what became of the transaction."""
    counts: Mapping[str, int]
    """The records that it inserts, updates and removes."""
    baselines: Sequence[bytes]
    """The files that it adds to the table's baselines."""
    replaces_baselines: bool
    """Whether those are all of them, so that the earlier ones can be dropped."""


class Memory:
    """Remembers for the life of the process. Subclass it to remember for longer.

    `table` names the target's server, database and table, so that nothing is ever applied to another target.
    """

    def __init__(self) -> None:
        self._holds: dict[str, dict[str, Hold]] = defaultdict(dict)
        self._unconfirmed: dict[str, dict[str, Commit]] = defaultdict(dict)
        self._baselines: dict[str, dict[str, Sequence[bytes]]] = defaultdict(dict)

    async def holds(self, table: str) -> Mapping[str, Hold]:
        """The table's holds, by key."""
        return dict(self._holds[table])

    async def update_holds(self, table: str, held: Sequence[Hold], ended: Collection[str]) -> None:
        """Add or replace the `held`, and forget the `ended` keys."""
        self._holds[table].update((hold.key, hold) for hold in held)
        for key in ended:
            self._holds[table].pop(key, None)

    async def store(self, table: str, commit: Commit) -> None:
        """Keep a commit as unconfirmed. If this fails, the target does not commit."""
        self._unconfirmed[table][commit.id] = commit

    async def unconfirmed(self, table: str) -> Mapping[str, str | None]:
        """The receipts of the commits that nobody has confirmed, by ID. One that has no receipt was never tried."""
        return {commit.id: commit.receipt for commit in self._unconfirmed[table].values()}

    async def confirm(self, table: str, commit_id: str, *, committed: bool) -> None:
        """Note what became of a commit. Two runs may both do so."""
        commit = self._unconfirmed[table].pop(commit_id, None)
        if commit and committed and commit.baselines:
            if commit.replaces_baselines:
                self._baselines[table].clear()
            self._baselines[table][commit.id] = commit.baselines

    async def baseline_commits(self, table: str) -> Sequence[str]:
        """The IDs of the confirmed commits whose baselines are kept, oldest first."""
        return list(self._baselines[table])

    async def baselines(self, table: str, commit_ids: Sequence[str]) -> Sequence[bytes]:
        """Those commits' files, oldest first."""
        return [file for commit_id in commit_ids for file in self._baselines[table][commit_id]]
