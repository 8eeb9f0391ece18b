from pathlib import Path

import pytest

from differ.jobs.contract import JobError
from differ.operations.errors import UsageError
from tests.support.jobs import findings, problem, run
from tests.support.site import wait_until

pytestmark = pytest.mark.usefixtures("handlers")


def define(site, handler, **parameters):
    site.define(job={"type": "service", "handler": handler, "parameters": parameters})


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("handler", ["add", "add_later"])
def test_parameters_arrive_in_their_types_and_the_return_value_is_the_result(site, handler):
    define(site, handler, day="2027-01-31", terms=["202710"])
    assert run(site, "job", parameters={"days": "2"}).result == {"day": "2027-02-02", "terms": [202710]}


def test_an_async_handler_can_use_the_sites_connections(site, lite):
    lite.run("create table room (id int); insert into room values (1), (2)")
    define(site, "count_rooms")
    assert run(site, "job").result == 2


@pytest.mark.parametrize("name", ["os:system", "campus_handlers:add", "ad"])
def test_only_registered_handlers_run(site, name):
    define(site, name)
    assert f"no package registers a handler '{name}'" in problem(site)


@pytest.mark.parametrize(
    ("handler", "parameters", "message"),
    [
        ("add", {}, "the handler add needs the parameter day"),
        ("add", {"day": "2027-01-01", "dayz": 1}, "has no parameter 'dayz'; did you mean"),
        ("add", {"day": "2027-01-01", "days": "many"}, "'many' does not suit the parameter days"),
        ("broken", {}, "cannot be loaded: ModuleNotFoundError"),
    ],
)
def test_check_finds_what_would_fail_the_call(site, handler, parameters, message):
    define(site, handler, **parameters)
    assert message in findings(site, "error")[0]
    assert message in run(site, "job", "failed").message


def test_a_request_with_an_unsuitable_parameter_is_refused(site):
    define(site, "add", day="2027-01-01")
    with pytest.raises((UsageError, JobError), match="does not suit the parameter days"):
        run(site, "job", parameters={"days": "many"})


@pytest.mark.parametrize(
    ("handler", "parameters", "message"),
    [
        ("refuse", {"reason": "closed"}, "the handler refuse raised PermissionError: closed"),
        ("leave", {}, "the handler leave raised SystemExit: 3"),
        ("vanish", {}, "the process of the handler vanish ended with status 7"),
    ],
)
def test_a_handler_can_fail_only_its_own_run(site, handler, parameters, message):
    define(site, handler, **parameters)
    assert run(site, "job", "failed").message == message


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_a_blocking_handler_ends_with_its_run(site, how):
    define(site, "sleep")
    process = site.start("run", "job")
    wait_until((site.folder / "sleeper.pid").exists)
    pid = (site.folder / "sleeper.pid").read_text()
    assert is_running(pid)
    if how == "stop":
        site.call("stop", "job")
        assert process.wait() == 1
        assert "stopped" in process.stdout
    else:
        process.kill()
    wait_until(lambda: not is_running(pid))
