"""Tie a process of memctl to the conversation that it works for.

For each store, the user's cache has a file for each conversation that its hooks have seen, and the
tickets of the calls that are under way. This only labels history. It grants and denies nothing.
"""

from __future__ import annotations

import os
import time

from memctl import locate
from memctl.hooks.call import Call
from memctl.hooks.conversation import checksum, make_private_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.hooks.tickets import Ticket

# An agent tool gives its shell the conversation's id in one of these. The first is memctl's own.
_ID_VARIABLES = (
    "MEMCTL_CONVERSATION",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "COPILOT_AGENT_SESSION_ID",
)
AGENT_SIGNS = (*_ID_VARIABLES, "CLAUDECODE", "GEMINI_CLI", "COPILOT_CLI", "CURSOR_AGENT")
_USE_PLAIN_TERMINALS = ("bob", "cursor")  # their commands may look like a person's
_LAUNCHERS = ("sh", "bash", "dash", "zsh", "fish", "env", "uv", "uvx", "timeout")
_KEPT_SECONDS = 30 * 24 * 3600
_LONGEST_TURN_SECONDS = 6 * 3600
_LONGEST_ID = 200


class Seen:
    """A conversation, and the processes that ran its hooks."""

    def __init__(self, conversation: str, tool: str, processes: list[str]) -> None:
        self.conversation = conversation
        self.tool = tool
        self.processes = processes


class RunLedger:
    """What the hooks have noted for one store."""

    def __init__(self, root: str) -> None:
        if locate.is_address(root):
            root = locate.without_password(root)
        else:
            root = os.path.realpath(locate.private_root(root))
        folder = os.path.join(locate.user_folder("cache"), "runs", checksum(root))
        self.seen = os.path.join(folder, "seen")
        self.answering = os.path.join(folder, "answering")  # those with a turn under way
        self.tickets = os.path.join(folder, "tickets")


# What the hooks note.


def note(call: Call) -> None:
    """Note what this hook's event says of its conversation. Without a cache, nothing is noted."""
    try:
        if call.hook == "guard":
            _issue_tickets(call)
        elif call.hook in ("after-tool", "after-failure"):
            _take_tickets_back(call)
        elif call.hook in ("session-start", "prompt"):
            _begin_turn(call)
        elif call.hook == "stop":
            _end_turn(call)
    except OSError:
        return


def _ledger_of(call: Call) -> tuple[RunLedger, str] | None:
    """Return the ledger and the conversation's id, if there is anything to note."""
    conversation, root = call.conversation, call.root
    if not conversation or root is None or call.is_duplicate:
        return None
    if len(conversation) > _LONGEST_ID or not conversation.isprintable():
        return None
    return RunLedger(root), conversation


def _begin_turn(call: Call) -> None:
    found = _ledger_of(call)
    if found is None or "agent_id" in call.payload:
        return
    ledger, conversation = found
    _note_seen(call, ledger, conversation)
    if call.hook == "session-start":
        for folder in (ledger.seen, ledger.answering, ledger.tickets):
            _remove_old(folder)
        _tell_the_shell(call, conversation)


def _note_seen(call: Call, ledger: RunLedger, conversation: str) -> None:
    text = "\n".join([conversation, call.harness.name, *_parents(2)])
    _write(ledger.seen, checksum(conversation), text)
    _write(ledger.answering, checksum(conversation), "")


def _tell_the_shell(call: Call, conversation: str) -> None:
    """Claude Code runs this file before each shell command. So only a plain id goes into it."""
    path = os.environ.get("CLAUDE_ENV_FILE")
    is_plain = conversation.isascii() and conversation.replace("-", "").replace("_", "").isalnum()
    if path and is_plain and call.harness.name == "claude":
        with open(path, "a", encoding="utf-8") as file:
            file.write(f"export {_ID_VARIABLES[0]}={conversation}\n")


def _end_turn(call: Call) -> None:
    found = _ledger_of(call)
    if found is None or "agent_id" in call.payload:
        return
    ledger, conversation = found
    key = checksum(conversation)
    _remove(ledger.answering, key)
    for name in _names(ledger.tickets):
        if name.startswith(key):
            _remove(ledger.tickets, name)


def _issue_tickets(call: Call) -> None:
    from memctl.hooks import tickets

    calls = _calls_of_memctl(call)
    if calls and (found := _ledger_of(call)):
        ledger, conversation = found
        text = tickets.text_of(conversation, call.harness.name, calls)
        _write(ledger.tickets, tickets.name_for(conversation, calls), text)


def _take_tickets_back(call: Call) -> None:
    """A command that runs in the background keeps its tickets until the turn ends."""
    from memctl.hooks import tickets
    from memctl.hooks.tool_calls import ToolCall

    if any("background" in key and value for key, value in ToolCall(call).arguments.items()):
        return
    calls = _calls_of_memctl(call)
    if calls and (found := _ledger_of(call)):
        ledger, conversation = found
        _remove(ledger.tickets, tickets.name_for(conversation, calls))


