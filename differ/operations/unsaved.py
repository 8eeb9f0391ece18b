"""Keeping what somebody has typed into a form, until they come back to it."""

import secrets
from typing import Any

from differ.engine.runtime import Runtime
from differ.operations import passwords
from differ.operations.errors import UsageError
from differ.state import unsaved_forms
from differ.state.schema import to_json

_LARGEST = 200_000


async def keep(runtime: Runtime, browser: str, content: dict[str, Any]) -> str:
    """Store a form, and return the ID by which to recall it. `browser` is a secret that only its browser has."""
    if len(to_json(content)) > _LARGEST:
        raise UsageError("this form holds too much text")
    form_id = secrets.token_hex(6)
    await runtime.state.write(unsaved_forms.add, passwords.digest(f"{browser} {form_id}"), content, runtime.clock.now())
    return form_id


async def recall(runtime: Runtime, browser: str, form_id: str) -> dict[str, Any] | None:
    digest = passwords.digest(f"{browser} {form_id}")
    found: dict[str, Any] | None = await runtime.state.read(unsaved_forms.get, digest, runtime.clock.now())
    return found
