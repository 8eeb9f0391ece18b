"""The OAuth 2 token for a mail server that takes no passwords."""

import asyncio
from pathlib import Path

from differ.config.settings import Email, MailLogin
from differ.notify.errors import AFTER_A_REFUSED_LOGIN, DeliveryError
from importer.databases.api.definition import Api, Auth
from importer.databases.api.sending import Sender
from importer.databases.api.tokens import Credentials
from importer.databases.api.transport import FAILURES, failure_in_words, new_client
from importer.databases.logins import RefusedLoginError
from importer.errors import ImporterError

_SERVICE = "the mail server's login service"
_credentials: dict[MailLogin, Credentials] = {}


async def token(email: Email, login: MailLogin, home: Path) -> str:
    """A token for the client's credentials. It is kept until it is about to expire."""
    seconds = email.timeout.total_seconds()
    if login not in _credentials:
        auth = Auth(**login.model_dump(exclude={"ca_file"}), credentials_in="body")
        api = Api.model_construct(url=login.token_url, auth=auth, tables={})
        _credentials[login] = Credentials(_SERVICE, api, Sender(1, seconds))
    credentials = _credentials[login]
    try:
        async with asyncio.timeout(seconds), new_client(login.ca_file and home / login.ca_file) as http:
            await credentials.renew_if_due(http)
    except TimeoutError:
        raise DeliveryError(f"{_SERVICE} did not give a token in time") from None
    except FAILURES as error:
        raise DeliveryError(f"{_SERVICE} {failure_in_words(error)}") from None
    except ImporterError as error:
        wait = AFTER_A_REFUSED_LOGIN if isinstance(error, RefusedLoginError) else 0
        raise DeliveryError(str(error), wait=wait) from None
    return credentials.headers["Authorization"].removeprefix("Bearer ")


def forget(login: MailLogin) -> None:
    """Have the next call fetch a new token, since the mail server has refused this one."""
    _credentials.pop(login, None)
