"""Prints each figure as it is taken, with its ratios and its target, and the misses at the end."""

import json
import os
import platform
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

DIFFER = "Differ"
FLOOR = "floor"
BEST_PEER = "the best peer"
"""In a goal, stands for whichever of the others was quickest."""


class Goal(NamedTuple):
    """Differ's time may be at most this share of another's."""

    against: str
    share: float

    def __str__(self) -> str:
        if self.share == 1:
            return f"no slower than {self.against}"
        if self.share < 1:
            return f"{1 / self.share:.3g}x faster than {self.against}"
        return f"at most {self.share:g}x the time of {self.against}"


NO_SLOWER = Goal(BEST_PEER, 1)


def _seconds(value: float) -> str:
    return f"{value * 1000:.1f} ms" if value < 1 else f"{value:.2f} s"


def _ratio(ours: float, theirs: float) -> str:
    return f"{theirs / ours:.2f}x faster" if ours <= theirs else f"{ours / theirs:.2f}x the time"


class Report:
    """The figures of one run."""

    def __init__(self) -> None:
        self.versions = {"Python": platform.python_version()}
        self._entries: list[dict[str, Any]] = []
        self._suite = ""
        self._began = time.monotonic()
        self._load = os.getloadavg()[0]

    def begin(self, suite: str, about: str) -> None:
        self._suite = suite
        print(f"\n== {suite}: {about}", flush=True)

    def times(self, work: str, samples: Mapping[str, Sequence[float]], goal: Goal | None = None) -> float:
        """Report the seconds that each contender took over the same work, and give Differ's median."""
        medians = {name: median(values) for name, values in samples.items()}
        ours = medians[DIFFER]
        print(f"\n{work}")
        for name, values in samples.items():
            spread = f"({_seconds(min(values))} to {_seconds(max(values))})" if len(values) > 1 else ""
            ratio = "" if name == DIFFER else f"Differ: {_ratio(ours, medians[name])}"
            print(f"  {name:18}{_seconds(medians[name]):>10}  {spread:26}{ratio}".rstrip(), flush=True)
        entry = {"suite": self._suite, "work": work, "seconds": samples, "medians": medians}
        peers = {name: seconds for name, seconds in medians.items() if name not in (DIFFER, FLOOR)}
        if goal and goal.against == BEST_PEER and peers:
            goal = goal._replace(against=min(peers, key=peers.__getitem__))
        if goal and goal.against in peers:
            met = ours <= goal.share * peers[goal.against]
            entry |= {"target": str(goal), "reached": _ratio(ours, peers[goal.against]), "met": met}
            print(f"  target: {goal}: {'met' if met else 'MISSED'}", flush=True)
        self._entries.append(entry)
        return ours

    def medians(self, work: str) -> Mapping[str, float]:
        """Each contender's seconds over some work that has been reported."""
        return next(entry["medians"] for entry in reversed(self._entries) if entry.get("work") == work)

    def figure(self, work: str, value: float, unit: str, at_most: float | None = None) -> None:
        """Report one number, such as a peak of memory."""
        reached = f"{value:,.{0 if value >= 100 or value == int(value) else 2}f} {unit}".rstrip()
        entry: dict[str, Any] = {"suite": self._suite, "work": work, "value": value, "unit": unit}
        verdict = ""
        if at_most is not None:
            entry |= {"target": f"at most {at_most:,g} {unit}".rstrip(), "reached": reached, "met": value <= at_most}
            verdict = f"  target: {entry['target']}: {'met' if entry['met'] else 'MISSED'}"
        print(f"{work:66}{reached:>12}{verdict}", flush=True)
        self._entries.append(entry)

    def fail(self, message: str) -> None:
        print(f"\nFAILED: {message}", flush=True)
        self._entries.append({"suite": self._suite, "failed": message})

    def summarise(self, path: Path | None) -> None:
        memory = f"{os.sysconf('SC_PAGE_SIZE') * os.sysconf('SC_PHYS_PAGES') / 2**30:.0f} GB"
        machine = f"{os.cpu_count()} {platform.machine()} cores, {memory}, load {self._load:.1f} at the start"
        targets = [entry for entry in self._entries if "met" in entry]
        print(f"\n== {sum(entry['met'] for entry in targets)} of {len(targets)} targets met")
        for entry in self._entries:
            if "failed" in entry:
                print(f"  {entry['suite']} FAILED: {entry['failed'].splitlines()[0]}")
            elif entry.get("met") is False:
                print(f"  {entry['suite']}: {entry['work']}: {entry['reached']}; wanted {entry['target']}")
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        print(f"{machine}; {versions}; took {time.monotonic() - self._began:.0f} s")
        if path:
            path.write_text(
                json.dumps({"machine": machine, "versions": self.versions, "figures": self._entries}, indent=1)
            )
