"""Servers that speak SQL Server's and Oracle's wire protocols, for the real drivers to talk to.

They prove a driver's path: the login, the order of statements, the errors and the decoding of values. Neither is the
engine that it imitates, so they prove little about its SQL.
"""

import json
import os
import socket
import subprocess
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

from pysqlbridge import catalog, logins, server
from pysqlbridge.tds import connection, token

from tests.support.servers import free_port
from tests.support.site import wait_until

PASSWORD = "stand-in-password"


class SqlServerStandIn:
    """pySQLbridge, with a self-signed certificate, serving these tables, each a list of dicts."""

    def __init__(self, folder, **tables):
        for name, rows in tables.items():
            (folder / f"{name}.json").write_text(json.dumps(rows, default=str))
        settings = folder / "bridge.json"
        served = [{"name": name, "json": f"{name}.json"} for name in tables]
        settings.write_text(json.dumps({"logins": [{"user": "reader", "password": PASSWORD}], "tables": served}))
        self.statements = []
        self._turn = threading.Lock()
        self._catalog = catalog.load(settings)
        self._server, _ = server.start_background(query_handler=self._answer, logins=logins.load(settings))

    def _answer(self, query):
        self.statements.append(query.sql)
        with self._turn:  # Its parser keeps state in a global, and each connection has a thread.
            return self._catalog.answer(query)

    def url(self, scheme="mssql", password=PASSWORD, trusted=True):
        port = self._server.address[1]
        options = f"TrustServerCertificate={'yes' if trusted else 'no'}"
        if scheme == "odbc":
            options += f"&driver={_microsoft_s_odbc_driver()}&Server=127.0.0.1,{port}"
        return f"{scheme}://reader:{password}@127.0.0.1:{port}/sis?{options}"

    @staticmethod
    def start_recovery(monkeypatch):
        """From now on, refuse the database `sis` with the two errors that SQL Server sends for one in recovery."""
        log_in = connection.Connection._answer_sql_login

        def refuse(self, responses):
            if self.login.database != "sis":
                return log_in(self, responses)
            closed = token.error(4060, 'Cannot open database "sis" requested by the login. The login failed.')
            self._send(responses, closed + token.error_response(18456, "Login failed for user 'reader'.", severity=14))
            self._state = connection.ConnectionState.FAILED
            return True

        monkeypatch.setattr(connection.Connection, "_answer_sql_login", refuse)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def _microsoft_s_odbc_driver():
    """The copy that comes with mssql-python."""
    libraries = Path(find_spec("mssql_python_odbc").submodule_search_locations[0]) / "libs"
    return next(libraries.glob("linux/debian_ubuntu/*/lib/libmsodbcsql*"))


class OracleStandIn:
    """seerdb's Mirror, in front of a PostgreSQL database."""

    def __init__(self, database):
        self.database = database
        self._port = free_port()
        database.run(
            "create table dual as select 'X' as dummy;"
            "create function sys_extract_utc(timestamptz) returns timestamp return $1 at time zone 'UTC';"
            # In Oracle, NULL joins to text as the empty string does.
            "create function joined(text, text) returns text return nullif(concat($1, $2), '');"
            "create operator || (leftarg = text, rightarg = text, function = joined)"
        )

    def url(self, password=PASSWORD):
        return f"oracle://reader:{password}@127.0.0.1:{self._port}/SIS?connect_timeout=60"

    def _listening(self):
        assert self._process.poll() is None, "the Mirror has stopped"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def __enter__(self):
        options = ["--port", str(self._port), "--encryption", "accepted", "--log-level", "CRITICAL"]
        self._process = subprocess.Popen(
            [sys.executable, "-m", "seerdb.server", *options, "postgres", self.database.url],
            env=os.environ | {"MIRROR_USERS": f"reader:{PASSWORD}"},
        )
        wait_until(self._listening, "the Mirror")
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
