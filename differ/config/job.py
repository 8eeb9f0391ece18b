"""The keys that jobs of every type have."""

from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from differ.config.notify import Notify
from differ.config.references import References
from differ.config.schedule import Blackout, Missed, Schedule
from differ.config.tree import Bare, literal
from differ.config.values import Duration, Name, PositiveDuration, Zone, shorthand
from importer.definition import Model


class After(Model):
    """Runs this job when another has finished, or when each of several has."""

    job: str | None = None
    """The job to follow."""
    all: tuple[str, ...] = ()
    """Instead of job: the jobs that must each have finished since this one last started."""
    even_if_failed: bool = False
    """Also follow a run that failed."""
    delay: Duration = timedelta()
    """How long to wait first."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if bool(self.job) == bool(self.all):
            raise ValueError("this takes either job, with one job's name, or all, with a list of them")
        return self

    @property
    def jobs(self) -> tuple[str, ...]:
        return (self.job,) if self.job else tuple(dict.fromkeys(self.all))


class Retries(Model):
    """Repeats a failed run, waiting longer each time."""

    count: int = Field(default=0, ge=0, le=100)
    """How many more times to try."""
    delay: Duration = timedelta(seconds=30)
    """The wait before the first retry."""
    backoff: float = Field(default=2, ge=1, le=100)
    """Each wait is this many times the last."""
    max_delay: Duration = timedelta(hours=1)
    """The waits grow no longer than this."""

    def wait(self, retry: int) -> timedelta | None:
        """The wait before a retry, counting from 1, or None if they are used up."""
        if retry > self.count:
            return None
        seconds = self.delay.total_seconds() * self.backoff ** (retry - 1)
        return timedelta(seconds=min(seconds, max(self.delay, self.max_delay).total_seconds()))


class Job(Model):
    """Work and when to do it. Each job type is a subclass that adds its own keys."""

    type: str
    """The kind of work."""
    description: str | None = None
    """A note for people."""
    timezone: Zone | None = None
    """The zone of its schedules and blackouts. Default: the site's."""
    active: bool = True
    """Whether its schedules and after fire. enable and disable override this until it is edited."""
    schedules: dict[Name, Schedule] = Field(default_factory=dict)
    """When it runs, by name. Schedules that meet at an instant give one run."""
    blackouts: tuple[Blackout, ...] = Field(default=(), alias="except")
    """Times in which it runs only when a person asks."""
    missed: Missed = "run_once"
    """What to do about the runs that fell due while no server was up."""
    after: tuple[Annotated[After, shorthand("job")], ...] = ()
    """The jobs whose finishing also starts this one."""
    notify: Annotated[Notify, shorthand("to")] = Field(default_factory=Notify)
    """Who hears about it. A key that is left out follows notify in differ.yaml."""
    timeout: PositiveDuration = timedelta(hours=1)
    """A run that lasts longer is stopped, and fails."""
    on_crash: Literal["fail", "rerun"] = "fail"
    """What becomes of a run whose server died."""
    retries: Annotated[Retries, shorthand("count")] = Field(default_factory=Retries)
    """How often to repeat a failed run."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Named values for the work. submit --param overrides them."""

    def load(self, references: References) -> None:
        """Read the files and check the connections that this job names.

        It is called once, after the keys have been validated. A type keeps what it reads in private attributes.
        """

    def dump(self) -> dict[str, Any]:
        """Plain data that loads as an equal job."""
        data = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        data = _with_literals(data, self.model_dump(by_alias=True, exclude_defaults=True, warnings=False))
        # A key of `notify` overrules the site's even if it has the default value.
        notify = self.notify.model_dump(mode="json", exclude_unset=True)
        return {"type": self.type, **data} | ({"notify": notify} if notify else {})


def _with_literals(data: Any, read: Any) -> Any:
    """Turn the values that were written without quotes, which a JSON dump gives as text, into numbers and booleans."""
    if isinstance(data, dict) and isinstance(read, dict):
        return {key: _with_literals(value, read.get(key)) for key, value in data.items()}
    if isinstance(data, list) and isinstance(read, list | tuple) and len(data) == len(read):
        return list(map(_with_literals, data, read))
    return literal(read) if isinstance(read, Bare) else data
