"""The work of the suite `tree`, done by the Banner template on tables of Banner's shape."""

from benchmarks.bench import Bench
from benchmarks.suites import tree
from benchmarks.workloads.banner import Banner


def run(bench: Bench) -> None:
    tree.run(bench, Banner)
