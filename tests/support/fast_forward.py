"""Runs `differ` with a clock that is ahead by the seconds written in a file, which a test may raise at any time.

python -m tests.support.fast_forward FILE differ ...
"""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from differ.cli import main
from differ.clock import Clock
from differ.scheduling.firing import FiringLoop

if __name__ == "__main__":
    ahead = Path(sys.argv[1])
    Clock.now = lambda _: datetime.now(UTC) + timedelta(seconds=int(ahead.read_text()))
    FiringLoop.longest_sleep = 0.1
    sys.argv = sys.argv[2:]
    main()
