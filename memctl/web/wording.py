"""Errors and warnings in words for a person at a page. No command line is ever suggested."""

from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Flag, Help
from memctl.render.wording import Wording

# What to do next, by the error's code. The store's own hints name commands.
_ADVICE = {
    "version_mismatch": "Look at its present text, and try again.",
    "not_found": "It may have been moved, settled or erased meanwhile.",
    "invalid_path": "Choose another name.",
    "invalid_user": "Choose another name.",
    "cross_scope": "Ask someone who can write to that space for access.",
    "secret_rejected": "Say where the secret is kept, and leave out its value.",
    "too_large": "Shorten it, or split it into several memories.",
    "invalid_record": "Correct it, and try again.",
    "invalid_config": "Correct that file in an editor, and load this page again.",
    "merge_conflict": "Look at its present text, and make the change again.",
    "policy_denied": "The store's policy does not allow that.",
    "lock_timeout": "Another program is writing. Try again in a moment.",
    "connection_failed": "Check that the database can be reached, and try again.",
    "storage_error": "Check the disk's free space and the store's permissions.",
}
# The store's messages have their cause first. What follows one of these is advice.
_STARTS_OF_ADVICE = ("; ", ". ", ", so run ")


class PageWording(Wording):
    def flag(self, flag: Flag) -> str:
        return flag.name.replace("_", " ")

    def offers(self, flag: Flag) -> bool:
        return False

    def command(self, command: Command) -> str:
        return "`"  # `sentence` cuts the message here

    def help(self, help: Help) -> str:
        return "`"


def sentence(message: str) -> str:
    """Return a message of the store as a sentence, without any advice to run a command."""
    text, has_command, _ = PageWording().line(message).partition("`")
    if has_command and (end := max(map(text.rfind, _STARTS_OF_ADVICE))) > 0:
        text = text[:end]
    text = text.strip(" .,;:")
    if text.partition(" ")[0].isalpha():  # a path keeps its case
        text = text[:1].upper() + text[1:]
    return f"{text}."


def explained(error: MemctlError) -> str:
    """Return what went wrong, and what the person can do about it."""
    return f"{sentence(error.message)} {_ADVICE.get(error.code, '')}".strip()
