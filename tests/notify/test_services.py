"""What mail and chat services ask of a sender: OAuth 2, their own form of message, and patience."""

import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from urllib.parse import parse_qs

import pytest

from differ.notify import formats
from differ.notify.webhooks import endpoint_at
from differ.state import outbox
from differ.state.outbox import Item
from tests.notify.test_delivery import db, define, try_again  # noqa: F401
from tests.support.jobs import findings, run, state, waiting, workflow
from tests.support.receivers import MailServer
from tests.support.tls import certify

pytestmark = pytest.mark.usefixtures("db")

AWKWARD = 'select * from "<!channel> @everyone [x](y)"'


@pytest.fixture
def microsoft(site, web):
    """A mail server that takes only the token which `web` gives, and only over TLS."""

    def grant(request):
        if parse_qs(request.body.decode())["client_secret"] != ["s3cret"]:
            return 401, '{"error": "invalid_client"}'
        return 200, json.dumps({"access_token": f"t0ken{len(web.requests)}", "expires_in": 3600})

    web.answer = grant
    with MailServer(token=("differ@example.edu", "t0ken1"), tls_context=certify(site.folder)) as server:
        auth = {"token_url": f"{web.url}/token", "client_id": "app", "client_secret": "s3cret"}
        site.configure(email=server.settings | {"security": "starttls", "ca_file": "ca.pem", "auth": auth})
        yield server


def test_mail_with_oauth_uses_one_token_until_it_is_refused(site, web, microsoft):
    define(site, {"to": "ops@example.edu", "when": ["start", "success"]}, "select 1")
    run(site, "rooms")
    assert len(microsoft.messages) == 2
    assert parse_qs(web.requests[0].body.decode()) == {
        "grant_type": ["client_credentials"],
        "client_id": ["app"],
        "client_secret": ["s3cret"],
        "scope": ["https://outlook.office365.com/.default"],
    }
    microsoft.token = ("differ@example.edu", "t0ken2")
    run(site, "rooms")
    assert waiting(site)[0].error.endswith("refused the login of differ@example.edu (535)")
    try_again(site)
    assert (len(microsoft.messages), len(web.requests), waiting(site)) == (4, 2, [])
    assert not any(secret in str(site.log()) for secret in ("s3cret", "t0ken"))


def test_mistakes_in_an_oauth_login(site, smtp, microsoft):
    email = site.settings["email"]
    site.configure(email=email | {"auth": email["auth"] | {"client_secret": "mistyped"}})
    assert "refused the client_id, client_secret or scope (401 Unauthorized)" in findings(site, "error")[0]
    site.configure(email=smtp.settings | {"auth": email["auth"]})
    assert "does not offer a login with OAuth 2" in findings(site, "error")[0]
    site.configure(email=email | {"user": "differ", "password": "both"})
    assert "auth takes the place of a password" in site.call("check", status=2).stdout


def test_the_self_test_fails_a_server_that_would_take_no_mail(site, smtp):
    define(site, {"to": ["ops@example.edu", "left@example.edu"]})
    assert findings(site, "error") == findings(site, "warning") == []
    smtp.refused["left@example.edu"] = "550 no such user"
    assert findings(site, "warning") == ["mail: the mail server refused left@example.edu (550 no such user)"]
    smtp.refused["ops@example.edu"] = "554 relaying denied"
    assert "554 relaying denied" in findings(site, "error")[0]
    site.define(test={"type": "selftest"})
    smtp.refused["differ@example.edu"] = "530 log in first"
    assert "530 log in first" in findings(site, "error")[0]
    smtp.refusal_of_senders = "530 authentication required"
    assert "refused the sender differ@example.edu (530 authentication required)" in run(site, "test", "failed").message
    assert not smtp.messages


@pytest.mark.parametrize(
    ("address", "form"),
    [
        ("https://prod-12.westus.logic.azure.com:443/workflows/ab/triggers/manual/paths/invoke?sig=x", "teams"),
        (
            "https://x.environment.api.powerplatform.com/powerautomate/automations/direct/workflows/ab"
            "/triggers/manual/paths/invoke/?sig=x",
            "teams",
        ),
        ("https://campus.webhook.office.com/webhookb2/ab", "teams"),
        ("https://hooks.slack.com/services/T/B/x", "slack"),
        ("https://chat.googleapis.com/v1/spaces/A/messages?key=k", "google_chat"),
        ("https://discord.com/api/webhooks/1/x", "discord"),
        ("https://discord.com/api/webhooks/1/x/slack", "json"),
        ("https://helpdesk.example.edu/hooks.slack.com/services/x", "json"),
    ],
)
def test_a_service_is_known_by_its_address(address, form):
    assert formats.format_of(endpoint_at(address)) == form


