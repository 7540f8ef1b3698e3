"""Choose the storage for a store's address: a folder, or a PostgreSQL URL."""

from memctl import locate
from memctl.model.errors import InvalidArgument, missing_extra
from memctl.model.hints import Command, Message
from memctl.storage import Storage


def storage_at(root: str) -> Storage:
    if not locate.is_address(root):
        from memctl.storage.files import FileStorage

        return FileStorage(root)
    if not root.startswith(("postgresql://", "postgres://")):
        hint = Message("write it as postgresql://ROLE@HOST/DATABASE, then run ", Command("init"))
        raise InvalidArgument("a store is a folder or a postgresql:// URL", hint)
    try:
        from memctl.storage.postgres import PostgresStorage
    except ImportError:
        raise missing_extra("postgres", "a PostgreSQL store") from None
    return PostgresStorage(root)
