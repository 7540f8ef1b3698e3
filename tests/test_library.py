"""The Python interface: strict about keywords, and sharing nothing between its results."""

import inspect

import pytest
from conftest import snapshot
from fakes import INJECTION, github_token

from memctl import SecretRejected, Store

METHODS = [name for name, _ in inspect.getmembers(Store, inspect.isfunction) if name[0] != "_"]


@pytest.mark.parametrize("name", METHODS)
def test_an_unknown_keyword_is_an_error_and_changes_nothing(store, name):
    record = store.put("a", "Keep me.", if_version="new")
    method = getattr(store, name)
    arguments = {
        one.name: record.version if one.name == "if_version" else "a"
        for one in inspect.signature(method).parameters.values()
        if one.default is one.empty and one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
    }
    before = snapshot(store.root)
    with pytest.raises(TypeError, match="no_such"):
        method(**arguments, no_such=True)
    assert snapshot(store.root) == before


def test_an_option_of_another_method_is_unknown(store):
    record = store.put("a", "Keep me.", if_version="new")
    with pytest.raises(TypeError, match="ttl"):
        store.archive("a", if_version=record.version, ttl="1d")


def containers(value):
    """Each list, dict and set within a result."""
    if isinstance(value, list | dict | set):
        yield value
    if isinstance(value, list | tuple | set | dict):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from containers(entry)


def test_results_share_no_mutable_state(store, scope):
    given = {"topic": "work"}
    written = [store.put(path, "Some words.", if_version="new") for path in "ab"]
    written.append(store.put("c", "Other words.", if_version="new", labels=given))
    written += [store.append(path, INJECTION) for path in "de"]
    for name in ("one", "two"):
        (scope / f"{name}.md").write_text("---\nlabels: [\n---\n")
        store.space_create(name)
    reads = [store.list, store.review, store.spaces, store.log, store.activity, store.export]
    reads += [lambda: store.read("a"), lambda: store.search("words", explain=True)]
    reads += [lambda: store.list(status="broken"), lambda: store.context().parts]
    reads += [lambda: store.purge("a", dry_run=True), lambda: store.remember("Some more words.")]
    results = [given, written, *(read() for read in reads * 2)]
    identities = [id(one) for one in containers(results)]
    assert len(identities) == len(set(identities))


@pytest.mark.parametrize("what", ["user", "space", "agent", "run"])
def test_a_name_that_holds_a_secret_is_refused(store, what):
    with pytest.raises(SecretRejected) as refused:
        Store(store.root, **{what: github_token()}).append("a", "x")
    assert github_token() not in str(refused.value)
