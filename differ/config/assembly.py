"""One job's tree into a loaded job: its type, its keys, the files that it names and what it takes from the site."""

from collections.abc import Mapping
from itertools import count
from typing import Annotated, TypeVar
from zoneinfo import ZoneInfo

from pydantic import Field

from differ.config.documents import Document
from differ.config.errors import suggest
from differ.config.job import Job
from differ.config.notify import Notify
from differ.config.references import ConfigReader, References, digest
from differ.config.schedule import Period, Schedule
from differ.config.settings import Settings
from differ.config.shaping import dotted, unknown
from differ.config.site import LoadedJob
from differ.config.tree import Budget, Node, squash
from differ.config.values import MailAddress, Name, check_name
from importer.databases.url import check_web_address
from importer.definition import Model
from importer.wording import quote

JobTypes = Mapping[str, type[Job]]
P = TypeVar("P", bound=Period)


class Additions(Model):
    """What the dashboard may add to a job that a file owns."""

    schedules: Annotated[dict[Name, Schedule], Field(default_factory=dict)]
    recipients: tuple[MailAddress, ...] = ()

    def displaced_by(self, own: Mapping[str, Schedule]) -> dict[str, str | None]:
        """A new name for each added schedule whose name the job's file has since taken for one of its `own`.

        It is None where the two schedules have the same timing, so that the added one can go.
        """
        found: dict[str, str | None] = {}
        for name in sorted(self.schedules.keys() & own.keys()):
            names = (f"{name[:85]} (added{f' {number}' * (number > 1)})" for number in count(1))
            free = next(each for each in names if each not in (*own, *self.schedules, *found.values()))
            found[name] = None if _timing(own[name]) == _timing(self.schedules[name]) else free
        return found


def read_job(reader: ConfigReader, types: JobTypes, name: str, node: Node, budget: Budget) -> Document[Job]:
    """Validate a job's keys, as the type that it names."""
    path = ("jobs", name)
    try:
        check_name(name)
    except ValueError as error:
        node.refuse(str(error), "jobs")
    kind = next((value for key, value in node.pairs or [] if squash(key) == "type"), None)
    if kind is None:
        for key, value in node.pairs or []:
            if (message := unknown(key, ["type"])).endswith("?"):
                value.refuse(message, dotted(path))
        node.refuse(f"type is missing; add one of {', '.join(types)}", dotted(path))
    word = (kind.text or "").strip()
    known = word if word in types else next((other for other in types if squash(other) == squash(word)), None)
    if known is None:
        kind.refuse(f"{quote(word)} is not a job type; {suggest(word, types)}", dotted((*path, "type")))
    kind.text = known
    return reader.validate(node, types[known], path, budget)


def assemble(reader: ConfigReader, name: str, document: Document[Job], additions: Additions | None) -> LoadedJob:
    """Have a job read the files that it names, and fill in its zone, blackouts and notify from the site."""
    job, settings = document.model, reader.settings
    references = References(reader, document)
    check_webhooks(document, job.notify, settings)
    job.load(references)
    zone = job.timezone or settings.timezone
    schedules = dict(job.schedules)
    notify = job.notify
    if settings.notify.model_fields_set:
        notify = settings.notify.model_copy(update={key: getattr(notify, key) for key in notify.model_fields_set})
    displaced = additions.displaced_by(schedules) if additions else {}
    if additions:
        schedules |= {new: each for key, each in additions.schedules.items() if (new := displaced.get(key, key))}
        notify = notify.model_copy(update={"to": tuple(dict.fromkeys(notify.to + additions.recipients))})
    schedules = {key: _zoned(schedule, zone) for key, schedule in schedules.items()}
    blackouts = (
        *(_zoned(blackout, zone) for blackout in job.blackouts),
        *(_zoned(blackout, settings.timezone) for blackout in settings.blackouts),
    )
    place = document.places[document.path]
    return LoadedJob(
        name=name,
        job=job,
        origin=place.position if place.line else None,
        zone=zone,
        schedules=schedules,
        blackouts=blackouts,
        notify=notify,
        digest=digest(
            job.model_dump_json(exclude_defaults=True, warnings=False),
            job.type,
            str(zone),
            *map(_timing, blackouts),
            *(file.digest for file in references.named),
            *map(repr, references.variables.items()),
        ),
        schedule_digests={key: digest(_timing(schedule)) for key, schedule in schedules.items()},
        files=tuple(dict.fromkeys(file.file for file in references.named)),
        displaced=displaced,
    )


def check_webhooks(document: Document[Job | Settings], notify: Notify, settings: Settings) -> None:
    """Each webhook is an endpoint's name or a web address, which is then as secret as a password."""
    for index, webhook in enumerate(notify.webhook):
        try:
            if "/" in webhook:
                settings.conceal([check_web_address(webhook)])
            elif webhook not in settings.endpoints:
                raise ValueError(
                    f"differ.yaml has no endpoint {quote(webhook)}; {suggest(webhook, settings.endpoints)}"
                )
        except ValueError as error:
            document.fail(str(error), ("notify", "webhook", index))


def _zoned(period: P, zone: ZoneInfo) -> P:
    return period if period.timezone else period.model_copy(update={"timezone": zone})


def _timing(period: Period) -> str:
    return period.model_dump_json(exclude={"active", "description", "missed"}, exclude_defaults=True)
