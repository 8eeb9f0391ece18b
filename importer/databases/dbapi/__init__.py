"""One threaded adapter for every engine whose driver follows the DB-API. An engine supplies a `Connection`."""
