"""Read the transcripts of agent tools. Each tool's format is in the module of its name."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memctl.model.happenings import Happening, Transcript

Row = dict[str, Any]


class Reader:
    """No tool promises its format, so a row that is not as expected yields nothing."""

    def happenings_in(self, row: Row) -> list[Happening]:
        """Return what one row tells. Reading may start at any row, so nothing is remembered."""
        raise NotImplementedError

    def find(self, projects: Sequence[str]) -> Iterator[Transcript]:
        """Yield the conversations that were held in one of these folders, or below it."""
        raise NotImplementedError

    def path_of(self, payload: Mapping[str, object]) -> str | None:
        """Return where the transcript of a hook's conversation is, or is going to be."""
        path = payload.get("transcript_path")
        if isinstance(path, str) and path:
            return path
        return None
