"""Hybrid search with real models. They are downloaded once; without a network these are skipped."""

import os
import shutil
import sys
from pathlib import Path

import coding_notes
import pytest
from conftest import INHERITED, memctl, snapshot
from terminal import on_terminal

from memctl import MemctlError, Store
from memctl.recall.semantic import fetch, settings


def enable(store, tmp_path, model=None):
    os.environ["MEMCTL_CACHE_DIR"] = str(tmp_path.parent / "converted")  # the next test resets it
    try:
        store.index(semantic=True, model=model)
    except MemctlError as error:
        if type(error.__cause__).__module__.startswith(("huggingface_hub", "http")):
            pytest.skip(f"the hub cannot be reached: {error}")
        raise
    return store


@pytest.fixture
def hybrid(store, tmp_path):
    store.put("car", "The car needs new tyres.", if_version="new")
    store.put("lunch", "Soup is served at noon.\nBread costs extra.", if_version="new")
    return enable(store, tmp_path)


def test_meaning_finds_what_keywords_miss(store, tmp_path):
    by_keyword = coding_notes.missed(store, coding_notes.OTHER_WORDS, "keyword", top=3)
    enable(store, tmp_path)
    assert len(by_keyword) >= 4
    assert len(coding_notes.missed(store, coding_notes.OTHER_WORDS, None, top=3)) <= 1
    assert coding_notes.missed(store, coding_notes.SAME_WORDS, None, top=1) == []


def test_writes_do_not_embed_and_search_catches_up_on_changed_lines(hybrid, monkeypatch, warnings):
    from memctl.recall.semantic.encoder import Encoder

    embedded, real = [], Encoder.passage
    monkeypatch.setattr(
        Encoder, "passage", lambda self, text: embedded.append(text) or real(self, text)
    )
    Path(hybrid.root, "config.yaml").write_text("format: 1\nlimits:\n  embed_ms: 60000\n")
    store = Store(hybrid.root, warn=warnings.append)
    store.append("lunch", "The dog sleeps under the table.")
    store.remember("Something else entirely.")
    assert embedded == []
    assert store.search("puppy")[0].matches[0].line == 3
    assert warnings == []
    assert sorted(embedded) == ["Something else entirely.", "The dog sleeps under the table."]
    assert store.search("puppy", mode="keyword") == []


def test_search_says_when_it_is_behind(hybrid, warnings):
    hybrid.put(
        "long", "\n".join(f"Line number {n} of a long text." for n in range(60)), if_version="new"
    )
    Path(hybrid.root, "config.yaml").write_text("format: 1\nlimits:\n  embed_ms: 1\n")
    store = Store(hybrid.root, warn=warnings.append)
    assert "long.md" in [hit.path for hit in store.search("line number 7")]
    assert "behind: 1 record" in warnings.pop()
    store.index(semantic=True)
    store.search("line")
    assert warnings == []


def test_hybrid_respects_status_and_purge_erases_vectors(hybrid):
    assert hybrid.search("automobile")[0].path == "car.md"
    hybrid.archive("car", if_version=hybrid.read("car").version)
    assert "car.md" not in [hit.path for hit in hybrid.search("automobile")]
    from memctl.core.scope import home
    from memctl.index.vectors import Vectors
    from memctl.model.revision import path_key

    _, vector = Vectors(home(hybrid._caller)).load(settings.chosen(hybrid.root).identity)[
        path_key("car.md")
    ]
    hybrid.purge("car")
    assert not any(vector[:60] in (data or b"") for data in snapshot(hybrid.root).values())


def test_trouble_with_the_model_or_the_vectors_does_not_stop_a_search(hybrid, warnings):
    Path(hybrid.root, "_index/users/ana.vectors").write_text("junk" * 999)
    assert hybrid.search("tyres")[0].path == "car.md"
    settings.choose(hybrid.root, settings.chosen(hybrid.root)._replace(graph="gone.onnx"))
    assert [hit.path for hit in hybrid.search("tyres")] == ["car.md"]
    assert "fell back" in warnings[-1]
    hybrid.index(semantic=False)
    assert settings.chosen(hybrid.root) is None


def test_a_copy_of_the_store_does_not_bring_its_model(hybrid, tmp_path):
    assert Store(shutil.copytree(hybrid.root, tmp_path / "clone")).search("automobile") == []


def test_a_search_opens_no_network_connection(hybrid, tmp_path):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    traced = f"strace -f -qq -e trace=connect,sendto -o {tmp_path}/trace"
    command = f"{traced} {sys.executable} -m memctl search automobile"
    assert "car.md" in os.popen(command).read()
    assert "AF_INET" not in (tmp_path / "trace").read_text()


def test_a_model_with_its_own_onnx_file_from_a_folder(store, tmp_path):
    store.put("car", "The car needs new tyres.", if_version="new")
    store.put("lunch", "Soup is served at noon.", if_version="new")
    graph = Path(settings.chosen(enable(store, tmp_path, "Xenova/all-MiniLM-L6-v2").root).graph)
    assert graph.name == "model_quantized.onnx"
    folder = shutil.copytree(graph.parent.parent, tmp_path / "model")
    status, screen = on_terminal("index", "--semantic", str(folder))
    assert status == 0
    assert "100%" in screen
    assert memctl("search", "automobile", "--json").json["records"][0]["path"] == "car.md"
    memctl("index", "--semantic", "--model", tmp_path).refused("model_unavailable", status=1)


def test_a_converted_model_agrees_with_the_published_onnx_file(store, tmp_path):
    from memctl.recall.semantic.encoder import Encoder

    enable(store, tmp_path, "Xenova/all-MiniLM-L6-v2")
    published = Encoder(settings.chosen(store.root))
    converted = Encoder(fetch.prepare("sentence-transformers/all-MiniLM-L6-v2"))
    text = "Migrations must be backward compatible."
    assert published.passage(text) @ converted.passage(text) > 0.97


@pytest.mark.skipif("LARGE_MODELS" not in INHERITED, reason="470 MB; set LARGE_MODELS=1")
def test_a_multilingual_model_crosses_languages(store, tmp_path):
    texts = {
        "de": "Die Datenbank wird jede Nacht gesichert.",
        "zh": "我们每周二发布新版本。",
        "es": "Prefiere respuestas cortas.",
    }
    for path, text in texts.items():
        store.put(path, text, if_version="new")
    enable(store, tmp_path, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    questions = (
        "when is the database backed up",
        "which day do we release",
        "how long should an answer be",
    )
    assert [store.search(question)[0].path for question in questions] == ["de.md", "zh.md", "es.md"]
