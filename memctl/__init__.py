"""A memory store for coding agents. The names in `__all__` are the public interface."""

__version__ = "0.2.0"

# Hooks start on every tool call, so nothing is imported until a name is asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.api import Store, compact
    from memctl.model.errors import (
        AmbiguousMatch,
        CrossScope,
        InvalidArgument,
        InvalidConfig,
        InvalidPath,
        InvalidRecord,
        InvalidUser,
        MemctlError,
        MergeConflict,
        NoMatch,
        NoStore,
        NotFound,
        PolicyDenied,
        SecretRejected,
        StorageError,
        TooLarge,
        VersionMismatch,
    )
    from memctl.model.record import Record

__all__ = [
    "AmbiguousMatch",
    "CrossScope",
    "InvalidArgument",
    "InvalidConfig",
    "InvalidPath",
    "InvalidRecord",
    "InvalidUser",
    "MemctlError",
    "MergeConflict",
    "NoMatch",
    "NoStore",
    "NotFound",
    "PolicyDenied",
    "Record",
    "SecretRejected",
    "StorageError",
    "Store",
    "TooLarge",
    "VersionMismatch",
    "compact",
]
_MODULE_OF = {"Store": "api", "Record": "model.record", "compact": "api"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'memctl' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"memctl.{_MODULE_OF.get(name, 'model.errors')}"), name)
