"""The one way into a store, for the library's users and for every adapter."""

from memctl.api.store import Store

__all__ = ["Store"]
