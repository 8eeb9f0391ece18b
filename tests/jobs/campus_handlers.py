"""Handlers as a campus would write them."""

from __future__ import annotations

import os
import time
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from differ.jobs.contract import Resources


def add(day: date, days: int = 1, terms: list[int] = ()):
    print("printing does not disturb the result")
    return {"day": day + timedelta(days), "terms": terms}


async def add_later(day: date, days: int = 1, terms: list[int] = ()):
    return add(day, days, terms)


def echo(text: str):
    return {"text": text, "pid": os.getpid()}


async def count_rooms(context: Resources):
    async with context.databases["db"].snapshot() as reader:
        return (await reader.fetch("select count(*) from room"))[0][0]


def refuse(reason: str):
    raise PermissionError(reason)


async def leave():
    raise SystemExit(3)


def vanish():
    os._exit(7)


def sleep():
    Path("sleeper.tmp").write_text(str(os.getpid()))
    Path("sleeper.tmp").rename("sleeper.pid")
    time.sleep(600)
