"""Follows the Dockerfile in a folder, since the tests have no container engine.

A new virtual environment stands for the base image's Python. An instruction that is not known here is an error.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path


class Image:
    def __init__(self, context, root):
        self.python = root / "usr/local"
        self.workdir, self.entrypoint, self.cmd = root, [], []
        self._context, self._root = context, root
        # Compiling every library would take longer than all the rest.
        self._env = os.environ | {"PIP_PYTHON": str(self.python / "bin/python"), "PIP_NO_COMPILE": "1"}
        self._env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        for line in _lines(context / "Dockerfile"):
            self._follow(*line.split(maxsplit=1))

    def _follow(self, instruction, text):
        match instruction:
            case "FROM" if text.startswith("python:"):
                venv.create(self.python, symlinks=True)
            case "ARG":
                self._env |= dict(each.split("=", 1) for each in shlex.split(text))
            case "WORKDIR":
                self.workdir = self._root / text.removeprefix("/")
                self.workdir.mkdir(parents=True)
            case "COPY" if text == ". .":
                self._copy_context()
            case "RUN":
                subprocess.run(text, shell=True, cwd=self.workdir, env=self._env, check=True)
            case "ENTRYPOINT":
                self.entrypoint = json.loads(text)
            case "CMD":
                self.cmd = json.loads(text)
            case "USER" | "EXPOSE":
                pass
            case _:
                raise NotImplementedError(f"{instruction} {text}")

    def _copy_context(self):
        first, *rules = _lines(self._context / ".dockerignore")
        assert first == "*" and all(rule.startswith(("!", "**/")) for rule in rules)
        ignored = shutil.ignore_patterns(*(rule.removeprefix("**/") for rule in rules if rule.startswith("**/")))
        for name in (rule.removeprefix("!") for rule in rules if rule.startswith("!")):
            if (path := self._context / name).is_dir():
                shutil.copytree(path, self.workdir / name, ignore=ignored)
            else:
                shutil.copy(path, self.workdir)


def _lines(file):
    return [line for line in file.read_text().splitlines() if line and not line.startswith("#")]
