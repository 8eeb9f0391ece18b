"""Binds an import to the columns that both sides really have, and builds its queries."""
