"""How specific a trigger is for the event that fired it."""

from enum import IntEnum, auto


class TriggerCloseness(IntEnum):
    """The first is the most specific. An error is what the agent faces right now."""

    ERROR = auto()
    COMMAND = auto()
    EXACT = auto()  # the file's whole path
    BY_NAME = auto()  # its name, in whichever folder
    BY_WILDCARD = auto()
    BY_FOLDER = auto()
