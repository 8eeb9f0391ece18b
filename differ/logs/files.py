"""A log file that several processes append to and rotate."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path


class LogFile:
    """Each write is one append, so lines of different processes never mix. A write that fails never raises."""

    def __init__(self, path: Path, max_size: int, keep: int, tell: Callable[[str, str, str], None]) -> None:
        """`tell` takes a level, an event and a message when writing begins to fail, and when it works again."""
        self.path = path
        self._max_size = max_size
        self._keep = keep
        self._tell = tell
        self._descriptor: int | None = None
        self._failing = False
        self._lock = threading.RLock()

    def write(self, data: bytes | memoryview) -> None:
        with self._lock:
            try:
                self._append(data)
            except OSError as error:
                self.close()
                if not self._failing:
                    message = f"cannot write {self.path}: {error.strerror}. Jobs go on, but their log lines are lost"
                    self._tell("error", "log.failing", message)
                self._failing = True
            else:
                if self._failing:
                    self._tell("info", "log.resumed", f"{self.path} is being written again")
                self._failing = False

    def _append(self, data: bytes | memoryview) -> None:
        descriptor = self._current()
        if os.fstat(descriptor).st_size >= self._max_size:
            self._rotate(descriptor)
            descriptor = self._current()
        done = os.write(descriptor, data)
        if done < len(data):
            # The disk filled up. Take back the half line, and let the rest raise the reason.
            end = os.lseek(descriptor, 0, os.SEEK_CUR)
            try:
                os.write(descriptor, data[done:])
            except OSError:
                os.ftruncate(descriptor, end - done)
                raise

    def _is_current(self, descriptor: int) -> bool:
        try:
            return os.path.samestat(os.fstat(descriptor), self.path.stat())
        except FileNotFoundError:
            return False

    def _current(self) -> int:
        """The file that now has the path, since another process may have rotated or removed the last one."""
        if self._descriptor is None or not self._is_current(self._descriptor):
            self.close()
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        return self._descriptor

    def _rotate(self, descriptor: int) -> None:
        from filelock import lock_descriptor  # Slow to import, and most commands never rotate a log.

        if not lock_descriptor(descriptor, blocking=False):
            return  # Another process is rotating it.
        if self._is_current(descriptor):
            self.path.rename(f"{self.path}.{datetime.now(UTC):%Y%m%dT%H%M%S.%f}")
            for old in sorted(self.path.parent.glob(f"{self.path.name}.*"))[: -self._keep]:
                old.unlink(missing_ok=True)
        self.close()

    def close(self) -> None:
        with self._lock, suppress(OSError):
            descriptor, self._descriptor = self._descriptor, None
            if descriptor is not None:
                os.close(descriptor)
