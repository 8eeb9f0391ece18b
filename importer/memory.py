"""What has to be remembered about one target table between runs: its problems, its baselines and its commits."""

from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from importer.entries import Plain
from importer.problems import NO_UPDATE, Group, Problem, ProblemId, Problems, Update

RESTORED = b""
"""Marks where a backup was restored, among a table's files of baselines. The files before it may be stale."""

History = AsyncGenerator[tuple[str, Plain], None]
"""A table's committed changesets, newest first, each with its commit's ID."""


class Commit(NamedTuple):
    """A transaction that the target is about to commit, and the changes to the memory that count only if it does."""

    id: str
    receipt: str
    """Opaque text, with which a later run can ask the target what became of the transaction."""
    counts: Mapping[str, int]
    """The records that it inserts, updates and removes."""
    baselines: Sequence[bytes]
    """The files that it adds to the table's baselines."""
    replaces_baselines: bool
    """Whether `baselines` holds all of the table's, so that the files of earlier commits can be dropped."""
    problems: Update = NO_UPDATE
    counted: Sequence[tuple[Group, int]] = ()
    """What it adds to the guard's counts."""


class Memory:
    """Remembers for the life of the process. Subclass it to remember for longer.

    `table` names the target's server, database and table, so that nothing is ever applied to another target.
    """

    def __init__(self) -> None:
        self._problems: dict[str, dict[ProblemId, Problem]] = defaultdict(dict)
        self._counted: dict[str, list[tuple[datetime, Group, int]]] = defaultdict(list)
        self._unconfirmed: dict[str, dict[str, Commit]] = defaultdict(dict)
        self._baselines: dict[str, dict[str, Sequence[bytes]]] = defaultdict(dict)

    def now(self) -> datetime:
        return datetime.now(UTC)

    async def problems(self, table: str) -> Problems:
        return Problems.among(self._problems[table].values())

    async def holds(self, table: str) -> Mapping[str, Problem]:
        """The table's holds, by key."""
        return (await self.problems(table)).held

    async def reviews(self, table: str, keys: Collection[str] | None = None) -> Sequence[Problem]:
        """The table's open reviews, or those of some records."""
        found = (each for each in self._problems[table].values() if each.kind == "review")
        return [each for each in found if keys is None or each.key in keys]

    async def update_problems(self, table: str, update: Update) -> None:
        for ended in update.ended:
            self._problems[table].pop(ended, None)
        self._problems[table].update((problem.id, problem) for problem in update.opened)

    async def counted(self, table: str, since: datetime) -> Counter[Group]:
        """What the commits after a time have added to the guard's counts."""
        total: Counter[Group] = Counter()
        for at, group, count in self._counted[table]:
            total[group] += count if at > since else 0
        return total

    async def store(self, table: str, commit: Commit) -> None:
        """Keep a commit as unconfirmed. If this fails, the target does not commit."""
        self._unconfirmed[table][commit.id] = commit

    async def unconfirmed(self, table: str) -> Mapping[str, str | None]:
        """The receipts of the commits that nobody has confirmed, by ID. One that has no receipt was never tried."""
        return {commit.id: commit.receipt for commit in self._unconfirmed[table].values()}

    async def confirm(self, table: str, commit_id: str, *, committed: bool) -> None:
        """Note what became of a commit. Two runs may both do so."""
        commit = self._unconfirmed[table].pop(commit_id, None)
        if not commit or not committed:
            return
        await self.update_problems(table, commit.problems)
        self._counted[table] += [(self.now(), *each) for each in commit.counted]
        if commit.baselines:
            if commit.replaces_baselines:
                self._baselines[table].clear()
            self._baselines[table][commit.id] = commit.baselines

    def history(self, table: str) -> History | None:
        """None where no history is kept, so that nothing can be said of what a restored target has lost."""
        return None

    async def baseline_commits(self, table: str) -> Sequence[str]:
        """The IDs of the confirmed commits whose baselines are kept, oldest first."""
        return list(self._baselines[table])

    async def baselines(self, table: str, commit_ids: Sequence[str]) -> Sequence[bytes]:
        """Those commits' files, oldest first."""
        return [file for commit_id in commit_ids for file in self._baselines[table][commit_id]]
