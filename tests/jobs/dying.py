"""`differ`, killed outright just before or just after the target commits: python dying.py before|after ARGUMENTS."""

import os
import signal
import sys

from differ.cli import main
from differ.jobs.changes.events import ChangeEvents


def interrupted(moment, end):
    """The method of ChangeEvents to replace, and with what, so that `end` is called at that moment."""
    record = ChangeEvents.record

    async def before(events, entries):
        await record(events, entries)
        end()

    async def after(_):
        end()

    return ("record", before) if moment == "before" else ("committed", after)


if __name__ == "__main__":
    setattr(ChangeEvents, *interrupted(sys.argv.pop(1), lambda: os.kill(os.getpid(), signal.SIGKILL)))
    main()
