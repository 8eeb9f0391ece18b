"""Sends one mail. Whatever its subject and text hold, they add no header and no recipient."""

import re
import socket
import ssl
import uuid
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from email.header import Header
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate
from pathlib import Path

import aiosmtplib

from differ.config.settings import Email
from differ.notify.errors import AFTER_A_REFUSED_LOGIN, DeliveryError
from importer.wording import quote

NOT_SET_UP = "mail is not set up; add email to configs/differ.yaml"

_MAILBOX = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~.-]+@[\w.-]+"
_ADDRESS = re.compile(rf"(?P<bare>{_MAILBOX})|(?P<name>[^<>@\r\n]*)<(?P<named>{_MAILBOX})>")
_LONGEST_SUBJECT = 250
_LOG_IN_FIRST = 530
_RECIPIENTS_TRIED = 20

Refusals = Mapping[str, aiosmtplib.SMTPResponse | aiosmtplib.SMTPRecipientRefused]


def address(text: str) -> Address:
    """Exactly one address, with or without a name."""
    match = _ADDRESS.fullmatch(text.strip())
    if not match or "=?" in text:
        raise DeliveryError(f"{quote(text)} is not one mail address", final=True)
    user, _, domain = (match["bare"] or match["named"]).partition("@")
    return Address(_one_line(match["name"] or "").strip('"'), user, domain)


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())


def _compose(sender: Address, to: Sequence[Address], subject: str, body: str, identity: str) -> EmailMessage:
    message = EmailMessage()
    message["From"] = sender
    message["To"] = to
    subject = _one_line(subject)[:_LONGEST_SUBJECT]
    if "=?" in subject:
        # The library would decode what looks like an encoded word, line breaks and all.
        message.set_raw("Subject", Header(subject, "utf-8", header_name="Subject").encode())
    else:
        message["Subject"] = subject
    message["Date"] = formatdate()
    message["Message-ID"] = f"<{identity}@{sender.domain}>"
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(body.replace("\0", "\\0"))
    return message


def login_of(email: Email) -> str | None:
    return email.user or (address(email.sender).addr_spec if email.auth else None)


async def _log_in(client: aiosmtplib.SMTP, email: Email, home: Path, server: str) -> None:
    if email.security == "starttls":
        await client.ehlo()
        if not client.supports_extension("starttls"):
            remedy = "set security to tls or, on a trusted network, to none"
            raise DeliveryError(f"{server} does not offer STARTTLS; {remedy}")
        await client.starttls()
    if email.auth:
        from differ.notify import oauth

        await client.ehlo()
        if "xoauth2" not in client.server_auth_methods:
            raise DeliveryError(f"{server} does not offer a login with OAuth 2; give it user and password instead")
        try:
            await client.auth_xoauth2(login_of(email) or "", await oauth.token(email, email.auth, home))
        except aiosmtplib.SMTPAuthenticationError:
            oauth.forget(email.auth)
            raise
    elif email.user:
        await client.login(email.user, email.password.get_secret_value() if email.password else "")


@asynccontextmanager
async def _connected(email: Email, home: Path) -> AsyncIterator[aiosmtplib.SMTP]:
    """A connection that has logged in."""
    server = f"the mail server {email.host}:{email.server_port}"
    try:
        async with aiosmtplib.SMTP(
            hostname=email.host,
            port=email.server_port,
            local_hostname=socket.gethostname(),
            use_tls=email.security == "tls",
            start_tls=False,
            cert_bundle=str(home / email.ca_file) if email.ca_file else None,
            timeout=email.timeout.total_seconds(),
        ) as client:
            await _log_in(client, email, home, server)
            yield client
    except aiosmtplib.SMTPAuthenticationError as error:
        message = f"{server} refused the login of {login_of(email)} ({error.code})"
        raise DeliveryError(message, wait=AFTER_A_REFUSED_LOGIN if error.code >= 500 else 0) from None
    except aiosmtplib.SMTPSenderRefused as error:
        remedy = "; it wants a login or TLS, which email in differ.yaml can give" if error.code == _LOG_IN_FIRST else ""
        reply = f"{error.code} {_one_line(error.message)}"
        raise DeliveryError(f"{server} refused the sender {error.sender} ({reply}){remedy}") from None
    except aiosmtplib.SMTPResponseException as error:
        final = isinstance(error, aiosmtplib.SMTPDataError) and error.code >= 500
        raise DeliveryError(f"{server} answered {error.code} {_one_line(error.message)}", final=final) from None
    except TimeoutError:
        raise DeliveryError(f"{server} did not answer in time") from None
    except (aiosmtplib.SMTPException, OSError, ValueError) as error:
        raise DeliveryError(f"{server} {_cause(error)}") from None


def _cause(error: BaseException) -> str:
    cause = error.__cause__ or error
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"has a certificate that is not trusted ({cause.verify_message}); name its authority in ca_file"
    if isinstance(cause, ConnectionRefusedError):
        return "refused the connection"
    return f"cannot be used: {cause}"


async def send_mail(
    email: Email | None, home: Path, to: Sequence[str], subject: str, body: str, *, identity: str | None = None
) -> None:
    """Send plain text. A mail that is sent again under the same `identity` has the same Message-ID."""
    if email is None:
        raise DeliveryError(NOT_SET_UP)
    sender, recipients = address(email.sender), [address(text) for text in to]
    message = _compose(sender, recipients, subject, body, identity or str(uuid.uuid4()))
    envelope = [recipient.addr_spec for recipient in recipients]
    refused: Refusals
    async with _connected(email, home) as client:
        try:
            refused, _ = await client.send_message(message, sender=sender.addr_spec, recipients=envelope)
        except aiosmtplib.SMTPRecipientsRefused as error:
            refused = {refusal.recipient: refusal for refusal in error.recipients}
    if refused:
        # A login or TLS is what a change to differ.yaml can give.
        final = all(reply.code >= 500 and reply.code != _LOG_IN_FIRST for reply in refused.values())
        raise DeliveryError(_in_words(refused), final=final, remaining=list(refused))


def _in_words(refused: Refusals) -> str:
    replies = (f"{name} ({reply.code} {_one_line(reply.message)})" for name, reply in refused.items())
    return f"the mail server refused {'; '.join(replies)}"


async def rehearse(email: Email, home: Path, to: Sequence[str]) -> str | None:
    """Try the login, the sender and the recipients, and send nothing. Says who was refused, and raises if all fail."""
    sender, refused = address(email.sender).addr_spec, {}
    recipients = list(dict.fromkeys(address(text).addr_spec for text in to))[:_RECIPIENTS_TRIED]
    async with _connected(email, home) as client:
        await client.mail(sender)
        # Many servers judge the sender only once they have a recipient.
        for recipient in recipients or [sender]:
            try:
                await client.rcpt(recipient)
            except aiosmtplib.SMTPRecipientRefused as refusal:
                refused[recipient] = refusal
    codes = [reply.code for reply in refused.values()]
    if _LOG_IN_FIRST in codes or (recipients and sum(code >= 500 for code in codes) == len(recipients)):
        raise DeliveryError(_in_words(refused))
    return _in_words(refused) if refused and recipients else None
