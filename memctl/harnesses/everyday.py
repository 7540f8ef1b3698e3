"""What `init` allows an agent to do without asking."""

SERVER = "memctl"
SKILL = "agent-memory"

# None of these has a flag that runs a program, and history keeps whatever they change.
COMMANDS = (
    "remember",
    "put",
    "read",
    "list",
    "edit",
    "append",
    "move",
    "delete",
    "search",
    "context",
    "recall",
    "links",
    "log",
    "diff",
    "blame",
    "restore",
    "archive",
    "checkpoint",
    "todo",
    "resume",
    "offload",
)
MCP_TOOLS = (
    "memory_search",
    "memory_list",
    "memory_read",
    "memory_remember",
    "memory_put",
    "memory_edit",
    "memory_append",
    "memory_delete",
)
