# ruff: noqa: E501 - a table reads best with one case a line
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from differ.config.errors import ConfigError
from differ.config.loading import load_settings
from differ.config.variables import substitute_url

PASSWORDS = ["p@ss/w#rd%", "Winter%2027", "a:b?c=d&e@f", "%41", "a@b&c"]


@pytest.fixture
def settings(folder):
    def load(text, **environ):
        folder.write("configs/differ.yaml", text)
        return load_settings(folder.home, environ)

    return load


def test_defaults(settings):
    found = settings("")
    assert (str(found.timezone), found.state.path, found.keep_history) == ("UTC", "data/state.db", timedelta(weeks=4))
    assert (found.dashboard.enabled, found.dashboard.url, found.email) == (False, "http://127.0.0.1:8080", None)


def test_nested_settings(settings):
    found = settings("""
        dashboard: {enabled: yes, listen: "[::1]:80", public_url: "https://example.edu/differ/"}
        email: {host: smtp.example.edu, from: Differ <differ@example.edu>, security: TLS}
        fiscal_year: {start: October 1, periods: 4}
        logs: {max_size: 2 MB}
        """)
    assert (found.dashboard.listen, found.dashboard.prefix) == (("::1", 80), "/differ")
    assert (found.email.server_port, str(found.fiscal_year.start), found.logs.max_size) == (465, "10-01", 2 * 2**20)


@pytest.mark.parametrize("password", PASSWORDS)
@pytest.mark.parametrize("way", ["typed", "variable", "file", "whole URL"])
def test_a_password_needs_no_escaping(settings, folder, password, way):
    folder.write("secret", f"{password}\r\n")
    template = "postgresql://reader:{}@sis.example.edu:5433/banner?sslmode=require"
    written = {"typed": password, "variable": "${PW}", "file": "${file:secret}"}
    url = template.format(written[way]) if way in written else "${URL}"
    found = settings(f"connections:\n  sis: {url}", PW=password, URL=template.format(password))
    sis = found.connections["sis"]
    assert (sis.user, sis.password, sis.host, sis.port) == ("reader", password, "sis.example.edu", 5433)
    assert (sis.path, sis.options) == ("banner", {"sslmode": "require"})
    assert found.redact(f"<{password}>") == "<***>"
    assert password not in repr(found)


@given(st.text(min_size=1))
def test_any_substituted_secret_survives(secret):
    values = {"PW": secret, "HOST": "db:1521", "DIR": "a%41"}
    url = substitute_url("oracle://u:${PW}@${HOST}/${DIR}?wallet_password=${PW}&mode=thick", values.__getitem__)
    assert (url.password, url.host, url.port, url.path) == (secret, "db", 1521, "a%41")
    assert url.options == {"wallet_password": secret, "mode": "thick"}


def test_a_substituted_value_is_not_read_again(settings):
    found = settings("email:\n host: ${H:-localhost}\n from: a@b\n user: ${U}\n password: ${P}", U="null", P=" ${U} ")
    assert (found.email.host, found.email.user) == ("localhost", "null")
    assert found.email.password.get_secret_value() == " ${U} "


def test_a_list_from_the_environment(folder):
    folder.write("configs/differ.yaml", (folder.home / "configs/differ.yaml").read_text().replace("MAIN", "'${TERMS}'"))
    folder.write("schedules/jobs.yaml", "jobs: {seed: {type: sync, config: sections, terms: '${campus}'}}")
    assert folder.good(environ={"TERMS": "1, 2"}).jobs["seed"].job.terms == ("1", "2")


