"""What every adapter has to do with a user's own statements."""

import pytest

from importer.databases.contract import BATCH
from importer.errors import DatabaseError, DataError
from tests.databases.engines import WRITABLE, only, read

pytestmark = only(*WRITABLE)


async def test_a_session_commits_and_reports(sis, database):
    table = sis.create({"code": "text", "seats": "bigint"}, [("a", 1), ("b", 2)])
    await read(database, f"select * from {table}")
    async with database.session() as session:
        update = await session.execute(f"update {table} set seats = seats + :more where code like '%';", {"more": 5})
        query = await session.execute(f"select code from {table} where seats = :seats", {"seats": 7})
    assert (update.row_count, list(update.rows)) == (2, [])
    assert ([name.lower() for name in query.columns], list(query.rows), query.row_count) == (["code"], [("b",)], 1)
    assert sis.run(f"select seats from {table} order by 1") == [(6,), (7,)]


@pytest.mark.parametrize(("transaction", "kept"), [(True, 0), (False, 1)])
async def test_a_failure_undoes_a_transaction_but_not_separate_statements(sis, database, transaction, kept):
    table = sis.create({"code": "varchar(9) primary key"})
    with pytest.raises(DataError):
        async with database.session(transaction=transaction) as session:
            for _ in range(2):
                await session.execute(f"insert into {table} values (:code)", {"code": "a"})
    assert sis.run(f"select count(*) from {table}") == [(kept,)]


async def test_a_long_result_is_counted_and_not_kept(sis, database):
    table = sis.create({"code": "text"}, [(f"c{n}",) for n in range(110)])
    async with database.session() as session:
        result = await session.execute(f"select a.code from {table} a, {table} b")
    assert (len(result.rows), result.row_count) == (BATCH, 110 * 110)


async def test_a_snapshot_after_a_session_still_changes_nothing(sis, database):
    table = sis.create({"code": "text"})
    async with database.session(transaction=False) as session:
        await session.execute(f"insert into {table} values ('a')")
    with pytest.raises(DatabaseError):
        await read(database, f"delete from {table}")
    assert sis.run(f"select code from {table}") == [("a",)]
