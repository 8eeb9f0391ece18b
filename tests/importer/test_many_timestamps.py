"""Whole columns of timestamps are converted just as the rule converts each value."""

import random
from datetime import UTC, datetime, timedelta, timezone
from itertools import product
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from importer.databases import conversion
from importer.databases.catalog import Column
from importer.databases.conversion import convert, from_source_zone
from importer.databases.stored import form_of
from importer.read import timestamps
from importer.read.convert import as_meant, convert_column

CHANGES = {
    "America/Chicago": ["2027-03-14", "2027-11-07", "1883-11-18", "2150-03-08"],
    "America/New_York": ["2027-03-14", "2027-11-07"],
    "America/Havana": ["2027-03-14", "2027-11-07"],  # at midnight
    "Australia/Lord_Howe": ["2027-04-04", "2027-10-03"],  # by half an hour
    "Pacific/Apia": ["2011-12-30"],  # a whole day is missing
    "UTC": ["0001-01-03", "0002-01-01", "1000-01-01", "9999-01-01", "9999-12-29"],
}
"""For each zone, days on which its clocks change, or on which the rule does."""
ODD = [None, "", "infinity", "2027-01-11", "2027-02-30 10:00:00", "2027-01-11 24:00:00", "2027-01-11 10:60:00"]
ODD += ["2027-01-11 10:00:60", "2027-01-11 10:00:00.1234567", "2027-01-11 10:00:00+25:00", "2027-01-11 10:00:00 BC"]


def moments(chance, zones):
    days = [datetime.fromisoformat(day) for zone in {"UTC": 0, **dict.fromkeys(zones)} for day in CHANGES[zone]]
    for _ in range(300):
        seconds = chance.randrange(-96, 144) * 1800 + chance.choice([0, 1799, chance.randrange(1800)])
        fraction = chance.choice([0, 0, 500_000, 120_000, 999_999, chance.randrange(10**6)])
        zone = chance.choice([None, None, UTC, timezone(timedelta(hours=-9, minutes=-30))])
        yield (chance.choice(days) + timedelta(seconds=seconds, microseconds=fraction)).replace(tzinfo=zone)


@pytest.mark.parametrize("zone", CHANGES)
def test_around_each_change_of_the_clocks(monkeypatch, zone):
    monkeypatch.setattr(timestamps, "_FEW", 0)
    chance = random.Random(zone)
    for kind, source_zone, scale in product(("timestamp", "instant"), (zone, "America/New_York"), (None, 0, 3, 6)):
        column = Column("c", kind, scale=scale, zone=ZoneInfo(zone), source_zone=ZoneInfo(source_zone))
        objects = list(moments(chance, (zone, source_zone)))
        texts = [
            each.isoformat(chance.choice("  T")).replace("+00:00", chance.choice(["+00:00", "Z"])) for each in objects
        ]
        texts = [text.replace("0000", "", 1) if ".120000" in text else text for text in texts]
        for given in ([*objects, None], pl.Series(texts + ODD)):
            each = [from_source_zone(column, value) if column.changes_zone else value for value in given]
            expected = [form_of(column, convert(column, value)) for value in each]
            assert convert_column(column, as_meant(given, None, column)).to_list() == expected


@pytest.mark.parametrize("source_zone", ["America/Chicago", "Europe/Paris"])
@pytest.mark.parametrize(("kind", "zone"), [("instant", None), ("timestamp", UTC)])
@pytest.mark.parametrize("form", [list, lambda given: pl.Series(map(str, given))], ids=["objects", "text"])
def test_the_rule_is_not_called_for_each_value(monkeypatch, form, kind, zone, source_zone):
    calls, moment = [], conversion.read.moment
    monkeypatch.setattr(conversion.read, "moment", lambda value: calls.append(value) or moment(value))
    column = Column("c", kind, scale=6, zone=ZoneInfo("America/Chicago"), source_zone=ZoneInfo(source_zone))
    given = form([datetime(2027, 1, 11, tzinfo=zone) + n * timedelta(seconds=100.25) for n in range(2000)])
    assert convert_column(column, as_meant(given, None, column)).n_unique() == 2000
    assert len(calls) < 20
