"""Input past a limit is refused by a process that has little memory and time to do it in."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

LOAD = """
import sys, pathlib
from differ.config.loading import load_site
from tests.config.kinds import TYPES
print(load_site(pathlib.Path(sys.argv[1]), TYPES).problems[0])
"""
JOB = "jobs:\n  a:\n    type: plain\n    parameters:\n      p: "


def doubling(first, template):
    return "\n".join(
        [f"x-0: &a0 {first}", *(f"x-{n + 1}: &a{n + 1} {template.replace('@', f'*a{n}')}" for n in range(90))]
    )


def entities():
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return f'<!DOCTYPE jobs [<!ENTITY e0 "ha">{laughs}]><jobs>&e12;</jobs>'


CASES = {
    "size": ("a.yaml", lambda: "#" * 6_000_000, "the limit is 5 MB"),
    "nesting": ("a.yaml", lambda: JOB + "[" * 2_000_000, "the limit is 64 levels"),
    "nesting by aliases": ("a.yaml", lambda: f"{doubling('x', '[@]')}\n{JOB}*a90", "the limit is 64 levels"),
    "aliases": ("a.yaml", lambda: doubling("x", "[@, @]"), "the limit is 500,000 values"),
    "merges": ("a.yaml", lambda: doubling("{a: b}", "{<<: [@, @]}"), "the limit is 500,000 values"),
    "aliased text": ("a.yaml", lambda: f"x-a: &a {'x' * 10**6}\n{JOB}[{'*a,' * 5000}]", "20 MB of text"),
    "variables": ("a.yaml", lambda: JOB + "${big}" * 100_000, "the limit is 20 MB"),
    "variables in a list": ("a.yaml", lambda: JOB + "[" + "'${big}'," * 5000 + "]", "20 MB of text"),
    "an alias of itself": ("a.yaml", lambda: JOB + "&a [*a]", "no complete anchor"),
    "list": ("a.yaml", lambda: JOB + "[" + "1," * 10_001 + "]", "the limit is 10,000 items"),
    "unknown keys": ("a.yaml", lambda: JOB + "".join(f"\n    key{n}: 1" for n in range(50_000)), "unknown key"),
    "long values": ("a.yaml", lambda: f"{JOB}\n    except: {{days: {'a ' * 10**6}, from: {'1 ' * 10**6}}}", "is not a"),
    "xml nesting": ("a.xml", lambda: "<a>" * 1_000_000, "the limit is 64 levels"),
    "xml list": ("a.xml", lambda: f"<jobs><a type='plain'>{'<after>b</after>' * 100_000}</a></jobs>", "10,000 items"),
    "xml entities": ("a.xml", entities, "entities are not read"),
    "xml outside file": (
        "a.xml",
        lambda: '<!DOCTYPE j [<!ENTITY e SYSTEM "jobs.yaml">]><j>&e;</j>',
        "entities are not",
    ),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


@pytest.mark.parametrize(("name", "content", "message"), CASES.values(), ids=CASES)
def test_refused(folder, name, content, message):
    settings = (folder.home / "configs/differ.yaml").read_text()
    folder.write("configs/differ.yaml", settings.replace("campus: MAIN", f"big: {'x' * 100_000}"))
    folder.write(f"schedules/{name}", content().encode())
    root = Path(__file__).parents[2]
    done = subprocess.run(
        [sys.executable, "-c", LOAD, folder.home], capture_output=True, text=True, cwd=root, preexec_fn=cap
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(f"schedules/{name}")
    assert message in done.stdout
    assert len(done.stdout) < 1000


def test_a_large_site_is_within_them(folder):
    job = "{type: sync, config: sections, terms: '${live_terms}', schedules: {a: {every: 1m}, b: {cron: 0 6 * * *}}}"
    folder.write("schedules/jobs.yaml", "jobs:\n" + "".join(f"  job-{n}: {job}\n" for n in range(2000)))
    assert len(folder.good().jobs) == 2000
