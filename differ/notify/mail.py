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
from differ.notify.errors import DeliveryError
from importer.wording import quote

NOT_SET_UP = "mail is not set up; add email to configs/differ.yaml"

_MAILBOX = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~.-]+@[\w.-]+"
_ADDRESS = re.compile(rf"(?P<bare>{_MAILBOX})|(?P<name>[^<>@\r\n]*)<(?P<named>{_MAILBOX})>")
_LONGEST_SUBJECT = 250
_AFTER_A_REFUSED_LOGIN = 600
"""Seconds. Trying a wrong password more often would lock the account."""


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


@asynccontextmanager
async def connected(email: Email, home: Path) -> AsyncIterator[aiosmtplib.SMTP]:
    """A connection that has logged in."""
    server = f"the mail server {email.host}:{email.server_port}"
    try:
        async with aiosmtplib.SMTP(
            hostname=email.host,
            port=email.server_port,
            local_hostname=socket.gethostname(),
            username=email.user,
            password=email.password.get_secret_value() if email.password else None,
            use_tls=email.security == "tls",
            start_tls=email.security == "starttls",
            cert_bundle=str(home / email.ca_file) if email.ca_file else None,
            timeout=email.timeout.total_seconds(),
        ) as client:
            yield client
    except aiosmtplib.SMTPAuthenticationError as error:
        message = f"{server} refused the login of {email.user} ({error.code})"
        raise DeliveryError(message, wait=_AFTER_A_REFUSED_LOGIN if error.code >= 500 else 0) from None
    except aiosmtplib.SMTPResponseException as error:
        final = isinstance(error, aiosmtplib.SMTPDataError) and error.code >= 500
        raise DeliveryError(f"{server} answered {error.code} {_one_line(error.message)}", final=final) from None
    except TimeoutError:
        raise DeliveryError(f"{server} did not answer in time") from None
    except (aiosmtplib.SMTPException, OSError, ValueError) as error:
        raise DeliveryError(f"{server} {_cause(error)}") from None


def _cause(error: BaseException) -> str:
    cause = error.__cause__ or error
    if "STARTTLS" in str(error):
        return "does not offer STARTTLS; set security to tls or, on a trusted network, to none"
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
    refused: Mapping[str, aiosmtplib.SMTPResponse | aiosmtplib.SMTPRecipientRefused]
    async with connected(email, home) as client:
        try:
            refused, _ = await client.send_message(message, sender=sender.addr_spec, recipients=envelope)
        except aiosmtplib.SMTPRecipientsRefused as error:
            refused = {refusal.recipient: refusal for refusal in error.recipients}
    if refused:
        replies = "; ".join(f"{name} ({reply.code} {_one_line(reply.message)})" for name, reply in refused.items())
        # 530 asks for a login or for TLS, which a change to differ.yaml can give.
        final = all(reply.code >= 500 and reply.code != 530 for reply in refused.values())
        raise DeliveryError(f"the mail server refused {replies}", final=final, remaining=list(refused))
