"""One soak: faults under load, then a quiet spell, then the checker."""

import random
import time
from collections import Counter
from contextlib import suppress

from tests.soak import checker, faults
from tests.support.site import wait_until

TIME_TO_SETTLE = 60


def evidence(campus):
    return (*(campus.databases[role] for role in ("source", "target", "state")), campus.receiver.requests)


def soak(campus, plan, seed, seconds, say=lambda text: None):
    """Inject the planned faults, for at most so many seconds. Returns those that struck, and the checker's findings."""
    chance, struck, deadline = random.Random(seed), Counter(), time.monotonic() + seconds
    campus.site.wait_for_runs("ticks", status="success")
    with campus.writers(seed):
        for name, fault, moment in plan:
            if time.monotonic() > deadline:
                break
            time.sleep(chance.uniform(0, 1))
            moment = faults.inject(campus, fault, moment, chance)
            struck[name, moment] += 1
            say(f"{struck.total():4} {name}, {moment}")
            for server in campus.servers.values():
                assert server.alive, f"a server died of itself:\n{server.console[-3000:]}"
    with suppress(AssertionError):
        wait_until(lambda: not any(checker.check(*evidence(campus)).values()), timeout=TIME_TO_SETTLE, every=0.5)
    for server in campus.servers.values():
        assert server.stop() == 0
    return struck, checker.check(*evidence(campus))
