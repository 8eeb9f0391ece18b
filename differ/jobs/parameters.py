"""The parameters of a job, which files and commands give as text."""

import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from differ.config.errors import suggest
from differ.config.references import Key, References
from differ.config.tree import Bare, literal
from differ.config.values import Duration
from differ.jobs.contract import Context, JobError, JobType
from importer.wording import quote


def by_name(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Parameters under their names in lower case, which is how SQL and templates look them up."""
    return {name.lower(): value for name, value in parameters.items()}


def of_run(declared: Mapping[str, Any], requested: Mapping[str, Any]) -> dict[str, Any]:
    """A job's parameters, overridden by a request's. Each is read as the kind of value that it replaces."""
    values = dict(declared)
    for name, value in requested.items():
        usual = declared.get(name)
        if not isinstance(value, str) or type(usual) is str:
            values[name] = value
        else:
            values[name] = [Bare(part.strip()) for part in value.split(",")] if isinstance(usual, list) else Bare(value)
    return values


def _misfit(usual: Any, requested: Any) -> str | None:
    """Why a requested value cannot take the place of a number or a truth value, if it cannot."""
    usual, text = literal(usual), str(requested).strip()
    if isinstance(usual, bool):
        fits = isinstance(requested, bool) or text in ("true", "false")
        return None if fits else f"is true or false, and cannot be {quote(requested)}"
    if isinstance(usual, int | float) and not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", text, re.ASCII):
        return f"is a number, such as {usual}, and cannot be {quote(requested)}"
    return None


def require(references: References, used: Iterable[str], known: Iterable[str], key: Key) -> None:
    """Refuse SQL that uses a parameter which is not among the known ones."""
    names = {name.lower() for name in known}
    for name in used:
        if name.lower() not in names:
            remedy = f", or {suggest(name, names)}" if names else ""
            references.fail(f"the SQL uses :{name}, which has no value; add it under parameters{remedy}", key)


class ParameterisedJob(JobType):
    """A job whose parameters go into SQL or templates."""

    def values(self, context: Context) -> dict[str, Any]:
        """The parameters of one run."""
        return by_name(of_run(self.parameters, context.run.parameters))

    def check_parameters(self, parameters: Mapping[str, Any]) -> None:
        super().check_parameters(parameters)
        for name, value in parameters.items():
            if why := _misfit(self.parameters[name], value):
                raise JobError(f"the parameter {name} {why}")


class ResumableJob(ParameterisedJob):
    """A job that runs a workflow, whose steps must be neither cut short nor repeated."""

    resumable = True

    stop_deadline: Duration = timedelta(seconds=10)
    """How long a stop or a timeout waits for the record, or the step, that is under way."""

    @property
    def grace(self) -> timedelta:
        return self.stop_deadline
