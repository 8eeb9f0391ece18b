"""Puts a notification into words, through the built-in templates or a site's own."""

import shlex
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, get_args

from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment

from differ.config.notify import Event
from differ.config.site import Site
from differ.state.run import Run

BUILT_IN = Path(__file__).parent / "templates"


class Text(NamedTuple):
    subject: str
    body: str
    fault: str | None = None
    """What is wrong with the site's template, if the built-in one had to stand in for it."""


def _environment(site: Site, job: str, *, own: bool) -> SandboxedEnvironment:
    zone = site.jobs[job].zone if job in site.jobs else site.settings.timezone
    email = site.settings.email
    folders = [site.home / email.templates, BUILT_IN] if own and email else [BUILT_IN]
    loaders = [FileSystemLoader(folders, "utf-8-sig"), PrefixLoader({"built-in": FileSystemLoader(BUILT_IN)})]
    environment = SandboxedEnvironment(
        loader=ChoiceLoader(loaders),
        undefined=StrictUndefined,
        finalize=lambda value: "" if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["local"] = lambda at: at and f"{datetime.fromisoformat(at).astimezone(zone):%Y-%m-%d %X %Z}"
    environment.filters["shell"] = shlex.quote
    return environment


def link(site: Site, facts: Mapping[str, Any]) -> str | None:
    """The dashboard's page for the run, or its first page if there is no run."""
    dashboard = site.settings.dashboard
    if not dashboard.enabled:
        return None
    return f"{dashboard.url}/runs/{facts['run']['id']}" if facts["run"] else dashboard.url


def _render(site: Site, facts: Mapping[str, Any], template: str | None) -> tuple[str, str]:
    """The subject and the text, from one of the site's templates or, for None, from the built-in one."""
    environment = _environment(site, facts["job"], own=template is not None)
    values = {**facts, "link": link(site, facts)}
    # The subject ends at the template's first line break, which no value may bring forward or put off.
    flat = {name: " ".join(value.split()) if isinstance(value, str) else value for name, value in values.items()}
    text = environment.get_template(template or f"{facts['event']}.txt").render(flat)
    if not text.strip():
        raise ValueError("it is empty")
    subject, _, body = text.lstrip().partition("\n")
    return subject.removeprefix("Subject:").strip(), body.strip() + "\n"


def compose(site: Site, facts: Mapping[str, Any]) -> Text:
    """The mail for an event. A site's broken template never costs an alert."""
    job = site.jobs.get(facts["job"])
    template = (job and job.notify.template) or f"{facts['event']}.txt"
    try:
        return Text(*_render(site, facts, template))
    except Exception as error:
        where = f"{error.name}, line {error.lineno}" if isinstance(error, TemplateSyntaxError) else template
        cause = f"there is no template {error.name}" if isinstance(error, TemplateNotFound) else error
        cause = "it is not UTF-8; save the file with the encoding UTF-8" if isinstance(error, UnicodeError) else cause
        fault = f"the mail template {where} cannot be used: {cause}"
        subject, body = _render(site, facts, None)
        return Text(subject, f"{body}\nThis is the built-in text, since {fault}\n", fault)


def subject_of(site: Site, facts: Mapping[str, Any]) -> str:
    """The event in one line, in the built-in words."""
    return _render(site, facts, None)[0]


def template_faults(site: Site, now: datetime) -> list[str]:
    """What goes wrong when each template is tried on a made-up run."""
    run = Run(job="example", type="sql", trigger="schedule", scheduled_for=now, started_at=now, finished_at=now)
    facts: dict[str, Any] = {"type": run.type, "description": None, "message": "an example", "records": []}
    facts |= dict.fromkeys(("at", "since", "due"), now.isoformat())
    trials = {(None, event): "an example" for event in get_args(Event)} | {
        (job.notify.template, event): name
        for name, job in site.jobs.items()
        for event in job.notify.when
        if job.notify.template and site.settings.email
    }
    texts = [
        compose(site, facts | {"job": job, "event": event, "run": None if event == "overdue" else run.as_json()})
        for (_, event), job in trials.items()
    ]
    return list(dict.fromkeys(text.fault for text in texts if text.fault))
