"""Alembic's entry point. The caller has opened the transaction, and commits it."""

from alembic import context

from differ.state.migrations import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
