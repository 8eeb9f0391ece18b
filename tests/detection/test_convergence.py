"""Writers change both sides, and change values back, in the middle of ticks. The target must still converge."""

import random

import pytest

from importer.databases.local_scanner import LocalScanner
from importer.databases.postgresql.scanner import PostgresScanner
from importer.write.rejects import Writer

MEETINGS = {"meetings": {"table": "meeting", "query": "select * from meeting", "guard": "off"}}


def disturb(side, dice, children):
    """One small write. Values come from a tiny range, so that they often change back."""
    key, value = f"k{dice.randrange(6)}", dice.choice(["'a'", "'b'", "null"])
    writes = [
        f"update section set room = {value} where id = '{key}'",
        f"delete from meeting where id = '{key}'; delete from section where id = '{key}'",
        f"insert into section values ('{key}', {value}) on conflict do nothing",
        f"insert into meeting select id, {value} from section where id = '{key}'",
        f"update meeting set day = {value} where id = '{key}'",
        f"delete from meeting where id = '{key}' and day = {value}",
    ]
    side.run(dice.choice(writes if children else writes[:3]))


@pytest.mark.parametrize("children", [False, True])
@pytest.mark.parametrize("seed", [0, 3, 5])
async def test_the_target_converges(sync, seed, children, monkeypatch):
    dice = random.Random(seed)
    for side in (sync.source, sync.target):
        if side.engine == "sqlite":
            side.rows("pragma journal_mode = wal")
    sync.tables("id text primary key, room text")
    sync.tables("id text, day text", name="meeting")
    sync.define(on_missing="delete", guard="off", children=MEETINGS if children else {})
    meddling = {"source": False, "target": False}

    def meddle():
        for name, allowed in meddling.items():
            if allowed and dice.random() < 0.4:
                disturb(getattr(sync, name), dice, children)

    # The writers strike between any two reads of a tick, which is where timing alone would seldom put them.
    for engine in (LocalScanner, PostgresScanner):
        for method in ("scan", "read"):
            original = getattr(engine, method)
            monkeypatch.setattr(engine, method, lambda *given, call=original: (meddle(), call(*given))[1])

    original_write = Writer.write

    def write(*given):
        meddle()
        meddling["target"] = False  # from here the updater holds the rows, and a writer would wait for it
        return original_write(*given)

    monkeypatch.setattr(Writer, "write", write)
    for _ in range(10):
        for _ in range(2):
            meddling.update(source=True, target=True)
            meddle()
            await sync.tick()
        meddling.update(source=False, target=False)
        await sync.tick()
        sync.assert_equal()
        sync.assert_equal("id, day", "meeting join section using (id)")  # a writer may leave an orphan
