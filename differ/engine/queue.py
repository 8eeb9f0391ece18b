"""The one way in which a run reaches a service: a DBOS workflow under the run's ID, which one server receives.

A run that arrives twice does no harm, since it is claimed once in the table of runs.
"""

import asyncio
import contextvars
import logging
import secrets
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, get_args

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, error

from differ import logs
from differ.state import servers
from differ.state.database import State
from differ.state.errors import OutageError

Name = Literal["ticks", "jobs"]
NAMES: tuple[Name, ...] = get_args(Name)

AT_ONCE = 20
"""How many runs a server takes from one queue at a time."""

_APPLICATION = "differ"
_VERSION = "2"
"""The version of the workflow, not of Differ, so that old and new servers share the work during an upgrade."""
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_ABANDONED = timedelta(days=1)
"""No server will take a workflow that is this old, such as one that another version left."""


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (sa.exc.SQLAlchemyError, error.DBOSException, OSError) as failure:
        cause = str(getattr(failure, "orig", failure)).strip().partition("\n")[0]
        raise OutageError(f"the queue in the state database is not available: {cause}") from None


class Queue:
    """DBOS is a singleton, so a process has one of these."""

    def __init__(self, state: State, server: str, receive: Callable[[str, Name], Coroutine[Any, Any, None]]) -> None:
        self._state = state
        self._server = server
        self._open = False
        self._receive = receive
        self._receiving = dict.fromkeys(NAMES, 0)
        loop = asyncio.get_running_loop()

        @DBOS.workflow(name="run")
        def run(run_id: str, queue: Name) -> None:
            # In a context of its own, or DBOS would take what the run does for steps of this workflow.
            with suppress(CancelledError):
                contextvars.Context().run(asyncio.run_coroutine_threadsafe, self._take(run_id, queue), loop).result()

    async def _take(self, run_id: str, queue: Name) -> None:
        """Receive a run. In a burst, ask for more once half the places are free, since each poll has a cost."""
        self._receiving[queue] += 1
        try:
            await self._receive(run_id, queue)
        finally:
            self._receiving[queue] -= 1
        if self._receiving[queue] in (AT_ONCE // 2, 0):
            # DBOS needs a moment to free this workflow's place.
            asyncio.get_running_loop().call_later(0.01, self.wake, queue)

    async def start(self) -> None:
        with _plain_errors():
            await asyncio.to_thread(self._launch)
        self._open = True

    def _launch(self) -> None:
        # Its warnings repeat, with SQL, what the service says plainly about an outage.
        logger = logging.getLogger("dbos")
        logger.handlers, logger.propagate = [logs.LibraryHandler(logging.DEBUG)], False
        # After each failure DBOS sleeps twice as long, up to a minute. On an engine that waits, it fails only once.
        self._engine, patient = self._state.queue_engines()
        serializer = DBOSPortableJSONSerializer()
        DBOS.destroy()
        DBOS(
            config={
                "name": _APPLICATION,
                "application_version": _VERSION,
                "executor_id": self._server,
                "system_database_url": f"{patient.dialect.name}:///{_APPLICATION}",
                "system_database_engine": patient,
                "serializer": serializer,
                "use_listen_notify": False,
                "notification_listener_polling_interval_sec": 5,
                "log_level": "WARNING",
            }
        )
        DBOS.listen_queues(NAMES)
        DBOS.launch()
        self._client = DBOSClient(
            system_database_engine=self._engine,
            serializer=serializer,
            application_name=_APPLICATION,
            retry_connection_errors=False,
        )
        for name in NAMES:
            self._client.register_queue(name, worker_concurrency=AT_ONCE)

    def put(self, db: sa.Connection, queues: Mapping[str, Name]) -> None:
        """Enqueue runs by ID, as part of a transaction of the state. On SQLite, they commit just before it."""
        with _plain_errors(), self._engine.begin() if self._state.path else nullcontext(db) as into:
            for run_id, name in queues.items():
                options = EnqueueOptions(workflow_name="run", workflow_id=run_id, queue_name=name, app_version=_VERSION)
                options["workflow_id_reuse_policy"] = "reject"
                try:
                    self._client.enqueue_in_transaction(into, options, run_id, name)
                except error.DBOSWorkflowIDInUseError:
                    # It has been put back since its first workflow, as after a crash, and a workflow runs only once.
                    options["workflow_id"] = f"{run_id}-{secrets.token_hex(4)}"
                    self._client.enqueue_in_transaction(into, options, run_id, name)

    def wake(self, *names: Name) -> None:
        """Take runs from these queues now. Otherwise each server looks once a second."""
        for name in names if self._open else ():
            DBOS.wake_queue(name)

    async def recover(self) -> None:
        """Enqueue again the workflows that servers had taken, and not finished, when they died or left."""
        with _plain_errors():
            taken = await asyncio.to_thread(self._client.list_workflows, status="PENDING", load_input=False)
            listed, _ = await self._state.read(servers.listed) if taken else ([], None)
            if gone := {each.executor_id or "" for each in taken} - {server.id for server in listed}:
                await asyncio.to_thread(DBOS.recover_workflows, list(gone))

    def prune(self, seconds: float) -> None:
        """Drop DBOS's records of the finished workflows that are so old, and of abandoned ones. It blocks."""
        with _plain_errors():
            for statuses, age in ((_ENDED, timedelta(seconds=seconds)), (None, _ABANDONED)):
                before = (datetime.now(UTC) - age).isoformat()
                while old := self._client.list_workflows(status=statuses, end_time=before, limit=100):
                    self._client.delete_workflows([each.workflow_id for each in old])

    def close(self) -> None:
        """Stop taking runs. DBOS needs seconds to join its sleeping threads, and nothing depends on that."""
        self._open = False
        threading.Thread(target=DBOS.destroy, daemon=True).start()
