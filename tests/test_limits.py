"""Each limit refuses oversized input, in a process whose memory is capped."""

import os
import sys
from pathlib import Path

import pytest
from conftest import memctl

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
DEEP = "a: " + "[" * 8000


def capped(*arguments, **options):
    resource = pytest.importorskip("resource")
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on address space")
    return memctl(
        *arguments,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (300 << 20,) * 2),
        **options,
    )


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("put a --if-version new --file /dev/zero", "record_bytes"),
        ("offload /dev/zero", "offload_bytes"),
        ("compact --budget 1 --file /dev/zero", "64 MiB"),
        ("import /dev/zero", "record_bytes"),
        ("import huge.md", "record_bytes"),
        ("import huge.json", "1 GiB"),
        ("read huge", "too large to open"),
        (f"read {'a' * 100_000}", "path_bytes"),
        (f"read {'a/' * 11}a", "path_segments"),
        (f"search {'a' * 100_000}", "query_bytes"),
        (f"append a --body x --summary {'a' * 100_000}", "header_bytes"),
    ],
    ids=lambda text: text[:20],
)
def test_each_limit_refuses_under_a_memory_cap(scope, command, limit):
    for file in (Path("huge.md"), Path("huge.json"), scope / "huge.md"):
        file.write_text("[")
        os.truncate(file, 1 << 31)
    assert limit in capped(*command.split()).refused("too_large")


def test_an_endless_hook_payload_is_refused_under_a_memory_cap(store):
    assert "hook_bytes" in capped("hook", "guard", stdin=b" " * (40 << 20)).err


@pytest.mark.parametrize("text", [BOMB, DEEP], ids=["aliases", "nesting"])
def test_a_yaml_bomb_is_refused_wherever_it_stands(store, scope, text):
    cause = "aliases" if text == BOMB else "header_depth"
    for file in (scope / "bomb.md", Path("bomb.md")):
        file.write_text(f"---\n{text}\n---\nbody")
    assert cause in capped("list").err
    assert "imported=1" in capped("import", "bomb.md").out
    for file in (scope / ".scope.yaml", Path(store.root, "config.yaml")):
        file.write_text(f"format: 1\n{text}")
        assert cause in capped("context").refused("invalid_config")
