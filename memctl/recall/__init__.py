"""Bringing memory back: listings, search, links and the start-up context."""
