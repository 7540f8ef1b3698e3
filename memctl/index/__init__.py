"""Derived data in `_index/`. Deleting any of it loses nothing, and no write touches it.

The way in is the class `Index` in `memctl.index.index`. It is not imported here, because `usage`
is loaded by every read and must not load SQLite.
"""
