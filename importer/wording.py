"""Numbers and users' values, as messages put them, and the words that people type for yes and no."""

FLAGS = {
    **dict.fromkeys(("y", "yes", "t", "true", "on", "1"), True),
    **dict.fromkeys(("n", "no", "f", "false", "off", "0"), False),
}
"""The same in sources, in URLs and in config files."""


def plural(count: int, noun: str) -> str:
    """Such as 1 record or 1,200 records."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quote(value: object) -> str:
    """A user's value, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def no_break_hint(sql: str) -> str:
    """What to add to a database's refusal of some SQL, if that has a character which looks like a space and is none."""
    before, found, _ = sql.partition("\xa0")
    line = before.count("\n") + 1
    return f"; line {line} of the SQL has a no-break space, as text copied from a web page does" if found else ""
