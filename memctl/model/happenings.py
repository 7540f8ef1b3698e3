"""What happened in a conversation, in one form for all agent tools.

Each tool's reader turns the rows of its transcript into these. Their text is raw: it has not
been cut, redacted or judged.
"""

from typing import NamedTuple

SAID = "said"  # the user's own words
ANSWERED = "answered"  # the agent's words to the user
ON_BRANCH = "on-branch"  # the text is the name of a git branch
EDITING = "editing"  # a call begins that is to change a file; the text is its path
RUNNING = "running"  # a call begins that runs a shell command; the text is the command
SUCCEEDED = "succeeded"  # a call has ended well; there is no text
FAILED = "failed"  # a call has failed; the text is its output


class Happening(NamedTuple):
    kind: str
    text: str = ""
    time: str = ""  # as the row has it, in ISO 8601
    id: str = ""  # of the call, which joins its beginning to its end, or else of the message


class Transcript(NamedTuple):
    """One conversation, and where its agent tool keeps it."""

    tool: str  # the name of a harness
    conversation: str  # the id that the tool gives to its hooks
    path: str | None  # None if the tool keeps no transcript that memctl reads
    project: str  # the checkout in which it took place; changed files are named from here
