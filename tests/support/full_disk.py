"""Makes a state database on PostgreSQL refuse writes, as it does when its disk is full."""

from contextlib import contextmanager

from tests.support.site import wait_until

_TRIGGERS = """
create table public.disk (is_full boolean);
insert into public.disk values (false);
create sequence public.refusals;
create function public.need_space() returns trigger language plpgsql as $$
begin
    if (select is_full from public.disk) then
        perform nextval('public.refusals');
        raise disk_full using message = 'could not extend file: No space left on device';
    end if;
    return null;
end $$;
do $$
declare name text;
begin
    for name in select tablename from pg_tables
        where schemaname = 'differ_state' and tablename not in ('runs', 'servers')
    loop
        execute format('create trigger need_space after insert or update or delete on differ_state.%I'
                       ' for each row execute function public.need_space()', name);
    end loop;
end $$
"""


class Disk:
    """Heartbeats and a run's own row are still written, so that a refusal is always of a run's work."""

    def __init__(self, state):
        self._state = state
        state.run(_TRIGGERS)

    @contextmanager
    def full(self):
        self._state.run("update public.disk set is_full = true")
        try:
            yield
        finally:
            self._state.run("update public.disk set is_full = false")

    def wait_for_refusal(self):
        wait_until(lambda: self._state.value("select is_called from public.refusals"), "the state to refuse a write")
