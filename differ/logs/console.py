"""Log lines for a person to read, on standard error."""

import os
import queue
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

_COLOURS = {"warning": "33", "error": "31"}
_NOT_LISTED = {"timestamp", "level", "event", "job", "status", "message", "counts", "exception"}
_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that it can neither steer a terminal nor forge a line."""
    return text.translate(_CONTROLS)


def describe_counts(counts: Mapping[str, int]) -> str:
    words = ((number, name.removesuffix("s") if number == 1 else name) for name, number in counts.items() if number)
    return ", ".join(f"{number:,} {word.replace('_', ' ')}" for number, word in words)


def render(line: Mapping[str, Any], colour: bool = False) -> str:
    time = datetime.fromisoformat(line["timestamp"]).astimezone()
    level = f"{line['level']:7}"
    if colour and line["level"] in _COLOURS:
        level = f"\x1b[{_COLOURS[line['level']]}m{level}\x1b[0m"
    parts = [
        line.get("job"),
        line.get("status") or line["event"],
        describe_counts(line.get("counts") or {}),
        line.get("message"),
        " ".join(f"{key}={value}" for key, value in line.items() if key not in _NOT_LISTED and value is not None),
    ]
    return f"{time:%Y-%m-%d %H:%M:%S} {level} {printable('  '.join(str(part) for part in parts if part))}\n"


class Console:
    """Prints from a thread, and drops lines when it must, so that a pipe which nobody reads cannot stall jobs."""

    def __init__(self, wanted: Callable[[Mapping[str, Any]], bool]) -> None:
        self._wanted = wanted
        self._colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
        self._lines: queue.Queue[str | threading.Event] = queue.Queue(10_000)
        threading.Thread(target=self._print, name="console", daemon=True).start()

    def show(self, line: Mapping[str, Any]) -> None:
        if self._wanted(line):
            with suppress(queue.Full):
                self._lines.put_nowait(render(line, self._colour))

    def flush(self) -> None:
        """Wait, though not for long, until all that was shown has been printed."""
        with suppress(queue.Full):
            self._lines.put_nowait(reached := threading.Event())
            reached.wait(1)

    def _print(self) -> None:
        while True:
            line = self._lines.get()
            if isinstance(line, threading.Event):
                line.set()
                continue
            # Not through sys.stderr, whose lock a blocked write would hold against the rest of the process.
            with suppress(OSError):
                os.write(2, line.encode(errors="replace"))
