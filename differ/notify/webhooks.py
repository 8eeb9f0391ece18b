"""Names webhooks without giving away their addresses."""

from hashlib import sha256
from urllib.parse import urlsplit

from pydantic import SecretStr

from differ.config.settings import Endpoint
from differ.config.site import Site


def host_of(url: str) -> str:
    """The host and port of an address, without any login."""
    return urlsplit(url).netloc.rpartition("@")[2]


def endpoint_at(url: str) -> Endpoint:
    """An endpoint with only an address. It is not validated, since a validation error would quote it."""
    return Endpoint.model_construct(url=SecretStr(url))


def label(webhook: str) -> str:
    """What the outbox and the logs call a webhook: an endpoint's name, or a host and a digest of the rest."""
    return f"{host_of(webhook)} ({sha256(webhook.encode()).hexdigest()[:6]})" if "://" in webhook else webhook


def endpoint_of(site: Site, job: str, wanted: str) -> Endpoint | None:
    """The endpoint behind a label, as it is configured now."""
    for webhook in site.jobs[job].notify.webhook if job in site.jobs else ():
        if "://" in webhook and label(webhook) == wanted:
            return endpoint_at(webhook)
    return site.settings.endpoints.get(wanted)
