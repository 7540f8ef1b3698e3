"""`compact` on messages as the APIs and their SDKs make them."""

import json

import anthropic
import httpx2
import pytest
from anthropic.types import TextBlock, ThinkingBlock, ToolUseBlock
from conftest import memctl

from memctl import compact

DATA = "QUJD" * 500_000
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}}
ENDING = [{"role": "assistant", "content": "Done."}, {"role": "user", "content": "Thanks."}]


def sdk_history():
    messages = [{"role": "user", "content": "Look into it.", "pinned": True}]
    for turn in range(3):
        blocks = [
            ThinkingBlock(type="thinking", thinking="a thought " * 10, signature=f"sig{turn}"),
            TextBlock(type="text", text=f"Trying ORD-10{turn}."),
            ToolUseBlock(type="tool_use", id=f"t{turn}", name="run", input={"command": "ls"}),
        ]
        result = {"type": "tool_result", "tool_use_id": f"t{turn}", "content": "output " * 50}
        messages += [
            {"role": "assistant", "content": blocks},
            {"role": "user", "content": [result]},
        ]
    return messages


def as_sent(messages):
    """Return the messages as the Anthropic SDK puts them in a request."""
    requests = []

    def answer(request):
        requests.append(json.loads(request.content))
        return httpx2.Response(200, json={"input_tokens": 1})

    http = httpx2.Client(transport=httpx2.MockTransport(answer))
    client = anthropic.Anthropic(api_key="none", base_url="http://127.0.0.1", http_client=http)
    client.messages.count_tokens(model="mock", messages=messages)
    return requests[0]["messages"]


def test_sdk_blocks_are_counted_tied_to_their_results_and_kept_as_they_are(warnings):
    messages = sdk_history()
    result = compact(messages, 160, keep=1, warn=warnings.append)
    assert messages == sdk_history()
    assert result[2:] == messages[-2:]
    assert warnings == ["identifiers dropped: ORD-100, ORD-101"]
    sent = as_sent(result)
    assert sent[1] == {"role": "user", "content": "Look into it."}
    assert [block["type"] for block in sent[2]["content"]] == ["thinking", "text", "tool_use"]
    assert sent[2]["content"][0]["signature"] == "sig2"


@pytest.mark.parametrize("budget", [10, 100, 160, 200, 1000])
@pytest.mark.parametrize("clear", [False, True])
def test_sdk_blocks_compact_as_their_json_does(budget, clear):
    options = {"clear_tool_results": clear, "warn": len}
    from_objects = compact(sdk_history(), budget, **options)
    assert as_sent(from_objects) == compact(as_sent(sdk_history()), budget, **options)


@pytest.mark.parametrize("budget", [3, 1000])
def test_pinned_is_taken_out_of_api_messages_only(budget):
    messages = [{"role": "user", "content": "Keep this one.", "pinned": True}, *ENDING]
    assert compact(messages, budget, warn=len)[0] == {"role": "user", "content": "Keep this one."}
    assert messages[0]["pinned"]
    plain = [{"id": 1, "text": "Keep this one too.", "pinned": True}]
    assert compact(plain, budget, warn=len) == plain


def responses_history():
    items = [{"role": "user", "content": "Look into it."}]
    for turn in range(3):
        calls = [f"call{turn}a", f"call{turn}b"]
        items.append({"type": "reasoning", "id": f"rs{turn}", "summary": []})
        items.append({"type": "message", "role": "assistant", "content": "Let me see."})
        items += [{"type": "function_call", "call_id": one, "arguments": "{}"} for one in calls]
        items += [{"type": "function_call_output", "call_id": one, "output": "x"} for one in calls]
    items.append({"type": "reasoning", "id": "rs3", "summary": []})
    items.append({"type": "message", "role": "assistant", "content": "Done."})
    return items


@pytest.mark.parametrize(("keep", "kept"), [(1, 2), (2, 2), (3, 8), (5, 8), (8, 8), (9, 14)])
def test_a_reasoning_item_stays_with_its_whole_response(keep, kept):
    items = responses_history()
    assert compact(items, 1, keep=keep, warn=len)[1:] == items[-kept:]


@pytest.mark.parametrize(
    "block",
    [
        IMAGE,
        {"type": "document", "source": {"type": "base64", "data": DATA}},
        {"type": "document", "source": {"type": "url", "url": "https://example.com/a.pdf"}},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{DATA}"}},
        {"type": "input_image", "file_id": "file-1"},
        {"type": "input_file", "file_data": DATA},
        {"type": "input_audio", "input_audio": {"data": DATA, "format": "wav"}},
    ],
    ids=lambda block: block["type"],
)
def test_images_and_files_count(block, warnings):
    message = {"role": "user", "content": [block]}
    assert compact([message, *ENDING], 50, warn=warnings.append)[1:] == ENDING
    assert warnings == ["images and files dropped: 1"]
    assert compact([message], 50, warn=warnings.append) == [message]
    assert warnings[1].startswith("still over budget")


@pytest.mark.parametrize(
    "source",
    [
        {"type": "text", "media_type": "text/plain", "data": "word " * 60},
        {"type": "content", "content": [{"type": "text", "text": "word " * 60}]},
    ],
    ids=lambda source: source["type"],
)
def test_a_text_document_counts_by_its_words(source, warnings):
    message = {"role": "user", "content": [{"type": "document", "source": source}]}
    compact([message], 50, warn=warnings.append)
    assert warnings[0].startswith("still over budget: 60 words")


def test_a_result_that_is_only_an_image_is_cleared_and_not_offloaded(store):
    call = {"type": "tool_use", "id": "t", "name": "screenshot", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": [IMAGE]}
    messages = [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    done = memctl("compact", "--budget", "50", "--offload", stdin=json.dumps(messages + ENDING))
    assert done.json[1]["content"][0]["content"] == "[tool result cleared: 1000 words]"
    assert done.err == "warning: images and files dropped: 1\n"
