"""The hooks through which a caller follows a run."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from importer.report import Entry

if TYPE_CHECKING:
    from importer.changeset import Changeset
    from importer.labels import Labels


class Journal:
    """Every hook does nothing by default. Subclass it to keep a history or to show progress."""

    wants_queried = False
    """Whether to call `queried`, which costs a read of every key."""
    wants_loaded = False
    """Whether a first load has to be reported record by record, which makes it slower."""

    def begin(self) -> None:
        """The run begins. If it gives way to a lock it begins again, and all that was recorded is void."""

    async def record(self, entries: Sequence[Entry]) -> None:
        """Take a batch of entries. They are not yet committed, and an error here undoes the run."""

    async def expect(self, changes: "Changeset") -> None:
        """Updates that are now being written. Unless something comes between, `store` will be given the same."""

    async def store(self, commit_id: str, changes: "Changeset") -> None:
        """Take what was written, and what was noticed, before the commit. By default, `record` gets it as entries."""
        if type(self).record is not Journal.record and (entries := changes.entries()):
            await self.record(entries)

    async def labelled(self, found: "Labels", gone: Sequence[str]) -> None:
        """Called only for an import with a `label`.

        `found` has some compared records, and `gone` the keys of those that the source no longer has.
        """

    def committing(self, counts: Mapping[str, int]) -> None:
        """The target is about to commit, and it is too late to cancel. `counts` has the number of records by action."""

    async def committed(self) -> None:
        """All that was recorded is now in the target."""

    def queried(self, keys: Sequence[str]) -> None:
        """Take a batch of the keys that the source returned."""

    def progress(self, stage: str, done: int, total: int | None) -> None:
        """Note how many records a stage (reading, comparing, writing) has got through."""
