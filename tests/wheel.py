"""The wheel, and Differ as the Dockerfile installs it in a new environment. They need an index: run `make wheel`."""

import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest

from tests.support.image import Image
from tests.support.servers import free_port
from tests.support.site import Site

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source archive, so that this is checked too."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return Image(ROOT, tmp_path_factory.mktemp("image"))


@pytest.fixture
def site(image, monkeypatch):
    """The example site, made and driven by the installed command."""
    [command] = (image.python / "bin" / name for name in image.entrypoint)
    monkeypatch.chdir(image.workdir)
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "DIFFER_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("tests.support.site.DIFFER", command)
    subprocess.run([command, "init", "."], check=True)
    made = Site(image.workdir)
    yield made
    made.close()


def test_the_wheel_holds_every_file_of_both_packages(wheel):
    files = {
        path.relative_to(ROOT).as_posix()
        for package in ("differ", "importer")
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with ZipFile(wheel) as archive:
        assert files - set(archive.namelist()) == set()


def test_the_image_has_the_files_of_the_wheel(wheel, image):
    [packages] = image.python.glob("lib/*/site-packages")
    with ZipFile(wheel) as archive:
        for name in (name for name in archive.namelist() if ".dist-info/" not in name):
            assert (packages / name).read_bytes() == archive.read(name), name


def test_a_new_site_checks_imports_and_serves_its_dashboard(site, image):
    for file in (*ROOT.glob("configs/*"), *ROOT.glob("schedules/*")):
        assert (site.folder / file.relative_to(ROOT)).read_bytes() == file.read_bytes()
    site.call("check")
    assert site.json("run", "sections-batch")["counts"]["inserted"] > 0

    listen, settings = f"127.0.0.1:{free_port()}", site.folder / "configs/differ.yaml"
    settings.write_text(f'{settings.read_text()}\ndashboard: {{enabled: true, listen: "{listen}"}}\n')
    site.call("users", "add", "viewer", "--role", "viewer", "--generate")
    token = site.call("users", "token", "viewer").stdout.strip()
    service = site.start(*image.cmd).wait_for("dashboard.started")
    with httpx.Client(base_url=f"http://{listen}", timeout=60, trust_env=False) as client:
        assert "Log in" in client.get("/login").text
        assert "sections-batch" in client.get("/jobs", headers={"Authorization": f"Bearer {token}"}).text
        for file in (ROOT / "differ/web/static").iterdir():
            assert client.get(f"/static/{file.name}").content == file.read_bytes()
    assert service.stop() == 0
