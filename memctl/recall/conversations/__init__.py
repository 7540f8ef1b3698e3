"""Bring back what the user decided in earlier conversations."""
