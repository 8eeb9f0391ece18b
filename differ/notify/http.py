"""Makes HTTP requests. Its messages name an endpoint or a host and never a whole address, which is often a secret."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import httpx

from differ.config.durations import format_duration
from differ.config.settings import Endpoint
from differ.notify.errors import DeliveryError
from importer.databases.api.sending import retry_after
from importer.databases.api.transport import (
    FAILURES,
    failure_in_words,
    merge_headers,
    new_client,
    read_body,
    status_in_words,
)

LONGEST_REPLY = 10 * 2**20
_FINAL = (400, 410, 413, 415, 422)
"""Answers that refuse the message itself. Others, such as 401 or 404, can end with a change of settings."""


class Reply(NamedTuple):
    status: int
    text: str


class Http:
    """Keeps connections open between requests. It follows no redirect, which could carry credentials elsewhere."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._clients: dict[Path | None, httpx.AsyncClient] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for client in self._clients.values():
            await client.aclose()

    def _client(self, ca_file: Path | None) -> httpx.AsyncClient:
        if ca_file not in self._clients:
            self._clients[ca_file] = new_client(ca_file and self._home / ca_file)
        return self._clients[ca_file]

    async def request(
        self,
        label: str,
        endpoint: Endpoint,
        method: str,
        *,
        url: str | None = None,
        headers: Mapping[str, str],
        body: bytes | None = None,
        accept: tuple[int, ...] = (),
    ) -> Reply:
        """Call an endpoint, at its own address or at `url`. Any status outside 2xx and `accept` is an error."""
        secret = {name: value.get_secret_value() for name, value in endpoint.headers.items()}
        password = endpoint.password.get_secret_value() if endpoint.password else ""
        try:
            async with (
                asyncio.timeout(endpoint.timeout.total_seconds()),
                self._client(endpoint.ca_file).stream(
                    method,
                    url or endpoint.url.get_secret_value(),
                    headers=merge_headers(headers, secret),
                    content=body,
                    auth=(endpoint.user, password) if endpoint.user else httpx.USE_CLIENT_DEFAULT,
                ) as response,
            ):
                if not response.is_success and response.status_code not in accept:
                    answer = status_in_words(response.status_code)
                    final, wait = response.status_code in _FINAL, _asked_to_wait(response)
                    raise DeliveryError(
                        f"{label} answered {answer}", final=final, wait=wait, status=response.status_code
                    )
                if (reply := await read_body(response, LONGEST_REPLY)) is None:
                    raise DeliveryError(f"{label} answered with more than {LONGEST_REPLY // 2**20} MB")
                text = reply.decode(response.encoding or "utf-8", "replace")
                return Reply(response.status_code, text.removeprefix("\ufeff"))
        except TimeoutError:
            raise DeliveryError(f"{label} did not answer within {format_duration(endpoint.timeout)}") from None
        except FAILURES as error:
            raise DeliveryError(f"{label} {failure_in_words(error)}") from None


def _asked_to_wait(response: httpx.Response) -> float:
    """The seconds in the Retry-After of a server that is too busy, up to a day."""
    seconds = retry_after(response) if response.status_code in (429, 503) else 0
    return min(seconds, 24 * 3600) if seconds > 0 else 0
