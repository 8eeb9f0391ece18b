"""A certificate for servers on loopback."""

import ssl
import subprocess

from tests.support.needs import installed
from tests.support.servers import program


def certify(folder):
    """Write key.pem and ca.pem, which is both the certificate and its authority. Returns a server's context."""
    with installed():
        openssl = program("openssl", "openssl")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out ca.pem"
    command = [openssl, *request.split(), "-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "ca.pem", folder / "key.pem")
    return context
