"""Bringing memory back: listings and the start-up context."""
