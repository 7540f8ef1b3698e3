"""Approve the everyday commands and MCP tools, for an agent tool that has no rules to hold them.

Anything else gets no answer, so the tool asks the user as usual.
"""

from __future__ import annotations

import os
import re

from memctl.harnesses import everyday
from memctl.harnesses.base import Reply
from memctl.hooks import guard
from memctl.hooks.call import Call
from memctl.hooks.stores import Blocked

# One command, of words that mean only themselves.
_POSIX = r"""(?:[\w ./:=@+,%-]|'[^']*+'|"[^"$`\\]*+")*+"""
# PowerShell also takes typographic quotes for quotes.
_POWERSHELL = r"""(?:[\w ./:=+-]|'[^'"\u2018-\u201f]*+'|"[^"$`\\\u2018-\u201f]*+")*+"""


def answer(call: Call) -> Reply:
    tool = str(call.payload.get("tool_name"))
    if tool in [f"{everyday.SERVER}/{name}" for name in everyday.MCP_TOOLS]:
        return call.harness.approve()
    if not _is_everyday_command(tool, call.payload.get("tool_input")):
        return Reply()
    try:
        guard.check(call)
    except Blocked:
        return Reply()
    return call.harness.approve()


def after_failure(call: Call, error: Exception) -> Reply:
    return Reply()


def _is_everyday_command(tool: str, arguments: object) -> bool:
    if tool not in ("bash", "powershell") or not isinstance(arguments, dict):
        return False
    command = str(arguments.get("command")).strip()
    program, _, rest = command.partition(" ")
    if program != "memctl" or rest.partition(" ")[0] not in everyday.COMMANDS:
        return False
    if tool == "powershell" or os.name == "nt":
        return re.fullmatch(_POWERSHELL, rest) is not None
    return re.fullmatch(_POSIX, rest) is not None
