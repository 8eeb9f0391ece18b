"""Whether scheduled runs kept time."""

from collections.abc import Sequence
from statistics import median

from benchmarks.report import Report
from differ.state.run import Run


def report_lateness(report: Report, title: str, runs: Sequence[Run], due: int, at_most: float) -> None:
    """Report on the runs of `due` scheduled instants, of which none may start more than `at_most` seconds late."""
    done = [run for run in runs if run.status == "success" and run.started_at]
    late = [(run.started_at - run.scheduled_for).total_seconds() * 1000 for run in done if run.started_at]
    report.figure(
        f"{title}: of {due:,} due, skipped, failed or missed",
        due - len({(run.job, run.scheduled_for) for run in done}),
        "",
        0,
    )
    if late:
        report.figure(f"{title}: median lateness", median(late), "ms")
        report.figure(f"{title}: worst lateness", max(late), "ms", at_most * 1000)
