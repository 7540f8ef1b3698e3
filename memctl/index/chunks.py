"""Cut a record's body into chunks: runs of lines that are about a paragraph long."""

from memctl.model.markdown import Passage, passages

_WORDS = 45


def chunks_of(body: str) -> list[list[Passage]]:
    """Return the body's lines in runs. A run ends with the line that gives it enough words."""
    found: list[list[Passage]] = []
    words = _WORDS
    for passage in passages(body):
        if words >= _WORDS:
            found.append([])
            words = 0
        found[-1].append(passage)
        words += len(passage.text.split())
    return found
