"""Rewrites dates such as 01/02/2027 as ISO, in the order that the feed is known to use."""

import re
from contextlib import suppress
from datetime import date
from functools import lru_cache

ORDERS = ("mdy", "dmy")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# A short year is taken only where it cannot be a room (1-2-10) or a version (1.2.10).
_DATE = re.compile(
    r"\s*(?=\d\d?/|\d\d\.\d\d\.|\d\d?-[a-z]|\d\d?[-.]\d\d?[-.]\d{4})"
    rf"(\d\d?)([-/.])(\d\d?|{'|'.join(_MONTHS)})\2(\d{{4}}|\d\d)"
    r"(?:,?[ T]\s*(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?)\s*([AP]M)?)?\s*",
    re.IGNORECASE | re.ASCII,
)


class WrongOrder(ValueError):
    """A cell is a date only when read the other way round, so the feed's other dates would be misread."""


def iso_dates(row: list[str], order: str) -> list[str]:
    """The row with its dates in ISO form. Other cells are untouched."""
    return [_iso(cell, order) if 6 <= len(cell) <= 32 and cell[0] <= "9" else cell for cell in row]


@lru_cache(maxsize=4096)
def _iso(cell: str, order: str) -> str:
    match = _DATE.fullmatch(cell)
    if not match:
        return cell
    first, _, second, digits, hour, minutes, half = match.groups()
    if second.isalpha():
        month, day = _MONTHS.index(second.lower()) + 1, int(first)
    else:
        month, day = (int(first), int(second)) if order == "mdy" else (int(second), int(first))
    year = int(digits) if len(digits) == 4 else int(digits) + (2000 if int(digits) < 69 else 1900)
    if month > 12 >= day > 0 and month <= 31:
        raise WrongOrder(f"{cell.strip()!r} is not a date in the order that dates={order} states")
    with suppress(ValueError):
        text = date(year, month, day).isoformat()
        if not hour:
            return text
        if not half:
            return f"{text} {int(hour):02}{minutes}"
        if int(hour) <= 12:
            return f"{text} {int(hour) % 12 + 12 * (half.upper() == 'PM'):02}{minutes}"
    return cell
