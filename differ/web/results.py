"""What a button really did, as a notice and its tone. That may not be what the person asked for."""

from collections import Counter

from differ.operations.selections import Done
from differ.state.run import UNFINISHED, Run
from differ.web.request_context import Tone
from importer.report import WRITES
from importer.wording import plural

Notice = tuple[str, Tone]

_VERBS = {"inserted": "added", "updated": "updated", "removed": "removed"}


def unfinished(run: Run) -> Notice:
    if run.status in UNFINISHED:
        return "It is not done yet. This page follows the run that does it.", "warning"
    return "It was not done. This run says why.", "bad"


def _written(outcomes: Counter[str]) -> str:
    return " and ".join(f"{plural(outcomes[name], 'record')} {_VERBS[name]}" for name in WRITES if outcomes[name])


def of_decision(done: Done) -> Notice:
    action, asked, _, outcomes = done
    if action == "tick-off":
        return f"Ticked off {plural(asked, 'review')}.", "good"
    verb = "approved" if action == "approve" else "declined"
    count = sum(outcomes[name] for name in WRITES) if action == "approve" else outcomes["declined"]
    if count >= asked:
        return (
            f"Approved: {_written(outcomes)}." if action == "approve" else f"Declined {plural(count, 'change')}.",
            "good",
        )
    others = {
        "changed again in the SIS, and held afresh": outcomes["held"],
        "refused by the target": outcomes["rejected"],
    }
    others["no longer called for by the SIS, or in use"] = asked - count - sum(others.values())
    rest = "; ".join(
        f"{number:,} {'was' if number == 1 else 'were'} {why}" for why, number in others.items() if number > 0
    )
    lead = f"Only {count:,} of {plural(asked, 'change')} could be {verb}" if count else f"Nothing was {verb}"
    return f"{lead}: {rest}.", "warning"


def of_refresh(run: Run, outcomes: Counter[str]) -> Notice:
    """The record's page, on which this is shown, gives the reasons."""
    if written := [_VERBS[name] for name in WRITES if outcomes[name]]:
        return f"Refreshed from the SIS: it was {written[0]}.", "good"
    if aside := [name for name in ("held", "rejected", "declined") if outcomes[name]]:
        return f"Nothing was written: its change is {aside[0]}.", "warning"
    if run.message:
        return f"Nothing was written. {run.message}", "warning"
    return "Nothing was written, since there was nothing to change.", "good"
