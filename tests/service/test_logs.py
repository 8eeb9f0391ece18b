import json
import multiprocessing
import subprocess

from differ import logs
from differ.config.loading import load_settings
from differ.logs.console import render
from differ.logs.files import LogFile
from tests.service.scenes import EVERY_SECOND, quick
from tests.support.servers import free_port
from tests.support.site import DIFFER


def _write_lines(path, writer):
    file = LogFile(path, max_size=2000, keep=10_000, tell=print)
    for number in range(1500):
        file.write(json.dumps({"writer": writer, "number": number}).encode() + b"\n")


def test_processes_that_write_and_rotate_at_once_lose_no_line(tmp_path):
    spawn = multiprocessing.get_context("fork")
    writers = [spawn.Process(target=_write_lines, args=(tmp_path / "a.jsonl", writer)) for writer in range(3)]
    for step in (spawn.Process.start, spawn.Process.join):
        for writer in writers:
            step(writer)
    lines = [json.loads(line) for file in tmp_path.iterdir() for line in file.read_text().splitlines()]
    assert sorted((line["writer"], line["number"]) for line in lines) == [(w, n) for w in range(3) for n in range(1500)]
    assert len(list(tmp_path.iterdir())) > 10


def test_only_the_newest_rotated_files_are_kept(tmp_path):
    file = LogFile(tmp_path / "a.jsonl", max_size=1, keep=2, tell=print)
    for number in range(5):
        file.write(b"%d\n" % number)
    file.close()
    assert [each.read_text() for each in sorted(tmp_path.iterdir())] == ["4\n", "2\n", "3\n"]


async def test_a_secret_is_taken_out_of_single_and_bulk_lines(site):
    secret = 'pa"ss\\wörd-9'
    site.configure(email={"host": "127.0.0.1", "from": "a@example.edu", "user": "a", "password": secret})
    logs.configure(site.folder, load_settings(site.folder))
    logs.channel("Importer").error("failed", nested={"list": [f"<{secret}>"]}, exc_info=ValueError(secret))
    await logs.write_many("Importer", "change", ({"key": f"{n}{secret * (n == 1500)}"} for n in range(2500)), job="j")
    first, *bulk = site.log("Importer")
    assert first["nested"] == {"list": ["<***>"]}
    assert first["exception"] == "ValueError: ***"
    assert [line["key"] for line in bulk] == [f"{n}{'***' * (n == 1500)}" for n in range(2500)]


def test_a_message_cannot_forge_a_console_line():
    line = {"timestamp": "2027-01-04T12:00:00+00:00", "level": "info", "event": "e", "message": "a\n\x1b[31mb"}
    assert render(line).endswith("e  a\\n\\x1b[31mb\n")


def test_files_are_private_and_hold_no_password_and_an_unread_console_stalls_nothing(site):
    secret = "s3cr3t-Winter"
    site.configure(connections={"db": f"postgresql://reader:{secret}@127.0.0.1:{free_port()}/sis"})
    noisy = {f"job-{number}-{'x' * 50}": quick(**EVERY_SECOND) for number in range(100)}
    site.define(
        down={"type": "sql", "connection": "db", "sql": "select 1", **EVERY_SECOND}, told=quick(secret), **noisy
    )
    assert site.json("run", "told")["result"] == "***"
    command = [DIFFER, "-C", site.folder, "serve"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, pipesize=4096, env=site.environment(), umask=0) as service:
        try:
            site.wait_for_runs("down", 2, status="failed")
        finally:
            service.terminate()
        assert service.wait(60) == 0
    for path in (*site.folder.glob("logs/*/*"), *site.folder.glob("data/state.db*")):
        assert secret.encode() not in path.read_bytes()
        assert path.stat().st_mode & 0o077 == 0
