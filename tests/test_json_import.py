"""JSON that is too large is refused before it is parsed, and a part of a mem0 reply is named."""

import json

import pytest

from memctl import InvalidRecord, Store, TooLarge
from memctl.exchange.transfer import json_files


def memories(count):
    return [{"id": str(number), "memory": f"Fact {number}"} for number in range(count)]


def saved(path, value):
    path.write_text(json.dumps(value))
    return path


@pytest.fixture
def large(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/large.json").write_text("[" + "{}," * (json_files.LARGEST // 3) + "{}]")
    return tmp_path / "in/large.json"


def test_large_json_is_refused_unparsed_with_a_remedy(store, large, monkeypatch):
    monkeypatch.setattr(json_files, "_parsed", lambda text: pytest.fail("it was parsed"))
    with pytest.raises(TooLarge) as refusal:
        store.import_(large)
    assert "divide it" in refusal.value.hint


def test_a_large_neighbour_is_named_and_not_read(store, large, warnings):
    (outcome,) = store.import_(saved(large.with_name("all.json"), memories(1)))
    assert outcome.action == "imported"
    assert "large.json" in warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_large_export_is_read_line_by_line(store, tmp_path, encoding):
    for name in "abc":
        store.put(name, f"Café {name}.", if_version="new")
    padding = " " * (json_files.LARGEST // 3)
    text = "".join(f"{json.dumps(row, ensure_ascii=False)}{padding}\r\n" for row in store.export())
    (tmp_path / "all.jsonl").write_bytes(text.encode(encoding))
    other = Store(store.root, user="ben")
    other.import_(tmp_path / "all.jsonl")
    assert [other.read(name).body for name in "abc"] == ["Café a.", "Café b.", "Café c."]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ({"count": 250, "next": "page=2", "results": memories(1)}, "1 of 250 memories"),
        ({"next": "page=2", "results": memories(1)}, "names a next one"),
        ({"results": memories(20)}, "top_k"),
    ],
)
def test_a_page_is_named(store, tmp_path, warnings, reply, said):
    store.import_(saved(tmp_path / "all.json", reply), dry_run=True)
    assert said in warnings[0]


def test_a_whole_reply_gets_no_warning(store, tmp_path, warnings):
    reply = {"count": 20, "next": None, "results": memories(20)}
    store.import_(saved(tmp_path / "all.json", reply), dry_run=True)
    assert warnings == []


def test_an_empty_reply_is_named(store, tmp_path):
    with pytest.raises(InvalidRecord, match="empty reply of mem0"):
        store.import_(saved(tmp_path / "all.json", {"results": []}))


def test_an_export_with_a_retyped_format_number_is_not_called_newer(store, tmp_path):
    with pytest.raises(InvalidRecord, match="is not the number 1"):
        store.import_(saved(tmp_path / "all.jsonl", {"memctl": "1", "type": "record"}))


def test_an_object_of_an_unknown_type_in_an_export_is_named(store, tmp_path, warnings):
    store.import_(saved(tmp_path / "all.jsonl", {"memctl": 1, "type": "Record"}))
    assert "type is not record" in warnings[0]
