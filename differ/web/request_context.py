"""One request: who makes it, what they sent, and the ways of answering them."""

import asyncio
import hmac
import re
import secrets
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from itsdangerous import BadData, URLSafeSerializer

from differ.engine.runtime import Runtime
from differ.operations import logins
from differ.state.users import Role, User
from differ.web import rendering
from differ.web.forms.fields import Fields

Tone = Literal["good", "warning", "bad"]

SESSION = "differ_session"
_NOTICE = "differ_notice"
_LOCAL_PATH = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]*")


class RequestContext:
    """The context of one request. Every route takes it, and every template has it, as `context`."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.runtime: Runtime = request.app.state.runtime
        self.prefix: str = request.app.root_path
        self.comparing: asyncio.Lock = request.app.state.comparing
        """Held during a preview, so that impatient reloads cannot pile whole comparisons on the source."""
        self.user: User | None = None
        self.form = Fields()
        self.notice: list[str] | None = None
        """A tone and a text, for the top of this very page."""
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        self.token = token.strip() if scheme.lower() == "bearer" else ""
        # Before a login the cookie is only a random value, to which the login form's CSRF token is tied.
        self.session = request.cookies.get(SESSION) or secrets.token_urlsafe(32)

    @classmethod
    def of(cls, request: Request) -> "RequestContext":
        if not hasattr(request.state, "context"):
            request.state.context = cls(request)
        found: RequestContext = request.state.context
        return found

    async def identify(self) -> User | None:
        self.user = await logins.identify(
            self.runtime, "token" if self.token else "session", self.token or self.session
        )
        return self.user

    async def read_form(self) -> None:
        """No form takes a file, so only the plain encoding is read."""
        await self.request.body()
        if self.request.headers.get("Content-Type", "").startswith("application/x-www-form-urlencoded"):
            for name, value in (await self.request.form(max_fields=5000)).multi_items():
                self.form.setdefault(name, []).append(str(value))

    @property
    def name(self) -> str:
        """Whom the audit names."""
        assert self.user
        return self.user.name

    def may(self, role: Role) -> bool:
        return self.user is not None and self.user.may(role)

    @property
    def address(self) -> str:
        return self.request.client.host if self.request.client else ""

    @property
    def is_from_elsewhere(self) -> bool:
        return self.request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")

    @cached_property
    def csrf(self) -> str:
        return hmac.new(self.session.encode(), b"csrf", "sha256").hexdigest()

    @property
    def path(self) -> str:
        """Without the prefix."""
        path: str = self.request.scope["path"]
        return path.removeprefix(self.prefix) or "/" if f"{path}/".startswith(f"{self.prefix}/") else path

    @property
    def here(self) -> str:
        """The address of this page."""
        query = self.request.scope["query_string"].decode("latin-1")
        return self.prefix + quote(self.path) + f"?{query}" * bool(query)

    @property
    def wants_json(self) -> bool:
        return self.path.startswith("/api/") or self.path in ("/api", "/metrics", "/healthz")

    def url(self, *parts: str, **query: object) -> str:
        """The address of a page. Empty values are left out of its query."""
        text = urlencode({key: value for key, value in query.items() if value}, doseq=True)
        return f"{self.prefix}/{'/'.join(quote(part, safe='') for part in parts)}" + f"?{text}" * bool(text)

    def varied(self, **changes: object) -> str:
        """The address of this list with some of its query changed, from its first page unless one is given."""
        query: dict[str, object] = {**self.request.query_params, "page": None, **changes}
        return self.url(*self.path.split("/")[1:], **query)

    def local(self, address: str) -> str | None:
        """An address from a request, if it is one of the dashboard's own."""
        return address if _LOCAL_PATH.fullmatch(address) and address.startswith(f"{self.prefix}/") else None

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        # A page that is refreshing itself must not use up the notice that is meant for the next one.
        notice = None if "X-Refresh" in self.request.headers else self.request.cookies.get(_NOTICE)
        surroundings = {"now": self.runtime.clock.now(), "zone": self.runtime.settings.timezone, "notice": self.notice}
        with suppress(BadData):
            surroundings["notice"] = self.notice or (notice and URLSafeSerializer(self.session).loads(notice))
        response = HTMLResponse(
            rendering.render(template, context=self, url=self.url, **surroundings, **values), status
        )
        if notice:
            self.set_cookie(response, _NOTICE, None)
        return response

    def redirect(self, address: str, notice: str = "", tone: Tone = "good") -> Response:
        """Go to a page, which shows the notice once."""
        response = RedirectResponse(address, 303)
        if notice:
            self.set_cookie(response, _NOTICE, URLSafeSerializer(self.session).dumps([tone, notice[:600]]))
        return response

    def back(self, notice: str, tone: Tone = "good") -> Response:
        """Return to the page whose button was pressed."""
        return self.redirect(self.local(self.form.one("back")) or self.url(), notice, tone)

    def set_cookie(self, response: Response, name: str, value: str | None) -> None:
        """None removes it."""
        public = self.runtime.settings.dashboard.url.lower()
        secure = self.request.scope["scheme"] == "https" or public.startswith("https:")
        age = 0 if value is None else None
        response.set_cookie(
            name, value or "", age, path=self.prefix or "/", secure=secure, httponly=True, samesite="lax"
        )
