"""A loopback relay to a test's own server, which can be slow, fall silent or hang up."""

import asyncio
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Proxy:
    """Relays to the server in a URL, adding `delay` seconds to each round trip. `url` is the same URL, through it."""

    def __init__(self, url, delay=0.0):
        self._upstream = urlsplit(url)
        self._delay = delay
        self._transports = set()
        self._ready = threading.Event()
        self.silent = False
        """While set, connections are accepted and nothing is passed on."""
        self.connections = self.round_trips = self.bytes = 0

    def cut(self):
        """Drop every open connection."""

        async def abort():
            while self._transports:
                self._transports.pop().abort()

        asyncio.run_coroutine_threadsafe(abort(), self._loop).result()

    async def _serve(self):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        login, at, _ = self._upstream.netloc.rpartition("@")
        self.url = self._upstream._replace(netloc=f"{login}{at}127.0.0.1:{server.sockets[0].getsockname()[1]}").geturl()
        self._ready.set()
        await self._stop.wait()
        server.close()

    async def _relay(self, from_client, to_client):
        self.connections += 1
        self._transports.add(to_client.transport)
        with suppress(OSError, asyncio.CancelledError):
            from_server, to_server = await asyncio.open_connection(self._upstream.hostname, self._upstream.port)
            self._transports.add(to_server.transport)
            last = [None]
            await asyncio.gather(
                self._pump(from_client, to_server, last, True), self._pump(from_server, to_client, last, False)
            )
        to_client.close()

    async def _pump(self, reader, writer, last, asking):
        on_the_way = asyncio.Queue(256)

        async def receive():
            with suppress(OSError):
                while data := await reader.read(1 << 18):
                    self.bytes += len(data)
                    self.round_trips += asking and last[0] is not True
                    last[0] = asking
                    if not self.silent:
                        await on_the_way.put((self._loop.time() + self._delay / 2, data))
            await on_the_way.put(None)

        receiving = asyncio.create_task(receive())
        try:
            while item := await on_the_way.get():
                await asyncio.sleep(item[0] - self._loop.time())
                writer.write(item[1])
                await writer.drain()
        finally:
            receiving.cancel()
            writer.close()

    def __enter__(self):
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)
        self._thread.start()
        self._ready.wait()
        return self

    def __exit__(self, *_):
        self.cut()
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
