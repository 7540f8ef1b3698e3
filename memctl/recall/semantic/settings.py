"""Which model a store uses. That names files outside it, so it is kept in the user's config."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from memctl import locate
from memctl.model.errors import MemctlError
from memctl.model.revision import digest
from memctl.storage.disk import Folder


class EmbeddingModel(NamedTuple):
    name: str
    identity: str  # changes when the weights do
    graph: str  # paths
    tokenizer: str
    pooling: str  # mean or cls
    query_prefix: str
    passage_prefix: str

    @property
    def is_present(self) -> bool:
        return os.path.isfile(self.graph) and os.path.isfile(self.tokenizer)


def chosen(identity: str) -> EmbeddingModel | None:
    """Return the model of the store with this identity. A damaged setting counts as none."""
    with suppress(OSError, ValueError, TypeError, MemctlError):
        folder = Folder(locate.user_folder("config"))
        if folder.names("semantic") and (found := folder.read(_name(identity))):
            return EmbeddingModel(**json.loads(found[0]))
    return None


def choose(identity: str, model: EmbeddingModel | None) -> None:
    folder = Folder(locate.user_folder("config"))
    if model is None:
        folder.remove(_name(identity))
    else:
        folder.make("semantic")
        folder.replace(_name(identity), json.dumps(model._asdict(), indent=1).encode())


def _name(identity: str) -> str:
    return f"semantic/{digest(identity)}.json"
