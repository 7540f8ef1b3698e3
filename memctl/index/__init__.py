"""Derived data in `_index/`. Deleting any of it loses nothing, and no write touches it."""
