"""A sync run in plain words. These reach logs and mail, so they quote no values."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict

from differ.state.run import Run
from importer.report import WRITES, Counts, Outcome
from importer.wording import plural

HELD = "{} held: see `differ holds {job}`, then `differ approve {job}` or `differ decline {job}`."


def coverage(outcome: Outcome, by_import: Sequence[tuple[str | None, Outcome]]) -> str:
    """How much was compared and, where the imports have names, which of them did what."""
    sentences = [f"{'Full' if outcome.full else 'Partial'} comparison of {plural(outcome.queried, 'record')}."]
    for name, each in by_import:
        done = {action: getattr(each.counts, action) for action in (*WRITES, "rejected", "held")}
        if name and any(done.values()):
            sentences.append(f"{name}: {', '.join(f'{count:,} {action}' for action, count in done.items() if count)}.")
    return " ".join(sentences)


def message(outcome: Outcome, run: Run) -> str | None:
    """What a person should know beside the counts, and what to do about it."""
    sentences = [
        *_surprise(outcome.counts, run),
        *outcome.messages,
        *(() if run.kind == "undo" else _advice(outcome.counts, shlex.quote(run.job))),
    ]
    return " ".join(sentences) or None


def _surprise(counts: Counts, run: Run) -> list[str]:
    """Says so if a run's counts differ from its preview's, since either side may change in between."""
    seen, done = run.options.get("previewed", {}), asdict(counts)
    changed = [f"{done[name]:,} {name} in place of {count:,}" for name, count in seen.items() if done[name] != count]
    return [f"This differs from its preview: {', '.join(changed)}."] if changed else []


def _advice(counts: Counts, job: str) -> list[str]:
    advice = []
    if counts.held:
        advice.append(HELD.format(plural(counts.held, "record"), job=job))
    if counts.rejected:
        rejected = plural(counts.rejected, "record")
        advice.append(f"{rejected} rejected, and retried on every run: see `differ rejected {job}`.")
    return advice
