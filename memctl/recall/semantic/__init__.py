"""Meaning as vectors. Apart from `settings`, it needs the `semantic` extra."""
