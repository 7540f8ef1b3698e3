"""A model on loopback that speaks the wire formats of Anthropic, OpenAI and Gemini."""

from __future__ import annotations

import json
import threading
import uuid
from collections.abc import Callable, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Call = tuple[str, Any]  # a tool's name and its input
Step = Call | Callable[[str], Call]  # a function gets the request, to use an earlier result


class MockModel(ThreadingHTTPServer):
    """Makes the scripted tool calls, one for each request that offers tools, and then says done."""

    def __init__(self, calls: Sequence[Step]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls = list(calls)
        self.requests: list[str] = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: MockModel

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        self.server.requests.append(body)
        wanted = self.server.calls and (json.loads(body).get("tools") or "responses" in self.path)
        call = None
        if wanted:
            step = self.server.calls.pop(0)
            call = step(body) if callable(step) else step
        speak = _gemini
        if "messages" in self.path:
            speak = _claude
        elif "responses" in self.path:
            speak = _codex
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in speak(call, uuid.uuid4().hex[:12]):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _claude(call: Call | None, number: str) -> list[dict[str, Any]]:
    block: dict[str, Any] = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def _codex(call: Call | None, number: str) -> list[dict[str, Any]]:
    text = [{"type": "output_text", "text": "done"}]
    item = {"type": "message", "role": "assistant", "id": f"m{number}", "content": text}
    if call:
        namespace, _, name = call[0].rpartition(" ")
        item = {
            "call_id": f"call_{number}",
            "name": name,
            **({"namespace": namespace} if namespace else {}),
        }
        if isinstance(call[1], str):
            item |= {"type": "custom_tool_call", "input": call[1]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call[1])}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    return [
        {"type": "response.created", "response": {"id": f"r{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"r{number}", "usage": usage}},
    ]


def _gemini(call: Call | None, number: str) -> list[dict[str, Any]]:
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "done"}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]
