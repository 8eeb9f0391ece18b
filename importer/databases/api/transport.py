"""What every HTTP request of the product shares. No message here quotes an address or a header, which may be secret."""

import ssl
from collections.abc import Mapping
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path

import httpx

FAILURES = (httpx.HTTPError, httpx.InvalidURL, OSError)
"""What a request raises when it gets no whole answer."""


@cache
def _trust(ca_file: Path | None) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file)


def new_client(ca_file: Path | None) -> httpx.AsyncClient:
    """A client that follows no redirect, which could carry credentials elsewhere, and keeps no cookie.

    It has no time limit: httpx times each read alone, which a server that trickles its answer would never exceed.
    """
    return httpx.AsyncClient(
        verify=_trust(ca_file),
        timeout=None,
        headers={"User-Agent": "Differ"},
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
    )


def merge_headers(*layers: Mapping[str, str]) -> list[tuple[bytes, bytes]]:
    """Headers in which a later one replaces an earlier, and no value can end its line."""
    merged = {name.lower(): (name, value) for layer in layers for name, value in layer.items()}
    controls = dict.fromkeys([*range(32), 127], " ")
    return [(name.encode(), value.translate(controls).strip().encode()) for name, value in merged.values()]


async def read_body(response: httpx.Response, limit: int) -> bytes | None:
    """A streamed answer's body, or None as soon as it is known to have more than `limit` bytes."""
    if response.is_success and int(response.headers.get("Content-Length", 0)) > limit:
        return None
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            return None
    return bytes(body)


def status_in_words(status: int) -> str:
    """Such as 404 Not Found."""
    return f"{status} {httpx.codes.get_reason_phrase(status)}".strip()


def failure_in_words(error: BaseException) -> str:
    """What follows a server's name in a message about one of `FAILURES`."""
    root = error
    while inner := root.__cause__ or root.__context__:
        root = inner
    if isinstance(root, ssl.SSLCertVerificationError):
        return f"has a certificate that is not trusted ({root.verify_message}); name its authority as ca_file"
    if isinstance(root, ConnectionRefusedError):
        return "refused the connection"
    if isinstance(error, httpx.InvalidURL | httpx.UnsupportedProtocol | httpx.LocalProtocolError):
        return "cannot be called: its address or one of its headers is not valid"
    if isinstance(root, OSError) and root.strerror:
        return f"cannot be reached: {root.strerror}"
    return "cannot be reached" if isinstance(error, httpx.ConnectError) else "did not give a whole answer"
