"""An open site: its files as last read, its state, and its connections. A process has one."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from differ import jobs, logs
from differ.clock import Clock
from differ.config.loading import load_settings, load_site
from differ.config.settings import Settings
from differ.config.site import Site
from differ.engine.catalog import Catalog, Entry, Remembered
from differ.engine.outages import Outages
from differ.jobs.contract import Resources, Slot
from differ.state import signals
from differ.state.database import State
from importer.databases import connect
from importer.databases.contract import Database
from importer.databases.url import Url

_NOTHING_REMEMBERED = Remembered(-1, {}, {}, {}, {})


class Databases(Mapping[str, Database]):
    """The site's connections by name. Each is made when first asked for, so that a missing driver troubles no other."""

    def __init__(self, urls: Mapping[str, Url], base: Path) -> None:
        self.urls = urls
        self._base = base
        self._made: dict[str, Database] = {}

    def __getitem__(self, name: str) -> Database:
        if name not in self._made:
            self._made.setdefault(name, connect(self.urls[name], name=name, base=self._base))
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self.urls

    def __iter__(self) -> Iterator[str]:
        return iter(self.urls)

    def __len__(self) -> int:
        return len(self.urls)

    async def close(self) -> None:
        """Close the idle connections. Runs that have one in use keep it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                await asyncio.gather(*(each.close() for each in self._made.values()), return_exceptions=True)


class Runtime:
    def __init__(self, folder: Path, clock: Clock | None = None) -> None:
        """Reads differ.yaml alone. The jobs are read when they are first needed."""
        self.folder = folder.absolute()
        self.clock = clock or Clock()
        self.settings: Settings = load_settings(self.folder)
        self.state = State(self.settings.state, self.folder)
        self.databases = Databases(self.settings.connections, self.folder)
        self.outages = Outages(self.clock)
        self._catalog: Catalog | None = None
        self._loading = asyncio.Lock()
        self._slots: dict[str, Slot] = {}
        logs.configure(self.folder, self.settings)

    @classmethod
    @asynccontextmanager
    async def open(cls, folder: Path, clock: Clock | None = None) -> AsyncIterator["Runtime"]:
        runtime = cls(folder, clock)
        try:
            yield runtime
        finally:
            await runtime.close()

    async def close(self) -> None:
        await self.databases.close()
        self.state.close()

    @property
    def last_catalog(self) -> Catalog:
        """The catalog as it was last read. Before any reading, it holds the files' jobs alone."""
        if self._catalog is None:
            self._catalog = Catalog(self._read_site(_NOTHING_REMEMBERED), _NOTHING_REMEMBERED)
        return self._catalog

    @property
    def site(self) -> Site:
        return self.last_catalog.site

    async def catalog(self, signal: int | None = None) -> Catalog:
        """The catalog, with all that any process has done to the jobs. It is the same object while nothing changes."""
        if self._catalog is not None:
            signal = (await self.state.read(signals.read))["jobs"] if signal is None else signal
            if signal == self._catalog.remembered.signal:
                return self._catalog
        async with self._loading:
            old, new = self._catalog, await self.state.read(Remembered.read)
            if old and (old.remembered.stored, old.remembered.additions) == (new.stored, new.additions):
                return old if old.remembered.signal == new.signal else await self._adopt(old.site, new)
            return await self._adopt(await asyncio.to_thread(self._read_site, new), new)

    async def reload(self) -> None:
        """Read the files again. What is broken stays as it last was."""
        async with self._loading:
            remembered = self.last_catalog.remembered
            await self._adopt(await asyncio.to_thread(self._read_site, remembered), remembered)

    def _read_site(self, remembered: Remembered) -> Site:
        return load_site(
            self.folder,
            jobs.TYPES,
            stored=remembered.stored,
            additions=remembered.additions,
            built_in=jobs.BUILT_IN,
            previous=self._catalog.site if self._catalog else None,
        )

    async def _adopt(self, site: Site, remembered: Remembered) -> Catalog:
        old, before, databases = self._catalog, self.settings, self.databases
        self._catalog = catalog = Catalog(site, remembered, old)
        if site.settings is not before:
            self.settings = site.settings
            logs.configure(self.folder, site.settings)
        for name in list(self._slots):
            if not old or old.digests.get(name) != catalog.digests.get(name):
                del self._slots[name]
        if site.settings.connections != databases.urls:
            self.databases, self._slots = Databases(site.settings.connections, self.folder), {}
            await databases.close()
        return catalog

    def resources(self) -> Resources:
        return Resources(site=self.site, state=self.state, databases=self.databases, clock=self.clock)

    def slot(self, entry: Entry, resources: Resources) -> Slot:
        """The job's slot. A run that was claimed just before a reload gets one that no later run will see."""
        if entry.digest != self.last_catalog.digests.get(entry.name) or resources.databases is not self.databases:
            return Slot()
        return self._slots.setdefault(entry.name, Slot())
