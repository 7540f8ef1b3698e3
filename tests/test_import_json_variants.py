"""The variants of a knowledge graph, and who said a memory of mem0."""

import json

import pytest

ENTITY = {"name": "Queue", "entityType": "service", "observations": ["Drains"]}
RELATION = {"from": "Queue", "to": "Db", "relationType": "uses"}


@pytest.mark.parametrize(
    "rows",
    [
        [ENTITY, RELATION],
        [ENTITY | {"observations": "Drains"}, RELATION],
        [ENTITY | {"observations": [{"content": "Drains"}]}, RELATION],
        [{"entities": [ENTITY], "relations": [RELATION]}],
        [
            {"entity_name": "Queue", "type": "service", "facts": ["Drains"]},
            {"source": "Queue", "target": "Db", "relation_type": "uses"},
        ],
    ],
)
def test_each_variant_of_a_graph_gives_the_same_record(store, tmp_path, rows):
    (tmp_path / "memory.jsonl").write_text("\n".join(map(json.dumps, rows)))
    store.import_(tmp_path / "memory.jsonl")
    record = store.read("entities/Queue")
    assert (record.kind, record.body) == ("service", "# Queue\n- Drains\n- uses Db")
    assert record.summary == "Queue: Drains; uses Db"


@pytest.mark.parametrize(
    ("speaker", "provenance", "labels"),
    [
        ({"role": "user"}, "stated", {}),
        ({"role": "assistant"}, "derived", {"role": "assistant"}),
        ({"attributed_to": "assistant"}, "derived", {"attributed_to": "assistant"}),
    ],
)
def test_who_said_a_memory_is_kept(store, tmp_path, speaker, provenance, labels):
    (tmp_path / "all.json").write_text(json.dumps([{"id": "1", "memory": "Use make"} | speaker]))
    store.import_(tmp_path / "all.json")
    (record,) = store.list()
    assert (record.provenance, record.labels) == (provenance, labels)
