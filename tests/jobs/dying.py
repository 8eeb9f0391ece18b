"""`differ`, killed outright just before or just after the target commits: python dying.py before|after ARGUMENTS."""

import os
import signal
import sys

from differ.cli import main
from differ.jobs.sync.memory import StoredMemory


def interrupted(moment, end):
    """The method of StoredMemory to replace, and with what, so that `end` is called at that moment."""
    store = StoredMemory.store

    async def before(*arguments):
        await store(*arguments)
        end()

    async def after(*_, **__):
        end()

    return ("store", before) if moment == "before" else ("confirm", after)


if __name__ == "__main__":
    setattr(StoredMemory, *interrupted(sys.argv.pop(1), lambda: os.kill(os.getpid(), signal.SIGKILL)))
    main()
