"""Runs `differ` with one safeguard switched off, to show that the checker notices."""

import sys


def _in_doubt_events():
    """Take a commit whose reply never came for one that did not happen."""
    from importer import receipts

    async def never(*_):
        return False

    receipts.was_committed = never


def _late_instants():
    """Record nothing for the instants that pass while the state is away."""
    from differ.scheduling import firing

    firing.MOST_RECORDED = 0


def _displaced_work():
    """Keep nothing of a local value that the source replaces or deletes."""
    from importer.compare.protect.displaced import DisplacedValues

    DisplacedValues.note = lambda *_: None


SAFEGUARDS = {"displaced-work": _displaced_work, "in-doubt-events": _in_doubt_events, "late-instants": _late_instants}

if __name__ == "__main__":
    from differ.cli import main

    SAFEGUARDS[sys.argv[1]]()
    sys.argv = sys.argv[2:]
    main()
