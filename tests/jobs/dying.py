"""`differ`, killed outright just before or just after the target commits: python dying.py before|after ARGUMENTS."""

import os
import signal
import sys

from differ.cli import main
from differ.jobs.changes.events import ChangeEvents

moment, record = sys.argv.pop(1), ChangeEvents.record


async def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


async def record_and_die(events, entries):
    await record(events, entries)
    await die()


if moment == "before":
    ChangeEvents.record = record_and_die
else:
    ChangeEvents.committed = die
main()
