"""What was done to a record, and who did it, in words for a person."""

# The braces stand for the record.
_DEEDS = {
    "remember": "saved {}",
    "put": "changed {}",
    "edit": "edited {}",
    "append": "added to {}",
    "log": "added to {}",
    "outside": "edited {} by hand",
    "delete": "deleted {}",
    "move": "moved {}",
    "promote": "moved {} to a space",
    "relink": "relinked {}",
    "archive": "archived {}",
    "supersede": "superseded {}",
    "restore": "restored {}",
    "rewind": "rewound {}",
    "undo": "reverted {}",
    "import": "imported {}",
    "purge": "erased {}",
    "merge": "merged {}",
    "approve": "accepted {}",
    "reject": "rejected {}",
    "confirm": "confirmed {}",
    "sweep": "tidied {}",
    "expire": "expired {}",
    "rollup": "summarised {}",
    "reflection": "concluded {}",
    "damaged": "damaged {}",
}
WAYS_TO_CREATE = ("put", "append", "log", "remember")
_TOOLS = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "cursor": "Cursor",
    "copilot": "Copilot CLI",
    "bob": "Bob",
}


def deed(op: str, what: str = "", is_new: bool = False) -> str:
    """Return words such as "moved this to a space". Without `what`, they serve as a label."""
    if is_new and (op in WAYS_TO_CREATE or op not in _DEEDS):
        op = "remember"
    return " ".join(_DEEDS.get(op, _DEEDS["put"]).format(what).split())


def tool_name(tool: str) -> str:
    return _TOOLS.get(tool, tool)


def who(user: str | None, agent: str | None, tool: str | None, reader: str | None = None) -> str:
    """Name the author of a change. The user who is the `reader` is "you", or goes unsaid."""
    helper = " in ".join(filter(None, [agent, tool_name(tool or "")]))
    if not user:
        return helper or "someone"
    if user == reader:
        return helper or "you"
    if helper:
        return f"{helper} for {user}"
    return user