def test_every_secret_is_listed(settings, folder):
    folder.write("token", "from-file\n")
    found = settings(
        """
        vars: {a: "${API_TOKEN}", b: "${file:token}", c: "${CAMPUS}"}
        state: postgresql://u:of-state@h/d
        email: {host: h, from: a@b, user: u, password: of-mail}
        endpoints:
          chat: https://example.edu/T0/hook
          api: {url: "https://example.edu/api", headers: {Authorization: Bearer of-api, Accept: text/plain}}
        """,
        API_TOKEN="from-env",
        CAMPUS="MAIN",
    )
    text = "from-env from-file of-state of-mail https://example.edu/T0/hook of-api MAIN text/plain"
    assert found.redact(text) == "*** *** *** *** *** *** MAIN text/plain"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("connections:\n  a: mysql://u:${NONE}@h/d", "2: connections.a: the environment variable NONE is not set"),
        ("connections:\n  a: mysql://u:${file:none}@h/d", "2: connections.a: none: there is no such file"),
        ("connections:\n  a: postgress://u:hunter2@h/d", "2: connections.a: postgress:// is not a known engine; did you"),
        ("connections:\n  a: u:hunter2@h/d", "2: connections.a: this is not a connection URL"),
        ("connections:\n  a: mysql://u:hunter2: x@h/d", "2: this is not valid YAML"),
        ("connections:\n  a: mysql://u:hunter2 #x@h/d", "2: connections.a: this is not a connection URL"),
        ("connections:\n  a: {password: hunter2}", "2: connections.a: unknown key 'password'"),
        ("state: mysql://u:hunter2@h/d", "1: state: the state cannot be kept in mysql://"),
        ("timezone: ${PASSWORD}", "1: timezone: '***' is not a time zone"),
        ("email: {host: h, from: a@b, password:hunter2}", "1: email: unknown key 'password'; put a space"),
        ("email: {host: h, from: a@b, password: hunter2}", "1: email.password: a password needs a user"),
        ("endpoints: {a: hunter2}", "1: endpoints.a.url: this is not a web address"),
        ("dashboard: {listen: everywhere}", "1: dashboard.listen: 'everywhere' is not an address and a port"),
        ("conections: {}", "1: unknown key 'conections'; did you mean 'connections'?"),
        ("- a", "1: this takes keys and values, not a list"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_and_shows_no_password(settings, text, message):
    with pytest.raises(ConfigError) as caught:
        settings(text, PASSWORD="hunter2")
    assert str(caught.value).startswith(f"configs/differ.yaml:{message}")
    assert "hunter2" not in str(caught.value)


def test_an_api_is_written_as_keys(settings):
    found = settings(
        """
        timezone: Asia/Tokyo
        connections:
          sis:
            url: https://api.example.edu/v1
            auth: {type: Basic, user: reader, password: "${A}"}
            headers: {X-Api-Key: typed-key, Accept: application/json}
            timeout: 30s
            tables:
              sections: {path: /sections, paging: Offset, query: {criteria: {term: 007}}}
              rooms: {path: /rooms, paging: {offset: skip, limit: take}}
        """,
        A="p@ss ${word}",
    )
    api = found.connections["sis"].api
    assert (str(api.timezone), api.timeout.seconds, api.auth.secret) == ("Asia/Tokyo", 30, "p@ss ${word}")
    assert api.tables["sections"].query == ({"criteria": {"term": "007"}},)
    assert [(each.paging.type, each.paging.offset) for each in api.tables.values()] == [
        ("offset", "offset"),
        ("offset", "skip"),
    ]
    assert found.redact("p@ss ${word} typed-key application/json") == "*** *** application/json"
    assert "typed-key" not in repr(found) + repr(api)


API = "url: 'https://api.example.edu'"
TABLES = "tables: {a: {path: /a}}"


@pytest.mark.parametrize(
    ("connection", "message"),
    [
        ("https://api.example.edu", "connections.sis: an API takes keys: put this address under url"),
        (f"{{{API}}}", "connections.sis: tables is missing"),
        (f"{{url: 'https://u:hidden@api.example.edu', {TABLES}}}", "sis.url: this address holds a login"),
        (f"{{url: 'https://api.example.edu?key=hidden', {TABLES}}}", "sis.url: this address has parameters"),
        (f"{{{API}, {TABLES}, auth: {{type: basic, password: hidden}}}}", "sis.auth: basic needs a value for user"),
        (f"{{{API}, {TABLES}, auth: {{type: bearer, token: hidden, key: hidden}}}}", "has no use for key"),
        (f"{{{API}, {TABLES}, timeout: 0}}", "sis.timeout: this duration must be more than zero"),
        (f"{{{API}, {TABLES}, timezone: Mars/Olympus}}", "sis.timezone: .*Mars/Olympus"),
        (
            f"{{{API}, tables: {{a: {{path: 'https://other.example.edu/a'}}}}}}",
            "tables.a.path: this takes the part of the address",
        ),
        (
            f"{{{API}, tables: {{a: {{path: /a, paging: pages}}}}}}",
            "tables.a.paging: 'pages' is not one of the choices",
        ),
        (f"{{{API}, tables: {{a: {{path: /a, paging: {{next: n}}}}}}}}", "next belongs to paging with type: cursor"),
        (f"{{{API}, tables: {{a: {{path: /a, record: r}}}}}}", "unknown key 'record'; did you mean .?records"),
    ],
)
def test_a_mistake_in_an_api_is_placed(settings, connection, message):
    with pytest.raises(ConfigError, match=f"differ.yaml:2: .*{message}") as refusal:
        settings(f"connections:\n  sis: {connection}")
    assert "hidden" not in str(refusal.value)
