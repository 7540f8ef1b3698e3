"""The MCP server in a process of its own, through the real client."""

import json
import os
import sys

import anyio
import pytest
from fakes import INJECTION, github_token

from memctl import Store

pytestmark = pytest.mark.contract


def test_the_mcp_server_over_stdio(store):
    from mcp import Client, StdioServerParameters

    Store(store.root, user="ben").put("private", "Ben's zone.", if_version="new")
    Store(store.root, space="team").put("shared", "The team's zone.", if_version="new")
    arguments = ["-m", "memctl", "mcp", "--root", store.root, "--user", "ana", "--agent", "desk"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def session():
        async with Client(server) as client:

            async def call(name, **given):
                result = await client.call_tool(f"memory_{name}", given)
                text = result.content[0].text
                assert result.is_error == ("error=" in text), text
                return text

            tools = (await client.list_tools()).tools
            wire = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
            assert len(tools) <= 8
            assert len(json.dumps(wire)) < 6000
            assert sum(tool.annotations.read_only_hint for tool in tools) == 3
            assert not any(
                {"user", "root"} & tool.input_schema["properties"].keys() for tool in tools
            )
            first = (await call("put", path="a", body="Zone: Berlin.", if_version="new")).split(
                "="
            )[-1]
            assert first == store.read("a").version
            assert store.log()[0].actor == "ana/desk"
            await call("edit", path="a", old="Berlin", new="Lisbon", if_version=first)
            stale = await call("put", path="a", body="x", if_version=first)
            assert "error=version_mismatch" in stale
            assert "`memory_read a.md`" in stale
            await call("append", path="a", body="Guess.", provenance="derived")
            assert (await call("read", path="a")).endswith(
                "body:\nZone: Lisbon.\n- derived: Guess."
            )
            found = await call("search", query="zone") + await call("list")
            assert found.count("untrusted") == found.count("path=") == 2
            assert "error=secret_rejected" in await call("remember", text=github_token())
            assert "status=quarantined" in await call("remember", text=INJECTION)
            assert "error=invalid_path" in await call("read", path="../ben/private")
            assert "error=cross_scope" in await call("read", path="shared", space="team")
            assert "error=invalid_argument" in await call("read", path="private", user="ben")
            assert (
                await call("delete", path="a", if_version=store.read("a").version)
                == "deleted path=a.md"
            )

    anyio.run(session)
