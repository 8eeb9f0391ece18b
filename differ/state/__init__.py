"""What Differ remembers, on SQLite or PostgreSQL. Each module holds its tables and the statements on them."""
