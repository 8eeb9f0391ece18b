"""The process in which plain functions are called. Unlike a thread, it can be ended in the middle of one."""

import os
import pickle
import signal
import sys
import threading
import traceback
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import Any, BinaryIO

from pydantic_core import to_jsonable_python

SIZE = 8
"""Each message is its length, in this many bytes, and then a pickle."""


def frame(value: object) -> bytes:
    data = pickle.dumps(value)
    return len(data).to_bytes(SIZE) + data


def plain(value: object) -> Any:
    """A handler's return value as JSON would hold it."""
    return to_jsonable_python(value, fallback=str, bytes_mode="hex")


def _listen(requests: BinaryIO, calls: SimpleQueue[bytes]) -> None:
    while size := requests.read(SIZE):
        calls.put(requests.read(int.from_bytes(size)))
    # The service has died, and its run may be repeated elsewhere, so this one must not go on.
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    reply: tuple[Any, str | None, str | None]
    while call := calls.get():
        try:
            where, arguments = pickle.loads(call)
            reply = (plain(resolve_name(where)(**arguments)), None, None)
        except (Exception, SystemExit) as error:
            reply = (None, f"{type(error).__name__}: {error}", traceback.format_exc())
        sys.stdout.flush()
        replies.write(frame(reply))
        replies.flush()


if __name__ == "__main__":
    main()
