"""An MCP server that reads a tool's arguments as agent tools send them, and drops none unseen."""

from contextvars import ContextVar
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool
from pydantic import ValidationError

from memctl.model.errors import InvalidArgument
from memctl.render.wording import Wording

# Gemini CLI adds this argument for its own scheduler, and passes it on to the server.
_CLIENT_ARGUMENTS = {"wait_for_previous"}
# The tool's name and its arguments as they were sent, for the code that answers the call.
CURRENT_CALL: ContextVar[tuple[str, dict[str, Any]]] = ContextVar("call")


class StrictServer(MCPServer):
    """Null counts as left out, an unknown argument is refused, and schemas are plain."""

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        return [_with_plain_schema(tool) for tool in tools]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        schemas = {tool.name: tool.input_schema for tool in await self.list_tools()}
        if name not in schemas:
            return await super().call_tool(name, arguments, context)
        known = schemas[name]["properties"]
        given = _without_blanks(arguments, known)
        if unknown := sorted(given.keys() - known.keys()):
            raise _refusal(f"there is no argument {', '.join(unknown)}", name, known)
        CURRENT_CALL.set((name, arguments))
        try:
            return await super().call_tool(name, given, context)
        except ToolError as error:
            if isinstance(error.__cause__, ValidationError):
                raise _refusal(_faults(error.__cause__), name, known) from None
            raise


def _with_plain_schema(tool: Tool) -> Tool:
    properties = tool.input_schema["properties"]
    plain = {name: _plain_property(schema) for name, schema in properties.items()}
    return tool.model_copy(update={"input_schema": tool.input_schema | {"properties": plain}})


def _plain_property(schema: dict[str, Any]) -> dict[str, Any]:
    """Give an optional argument one type and no empty default. Some model APIs take no unions."""
    plain = dict(schema)
    for choice in plain.pop("anyOf", ()):
        if choice["type"] != "null":
            plain.update(choice)
    if not plain.get("default"):
        plain.pop("default", None)
    return plain


def _without_blanks(arguments: dict[str, Any], known: dict[str, Any]) -> dict[str, Any]:
    """Leave out nulls, and an empty string that stands for a choice or an object."""
    given = {}
    for name, value in arguments.items():
        if value is None or name in _CLIENT_ARGUMENTS:
            continue
        if value == "" and name in known and not _takes_any_text(known[name]):
            continue
        if isinstance(value, dict):
            value = {key: entry for key, entry in value.items() if entry is not None}
        given[name] = value
    return given


def _takes_any_text(schema: dict[str, Any]) -> bool:
    return schema["type"] == "string" and "enum" not in schema


def _faults(error: ValidationError) -> str:
    """Name each bad argument and its fault. The value is left out, as it may be a secret."""
    return "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())


def _refusal(message: str, tool: str, known: dict[str, Any]) -> ToolError:
    hint = f"call {tool} again; its arguments are {', '.join(known)}"
    return ToolError(Wording().error(InvalidArgument(message, hint)))
