"""Connecting a project and its agent tools to a store, and checking the result."""
