"""A store in a PostgreSQL database. Needs the `postgres` extra."""

from __future__ import annotations

import os
from functools import cached_property
from typing import NamedTuple

from memctl import locate
from memctl.model.config import Config, parse_config
from memctl.model.errors import CrossScope, NoStore
from memctl.model.hints import Command, Flag, Message
from memctl.model.names import fold
from memctl.storage.disk import Folder
from memctl.storage.postgres import schema
from memctl.storage.postgres.scope import PostgresScope
from memctl.storage.postgres.session import session_for


class _StoreRow(NamedTuple):
    """The one row of `memctl.store`, and the role that read it."""

    id: str
    config: str
    role: str


class PostgresStorage:
    """`Storage` says what each method does."""

    def __init__(self, url: str) -> None:
        self._url = url
        self.name = session_for(url).name
        self.folder: str | None = None

    @cached_property
    def _row(self) -> _StoreRow:
        if not self.exists():
            hint = Message("its owner creates or migrates it with ", Command("init", root="URL"))
            raise NoStore(f"{self.name} has no memctl schema, or an older one", hint)
        query = "SELECT id::text, config, current_user::text FROM memctl.store"
        return _StoreRow(*session_for(self._url).run(query)[0])

    @property
    def identity(self) -> str:
        return f"postgresql:{self._row.id}"

    @property
    def derived(self) -> Folder:
        cache = os.path.join(locate.user_folder("cache"), "postgresql")
        return Folder(cache, self._row.id)

    def config(self) -> Config:
        config = parse_config(self._row.config, "memctl.store.config")
        return config._replace(user=config.user or self._row.role)

    def exists(self, scope: str | None = None) -> bool:
        session = session_for(self._url)
        if scope:
            return bool(session.run("SELECT FROM memctl.scopes WHERE name = %s", scope))
        return schema.applied(session) >= schema.REQUIRED

    def is_outdated(self) -> bool:
        return schema.applied(session_for(self._url)) < len(schema.MIGRATIONS)

    def create(self) -> bool:
        return schema.migrate(session_for(self._url))

    def scopes(self, group: str) -> list[str]:
        query = "SELECT name FROM memctl.scopes WHERE name > %s AND name < %s ORDER BY name"
        return [name for (name,) in session_for(self._url).run(query, f"{group}/", f"{group}0")]

    def has_twin(self, scope: str) -> bool:
        """Whether the scope exists only under another spelling. Refuses one that is barred."""
        query = "SELECT name FROM memctl.scopes WHERE name = %s OR folded = %s"
        rows = session_for(self._url).run(query, scope, fold(scope))
        # Whoever made a row chose its folded name, so that column is only a way to find it.
        spellings = [name for (name,) in rows if fold(name) == fold(scope)]
        if spellings:
            return scope not in spellings
        self._refuse_if_barred(scope)
        return False

    def _refuse_if_barred(self, scope: str) -> None:
        """Row-level security hides a barred scope, which must not pass for an empty one."""
        session, role = session_for(self._url), self._row.role
        group, _, owner = scope.partition("/")
        if group == "shared":
            is_barred = session.value("SELECT memctl.is_space(%s)", fold(scope))
            hint = Message("ask a writer for ", Command("space grant", owner, role, read=True))
        else:
            query = "SELECT row_security_active('memctl.scopes') AND NOT memctl.acts_as(ARRAY[%s])"
            is_barred = session.value(query, owner)
            hint = Message("leave out ", Flag("user"), ", or connect as the role of that name")
        if is_barred:
            raise CrossScope(f"the database role {role} may not read {scope}", hint)

    def open(self, scope: str, lock_seconds: int) -> PostgresScope:
        return PostgresScope(session_for(self._url), scope, lock_seconds)
