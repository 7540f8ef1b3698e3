"""The stop hook's review, with the conversation as a reviewer may see it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from memctl.core.conversations import notes_scope
from memctl.core.scope import Caller
from memctl.curation.waiting import review_waiting
from memctl.model.happenings import Transcript

if TYPE_CHECKING:
    from memctl.curation.program import ShownConversation
    from memctl.curation.run import Reviewed


def review_at_stop(
    caller: Caller, transcript: Transcript, only_if_named: bool
) -> Iterator[tuple[str, Reviewed]]:
    """Under the first wiring, rules review by default and an unknown format is still passed on."""

    def conversation() -> ShownConversation:
        from memctl.learning import excerpts

        return excerpts.for_hook(notes_scope(caller), transcript, allows_raw=not only_if_named)

    return review_waiting(caller, conversation, only_if_named)
