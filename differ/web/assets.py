"""The style sheets, the script and the icon."""

from hashlib import sha256
from pathlib import Path

FOLDER = Path(__file__).with_name("static")
TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

FILES = {path.name: path.read_bytes() for path in sorted(FOLDER.iterdir()) if path.suffix in TYPES}
VERSION = sha256(b"".join(FILES.values())).hexdigest()[:10]
"""Part of each file's address, so that browsers can keep them for good."""
