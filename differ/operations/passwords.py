"""Hashing passwords, and the random secrets of sessions and tokens."""

import asyncio
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from differ.operations.errors import UsageError

SHORTEST, LONGEST = 8, 1000

# One hash at a time, on one core, however many people log in: the other cores belong to the jobs.
_HASHER = PasswordHasher(parallelism=1)
_THREAD = ThreadPoolExecutor(1, "passwords")


def _bytes(password: str) -> bytes:
    """A terminal and a browser may compose the same accented letter in different ways."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


async def hashed(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise UsageError(f"a password has from {SHORTEST} to {LONGEST:,} characters")
    return await asyncio.wrap_future(_THREAD.submit(_HASHER.hash, _bytes(password)))


async def matches(stored: str | None, password: str) -> bool:
    """With no stored hash it takes just as long, so that the time does not tell who has a login."""

    def verify() -> bool:
        if stored is None:
            _HASHER.hash(_bytes(password))
            return False
        with suppress(VerificationError):
            return _HASHER.verify(stored, _bytes(password))
        return False

    return await asyncio.wrap_future(_THREAD.submit(verify))


def digest(secret: str) -> str:
    """What is stored of a session's or a token's secret, which is too random to need a slow hash."""
    return sha256(_bytes(secret)).hexdigest()
