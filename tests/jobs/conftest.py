import sys
from pathlib import Path

import pytest

from tests.support.jobs import smtp, web  # noqa: F401
from tests.support.site import site  # noqa: F401

HANDLERS = ("add", "add_later", "echo", "count_rooms", "refuse", "leave", "vanish", "sleep")


@pytest.fixture
def db(site, target):  # noqa: F811
    """The connection `db`, on each engine."""
    site.configure(connections={"db": target.url})
    return target


@pytest.fixture
def lite(site, new_database):  # noqa: F811
    """The connection `db`, for tests to which the engine makes no difference."""
    database = new_database("sqlite")
    site.configure(connections={"db": database.url})
    return database


@pytest.fixture
def pg(site, new_database):  # noqa: F811
    database = new_database("postgresql")
    site.configure(connections={"db": database.url})
    return database


@pytest.fixture
def handlers(tmp_path, monkeypatch):
    """Installs campus_handlers.py as a package would be, for this process and those that it starts."""
    folder = tmp_path / "installed"
    info = folder / "campus_handlers-1.0.dist-info"
    info.mkdir(parents=True)
    (folder / "campus_handlers.py").symlink_to(Path(__file__).with_name("campus_handlers.py"))
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: campus-handlers\nVersion: 1.0\n")
    lines = [f"{name} = campus_handlers:{name}" for name in HANDLERS]
    (info / "entry_points.txt").write_text("\n".join(["[differ.handlers]", *lines, "broken = no_such_module:f"]))
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    yield
    sys.modules.pop("campus_handlers", None)
