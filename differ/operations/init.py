"""Starts a site from a template."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from differ.operations.errors import UsageError
from differ.templates import sample_sis, sites


def init(folder: Path, template: str = "example") -> list[str]:
    """Add a template's files and trial databases to a folder, and list those added. Nothing is ever overwritten."""
    files = sites.files(template)
    databases: dict[str, Callable[[Path], None]] = {
        "data/scheduling.db": partial(sites.create_target, schema=files["schema/sqlite.sql"])
    }
    if template == "example":
        databases["data/sis.db"] = sample_sis.create
    try:
        _refuse_clashes(folder, files)
        for private in ("data", "logs"):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / private).mkdir(mode=0o700, exist_ok=True)
        added = [name for name in (*files, *databases) if not _taken(folder / name)]
        for name in added:
            path = folder / name
            path.parent.mkdir(exist_ok=True)
            # differ.yaml is where people type passwords.
            path.touch(0o600 if name in databases or name == "configs/differ.yaml" else 0o666, exist_ok=False)
            if name in databases:
                databases[name](path)
            else:
                path.write_bytes(files[name])
    except OSError as error:
        raise UsageError(f"cannot make a site in {folder}: {error.strerror}: {error.filename}") from None
    return added


def _taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _refuse_clashes(folder: Path, files: dict[str, bytes]) -> None:
    """Half of one template beside half of another would be no site at all."""
    present = [name for name in files if name != ".gitignore" and _taken(folder / name)]
    if clashes := [name for name in present if (folder / name).read_bytes() != files[name]]:
        raise UsageError(f"{folder} already has its own {', '.join(clashes)}; nothing was written. Use a new folder")
