"""Asks an API for one address, logged in, and never sends its credentials anywhere else."""

from collections.abc import Mapping

import httpx

from importer.databases.api.definition import Api
from importer.databases.api.sending import Answer, Sender
from importer.databases.api.tokens import Credentials
from importer.databases.api.transport import status_in_words
from importer.databases.logins import Logins, RefusedLoginError
from importer.errors import DatabaseError

_REDIRECTS = 5
_RENEWALS = 3
_HINTS = {
    400: "check the table's query and paging",
    401: "it refuses even a new token",
    403: "the account may not read this",
    404: "check the table's path",
    406: "check the Accept header",
}


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


class Client:
    """One for each connection, shared by its runs."""

    def __init__(self, name: str, api: Api) -> None:
        self._name = name
        self._origin = _origin(httpx.URL(api.url))
        self._sender = Sender(api.concurrency, api.timeout.total_seconds())
        self._credentials = Credentials(name, api, self._sender)
        self._logins = Logins()

    def follow(self, label: str, base: httpx.URL, link: str) -> httpx.URL:
        """Where a link or a redirect leads, which has to be the connection's own scheme, host and port."""
        try:
            url = base.join(link).copy_with(userinfo=b"")
        except (httpx.InvalidURL, ValueError):
            raise DatabaseError(f"{label} points to an address that is not valid") from None
        if _origin(url) != self._origin:
            raise DatabaseError(f"{label} points to {_origin(url)}, and credentials go only to {self._origin}")
        return url

    async def get(self, http: httpx.AsyncClient, label: str, url: httpx.URL, headers: Mapping[str, str]) -> Answer:
        """An answer of success, or 304. `label` is what messages call the table."""
        for _ in range(_REDIRECTS + 1):
            answer = await self._logged_in(http, label, url, headers)
            status = answer.response.status_code
            if answer.response.is_success or status == 304:
                return answer
            if not answer.response.has_redirect_location:
                hint = f"; {_HINTS[status]}" if status in _HINTS else ""
                raise DatabaseError(f"{label} answered {status_in_words(status)}{hint}")
            url = self.follow(label, url, answer.response.headers["Location"])
        raise DatabaseError(f"{label} redirects more than {_REDIRECTS} times")

    async def _logged_in(
        self, http: httpx.AsyncClient, label: str, url: httpx.URL, headers: Mapping[str, str]
    ) -> Answer:
        credentials = self._credentials

        async def attempt() -> Answer:
            for _ in range(_RENEWALS + 1):
                await credentials.renew_if_due(http)
                answer = await self._sender.send(http, label, url, lambda: {**headers, **credentials.headers})
                if answer.response.status_code != 401:
                    break
                if not credentials.renewable:
                    cause = "refused the login" if credentials.headers else "needs a login, under auth or in headers"
                    raise RefusedLoginError(f"{self._name} {cause} (401 Unauthorized)")
                credentials.refused(answer.response.request)
            return answer

        return await self._logins.attempt(attempt)
