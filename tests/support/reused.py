"""Empties the databases that tests have finished with, which costs a third of making new ones."""

import uuid
from collections import Counter

import psycopg

from tests.support.servers import Postgres

_MOST_USES = 20
"""Each use leaves dead rows in the catalogue."""
_UNUSED = """
    select oid, datname from pg_database d where datname = any(%s) and datallowconn and datacl is null
    and datconnlimit < 0 and datdba = current_user::regrole
    and not exists (select from pg_stat_activity where datid = d.oid)
"""
_EMPTY = r"""
    do $$ declare name text; begin
        for name in select oid::regnamespace from pg_namespace where nspname !~ '^(pg_|information_schema)' loop
            execute 'drop schema ' || name || ' cascade';
        end loop;
    end $$;
    create schema public authorization pg_database_owner;
    grant usage on schema public to public
"""
# What a test can leave outside any schema of its own.
_LEFT_OVER = """
    select exists (select from pg_default_acl) or exists (select from pg_event_trigger)
        or exists (select from pg_publication) or exists (select from pg_largeobject_metadata)
        or (select count(*) from pg_extension) > 1
        or exists (select from pg_class join pg_init_privs on objoid = oid and objsubid = 0 where relacl <> initprivs)
"""


class ReusingPostgres(Postgres):
    def __init__(self, **settings):
        super().__init__(**settings)
        self._given_back = set()
        self._uses = Counter()

    def give_back(self, url):
        """Let a later test have this database, once nothing is connected to it."""
        self._given_back.add(url.rpartition("/")[2])

    def new_database(self):
        with psycopg.connect(self.url(), autocommit=True) as server:
            for oid, old in server.execute(_UNUSED, [list(self._given_back)]).fetchall():
                self._given_back.remove(old)
                self._uses[oid] += 1
                if self._uses[oid] < _MOST_USES:
                    name = f"db_{uuid.uuid4().hex[:12]}"
                    server.execute(f"alter database {old} rename to {name}; alter database {name} reset all")
                    if self._empty(name):
                        return self.url(name)
        return super().new_database()

    def _empty(self, name):
        with psycopg.connect(self.url(name)) as database:
            database.execute(_EMPTY)
            return not database.execute(_LEFT_OVER).fetchone()[0]
