"""A sync run in plain words. These reach logs and mail, so they quote no values."""

from importer.report import Counts, Outcome
from importer.wording import plural


def coverage(outcome: Outcome) -> str:
    return f"{'Full' if outcome.full else 'Partial'} comparison of {plural(outcome.queried, 'record')}."


def message(outcome: Outcome, job: str) -> str | None:
    """What a person should know beside the counts, and what to do about it."""
    sentences = [*outcome.messages, *_advice(outcome.counts, job)]
    return " ".join(sentences) or None


def _advice(counts: Counts, job: str) -> list[str]:
    advice = []
    if counts.held:
        advice.append(f"{plural(counts.held, 'record')} held: see `differ holds {job}`, then `differ approve {job}`.")
    if counts.rejected:
        rejected = plural(counts.rejected, "record")
        advice.append(f"{rejected} rejected, and retried on every run: see `differ rejected {job}`.")
    return advice
