"""Keeping memory small and true: choosing a place for a fact, and settling what is held."""
