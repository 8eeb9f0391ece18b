"""The parameters of a job, which files and commands give as text."""

import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from differ.config.errors import suggest
from differ.config.references import Key, References
from differ.config.tree import Bare
from differ.config.values import Duration
from differ.jobs.contract import Context, JobType

_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_FRACTION = re.compile(r"-?(?:0|[1-9]\d{0,8})\.\d{0,5}[1-9]", re.ASCII)


def literal(value: Any) -> Any:
    """What was typed without quotes, as the number or truth value that it spells.

    Only a value that would be written back the same way counts, so 0123 and 3.10 stay text. So does a record's text.
    """
    if isinstance(value, dict):
        return {name: literal(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [literal(item) for item in value]
    if not isinstance(value, Bare):
        return value
    if _WHOLE.fullmatch(value):
        return int(value)
    return float(value) if _FRACTION.fullmatch(value) else {"true": True, "false": False}.get(value, str(value))


def by_name(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Parameters under their names in lower case, which is how SQL and templates look them up."""
    return {name.lower(): value for name, value in parameters.items()}


def of_run(declared: Mapping[str, Any], requested: Mapping[str, Any]) -> dict[str, Any]:
    """A job's parameters under a request's, each read as the one it replaces: a list, quoted text, or neither."""
    values = dict(declared)
    for name, value in requested.items():
        usual = declared.get(name)
        if not isinstance(value, str) or type(usual) is str:
            values[name] = value
        else:
            values[name] = [Bare(part.strip()) for part in value.split(",")] if isinstance(usual, list) else Bare(value)
    return values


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


class ResumableJob(ParameterisedJob):
    """A job that runs a workflow, whose steps must be neither cut short nor repeated."""

    resumable = True

    stop_deadline: Duration = timedelta(seconds=10)
    """How long a stop or a timeout waits for the record, or the step, that is under way."""

    @property
    def grace(self) -> timedelta:
        return self.stop_deadline