def _calls_of_memctl(call: Call) -> list[list[str]]:
    from memctl.hooks import tickets
    from memctl.hooks.tool_calls import ToolCall

    tool_call = ToolCall(call)
    if "memory_" in tool_call.tool:
        return [tickets.of_mcp_call(tool_call.tool, tool_call.arguments)]
    return tickets.of_script(tool_call.script)


# What the command line and the MCP server ask.


def of_command(root: str | None, arguments: list[str]) -> Seen | None:
    """Return the conversation that runs this command line, or None for a person."""
    ledger = _ledger_at(root)
    if ledger is None:
        return None
    named = _named_in_environment(ledger)
    fitting = _fitting_command(ledger, arguments)
    # An agent that another one has started inherits its variables, so a ticket counts for more.
    confirmed = [one for one in fitting if one.conversation in (it.conversation for it in named)]
    exact = [one for one in fitting if one.is_exact]
    for candidates in (confirmed, exact, named, fitting):
        if candidates:
            return Seen(candidates[0].conversation, candidates[0].tool, [])
    return None


def _fitting_command(ledger: RunLedger, arguments: list[str]) -> list[Ticket]:
    """A person may type the very command for which an agent is waiting for permission."""
    if not _names(ledger.tickets):
        return []
    from memctl.hooks import tickets

    fitting = tickets.fitting(ledger.tickets, tickets.of_arguments(arguments))
    if _looks_like_a_person():
        return [one for one in fitting if one.is_exact and one.tool in _USE_PLAIN_TERMINALS]
    return fitting


def of_mcp_call(root: str | None, tool: str, arguments: dict[str, object]) -> Seen | None:
    """Return the conversation that makes this call, or None if that cannot be told.

    A server may outlast a conversation or serve several, so its environment counts last.
    """
    ledger = _ledger_at(root)
    if ledger is None:
        return None
    from memctl.hooks import tickets

    ticketed = tickets.fitting(ledger.tickets, tickets.of_mcp_call(tool, arguments))
    if ticketed:
        return Seen(ticketed[0].conversation, ticketed[0].tool, [])
    answering = _answering_in_our_agent(ledger)
    if len(answering) == 1:
        return answering[0]
    return next(iter(_named_in_environment(ledger)), None)


def _ledger_at(root: str | None) -> RunLedger | None:
    """Without `root` it is the project's store, whose hooks also cover the personal one."""
    found = locate.find_root(root)
    if found is None:
        return None
    return RunLedger(found[0])


def _named_in_environment(ledger: RunLedger) -> list[Seen]:
    """An id counts only if this store's hooks have seen it."""
    ids = filter(None, map(os.environ.get, _ID_VARIABLES))
    return list(filter(None, (_read_seen(ledger, checksum(one)) for one in ids)))


def _looks_like_a_person() -> bool:
    return os.isatty(0) and not any(map(os.environ.get, AGENT_SIGNS))


def _answering_in_our_agent(ledger: RunLedger) -> list[Seen]:
    """Return the conversations with a turn under way in the process that started this one."""
    since = time.time() - _LONGEST_TURN_SECONDS
    names = [name for name in _names(ledger.answering) if _changed(ledger.answering, name) > since]
    every = list(filter(None, (_read_seen(ledger, name) for name in names)))
    parents = _parents(1)
    if not parents:  # this system does not show its processes
        return every
    return [seen for seen in every if parents[0] in seen.processes]


def _parents(count: int) -> list[str]:
    """Return the nearest processes above this one, without shells, each as its id and start."""
    found: list[str] = []
    process = str(os.getppid())
    while len(found) < count:
        try:
            with open(f"/proc/{process}/stat", "rb") as file:
                head, _, tail = os.fsdecode(file.read()).rpartition(")")
        except OSError:
            break
        facts = tail.split()
        if head.partition("(")[2] not in _LAUNCHERS:
            found.append(f"{process}@{facts[19]}")
        process = facts[1]
    return found


# The files.


def _read_seen(ledger: RunLedger, name: str) -> Seen | None:
    try:
        with open(os.path.join(ledger.seen, name), encoding="utf-8") as file:
            conversation, tool, *processes = file.read().splitlines()
    except (OSError, ValueError):
        return None
    return Seen(conversation, tool, processes)


def _write(folder: str, name: str, text: str) -> None:
    make_private_folder(folder)
    with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
        file.write(text)


def _names(folder: str) -> list[str]:
    if not os.path.isdir(folder):
        return []
    return os.listdir(folder)


def _changed(folder: str, name: str) -> float:
    try:
        return os.path.getmtime(os.path.join(folder, name))
    except OSError:  # another hook has just removed it
        return 0


def _remove(folder: str, name: str) -> None:
    try:
        os.unlink(os.path.join(folder, name))
    except FileNotFoundError:
        return


def _remove_old(folder: str) -> None:
    for name in _names(folder):
        if _changed(folder, name) < time.time() - _KEPT_SECONDS:
            _remove(folder, name)
