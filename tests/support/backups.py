"""Each function backs up a database as its users would, and gives a function that restores the backup."""

import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

from tests.support.servers import program


def by_sqlite(target, file):
    def copy(there):
        with closing(target.connect()) as live, closing(sqlite3.connect(file)) as backup:
            live.backup(backup) if there else backup.backup(live)

    copy(True)
    return lambda: copy(False)


def by_moving_a_file(target, file):
    shutil.copy(live := target.url.removeprefix("sqlite:///"), file)
    return lambda: file.replace(live)


def by_pg_dump(target, file):
    dump, load = (program(name, "postgresql", "/usr/lib/postgresql/*/bin") for name in ("pg_dump", "pg_restore"))
    subprocess.run([dump, "-Fc", "-f", file, target.url], check=True)
    return lambda: subprocess.run([load, "--clean", "-d", target.url, file], check=True)


def by_mariadb_dump(target, _):
    port, _, name = target.url.rpartition(":")[2].partition("/")
    where = ["--no-defaults", "-h127.0.0.1", f"-P{port}", "-uroot", name]
    dumped = subprocess.run([program("mariadb-dump", "mariadb-server"), *where], check=True, capture_output=True).stdout
    later = time.time() + 1  # It notes in whole seconds when a table was made.

    def restore():
        time.sleep(max(later - time.time(), 0))
        subprocess.run([program("mariadb", "mariadb-server"), *where], input=dumped, check=True)

    return restore
