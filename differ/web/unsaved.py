"""A form that was posted and not saved is kept on the server, and shown again at an address of its own.

No page is then the answer to a POST, so Back and Reload work. It also outlasts a session that has ended.
"""

import secrets
from collections.abc import Callable
from typing import Any

from fastapi import Response

from differ.operations import unsaved
from differ.web.forms.fields import Fields
from differ.web.request_context import RequestContext

_BROWSER = "differ_browser"
"""A cookie that, unlike the session's, stays the same through a login."""
_TYPED = "typed"


def is_wanted(context: RequestContext) -> bool:
    """Whether a refused request is a form of our own that asks to be kept, which one with a password never does."""
    return (
        bool(context.form.one("keep")) and not context.is_from_elsewhere and "X-Refresh" not in context.request.headers
    )


async def keep(context: RequestContext, answer: Callable[[str], Response] | None = None, **values: Any) -> Response:
    """Keep the form, and go to it or else give `answer` its address. `recall` gives `values` back."""
    browser = context.request.cookies.get(_BROWSER) or secrets.token_urlsafe(32)
    fields = {name: typed for name, typed in context.form.items() if name not in ("csrf", "action")}
    form_id = await unsaved.keep(context.runtime, browser, {"path": context.path, "fields": fields, **values})
    response = (answer or context.redirect)(context.url(*context.path.split("/")[1:], **{_TYPED: form_id}))
    context.set_cookie(response, _BROWSER, browser)
    return response


async def recall(context: RequestContext) -> dict[str, Any] | None:
    """Make the form that the address names this request's own, and return what was kept with it."""
    form_id, browser = context.request.query_params.get(_TYPED), context.request.cookies.get(_BROWSER, "")
    kept = await unsaved.recall(context.runtime, browser, form_id) if form_id else None
    if not kept or kept["path"] != context.path:
        return None
    context.form = Fields(kept["fields"])
    if kept.get("lapsed"):
        context.notice = ["warning", "Your session had ended, so nothing was saved yet. Here is what you had typed."]
    return kept
