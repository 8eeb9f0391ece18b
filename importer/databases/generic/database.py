"""Makes a source that has a blocking driver into a target as well."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar

from importer.databases.dbapi.database import DbApiDatabase
from importer.databases.pool import Pool
from importer.databases.target import Target
from importer.databases.url import Url

if TYPE_CHECKING:
    from importer.databases.generic.link import TargetLink
    from importer.databases.transaction import TargetTransaction


class GenericTarget(DbApiDatabase, Target):
    """Imports have connections of their own, so that the settings for writing reach no user's query."""

    backend: ClassVar[str]
    """The engine's `Backend`, as module:class. It brings SQLAlchemy and Polars, which a source does without."""
    default_port: ClassVar[int]

    def __init__(self, name: str, url: Url, base: Path) -> None:
        super().__init__(name, url, base)
        self._targets = Pool(self._connect_target, lambda link: link.close())

    async def _connect_target(self) -> "TargetLink":
        from importer.databases.generic.link import TargetLink

        return await TargetLink(self.name, await self._connect(), resolve_name(self.backend)).open()

    def address(self, table: str) -> str:
        url, options = self.url, self.url.options
        server = f"{url.host or options.get('unix_socket', 'localhost')}:{url.port or self.default_port}"
        server = options.get("known_as") or server
        name = table.translate(str.maketrans("", "", '"`[]')).lower().removeprefix(f"{self.default_schema.lower()}.")
        place = "/".join(dict.fromkeys(filter(None, [url.path or options.get("sid"), self.default_schema])))
        return f"{self.connection_type.extra}://{server}/{place}#{name}"

    @property
    def default_schema(self) -> str:
        """Where a table is when its name does not say."""
        return self.url.path

    @asynccontextmanager
    async def transaction(self, lock: Sequence[str]) -> AsyncIterator["TargetTransaction"]:
        from importer.databases.generic.transaction import GenericTransaction

        async with self._targets.lend(lambda link: link.begin()) as link:
            for name in sorted({link.backend.lock_name(table) for table in lock}):
                pause = 0.005
                while not await link.try_lock(name):
                    await asyncio.sleep(pause := min(pause * 1.5, 0.25))
            async with link.kept_alive():
                yield GenericTransaction(link)
            await link.end()

    async def close(self) -> None:
        await super().close()
        await self._targets.close()
