"""The links around one record are those that the whole graph has."""

from memctl.index.index import Index
from memctl.model.links import Resolver

BODIES = {
    "topics/build-notes.md": "See [[Deploys]], [[gone]] and [the café](../Caf%C3%A9.md).",
    "topics/deploys.md": "See [[Build Notes]] and [[other/deploys]].",
    "other/deploys.md": "See [notes](../topics/build-notes.md) and [[deploys]].",
    "café.md": "See [[build_notes]].",
    "alone.md": "Nothing.",
}


def links_touching(path, linking):
    resolver = Resolver(linking.statuses)
    found = set()
    for source, references in linking.references.items():
        for reference in references:
            target, _ = resolver.resolve(source, reference)
            if path in (source, target):
                found.add((source, linking.statuses[source], target, linking.statuses.get(target)))
    return found


def test_no_link_is_lost_or_misread(store):
    for path, body in BODIES.items():
        store.put(path, body, if_version="new")
    index = Index(store.for_owner.places.scope("own"))
    paths = [*BODIES, "gone.md"]
    around = {path: links_touching(path, index.linking_around(path)) for path in paths}
    assert around == {path: links_touching(path, index.linking()) for path in paths}
    assert len(around["topics/build-notes.md"]) == 6
    assert index.linking_around("alone.md").references == {}
