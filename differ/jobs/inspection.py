"""Tries out a whole site, for `differ check` and the `selftest` job. It changes nothing, and mails only if asked."""

import asyncio
import os
import socket
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from differ.config.errors import ConfigError
from differ.config.site import LoadedJob
from differ.jobs.contract import JobError, JobType, Resources
from differ.jobs.folders import folder_finding
from differ.logs import CHANNELS, file_of
from differ.notify.errors import DeliveryError
from differ.notify.mail import NOT_SET_UP, address, login_of, rehearse, send_mail
from differ.notify.messages import template_faults
from differ.state import outbox
from differ.state.errors import StateError
from importer.errors import ImporterError, UnavailableError
from importer.report import Finding
from importer.wording import plural

_AT_ONCE = 4
_TIME_TO_CONNECT = 30


@dataclass(frozen=True, slots=True)
class Inspection:
    findings: Sequence[Finding]
    misconfigured: bool
    """Whether a file has to be edited, as opposed to a server being down or a folder locked."""

    def count(self, level: str) -> int:
        return sum(finding.level == level for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        return {"ok": not self.count("error"), "findings": [finding._asdict() for finding in self.findings]}


def config_findings(error: ConfigError) -> list[Finding]:
    return [Finding("error", "config", str(problem)) for problem in error.problems]


async def inspect(resources: Resources, mail_to: Sequence[str] = ()) -> Inspection:
    site = resources.site
    files = config_findings(ConfigError(*site.problems))
    files += [Finding("error", "config", fault) for fault in template_faults(site, resources.clock.now())]
    valid = [Finding("ok", "config", f"{plural(len(site.jobs), 'job')}, all valid")]
    state, connections, mail = await asyncio.gather(
        _state(resources),
        _gather([_connection(resources, name) for name in resources.databases]),
        _mail(resources, mail_to),
    )
    surroundings = [*_logs(site.home / site.settings.logs.folder), *state, *connections, *mail]
    reachable = not any(each.level == "error" for each in connections)
    jobs = await _gather([_job(resources, loaded) for loaded in site.jobs.values()])
    findings = [
        Finding(level, subject, site.settings.redact(message))
        for level, subject, message in [*(files or valid), *surroundings, *jobs]
    ]
    # What needs doing is printed last, where a terminal leaves it in sight.
    findings.sort(key=lambda finding: ("ok", "warning", "error").index(finding.level))
    return Inspection(findings, bool(files) or (reachable and any(each.level == "error" for each in jobs)))


async def _gather(probes: Sequence[Awaitable[list[Finding]]]) -> list[Finding]:
    turns = asyncio.Semaphore(_AT_ONCE)

    async def in_turn(probe: Awaitable[list[Finding]]) -> list[Finding]:
        async with turns:
            return await probe

    return [finding for found in await asyncio.gather(*map(in_turn, probes)) for finding in found]


def _logs(folder: Path) -> list[Finding]:
    found = [folder_finding("log folder", path) for path in (folder, *(folder / name for name in CHANNELS))]
    files = [file_of(folder, name) for name in CHANNELS]
    locked = [path for path in files if os.path.exists(path) and not os.access(path, os.W_OK)]  # noqa: PTH110
    found += [Finding("error", "log folder", f"this user cannot write to {path}") for path in locked]
    worst = next((finding for finding in found if finding.level != "ok"), found[0])
    kept_by = "the systemd journal" if "JOURNAL_STREAM" in os.environ else "whatever starts it, such as systemd"
    return [worst, Finding("ok", "system log", f"the service logs to its console as well, for {kept_by}")]


async def _state(resources: Resources) -> list[Finding]:
    state = resources.state
    if state.path:
        place = folder_finding("state", state.path.parent)
        if place.level != "ok":
            return [place]
        if not state.path.exists():
            return [Finding("ok", "state", f"{state.path} will be created")]
        if not os.access(state.path, os.W_OK):
            return [Finding("error", "state", f"this user cannot write to {state.path}")]
    try:
        stuck = await state.read(outbox.troubled)
    except StateError as error:
        return [Finding("error", "state", str(error))]
    return [Finding("ok", "state", str(state.path or state.url))] + [
        Finding("warning", "outbox", f"{plural(count, outbox.NOUNS[channel])} of {job} did not go: {error}")
        for channel, job, count, error in stuck
    ]


async def _connection(resources: Resources, name: str) -> list[Finding]:
    subject = f"connection {name}"
    try:
        found = await asyncio.wait_for(resources.databases[name].identify(), _TIME_TO_CONNECT)
    except TimeoutError:
        url = resources.site.settings.connections[name]
        return [Finding("error", subject, f"{url} did not answer within {_TIME_TO_CONNECT} seconds")]
    except ImporterError as error:
        return [Finding("error", subject, str(error))]
    engine = f"{found.engine} {found.version}".strip()
    return [Finding("ok", subject, f"{engine} on {found.server}, database {found.database}")]


async def _mail(resources: Resources, to: Sequence[str]) -> list[Finding]:
    site, email = resources.site, resources.site.settings.email
    if email is None:
        mailing = [name for name, loaded in site.jobs.items() if loaded.notify.to]
        unheard = f". Until then nobody hears about {', '.join(mailing[:5])}{', ...' * (len(mailing) > 5)}"
        return [Finding("error" if to else "warning", "mail", NOT_SET_UP + unheard * bool(mailing))]
    server = f"{email.host}:{email.server_port}"
    try:
        recipients = [each for loaded in site.jobs.values() for each in loaded.notify.to]
        for recipient in {email.sender, *recipients}:
            address(recipient)
        if to:
            text = f"Differ on {socket.gethostname()} can send mail through {server}.\n"
            await send_mail(email, site.home, to, "[Differ] Test mail", text)
            return [Finding("ok", "mail", f"{server} accepted a test mail for {', '.join(to)}")]
        if refusals := await rehearse(email, site.home, recipients):
            return [Finding("warning", "mail", refusals)]
        login = f"the login of {user} and " if (user := login_of(email)) else ""
        accepts = f"{server} accepts {login}mail from {address(email.sender).addr_spec}"
        return [Finding("ok", "mail", f"{accepts}; `differ check --mail ADDRESS` sends a test mail")]
    except DeliveryError as error:
        return [Finding("error", "mail", str(error))]


async def _job(resources: Resources, loaded: LoadedJob) -> list[Finding]:
    job, subject = cast(JobType, loaded.job), f"job {loaded.name}"
    try:
        found = await asyncio.wait_for(job.check(resources), job.timeout.total_seconds())
    except TimeoutError:
        return [Finding("warning", subject, "not checked, since that took longer than its timeout")]
    except (UnavailableError, StateError) as error:
        return [Finding("warning", subject, f"not checked: {error}")]
    except (JobError, ImporterError) as error:
        return [Finding("error", subject, str(error))]
    return [Finding(level, subject, f"{about}: {message}") for level, about, message in found]
