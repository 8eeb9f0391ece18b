"""A notification in the form that each chat service takes."""

import html
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from differ.config.settings import Endpoint, WebhookFormat

_ADDRESSES: dict[WebhookFormat, str] = {
    # A Teams workflow has this path on each of Microsoft's hosts, which change and differ between its clouds.
    "teams": r".*/workflows/[^/]+/triggers/manual/paths/invoke|[^/]+\.webhook\.office\.com/.*",
    "slack": r"hooks\.slack(-gov)?\.com/services/.*",
    "google_chat": r"chat\.googleapis\.com/.*",
    "discord": r"([^/]+\.)?discord(app)?\.com/api(/v\d+)?/webhooks/[^/]+/[^/]+",
}
_LONGEST_TEXT = 1500
"""Discord takes 2,000 characters, with the link."""


def format_of(endpoint: Endpoint) -> WebhookFormat:
    """The form that differ.yaml names, or else the one that the address calls for."""
    parts = urlsplit(endpoint.url.get_secret_value())
    address = f"{parts.hostname}{parts.path}".rstrip("/")
    known = (name for name, pattern in _ADDRESSES.items() if re.fullmatch(pattern, address))
    return endpoint.format or next(known, "json")


def body(form: WebhookFormat, facts: Mapping[str, Any], subject: str) -> dict[str, Any]:
    """What to post. A message may quote a record, and no form lets it mention anyone."""
    headline = f"{subject}: {facts['message']}" if facts["message"] else subject
    if form == "json":
        # Chat services read <...> in text as a link or a mention.
        return {"text": html.escape(headline, quote=False), **facts}
    if form == "teams":
        return _card(facts, subject)
    text = "\n".join(filter(None, (headline[:_LONGEST_TEXT], facts["link"])))
    if form == "slack":
        return {"text": html.escape(text, quote=False), "mrkdwn": False}
    if form == "discord":
        return {"content": text, "allowed_mentions": {"parse": []}}
    return {"text": text.replace("<", "\N{FULLWIDTH LESS-THAN SIGN}")}  # Google Chat has no escapes.


def _card(facts: Mapping[str, Any], subject: str) -> dict[str, Any]:
    def line(text: str, **style: str) -> dict[str, Any]:
        # Unlike a TextBlock, a TextRun is not read as Markdown.
        return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text[:_LONGEST_TEXT], **style}]}

    colour = {"failure": "Attention", "errors": "Warning", "overdue": "Warning", "start": "Default"}
    keys = ", ".join(record["key"] for record in facts["records"])
    details = (
        facts["message"],
        keys and f"Records that need a look: {keys}",
        facts["run"] and f"Details: differ show {facts['run']['id']}",
    )
    card = {
        "type": "AdaptiveCard",
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "version": "1.4",
        "body": [
            line(subject, weight="Bolder", color=colour.get(facts["event"], "Good")),
            *(line(text) for text in details if text),
        ],
        "actions": [{"type": "Action.OpenUrl", "title": "Open", "url": facts["link"]}] if facts["link"] else [],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}
