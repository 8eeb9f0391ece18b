"""What commands share: their common arguments, the open site, and turning errors into messages and exit statuses."""

import asyncio
import getpass
import inspect
import os
from collections.abc import Callable, Coroutine
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from differ import logs
from differ.cli.output import complain
from differ.config.errors import ConfigError
from differ.engine.runtime import Runtime
from differ.jobs.contract import JobError
from differ.operations.errors import ConflictError, UsageError
from differ.state.errors import SchemaError, StateError
from importer.errors import DefinitionError, ImporterError

FINE, FAILED, MISUSED, NEEDS_A_LOOK = range(4)

JobName = Annotated[str, typer.Argument(metavar="JOB", help="The job's name.", show_default=False)]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="The run's ID.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]

Command = Callable[..., Coroutine[Any, Any, int | None]]


def who() -> str:
    """The person at the command line."""
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"


async def _with_runtime(work: Command, folder: Path, arguments: dict[str, Any]) -> int | None:
    async with Runtime.open(folder) as runtime:
        return await work(runtime, **arguments)


def _exit_status(work: Coroutine[Any, Any, int | None]) -> int:
    try:
        return asyncio.run(work) or FINE
    except (ConfigError, UsageError, DefinitionError, SchemaError) as error:
        status, message = MISUSED, str(error)
    except (StateError, ImporterError, JobError, ConflictError) as error:
        status, message = FAILED, str(error)
    except (KeyboardInterrupt, asyncio.CancelledError):
        status, message = FAILED, "interrupted"
    finally:
        logs.flush()
    complain(f"error: {logs.redact(message)}")
    return status


def command(work: Command) -> Callable[..., None]:
    """Make a command of a coroutine that returns its exit status. A first parameter `runtime` gets the open site."""
    parameters = list(inspect.signature(work, eval_str=True).parameters.values())
    opens_site = bool(parameters) and parameters[0].name == "runtime"
    if opens_site:
        parameters[0] = parameters[0].replace(annotation=typer.Context)

    @wraps(work)
    def call(**arguments: Any) -> None:
        if opens_site:
            folder = arguments.pop("runtime").obj
            raise typer.Exit(_exit_status(_with_runtime(work, folder, arguments)))
        raise typer.Exit(_exit_status(work(**arguments)))

    # Typer reads both.
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call
