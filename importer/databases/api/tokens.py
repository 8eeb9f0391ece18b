"""The Authorization header for an API, and the tokens behind it."""

import asyncio
import json
import math
import re
import time
from base64 import b64encode

import httpx

from importer.databases.api.definition import Api, Auth
from importer.databases.api.sending import Sender
from importer.databases.api.transport import status_in_words
from importer.databases.logins import RefusedLoginError
from importer.errors import UnavailableError

_TOKEN = re.compile(r"[!-~]{1,16000}")
_RENEW_AT = 0.9
"""The part of a token's stated life after which it is replaced."""


def _basic(user: str | None, password: str) -> str:
    return "Basic " + b64encode(f"{user}:{password}".encode()).decode()


class Credentials:
    """Holds the current token. Of several requests that find it expired, one fetches the next."""

    def __init__(self, name: str, api: Api, sender: Sender) -> None:
        self._name = name
        self._api = api
        self._sender = sender
        self._turn = asyncio.Lock()
        self._expires = math.inf
        self.headers: dict[str, str] = {}
        self.renewable = bool(api.auth and api.auth.type in ("oauth2", "key_exchange"))
        if (auth := api.auth) and not self.renewable:
            value = _basic(auth.user, auth.secret) if auth.type == "basic" else f"Bearer {auth.secret}"
            self.headers = {"Authorization": value}

    def refused(self, request: httpx.Request) -> None:
        """Note that the API answered 401 to this request, whose token may have been replaced already."""
        if request.headers.get("Authorization") == self.headers.get("Authorization"):
            self._expires = -math.inf

    async def renew_if_due(self, http: httpx.AsyncClient) -> None:
        async with self._turn:
            if self._api.auth and self.renewable and (not self.headers or time.monotonic() >= self._expires):
                token, life = await self._fetch(http, self._api.auth)
                self.headers, self._expires = {"Authorization": f"Bearer {token}"}, time.monotonic() + life * _RENEW_AT

    async def _fetch(self, http: httpx.AsyncClient, auth: Auth) -> tuple[str, float]:
        """A new token, and the seconds that it lasts."""
        label = f"{self._name}: the address that gives tokens"
        headers, form = _token_request(auth)
        url = auth.token_url or self._api.address(auth.path or "")
        response, body = await self._sender.send(http, label, url, lambda: headers, form)
        status = status_in_words(response.status_code)
        if response.status_code in (400, 401, 403):
            refused = "client_id, client_secret or scope" if auth.type == "oauth2" else "key"
            raise RefusedLoginError(f"{self._name} refused the {refused} ({status})")
        if not response.is_success:
            raise UnavailableError(f"{label} answered {status}")
        try:
            if auth.type == "oauth2":
                grant = json.loads(body)
                token, life = grant["access_token"], float(grant.get("expires_in") or math.inf)
            else:
                token, life = body.decode().strip().strip('"'), math.inf
            if _TOKEN.fullmatch(token):
                return token, life
        except (ValueError, LookupError, TypeError):
            pass
        raise UnavailableError(f"{label} answered with something that is not a token")


def _token_request(auth: Auth) -> tuple[dict[str, str], dict[str, str]]:
    """The headers and the form that ask for a token."""
    if auth.type == "key_exchange":
        return {"Authorization": f"Bearer {auth.secret}"}, {}
    headers = {"Accept": "application/json"}
    form = {"grant_type": "client_credentials"} | ({"scope": auth.scope} if auth.scope else {})
    if auth.credentials_in == "body":
        return headers, form | {"client_id": auth.client_id or "", "client_secret": auth.secret}
    return headers | {"Authorization": _basic(auth.client_id, auth.secret)}, form
