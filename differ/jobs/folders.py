"""Whether a folder can be written to, and which name is free in it. Neither writes anything."""

import os
import shutil
from itertools import count
from pathlib import Path

from importer.report import Finding

_NEARLY_FULL = 100 * 2**20


def folder_finding(subject: str, folder: Path) -> Finding:
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        return Finding("error", subject, f"{nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        return Finding("error", subject, f"this user cannot write to {nearest}")
    if (free := shutil.disk_usage(nearest).free) < _NEARLY_FULL:
        return Finding("warning" if free else "error", subject, f"the disk of {folder} has {free // 2**20} MB free")
    return Finding("ok", subject, f"{folder} {'can be written to' if folder.exists() else 'will be created'}")


def unused_name(folder: Path, file: Path) -> Path:
    """A file's name, with -2, -3 and so on before its ending if it is taken. `file` may be relative to `folder`."""
    numbered = (file.with_name(f"{file.stem}-{n}{file.suffix}") if n > 1 else file for n in count(1))
    return next(each for each in numbered if not (folder / each).exists())
