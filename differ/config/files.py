"""Finds and reads a site's files, within the limit on their size."""

import os
from pathlib import Path

import webencodings

from differ.config.errors import suggest
from differ.config.tree import MAX_BYTES, Node
from differ.config.yaml_reader import read_yaml
from importer.wording import quote

CONFIGS = "configs"
SCHEDULES = "schedules"
SUFFIXES = (".yaml", ".yml", ".xml")


def is_hidden(name: str) -> bool:
    """Whether this is a name that editors, and Kubernetes' volumes, give to their own files."""
    return name.startswith((".", "#", "~"))


class Files:
    """The files of one site. Names start at the site, and use forward slashes on every system."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.touched: set[Path] = set()
        """The files that have been read or looked for."""

    def listing(self, folder: str) -> list[str]:
        """The YAML and XML files in a folder, which need not exist."""
        try:
            names = sorted(path.name for path in (self.home / folder).iterdir())
        except FileNotFoundError:
            return []
        except OSError as error:
            Node(folder, None).refuse(f"this folder cannot be read: {error.strerror}")
        return [f"{folder}/{name}" for name in names if name.lower().endswith(SUFFIXES) and not is_hidden(name)]

    def find_config(self, name: str) -> str:
        """The file under configs that a job names, with or without its extension. Raises ValueError."""
        name = name.replace("\\", "/").removeprefix("./").removeprefix(f"{CONFIGS}/")
        if name.startswith("/") or ".." in name.split("/"):
            raise ValueError(f"{quote(name)} is outside {CONFIGS}/; move the file there")
        endings = ("",) if name.lower().endswith(SUFFIXES) else SUFFIXES
        found = [file for ending in endings if self.exists(file := f"{CONFIGS}/{name}{ending}")]
        if len(found) > 1:
            raise ValueError(f"{quote(name)} could be {' or '.join(found)}; add the extension")
        if not found:
            others = (file.partition("/")[2] for file in self.listing(CONFIGS))
            remedy = suggest(name, (other for other in others if not other.startswith("differ.")))
            raise ValueError(f"there is no file {quote(name)} in {CONFIGS}/; {remedy}")
        return found[0]

    def find_sql(self, name: str, beside: str) -> str:
        """A file of SQL, from the site or else from the folder of the file that names it. Raises ValueError."""
        name = name.replace("\\", "/")
        for file in (name, f"{beside.rpartition('/')[0]}/{name}", f"{CONFIGS}/{name}"):
            if self.exists(file):
                return file
        raise ValueError(f"there is no file {quote(name)} in the site's folder or in {CONFIGS}/")

    def exists(self, file: str) -> bool:
        """Whether this is an ordinary file, or a link to one."""
        self.touched.add(self.home / file)
        return os.path.isfile(self.home / file)  # noqa: PTH113 - Path.is_file raises on a name that is too long

    def content(self, file: str) -> bytes:
        """A file's bytes."""
        place = Node(file, None)
        if not self.exists(file):
            place.refuse("there is no such file")
        try:
            with (self.home / file).open("rb") as stream:
                data = stream.read(MAX_BYTES + 1)
        except OSError as error:
            place.refuse(f"this file cannot be read: {error.strerror}")
        if len(data) > MAX_BYTES:
            place.refuse(f"this file is too large; the limit is {MAX_BYTES >> 20} MB")
        return data

    def text(self, file: str) -> str:
        """A file in UTF-8, or in UTF-16 if its byte-order mark says so, with Unix line ends."""
        data = self.content(file)
        try:
            return webencodings.decode(data, "utf-8", "strict")[0].replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            Node(file, line).refuse("this line is not UTF-8; save the file with the encoding UTF-8")

    def tree(self, file: str) -> Node:
        """A YAML or XML file's tree."""
        if file.lower().endswith(".xml"):
            from differ.config.xml_reader import read_xml  # most sites never need the parser

            return read_xml(self.content(file), file)
        return read_yaml(self.text(file), file)
