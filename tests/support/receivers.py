"""A mail server and a web server on loopback, which keep what they are sent."""

import json
import threading
from base64 import b64decode
from dataclasses import dataclass
from email import message_from_bytes, policy
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.servers import free_port


class MailServer:
    """Can be stopped and started on the same port. Each message gains `recipients`, from its envelope."""

    def __init__(self, *, login=None, token=None, **options):
        self.port = free_port()
        self.messages = []
        self.refused = {}
        """The reply to give for an address."""
        self.refusal_of_senders = None
        self.token = token
        """The mailbox and the token that a login with OAuth 2 has to give."""
        self._login = login
        if token:
            self.auth_XOAUTH2 = self._check_token
        self._options = options | ({"authenticator": self._authenticate} if login else {})
        self._controller = None

    @property
    def settings(self):
        """The `email` of a differ.yaml that sends here."""
        return {"host": "127.0.0.1", "port": self.port, "from": "differ@example.edu", "security": "none"}

    @property
    def subjects(self):
        return [message["Subject"] for message in self.messages]

    def _authenticate(self, _server, _session, _envelope, _mechanism, given):
        if (given.login.decode(), given.password.decode()) == self._login:
            return AuthResult(success=True)
        return AuthResult(success=False, handled=False, message=f"535 wrong password {given.password.decode()}")

    async def _check_token(self, _server, arguments):
        expected = "user={}\1auth=Bearer {}\1\1".format(*self.token)
        return AuthResult(success=b64decode(arguments[1]).decode() == expected, handled=False)

    async def handle_MAIL(self, _server, _session, envelope, address, _options):
        envelope.mail_from = None if self.refusal_of_senders else address
        return self.refusal_of_senders or "250 OK"

    async def handle_RCPT(self, _server, session, envelope, address, _options):
        if (self._login or self.token) and not session.authenticated:
            return "530 log in first"
        if address in self.refused:
            return self.refused[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        message.recipients = envelope.rcpt_tos
        self.messages.append(message)
        return "250 OK"

    def start(self):
        self._controller = Controller(
            self, hostname="127.0.0.1", port=self.port, ready_timeout=60, server_hostname="localhost", **self._options
        )
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class WebServer:
    """Answers each request with `answer(request)`: a status and a body, and perhaps headers."""

    def __init__(self):
        self.requests = []
        self.answer = lambda request: (200, "{}")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.receiver = self
        self._server.handle_error = lambda *_: None  # tests kill clients in mid-request
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        length = int(self.headers["Content-Length"] or 0)
        request = Request(self.command, self.path, self.headers, self.rfile.read(length))
        if len(request.body) < length or (self.command == "POST" and "Content-Length" not in self.headers):
            self.close_connection = True  # The sender died in mid-request, and nothing was delivered.
            return
        self.server.receiver.requests.append(request)
        status, text, *headers = self.server.receiver.answer(request)
        body = text.encode()
        self.send_response(status)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass
