"""A private temporary folder that does not stay behind for good when its process is killed."""

import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

from filelock import FileLock


class Scratch:
    """Its owner holds a lock in it, so a later process can tell an abandoned one and delete it."""

    def __init__(self) -> None:
        for database in Path(tempfile.gettempdir()).glob("differ-csv-*/feed.db"):
            with suppress(OSError), FileLock(database.with_name("lock"), blocking=False):
                shutil.rmtree(database.parent)
        folder = Path(tempfile.mkdtemp(prefix="differ-csv-"))
        lock = FileLock(folder / "lock", thread_local=False)
        lock.acquire()
        self.database = folder / "feed.db"
        self.delete = weakref.finalize(self, _delete, folder, lock)


def _delete(folder: Path, lock: FileLock) -> None:
    lock.release()
    shutil.rmtree(folder, ignore_errors=True)
