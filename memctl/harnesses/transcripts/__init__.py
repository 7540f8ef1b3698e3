"""Read the transcripts of agent tools. Each tool's format is in the module of its name."""

from collections.abc import Iterator, Mapping, Sequence

from memctl.harnesses.transcripts.rows import Row, own_words, text_at
from memctl.model.happenings import FAILED, SUCCEEDED, Happening, Transcript


class Reader:
    """No tool promises its format, so a row that is not as expected yields nothing."""

    def happenings_in(self, row: Row) -> list[Happening]:
        """Return what one row tells. Reading may start at any row, so nothing is remembered."""
        time = text_at(row, "timestamp")
        return [
            happening._replace(time=happening.time or time)
            for happening in self.read(row)
            if happening.text.strip() or happening.kind in (SUCCEEDED, FAILED)
        ]

    def read(self, row: Row) -> Iterator[Happening]:
        """Yield a row's happenings. They may be empty, and need no time if it is the row's."""
        raise NotImplementedError

    def words_in(self, prompt: str) -> str:
        """Return the user's own words in a hook's prompt, as they will come from the transcript."""
        return own_words(prompt)

    def find(self, projects: Sequence[str]) -> Iterator[Transcript]:
        """Yield the conversations that were held in one of these folders, or below it."""
        raise NotImplementedError

    def wait_for_turn(self, path: str, payload: Mapping[str, object]) -> None:
        """At a stop, give a tool that writes late a moment to write the turn."""

    def path_of(self, payload: Mapping[str, object]) -> str | None:
        """Return where the transcript of a hook's conversation is, or is going to be."""
        path = payload.get("transcript_path")
        if isinstance(path, str) and path and "\0" not in path:
            return path
        return None
