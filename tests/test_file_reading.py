"""Files are read in any usual encoding, and a slip in one is named."""

from pathlib import Path

import pytest
from conftest import memctl

from memctl import Store

SAVED = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", " \r\n").encode("utf-16"),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them_give_the_same_result(scope, save):
    (scope / "a.md").write_bytes(save("---\nKind :  Fact\nEXPIRES: 13 March 2099\n---\nCafé"))
    (scope.parent.parent / "config.yaml").write_bytes(
        save("Format: 1\nLimits:\n  Path_Bytes: 99\n")
    )
    Path("in.jsonl").write_bytes(save('{"type": "Entity ", "name": "Zoë"}\n\n'))
    Path("talk.json").write_bytes(save('[\n{"id": 1, "text": "Café"}\n]\n'))
    record = Store().read("a")
    assert (record.kind, record.expires, record.body) == ("fact", "2099-03-13T00:00:00Z", "Café")
    assert "(99)" in memctl("read", "a" * 100).refused("too_large")
    assert "path=entities/Zoë.md" in memctl("import", "in.jsonl").out
    assert memctl("compact", "--budget", "9", "--file", "talk.json").json[0]["text"] == "Café"


@pytest.mark.parametrize(
    ("name", "text", "command", "cause"),
    [
        ("memory/config.yaml", "format: 1\nlimits:\n\tpath_bytes: 9", "list", "line 3: it is ind"),
        ("memory/config.yaml", "format:\xa01", "list", "no-break space"),
        (
            "x.json",
            '{"results": [\n{"id": 1, "memory": "x"},\n]}',
            "import x.json",
            "not valid JSON",
        ),
        ("x.json", '[{"id": 1, "memory": null}]', "import x.json", "memory is empty"),
        (
            "x.json",
            '[{"text": "x"}, {"text": null}]',
            "compact --budget 1 --file x.json",
            "message 2",
        ),
    ],
)
def test_a_slip_in_a_file_is_named(store, name, text, command, cause):
    Path(name).write_text(text, "utf-8")
    assert cause in memctl(*command.split()).err
