"""Keeps a service's jobs in step with its files, the state database and the other servers."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module

from differ import logs
from differ.engine import publishing
from differ.engine.catalog import Catalog
from differ.engine.runtime import Databases, Runtime
from differ.scheduling.firing import FiringLoop
from differ.state import servers, signals


@dataclass
class Definitions:
    runtime: Runtime
    server: str
    firing: FiringLoop
    outdated: set[str] = field(default_factory=set)
    """The jobs for which other servers have newer files."""
    _catalog: Catalog | None = None
    _digests: Mapping[str, str] | None = None
    _problems: list[str] = field(default_factory=list)
    _reloaded: int | None = None
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def reconsider(self) -> None:
        """Publish again at the next refresh, since the servers have changed."""
        self._catalog = None

    async def refresh(self) -> None:
        """Take in whatever has changed. When nothing has, it costs one small read."""
        async with self._lock:
            runtime = self.runtime
            counts = await runtime.state.read(signals.read)
            if self._reloaded not in (None, counts["reload"]):
                await runtime.reload()
                self.reconsider()
            catalog = await runtime.catalog(counts["jobs"])
            if catalog is not self._catalog:
                await self._adopt(catalog, counts["reload"])

    async def _adopt(self, catalog: Catalog, reloaded: int) -> None:
        runtime = self.runtime
        if catalog.digests != self._digests:
            await asyncio.to_thread(_load_ahead, catalog, runtime.databases)
        while True:
            now = runtime.clock.now()
            self.outdated = await runtime.state.write(publishing.publish, catalog, self._digests, self.server, now)
            self._log_changes(catalog)
            self._digests = catalog.digests
            if (latest := await runtime.catalog()) is catalog:
                break
            catalog = latest
        self.firing.update([catalog.plan(name) for name in catalog.entries if name not in self.outdated])
        problems = [logs.redact(str(problem)) for problem in catalog.site.problems] + [
            f"{name}: this server's files differ from the job's current definition, so it neither fires nor runs it"
            for name in sorted(self.outdated)
        ]
        if runtime.settings.state != runtime.state.url:
            problems.append(
                "`state` in differ.yaml has changed; this server keeps to the old one until it is restarted"
            )
        await runtime.state.write(servers.update, self.server, problems=problems, reloaded=reloaded)
        self._log_problems(problems)
        self._catalog, self._reloaded = catalog, reloaded

    def _log_changes(self, catalog: Catalog) -> None:
        if self._digests is None:
            return
        for name in sorted(self._digests.keys() | catalog.digests.keys()):
            was, now = self._digests.get(name), catalog.digests.get(name)
            if was != now:
                logs.channel("Service").info(
                    "job.changed" if was and now else "job.added" if now else "job.retired", job=name
                )

    def _log_problems(self, problems: list[str]) -> None:
        log = logs.channel("Service")
        for problem in problems:
            if problem not in self._problems:
                log.error("config.problem", message=problem)
        if self._problems and not problems:
            log.info("config.mended", message="the files have no problems now")
        self._problems = problems


def _load_ahead(catalog: Catalog, databases: Databases) -> None:
    """Import what runs will need, drivers included. Whatever fails here fails again in the run, which reports it."""
    for module in {module for entry in catalog.entries.values() for module in entry.job.imports}:
        with suppress(Exception):
            import_module(module)
    for name in databases:
        with suppress(Exception):
            databases[name]
