"""What a workflow file says."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from differ.config.errors import InvalidKeyError, suggest
from differ.config.references import Key, References
from differ.config.values import PositiveDuration, shorthand
from differ.jobs import statements
from differ.jobs.service import handlers
from differ.jobs.workflow import templates
from differ.jobs.workflow.templates import Expression, Template, Templates
from importer.definition import Model, Sql
from importer.wording import quote

ALWAYS = ("job", "run", "schedule", "now", "today")
"""The names that every workflow can use."""

PLAIN = "text/plain; charset=utf-8"

_KINDS = ("sql", "http", "mail", "service")


def _fixed_host(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#{}]+(?:[/?].*)?", url, re.IGNORECASE):
        raise ValueError("start this with https:// or http:// and a fixed host; {{ }} may follow the next / or ?")
    return url


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
        raise ValueError(f"{quote(name)} cannot be the name of a header")
    return name


class Request(Model):
    """An HTTP request. Any answer outside 2xx fails it."""

    url: Annotated[Template, AfterValidator(_fixed_host)] | None = None
    """The address."""
    endpoint: str | None = None
    """Instead of url: an endpoint in differ.yaml, which holds the address and the credentials."""
    path: Template | None = None
    """What to add to the endpoint's address."""
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] | None = None
    """Default: POST with a body, and GET without."""
    query: dict[str, Template] = Field(default_factory=dict)
    """The address's parameters."""
    headers: dict[Annotated[str, AfterValidator(_header_name)], Template] = Field(default_factory=dict)
    """Headers to send."""
    data: Templates = Field(default=None, alias="json")
    """A body to send as JSON."""
    form: dict[str, Template] | None = None
    """A body to send as a form."""
    body: Template | None = None
    """A body to send as plain text, or as the XML or HTML that a Content-Type header names."""
    accept: tuple[Annotated[int, Field(ge=100, le=599)], ...] = ()
    """More statuses that do not fail it."""
    timeout: PositiveDuration | None = None
    """How long to wait. Default: the endpoint's, or 30s."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.url) == bool(self.endpoint):
            raise ValueError("a request takes one of url and endpoint")
        if self.path and self.url:
            raise InvalidKeyError("path", "this goes with endpoint; add it to the url")
        if sum(body is not None for body in (self.data, self.form, self.body)) > 1:
            raise ValueError("a request takes only one of json, form and body")
        if isinstance(self.data, str) and self.data.lstrip().startswith(("[", '{"', "{ ", "{\n")):
            raise InvalidKeyError("json", "write this as keys and values, not as one text")
        if templates.names(self.body) and not self.content_type.startswith("text/plain") and not self.markup:
            raise InvalidKeyError("body", "values can be escaped only for text, XML and HTML here; use json or form")
        return self

    @property
    def content_type(self) -> str:
        """That of `body`."""
        return next((text for name, text in self.headers.items() if name.lower() == "content-type"), PLAIN).lower()

    @property
    def markup(self) -> bool:
        return "xml" in self.content_type or "html" in self.content_type


class Mail(Model):
    """A mail in plain text."""

    to: tuple[Template, ...] = Field(min_length=1)
    """The recipients, one address each."""
    subject: Template
    """Its subject."""
    body: Template = ""
    """Its text."""


class Step(Model):
    """One of sql, http, mail and service."""

    sql: Sql | None = None
    """A statement, in which :name stands for a value."""
    http: Annotated[Request, shorthand("url")] | None = None
    """A request to make."""
    mail: Mail | None = None
    """A mail to send."""
    service: str | None = None
    """A handler to call."""
    connection: str | None = None
    """For sql: the connection to run on. Default: the workflow's."""
    parameters: dict[str, Templates] = Field(default_factory=dict)
    """For service: the handler's arguments. For sql: more values to bind."""
    name: str | None = None
    """What results and errors call it. Default: its number."""
    active: bool = True
    """Whether it runs."""
    condition: Expression | None = Field(default=None, alias="if")
    """It runs only if this is true."""
    save: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    """The name under which later steps can use its result."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in _KINDS if getattr(self, kind)]
        if not kinds:
            raise ValueError(f"a step needs one of {', '.join(_KINDS)}")
        if len(kinds) > 1:
            raise InvalidKeyError(kinds[1], f"this step has {kinds[0]} already; make {kinds[1]} a step of its own")
        if self.connection and not self.sql:
            raise InvalidKeyError("connection", "this goes only with sql")
        if self.parameters and not (self.sql or self.service):
            raise InvalidKeyError("parameters", "this goes only with sql or service")
        if self.sql and (found := re.search(r"\{\{\s*([A-Za-z_]\w*)\s*\}\}(?!'\s*::)", self.sql)):
            raise InvalidKeyError("sql", f"SQL takes no {found[0]}; write :{found[1]}, without quotes, to bind it")
        return self


class Workflow(Model):
    """Steps that run in order, until one fails."""

    description: str | None = None
    """A note for people."""
    connection: str | None = None
    """The connection of the sql steps that name none."""
    steps: tuple[Step, ...] = Field(min_length=1)
    """What it does."""
    timeout: PositiveDuration = timedelta(hours=1)
    """How long all its steps may take for one record or event."""


@dataclass(frozen=True, slots=True)
class LoadedWorkflow:
    """A workflow whose connections, endpoints and handlers exist."""

    name: str
    definition: Workflow
    needs: Mapping[str, str]
    """The names that it has to be given, each with the first step that uses it."""

    def lacking(self, given: Iterable[str], giver: str) -> str | None:
        """Says what it needs beyond the names that `giver` gives, if anything."""
        known = {*ALWAYS, *(name.lower() for name in given)}
        if not (names := [name for name in self.needs if name not in known]):
            return None
        uses = " and ".join(f"{name} in step {self.needs[name]}" for name in names)
        return f"the workflow {self.name} uses {uses}, which {giver} lacks; {suggest(names[0], known)}"


def load_workflow(references: References, name: str, key: Key) -> LoadedWorkflow:
    workflow = references.read(name, "workflow", Workflow, key=key)
    inside = references.within(workflow)
    needs: dict[str, str] = {}
    saved: set[str] = set()
    for index, step in enumerate(workflow.steps):
        if step.active:
            for used in sorted(_names_in(inside, workflow, index) - saved):
                needs.setdefault(used, step.name or str(index + 1))
        if step.save:
            saved.add(step.save.lower())
    return LoadedWorkflow(name, workflow, needs)


def _names_in(references: References, workflow: Workflow, index: int) -> set[str]:
    step, place = workflow.steps[index], ("steps", index)
    texts: list[Any] = [step.condition, step.parameters, *(dict(part) for part in (step.http, step.mail) if part)]
    used = templates.names(texts)
    if step.sql:
        if not (connection := step.connection or workflow.connection):
            references.fail("this needs a connection, beside it or at the top of the workflow", (*place, "sql"))
        statements.require_writable(references, connection, (*place, "connection") if step.connection else "connection")
        bound = statements.used_names(references, connection, step.sql, (*place, "sql"))
        used |= {name.lower() for name in bound} - {name.lower() for name in step.parameters}
    if step.service:
        handlers.require(references, step.service, (*place, "service"))
    endpoints = references.settings.endpoints
    if step.http and (endpoint := step.http.endpoint) and endpoint not in endpoints:
        message = f"differ.yaml has no endpoint {quote(endpoint)}; {suggest(endpoint, endpoints)}"
        references.fail(message, (*place, "http", "endpoint"))
    return used
