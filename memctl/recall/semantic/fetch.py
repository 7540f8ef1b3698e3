"""Get a model ready to run, from a folder or from Hugging Face. The only download in memctl."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from memctl import locate
from memctl.model.errors import ModelUnavailable
from memctl.model.hints import Command, Message
from memctl.model.revision import digest
from memctl.recall.semantic.settings import EmbeddingModel

DEFAULT = "intfloat/e5-small-v2"
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_WEIGHTS, _POOLING = "model.safetensors", "1_Pooling/config.json"


def prepare(name: str) -> EmbeddingModel:
    """Return the model in a folder, or with a name such as OWNER/MODEL, once it has loaded."""
    try:
        if os.path.isdir(name):
            return _prepared(os.path.abspath(name), *_in_folder(name))
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
            raise ValueError("it is neither a folder nor a name of the form OWNER/MODEL")
        return _prepared(name, *_on_hub(name))
    except ImportError:
        raise
    except Exception as error:  # the hub's client and the runtimes share no base class
        hint = Message(
            "check the name and the network, or run ",
            Command("index", semantic=True, model="FOLDER"),
        )
        raise ModelUnavailable(f"cannot use the model {name}: {error}"[:500], hint) from error


_Source = tuple[set[str], Callable[[str], Path]]  # the files that there are, and how to get one


def _in_folder(name: str) -> _Source:
    folder = Path(name).resolve()
    known = (*_GRAPHS, _WEIGHTS, _POOLING, "config.json", "tokenizer.json")
    return {file for file in known if (folder / file).is_file()}, folder.joinpath


def _on_hub(name: str) -> _Source:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download, list_repo_files, snapshot_download

    try:
        files = set(list_repo_files(name))
    except Exception as error:
        try:  # offline, a model that was fetched before will do
            return _in_folder(str(snapshot_download(name, local_files_only=True)))
        except Exception:
            raise error from None
    return files, lambda file: Path(hf_hub_download(name, file))


def _prepared(name: str, files: set[str], get: Callable[[str], Path]) -> EmbeddingModel:
    source = next((file for file in (*_GRAPHS, _WEIGHTS) if file in files), None)
    if source is None or not {"tokenizer.json", "config.json"} <= files:
        raise ValueError("it needs config.json, tokenizer.json, and ONNX or safetensors weights")
    config = json.loads(get("config.json").read_bytes())
    graph = get(source)
    identity = _identity_of(graph)
    if source == _WEIGHTS:
        graph = _converted(graph, config, identity)
    pooling = "mean"
    if _POOLING in files and json.loads(get(_POOLING).read_bytes()).get("pooling_mode_cls_token"):
        pooling = "cls"
    query_prefix, passage_prefix = _prefixes(name, config)
    model = EmbeddingModel(
        name=name,
        identity=identity,
        graph=str(graph),
        tokenizer=str(get("tokenizer.json")),
        pooling=pooling,
        query_prefix=query_prefix,
        passage_prefix=passage_prefix,
    )
    from memctl.recall.semantic import encoder

    encoder.load(model)  # so that a bad model fails now, and not in a search
    return model


def _identity_of(weights: Path) -> str:
    status = weights.stat()
    return digest(str(weights.resolve()), str(status.st_size), str(status.st_mtime))[:16]


def _converted(weights: Path, config: dict[str, Any], identity: str) -> Path:
    """Return an ONNX graph of safetensors weights. It is made once, in the user's cache."""
    graph = Path(locate.user_folder("cache"), "models", f"{identity}.onnx")
    if not graph.exists():
        from memctl.recall.semantic.convert import convert

        graph.parent.mkdir(parents=True, exist_ok=True)
        unfinished = graph.with_suffix(f".{os.getpid()}.onnx")
        convert(weights, config, unfinished)
        unfinished.replace(graph)
    return graph


def _prefixes(name: str, config: dict[str, Any]) -> tuple[str, str]:
    """E5 models were trained with a word in front of each text, and their files do not say so."""
    if re.search(r"(?i)(?<![a-z0-9])e5-", f"{name} {config.get('_name_or_path')}"):
        return "query: ", "passage: "
    return "", ""
