"""The YAML and XML examples in the manual."""

import re
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
EXAMPLES = {
    f"{page}:{text.count(chr(10), 0, block.start()) + 1}": (block[1], dedent(block[2]))
    for page, text in PAGES.items()
    for block in re.finditer(r"^ *```(yaml|xml)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
}
"""Each example's language and text, by its page and line."""
