"""The dashboard behind nginx, with TLS and a prefix, set up with the manual's own lines."""

import re
import socket
import ssl
import subprocess
from contextlib import contextmanager

import yaml

from tests.config.examples import PAGES
from tests.support.needs import installed
from tests.support.servers import free_port, program
from tests.support.site import wait_until
from tests.support.tls import certify
from tests.web.dashboard import NAMES, PASSWORD, Person

MANUAL = PAGES["docs/dashboard.md"].partition("## Behind a proxy")[2]


def example(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


@contextmanager
def nginx(folder, port, location):
    with installed():
        command = [program("nginx", "nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    certify(folder)
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {paths}
            server {{ listen 127.0.0.1:{port} ssl; ssl_certificate ca.pem; ssl_certificate_key key.pem; {location} }}
        }}
    """)

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command) as process:
        try:
            wait_until(listens, "nginx to listen")
            yield
        finally:
            process.kill()


def test_a_person_and_a_script_can_do_their_work_through_nginx(new_dashboard, browser, tmp_path):
    port = free_port()
    settings = yaml.safe_load(example("yaml").replace("tools.example.edu", f"127.0.0.1:{port}"))["dashboard"]
    site, public = new_dashboard(dashboard=settings), settings["public_url"]
    site.add_users(["operator"]).up()
    with nginx(tmp_path, port, example("nginx").replace("http://127.0.0.1:8080", site.url)):
        context = browser.new_context(ignore_https_errors=True)
        page, answers = context.new_page(), []
        page.on("response", lambda response: answers.append((response.url, response.status)))
        page.goto(public)
        page.fill("[name=username]", NAMES["operator"])
        page.fill("[name=password]", PASSWORD)
        page.press("[name=password]", "Enter")
        page.wait_for_url(f"{public}/")
        page.goto(f"{public}/jobs/cleanup")
        page.get_by_role("button", name="Run now").click()
        page.wait_for_url(f"{public}/runs/*")
        site.wait_for_runs("cleanup", status="success")
        assert [each for each in answers if not each[0].startswith(public) or each[1] >= 400] == []
        assert {(cookie["secure"], cookie["path"].rstrip("/")) for cookie in context.cookies()} == {(True, "/differ")}
        context.close()

        with Person(base_url=public, verify=ssl.create_default_context(cafile=tmp_path / "ca.pem")) as script:
            token = {"Authorization": f"Bearer {site.tokens['operator']}"}
            assert script.get("/api/jobs", headers=token).json()[0]["name"] == "cleanup"
            assert script.get("/healthz").status_code == 200
            for path in ("/jobs/", "/api/jobs/"):
                assert script.get(path, headers=token).headers.get("Location", public).startswith((public, "/differ"))
