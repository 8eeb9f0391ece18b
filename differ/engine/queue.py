"""Delivery through DBOS: any server may enqueue a lane of runs, and one server receives it.

The table of runs stays the only truth. A lane that arrives twice does no harm, since a run is claimed once, and one
that never arrives is sent again.
"""

import asyncio
import contextvars
import logging
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, error

from differ import logs
from differ.state.database import State, postgresql_engine, sqlite_engine
from differ.state.errors import OutageError

Receiver = Callable[[Sequence[str]], Coroutine[Any, Any, None]]

_NAME = "differ"
_VERSION = "1"
"""That of a lane's form, not Differ's, so that servers of different versions share the work during an upgrade."""
_PRUNED_AT_ONCE = 500
_ABANDONED = timedelta(days=7)


def _engine(state: State) -> sa.Engine:
    if state.path is None:
        return postgresql_engine(state.url)
    # A file of its own, so that its writes never wait for ours. Nothing is lost if it is deleted.
    engine = sqlite_engine(state.path.with_name(f"{state.path.name}.queue"))
    with engine.connect() as db:
        db.exec_driver_sql("pragma journal_mode = wal")
    return engine


class Queue:
    """DBOS is a singleton, so a process has one of these."""

    def __init__(self, state: State, server: str, receive: Receiver) -> None:
        self._state = state
        self._server = server
        # DBOS waits out an outage inside its calls, so they get threads that nothing else needs.
        self._threads = ThreadPoolExecutor(2, "queue")
        self._upkeep = ThreadPoolExecutor(1, "queue-upkeep")
        loop = asyncio.get_running_loop()

        @DBOS.workflow(name="deliver")
        def deliver(run_ids: list[str]) -> None:
            # In a context of their own, or DBOS would take what the runs do for steps of this workflow.
            with suppress(CancelledError):
                contextvars.Context().run(asyncio.run_coroutine_threadsafe, receive(run_ids), loop).result()

        self._deliver = deliver

    async def start(self) -> None:
        await self._call(self._threads, self._launch)

    def _launch(self) -> None:
        # Its warnings repeat, with SQL, what the service says plainly about an outage.
        logger = logging.getLogger("dbos")
        logger.handlers, logger.propagate = [logs.LibraryHandler(logging.DEBUG)], False
        engine = _engine(self._state)
        DBOS.destroy()
        DBOS(
            config={
                "name": _NAME,
                "application_version": _VERSION,
                "executor_id": self._server,
                "system_database_url": f"{engine.dialect.name}:///{_NAME}",
                "system_database_engine": engine,
                "serializer": DBOSPortableJSONSerializer(),
                "use_listen_notify": False,
                "notification_listener_polling_interval_sec": 5,
                "log_level": "WARNING",
            }
        )
        DBOS.launch()
        self._queue = DBOS.register_queue(_NAME, polling_interval_sec=2)

    async def send(self, run_ids: Sequence[str]) -> None:
        await self._call(self._threads, lambda: self._send(list(run_ids)))

    def _send(self, run_ids: list[str]) -> None:
        self._queue.enqueue(self._deliver, run_ids)
        DBOS.wake_queue(_NAME)

    def recover(self, servers: Sequence[str]) -> None:
        """Deliver again the lanes that dead servers had received. If this fails, they are only sent later."""
        self._upkeep.submit(DBOS.recover_workflows, list(servers))

    async def close(self) -> None:
        """Stop receiving. DBOS takes seconds to join its sleeping threads, and nothing depends on that."""
        await asyncio.sleep(0.05)
        threading.Thread(target=DBOS.destroy, daemon=True).start()

    @staticmethod
    async def _call(threads: ThreadPoolExecutor, work: Callable[[], object]) -> None:
        try:
            await asyncio.get_running_loop().run_in_executor(threads, work)
        except (sa.exc.SQLAlchemyError, error.DBOSException, OSError) as failure:
            cause = str(getattr(failure, "orig", failure)).strip().partition("\n")[0]
            raise OutageError(f"the queue in the state database is not available: {cause}") from None


def prune(state: State, before: datetime) -> None:
    """Drop DBOS's records of the lanes that were sent before a time. It blocks, and needs no running queue."""
    engine = _engine(state)
    try:
        if not sa.inspect(engine).has_table("workflow_status", None if state.path else "dbos"):
            return
        client = DBOSClient(
            system_database_url=f"{engine.dialect.name}:///{_NAME}",
            system_database_engine=engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=_NAME,
            retry_connection_errors=False,
        )
        ended = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
        # A lane whose server was shut down under it never ends.
        for statuses, sent in ((ended, before), (None, before - _ABANDONED)):
            while old := client.list_workflows(
                status=statuses, end_time=sent.isoformat(), limit=_PRUNED_AT_ONCE, load_input=False, load_output=False
            ):
                client.delete_workflows([each.workflow_id for each in old])
        client.destroy()
    finally:
        engine.dispose()
