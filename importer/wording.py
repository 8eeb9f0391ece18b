"""Numbers and users' values, as messages put them."""


def plural(count: int, noun: str) -> str:
    """Such as 1 record or 1,200 records."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quote(value: object) -> str:
    """A user's value, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
