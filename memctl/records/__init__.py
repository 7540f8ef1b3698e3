"""The operations on records: put, edit, append, read, move, remember, delete."""
