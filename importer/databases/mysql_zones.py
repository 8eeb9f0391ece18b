"""Puts a MySQL session in its connection's time zone, so that NOW() and casts agree with how times are read."""

from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

_WEEKS = range(-26, 27)


def setting(zone: tzinfo, now: datetime) -> str:
    """The statement that sets the zone.

    A server knows a zone's name only if its zone tables have been loaded. Its own zone serves as well if that keeps the
    same time all year. The last resort is the zone's present offset.
    """
    noon = datetime(now.year, now.month, now.day, 12, tzinfo=UTC)
    return _setting(zone, noon, now.astimezone(zone).isoformat()[-6:])


@lru_cache(maxsize=32)
def _setting(zone: tzinfo, noon: datetime, offset: str) -> str:
    if zone is UTC:
        return "SET time_zone = '+00:00'"
    is_alike = " AND ".join(
        f"CONVERT_TZ('{each:%F %T}', '+00:00', @@global.time_zone) = '{each.astimezone(zone):%F %T}'"
        for each in (noon + timedelta(weeks=n) for n in _WEEKS)
    )
    return (
        f"SET time_zone = CASE WHEN CONVERT_TZ(NOW(), '+00:00', '{zone}') IS NOT NULL THEN '{zone}' "
        f"WHEN {is_alike} THEN @@global.time_zone ELSE '{offset}' END"
    )


def in_force(session_zone: str, zone: tzinfo) -> tzinfo:
    """The zone that a session really uses after `setting`, given its `@@time_zone`. It may be a fixed offset."""
    return (session_zone[0] in "+-" and datetime.strptime(session_zone, "%z").tzinfo) or zone


def fault(used: tzinfo, zone: tzinfo, now: datetime) -> str | None:
    """What is wrong with using one offset for a zone whose clocks change."""
    moments = (now + timedelta(weeks=n) for n in _WEEKS)
    if all(each.astimezone(used).utcoffset() == each.astimezone(zone).utcoffset() for each in moments):
        return None
    return (
        f"the server does not know when the clocks change in {zone}, so a date or a time that a query computes from a "
        "TIMESTAMP can be an hour off; load its zone tables with mysql_tzinfo_to_sql, or select the TIMESTAMP itself"
    )


def instant(expression: str) -> str:
    """A TIMESTAMP as text in UTC.

    The server would print it in the session's zone, in which an hour repeats each year.
    """
    seconds = f"UNIX_TIMESTAMP({expression})"
    utc = f"CAST(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL {seconds} SECOND AS DATETIME(6))"
    return f"IF({seconds} > 0, CONCAT(REPLACE({utc}, '.000000', ''), '+00:00'), CONCAT({expression}))"
