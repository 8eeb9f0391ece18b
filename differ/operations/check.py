"""The self-test."""

from collections.abc import Sequence
from contextlib import suppress

from differ.engine.runtime import Runtime
from differ.jobs.inspection import Inspection, inspect
from differ.state.errors import StateError


async def check(runtime: Runtime, *, mail_to: Sequence[str] = ()) -> Inspection:
    """Try out the site as this process has read it. A test mail goes only to those named."""
    if runtime.state.path is None or runtime.state.path.exists():
        with suppress(StateError):  # The inspection reports it.
            await runtime.catalog()
    return await inspect(runtime.resources(), mail_to)
