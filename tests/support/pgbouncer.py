"""A throwaway PgBouncer in transaction mode, on loopback."""

import shutil
import socket
import subprocess

from tests.support.servers import free_port, program, server_folder, unprivileged
from tests.support.site import wait_until


class PgBouncer:
    def __init__(self, postgres, passwords):
        """`passwords` holds each user that may log in."""
        self._program = program("pgbouncer", "pgbouncer")
        self._folder = server_folder("pgbouncer")
        self._upstream, self._port = postgres.port, free_port()
        (self._folder / "users").write_text("".join(f'"{user}" "{word}"\n' for user, word in passwords.items()))
        # Round robin hands each transaction another server connection, which shows up any state left in a session.
        (self._folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self._port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\nserver_round_robin = 1\n"
            "default_pool_size = 4\nmin_pool_size = 3\n"
        )

    def through(self, url):
        return url.replace(f":{self._upstream}/", f":{self._port}/")

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def __enter__(self):
        self._process = subprocess.Popen([self._program, "-q", "pgbouncer.ini"], cwd=self._folder, **unprivileged())
        wait_until(self._listens, "PgBouncer to listen")
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)
