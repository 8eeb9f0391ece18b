"""Tells whether a folder can be written to, without writing to it."""

import os
import shutil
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
