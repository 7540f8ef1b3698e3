"""Cut a record's body into chunks: runs of lines that are about a paragraph long."""

from memctl.model.markdown import Passage, passages

_BYTES = 320  # about 45 words of English, and about as much in a script without spaces


def chunks_of(body: str) -> list[list[Passage]]:
    """Return the body's lines in runs. A run ends with the line that gives it enough text."""
    found: list[list[Passage]] = []
    size = _BYTES
    for passage in passages(body):
        if size >= _BYTES:
            found.append([])
            size = 0
        found[-1].append(passage)
        size += len(passage.text.strip().encode(errors="replace"))
    return found
