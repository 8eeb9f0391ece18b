"""Makes HTTP requests. Its messages name an endpoint or a host and never a whole address, which is often a secret."""

import asyncio
import ssl
from collections.abc import Mapping
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import NamedTuple, Self

import httpx

from differ.config.durations import format_duration
from differ.config.settings import Endpoint
from differ.notify.errors import DeliveryError

LONGEST_REPLY = 10 * 2**20
_FINAL = (400, 410, 413, 415, 422)
"""Answers that refuse the message itself. Others, such as 401 or 404, can end with a change of settings."""


class Reply(NamedTuple):
    status: int
    text: str


@cache
def _trust(ca_file: Path | None) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file)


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
            self._clients[ca_file] = httpx.AsyncClient(
                verify=_trust(ca_file and self._home / ca_file),
                timeout=None,
                headers={"User-Agent": "Differ"},
                # One record's answer must not change the next one's request.
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            )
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
            # httpx times each read alone, which a server that trickles its answer would never exceed.
            async with (
                asyncio.timeout(endpoint.timeout.total_seconds()),
                self._client(endpoint.ca_file).stream(
                    method,
                    url or endpoint.url.get_secret_value(),
                    headers=_merge(headers, secret),
                    content=body,
                    auth=(endpoint.user, password) if endpoint.user else httpx.USE_CLIENT_DEFAULT,
                ) as response,
            ):
                if not response.is_success and response.status_code not in accept:
                    answer = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()
                    raise DeliveryError(f"{label} answered {answer}", final=response.status_code in _FINAL)
                return Reply(response.status_code, await _text(label, response))
        except TimeoutError:
            raise DeliveryError(f"{label} did not answer within {format_duration(endpoint.timeout)}") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            raise DeliveryError(f"{label} {_cause(error)}") from None


def _merge(*layers: Mapping[str, str]) -> list[tuple[bytes, bytes]]:
    """Headers in which a later one replaces an earlier, and no value can end its line."""
    merged = {name.lower(): (name, value) for layer in layers for name, value in layer.items()}
    controls = dict.fromkeys([*range(32), 127], " ")
    return [(name.encode(), value.translate(controls).strip().encode()) for name, value in merged.values()]


async def _text(label: str, response: httpx.Response) -> str:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > LONGEST_REPLY:
            raise DeliveryError(f"{label} answered with more than {LONGEST_REPLY // 2**20} MB")
    return body.decode(response.encoding or "utf-8", "replace")


def _cause(error: BaseException) -> str:
    """In our own words, since the library's may quote the address or a header."""
    root = error
    while inner := root.__cause__ or root.__context__:
        root = inner
    if isinstance(root, ssl.SSLCertVerificationError):
        return f"has a certificate that is not trusted ({root.verify_message})"
    if isinstance(root, ConnectionRefusedError):
        return "refused the connection"
    if isinstance(error, httpx.InvalidURL | httpx.UnsupportedProtocol | httpx.LocalProtocolError):
        return "cannot be called: its address or one of its headers is not valid"
    if isinstance(root, OSError) and root.strerror:
        return f"cannot be reached: {root.strerror}"
    return "cannot be reached" if isinstance(error, httpx.ConnectError) else "did not give a whole answer"
