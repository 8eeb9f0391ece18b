"""A job as the text of a file in schedules."""

from typing import Any

import yaml

from differ.config.forms import ANYTHING, Form, keys_of
from differ.config.job import Job
from differ.config.tree import squash


def job_yaml(name: str, job: Job) -> str:
    """YAML that loads as an equal job."""
    data = {"jobs": {name: _escaped(job.dump(), Form(models=[type(job)]))}}
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


class _Dumper(yaml.SafeDumper):
    def represent_list(self, data: list[Any]) -> yaml.SequenceNode:  # type: ignore[override]
        one_line = not any(isinstance(item, dict | list) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=one_line)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Unquoted text loses the spaces at its ends, of every kind.
        style = "|" if "\n" in data else '"' if data != data.strip() else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(list, _Dumper.represent_list)
_Dumper.add_representer(str, _Dumper.represent_str)


def _escaped(data: Any, form: Form) -> Any:
    """Escape each ${, so that it is not read as a variable. SQL is left alone, since nothing is substituted in it."""
    if isinstance(data, dict):
        forms = {key: inner for model in form.models for key, (_, inner) in keys_of(model).items()}
        return {key: _escaped(value, forms.get(squash(key)) or form.value or ANYTHING) for key, value in data.items()}
    if isinstance(data, list):
        return [_escaped(item, form.item or ANYTHING) for item in data]
    return data.replace("${", "$${") if isinstance(data, str) and not form.sql else data
