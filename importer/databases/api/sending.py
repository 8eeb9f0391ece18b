"""Sends one request to an API, at the pace that the server allows, and again after a fault that may pass."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import httpx

from importer.databases.api.transport import FAILURES, failure_in_words, merge_headers, read_body, status_in_words
from importer.errors import DatabaseError, UnavailableError

MAX_ANSWER = 256 * 2**20

_RETRIES = 3
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_RETRY_AFTER = 0.25, 30, 24 * 3600
_PASSING_FAULTS = (408, 500, 502, 503, 504)


class Answer(NamedTuple):
    response: httpx.Response
    body: bytes
    """Empty unless the status is one of success."""


def header_time(response: httpx.Response, name: str) -> float | None:
    """A header that holds a date, in seconds since 1970."""
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(response.headers.get(name, "")).timestamp()
    return None


def retry_after(response: httpx.Response) -> float:
    """The seconds that an answer asks for. A date is measured on the server's own clock, where it shows it."""
    if until := header_time(response, "Retry-After"):
        return until - (header_time(response, "Date") or time.time())
    with suppress(ValueError):
        return float(response.headers.get("Retry-After", ""))
    return 0


class Sender:
    """All of a connection's runs share one, so that its limit and the server's requests to wait hold for them all."""

    def __init__(self, concurrency: int, timeout: float) -> None:
        self._turns = asyncio.Semaphore(concurrency)
        self._timeout = timeout
        self._resume_at = 0.0
        """When the server's last request to wait ends, on the monotonic clock."""

    async def send(
        self,
        http: httpx.AsyncClient,
        label: str,
        url: httpx.URL | str,
        headers: Callable[[], Mapping[str, str]],
        form: Mapping[str, str] | None = None,
    ) -> Answer:
        """GET, or POST if there is a form. `headers` is asked for each try, as a token may have changed meanwhile."""
        async with self._turns:
            deadline, faults, pause = time.monotonic() + self._timeout, 0, _FIRST_PAUSE
            while True:
                await self._wait(label, deadline)
                try:
                    async with asyncio.timeout(deadline - time.monotonic()):
                        answer = await _exchange(http, label, url, headers(), form)
                except TimeoutError:
                    raise UnavailableError(f"{label} did not answer in {self._timeout:g} s") from None
                except FAILURES as error:
                    fault = failure_in_words(error)
                else:
                    status, asked = answer.response.status_code, retry_after(answer.response)
                    if status != 429 and status not in _PASSING_FAULTS:
                        return answer
                    fault = f"answered {status_in_words(status)}"
                    if status == 429 or asked > 0:
                        wait = min(asked, _LONGEST_RETRY_AFTER) if asked > 0 else pause
                        self._resume_at = max(self._resume_at, time.monotonic() + wait)
                        pause = min(pause * 2, _LONGEST_PAUSE)
                        continue
                if faults == _RETRIES:
                    raise UnavailableError(f"{label} {fault}")
                await asyncio.sleep(_FIRST_PAUSE * 2**faults)
                faults += 1

    async def _wait(self, label: str, deadline: float) -> None:
        while (seconds := self._resume_at - time.monotonic()) > 0:
            if self._resume_at > deadline:
                raise UnavailableError(
                    f"{label} is limiting requests and allows the next in {seconds:,.0f} s, "
                    f"which is past the timeout of {self._timeout:g} s"
                )
            await asyncio.sleep(seconds)


async def _exchange(
    http: httpx.AsyncClient,
    label: str,
    url: httpx.URL | str,
    headers: Mapping[str, str],
    form: Mapping[str, str] | None,
) -> Answer:
    method = "GET" if form is None else "POST"
    async with http.stream(method, url, headers=merge_headers(headers), data=form) as response:
        # A body that is not wanted is read too, or the connection could not be used again.
        body = await read_body(response, MAX_ANSWER)
    if body is None:
        raise DatabaseError(f"{label} answered with more than the limit of {MAX_ANSWER >> 20} MB; read it in pages")
    return Answer(response, body if response.is_success else b"")
