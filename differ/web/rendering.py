"""The templates, and what they may call."""

import re
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import jinja2
from markupsafe import Markup

from differ.jobs.outages import Outage
from differ.logs.console import describe_counts
from differ.operations import causes
from differ.operations import wording as shared
from differ.web import assets, charts, wording
from importer.wording import plural


def _labelled(rows: Markup, headings: Sequence[str]) -> Markup:
    """Give each cell its column's heading, which a narrow screen shows beside it. Users' text has no `<` left."""
    labels = cycle([Markup('<td data-label="{}"').format(heading.lstrip("#-")) for heading in headings])
    return Markup(re.sub("<td", lambda _: next(labels), rows))


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("differ.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals.update(assets_version=assets.VERSION, causes=causes, charts=charts, words=wording)
_ENVIRONMENT.filters.update(
    labelled=_labelled,
    outage=lambda run: Outage.of_run(run.status, run.result),
    counts=describe_counts,
    field=shared.field_in_words,
    took=shared.took,
    seconds=shared.spell_seconds,
    progress=shared.progress_of,
    number="{:,}".format,
    plural=plural,
    sentence=wording.sentence,
    text=wording.as_text,
)


def compile_templates() -> None:
    for name in _ENVIRONMENT.list_templates():
        _ENVIRONMENT.get_template(name)


def render(template: str, /, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values)
