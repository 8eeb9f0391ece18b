"""A throwaway MariaDB on loopback, for the tests and the benchmarks."""

import shutil
import subprocess
import time
import uuid
from contextlib import closing

import pymysql

from tests.support.servers import free_port, program, server_folder, unprivileged


class MariaDB:
    """A server whose user `root` needs no password."""

    def __init__(self, **settings):
        self.daemon = program("mariadbd", "mariadb-server")
        install = program("mariadb-install-db", "mariadb-server")
        self.folder = server_folder("mariadb")
        self.port = free_port()
        settings = {
            "datadir": self.folder / "data",
            "tmpdir": self.folder,
            "character_set_server": "utf8mb4",
            **settings,
        }
        self.arguments = ["--no-defaults", *(f"--{name}={value}" for name, value in settings.items())]
        command = [install, *self.arguments, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **unprivileged())

    def start(self):
        listen = ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.folder}/socket"]
        with (self.folder / "log").open("ab") as log:
            command = [self.daemon, *self.arguments, *listen]
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **unprivileged())
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                return self.connect().close()
            except pymysql.OperationalError:
                time.sleep(0.05)
        self.stop()
        raise RuntimeError(f"MariaDB did not start:\n{(self.folder / 'log').read_text()}")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def connect(self, database=None):
        """A connection that commits every statement."""
        return pymysql.connect(
            host="127.0.0.1", port=self.port, user="root", database=database, autocommit=True, ssl_disabled=True
        )

    def new_database(self):
        """The URL of a new, empty database."""
        name = f"db_{uuid.uuid4().hex[:12]}"
        with closing(self.connect()) as connection:
            connection.query(f"create database {name}")
        return f"mysql://root@127.0.0.1:{self.port}/{name}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)
