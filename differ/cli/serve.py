"""`differ serve`."""

import asyncio
import os
import signal

from differ import logs
from differ.cli.command import command
from differ.engine.runtime import Runtime


@command
async def serve(runtime: Runtime) -> None:
    """Run the service: fire the schedules, run what is queued, and reload the files as they change.

    SIGTERM or Ctrl-C lets running jobs finish for up to shutdown_deadline, cancels the rest, and exits with status 0.
    A second signal cancels them at once.
    """
    # Loading the service takes most of a second, in which there is nothing to drain.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    from differ.engine.service import Service
    from differ.web import serving

    logs.show_on_console(lambda line: line["level"] != "debug")
    service = Service(runtime, serving.serve)
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, service.stop)
    await service.run()
    await runtime.close()
    logs.flush()
    # An ordinary exit waits for every thread, and one may be stuck in a handler or on a database that is away.
    os._exit(0)
