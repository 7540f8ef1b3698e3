"""From a root, as a caller names it, to its storage."""

from memctl import locate
from memctl.backend import Storage
from memctl.errors import InvalidArgument, missing_extra


def storage_at(root: str) -> Storage:
    if not locate.is_address(root):
        from memctl.backend.files import FileStorage

        return FileStorage(root)
    if not root.startswith(("postgresql://", "postgres://")):
        hint = "write it as postgresql://ROLE@HOST/DATABASE, then run `memctl init`"
        raise InvalidArgument("a store is a folder or a postgresql:// URL", hint)
    try:
        from memctl.backend.postgres import PostgresStorage
    except ImportError:
        raise missing_extra("postgres", "a PostgreSQL store") from None
    return PostgresStorage(root)
