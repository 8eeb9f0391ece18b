"""Plants secrets, makes everything fail, and looks for them wherever Differ writes."""

import socket
from base64 import b64encode

from tests.support.jobs import workflow
from tests.support.receivers import MailServer
from tests.support.servers import free_port
from tests.support.site import wait_until

MARK = "Zq9planted"


def test_no_failure_shows_a_secret(site, postgres, new_database, smtp, web, handlers):
    password, dead = f"{MARK}@/#pw", free_port()
    web.answer = lambda request: (500, f"{request.path} {request.headers}") if "fail" in request.path else (200, "")
    site.env |= {"PLANTED": password, "TOKEN": f"{MARK}-token"}
    silent = socket.create_server(("127.0.0.1", 0))
    credentials = {"user": "me", "password": "${PLANTED}", "headers": {"Authorization": "Bearer ${TOKEN}"}}
    endpoints = {
        "refusing": {"url": f"{web.url}/fail/{MARK}-typed", **credentials},
        "dead": {"url": f"http://me:{MARK}-typed@127.0.0.1:{dead}/${{TOKEN}}"},
        "silent": {"url": f"http://127.0.0.1:{silent.getsockname()[1]}/${{TOKEN}}", "timeout": "200ms"},
        "not_tls": {"url": f"{web.url.replace('http', 'https')}/{MARK}-typed", "timeout": "1s"},
        "bad_header": {"url": web.url + "/fail", "headers": {"Bad Name": f"{MARK}-typed"}},
    }
    good = new_database("postgresql")
    good.run("create table t (id int primary key)")
    connections = {
        "good": good.url,
        "refusing": f"postgresql://nobody:${{PLANTED}}@127.0.0.1:{postgres.port}/postgres",
        "dead": f"postgresql://nobody:{MARK}-typed-pw@127.0.0.1:{dead}/postgres",
        "mysql": f"mysql://nobody:${{PLANTED}}@127.0.0.1:{dead}/sis",
    }
    webhooks = [*endpoints, f"{web.url}/ok", f"{web.url}/fail/{MARK}-in-a-job"]
    site.configure(connections=connections, endpoints=endpoints, vars={"key": "${PLANTED}"})
    site.configure(notify={"to": "ops@example.edu"})
    jobs = {"selftest": {"type": "selftest", "notify": {"webhook": webhooks}}}
    for name in ("refusing", "dead", "mysql"):
        jobs[f"sql-{name}"] = {"type": "sql", "connection": name, "sql": "select 1"}
        jobs[f"export-{name}"] = {"type": "export", "connection": name, "table": "t", "file": "t.csv"}
        sync = {"source": name, "target": "good", "table": "t", "key": "id", "query": "select 1 as id"}
        site.write(f"configs/from-{name}.yaml", {"import": sync})
        jobs[f"batch-{name}"] = {"type": "batch", "config": f"from-{name}"}
    for name in endpoints:
        workflow(site, {"http": {"endpoint": name}}, name=name)
        jobs[f"http-{name}"] = {"type": "workflow", "workflow": name}
    echoing = {"connection": "good", "parameters": {"key": "${key}"}}
    workflow(site, {"sql": "select (:key)::text::int"}, connection="good")
    jobs |= {
        "sql-error": {"type": "sql", "sql": "select (:key)::text::int", **echoing},
        "sql-result": {"type": "sql", "sql": "select :key", **echoing},
        "query-key": {"type": "query", "query": "select :key as id", "workflow": "flow", **echoing},
        "handler-error": {"type": "service", "handler": "refuse", "parameters": {"reason": "${key}"}},
        "handler-type": {"type": "service", "handler": "add", "parameters": {"day": "x" * 47 + "${key}"}},
        "handler-result": {"type": "service", "handler": "echo", "parameters": {"text": "${key}"}},
    }
    site.define(first={"type": "cleanup"}, **{name: job | {"after": "first"} for name, job in jobs.items()})
    with silent:
        service = site.serve()
        site.call("submit", "first")
        ended = {name: site.wait_for_runs(name)[0] for name in jobs}
        failed = {name for name, line in ended.items() if line["status"] != "success"}
        assert failed == set(jobs) - {"sql-result", "handler-result"}
        wait_until(lambda: len(smtp.messages) >= len(failed) and len(site.log(event="webhook.delayed")) >= 6)
        assert service.stop() == 0
    shown = [service.console, *(str(message) + message.get_content() for message in smtp.messages)]
    shown += [request.body.decode() for request in web.requests]
    with MailServer(login=("differ", "other"), auth_require_tls=False) as locked:
        site.configure(email=locked.settings | {"user": "differ", "password": "${PLANTED}"})
        for command in (["check"], ["outbox", "list"], ["history", "--json"], ["show", ended["query-key"]["run"]]):
            done = site.call(*command, status=None)
            shown += [done.stdout, done.stderr]
    written = [path for folder in ("logs", "data") for path in (site.folder / folder).rglob("*") if path.is_file()]
    shown += [path.read_bytes().decode("latin-1") for path in written]
    assert "refused the login" in "".join(shown)
    for secret in (MARK, b64encode(f"me:{password}".encode()).decode()):
        assert [text[max(text.find(secret) - 200, 0) :][:260] for text in shown if secret in text] == []
