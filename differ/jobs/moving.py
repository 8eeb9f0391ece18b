"""Moves old files, such as feeds that have been read, into a folder for each day."""

import glob
import shutil
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import Field

from differ.config.values import Duration
from differ.jobs.folders import unused_name
from importer.definition import Model

_A_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


class Move(Model):
    """Files to move out of the way once they are old."""

    files: str = Field(min_length=1)
    """Which files, such as feeds/*.csv. ** also looks in the folders below."""
    to: Path
    """The folder that gets a folder for each day, named for when the file was last written."""
    older_than: Duration = timedelta(days=1)
    """How long a file has to have been left unchanged."""

    def due(self, home: Path, now: datetime, but: Collection[Path]) -> Iterator[tuple[Path, Path]]:
        """Each old file with its day's folder. Links stay, and so does all that is in such a folder or in `but`."""
        spared = [path.resolve() for path in (*(home / self.to).glob(_A_DAY), *but)]
        # Unlike Path.glob, it takes an absolute pattern and leaves out hidden files, such as uploads under way.
        for name in sorted(glob.glob(self.files, root_dir=home, recursive=True)):  # noqa: PTH207
            file = home / name
            if file.is_symlink() or not file.is_file() or any(map(file.resolve().is_relative_to, spared)):
                continue
            try:
                written = datetime.fromtimestamp(file.stat().st_mtime, now.tzinfo)
            except FileNotFoundError:  # Whatever delivers the files has just taken it away.
                continue
            if written.timestamp() + self.older_than.total_seconds() <= now.timestamp():
                yield file, home / self.to / f"{written:%Y-%m-%d}"


def move(file: Path, folder: Path) -> None:
    """Move a file into a folder. If its name is taken there, it gets a number."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.move(file, folder / unused_name(folder, Path(file.name)))
