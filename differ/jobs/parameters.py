"""The parameters of a job, which files and commands give as text."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from differ.config.errors import suggest
from differ.config.references import Key, References
from differ.jobs.contract import Context, JobType

_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_FRACTION = re.compile(r"-?(?:0|[1-9]\d{0,8})\.\d{0,5}[1-9]", re.ASCII)


class Written(str):
    """Text that a person typed, which may stand for a number or a truth value. A record's text never does."""

    def literal(self) -> str | int | float | bool:
        """The value that it spells, if that value would be written back the same way. So 0123 stays text."""
        if _WHOLE.fullmatch(self):
            return int(self)
        if _FRACTION.fullmatch(self):
            return float(self)
        return {"true": True, "false": False}.get(self, str(self))


def written(value: Any) -> Any:
    """A parameter's value, with its texts marked."""
    if isinstance(value, list | tuple):
        return [written(item) for item in value]
    return Written(value) if isinstance(value, str) else value


def by_name(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Parameters under their names in lower case, which is how SQL and templates look them up."""
    return {name.lower(): written(value) for name, value in parameters.items()}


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
        """The parameters of one run. Where the job has a list, a request gives one with commas."""
        values = by_name(self.parameters)
        for name, value in by_name(context.run.parameters).items():
            listed = isinstance(values.get(name), list) and isinstance(value, str)
            values[name] = written([part.strip() for part in value.split(",")]) if listed else value
        return values
