"""The keys under `notify`, which a job and differ.yaml both have."""

from datetime import timedelta
from typing import Literal

from differ.config.values import MailAddress, PositiveDuration
from importer.definition import Model

Event = Literal["start", "success", "failure", "errors", "overdue", "recovery"]


class Notify(Model):
    """Who hears about a job, and of what."""

    to: tuple[MailAddress, ...] = ()
    """The addresses to mail."""
    webhook: tuple[str, ...] = ()
    """Where to post: web addresses, or names of the endpoints in differ.yaml."""
    when: tuple[Event, ...] = ("failure", "errors", "overdue", "recovery")
    """The events to tell of."""
    template: str | None = None
    """A file among the site's mail templates, for all of this job's mail. Default: the one named after the event."""
    overdue_after: PositiveDuration = timedelta(minutes=5)
    """How late a run may be before the job is overdue."""
