"""The rules: who may see a scope, what state a record is in, and the one write path."""
