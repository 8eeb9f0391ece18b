"""A PostgreSQL source whose tables are in another database."""

from urllib.parse import urlsplit


def link_tables(near, far):
    """Give one database a foreign table for each table of another."""
    url = urlsplit(far.url)
    near.run(f"""
        create extension postgres_fdw;
        create server sis foreign data wrapper postgres_fdw
            options (host '{url.hostname}', port '{url.port}', dbname '{url.path[1:]}');
        create user mapping for current_user server sis options (user '{url.username}');
        import foreign schema public from server sis into public""")