def test_each_service_gets_its_own_form_and_a_message_mentions_nobody(site, web):
    named = {form: {"url": f"{web.url}/{form}", "format": form} for form in ("slack", "google_chat", "discord")}
    site.configure(endpoints=named, dashboard={"enabled": True, "public_url": "https://tools.example.edu"})
    define(site, {"webhook": [*named, f"{web.url}/workflows/ab/triggers/manual/paths/invoke"]}, AWKWARD)
    failed = run(site, "rooms", "failed")
    link, posted = f"https://tools.example.edu/runs/{failed.id}", {r.path.split("/")[1]: r.json for r in web.requests}
    text = f"[Differ] rooms failed: {failed.message}\n{link}"
    assert posted["slack"] == {"text": text.replace("<!channel>", "&lt;!channel&gt;"), "mrkdwn": False}
    assert posted["google_chat"] == {"text": text.replace("<", "＜")}
    assert posted["discord"] == {"content": text, "allowed_mentions": {"parse": []}}
    (attachment,), kind = posted["workflows"]["attachments"], posted["workflows"]["type"]
    card = attachment["content"]
    assert (kind, attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    assert (card["type"], card["actions"][0]["url"]) == ("AdaptiveCard", link)
    assert [block["inlines"][0]["text"] for block in card["body"]][:2] == ["[Differ] rooms failed", failed.message]


@pytest.mark.parametrize("dated", [False, True])
def test_retry_after_holds_back_all_that_waits_for_that_webhook(site, web, dated):
    now = datetime.now(UTC)
    asked = format_datetime(now + timedelta(minutes=10), usegmt=True) if dated else "600"
    site.configure(endpoints={"chat": web.url})
    define(site, {"webhook": "chat"})
    others = [Item(channel="webhook", job="other", destination=to, lane=to, payload={}) for to in ("chat", "else")]
    state(site, outbox.add, others)
    state(site, outbox.postpone, [item.id for item in others], 100)
    web.answer = lambda request: (429, "", ("Retry-After", asked))
    run(site, "rooms", "failed")
    waits = [
        round((due - now.timestamp()) / 100) for (due,) in site.state.rows("select due from outbox order by position")
    ]
    assert (waits, len(web.requests)) == ([6, 1, 6], 1)
    state(site, outbox.add, [Item(channel="webhook", job="later", destination="chat", lane="later", payload={})])
    assert not state(site, outbox.any_due, "webhook")
    assert state(site, outbox.retry) == 3


def test_a_workflows_request_is_repeated_when_the_server_says_so(site, web):
    workflow(site, {"http": web.url})
    site.define(job={"type": "workflow", "workflow": "flow"})
    web.answer = lambda request: (429, "", ("Retry-After", "0.05")) if len(web.requests) < 3 else (200, "")
    run(site, "job")
    web.answer = lambda request: (429, "", ("Retry-After", "3600"))
    assert "answered 429" in run(site, "job", "failed").message
    assert len(web.requests) == 4


def test_a_job_chooses_its_own_template(site, smtp):
    site.write("configs/templates/registrar.txt", "Subject: Rooms: {{ event }}\n\n{{ message }}")
    job = {"type": "sql", "connection": "db", "sql": "delete from room"}
    templates = {"own": "registrar.txt", "usual": None, "typo": "registar.txt"}
    site.define(
        **{
            name: job | {"notify": {"to": "ops@example.edu"} | ({"template": file} if file else {})}
            for name, file in templates.items()
        }
    )
    assert findings(site, "error") == [
        "config: the mail template registar.txt cannot be used: there is no template registar.txt"
    ]
    for name in templates:
        run(site, name, "failed")
    assert smtp.subjects == ["Rooms: failure", "[Differ] usual failed", "[Differ] typo failed"]


@pytest.mark.parametrize(
    ("content", "fault"),
    [(b"\r\n", "it is empty"), ("Subject: Désolé".encode("cp1252"), "it is not UTF-8; save the file")],
)
def test_a_mail_template_that_is_empty_or_in_another_encoding_is_not_used(site, smtp, content, fault):
    site.write("configs/templates/failure.txt", "").write_bytes(content)
    [found] = findings(site, "error")
    assert found.startswith(f"config: the mail template failure.txt cannot be used: {fault}")
