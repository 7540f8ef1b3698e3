"""The Store's methods for long tasks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from memctl.core.scope import home
from memctl.store.base import Base, public

if TYPE_CHECKING:
    from memctl.model.logs import Item
    from memctl.model.options import WriteOptions
    from memctl.model.record import Record


class Tasks(Base):
    @public
    def todo_add(self, text: str, *, path: str | None = None) -> Record:
        from memctl.tasks import todo

        return todo.add(home(self._caller), path, text)

    @public
    def todo_done(self, item: int | str, *, path: str | None = None) -> Record:
        """`item` is its number, its text, or a part of that which only one open item has."""
        from memctl.tasks import todo

        return todo.done(home(self._caller), path, item)

    @public
    def todo_list(self, *, path: str | None = None) -> list[Item]:
        from memctl.tasks import todo

        return todo.listing(home(self._caller), path)

    @public
    def resume(self, path: str | None = None, *, budget: int = 3000) -> str:
        from memctl.tasks import todo

        return todo.resume(home(self._caller), path, budget)

    @public
    def rollup(self, path: str, *, keep: int = 10, summarizer: str | None = None) -> Record:
        from memctl.curation.command import Command
        from memctl.tasks import rollup

        return rollup.rollup(
            home(self._caller), path, keep, Command(summarizer).run if summarizer else None
        )

    @public
    def offload(self, content: str | bytes, **options: Unpack[WriteOptions]) -> Record:
        """The pointer record. `read(path, lines=":")` has the text as its body."""
        from memctl.tasks import offload

        return offload.offload(home(self._caller), content, options)
