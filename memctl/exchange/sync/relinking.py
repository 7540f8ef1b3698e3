"""Keep links on the records that they mean, when a sync gives a moved record one path."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import partial

from memctl.model import links
from memctl.model.document import Document
from memctl.model.links import Reference, Resolver


class Relinker:
    def __init__(
        self, before: Collection[str], after: Resolver, renamed: Mapping[str, str]
    ) -> None:
        """`before` has the paths among which the links were written."""
        self._before = Resolver(before)
        self._after = after
        self._renamed = renamed

    def mended(self, document: Document, source: str, to: str) -> Document:
        """Return a text that stood at `source`, with its links as they must be spelled at `to`."""
        target = partial(self._target, source, to)
        old_typed = document.meta.get("links", {})
        typed = {
            relation: [target(Reference(links.TYPED, one, relation)) or one for one in paths]
            for relation, paths in old_typed.items()
        }

        def target_in_body(reference: Reference) -> str | None:
            if links.with_binding(reference, typed).bound:  # it is mended under `links`
                return None
            return target(reference)

        body = links.retargeted(document.body, target_in_body)
        if any(list(old_typed[relation]) != paths for relation, paths in typed.items()):
            return document.changed({"links": typed}, body)
        if body != document.body:
            return document.changed({}, body)
        return document

    def _target(self, source: str, to: str, reference: Reference) -> str | None:
        """Return the link's new spelling, if it needs one."""
        meant, exists = self._before.resolve(source, reference) or ("", False)
        meant = self._renamed.get(meant, meant)
        is_affected = source != to or meant in self._renamed.values()
        if not (exists and is_affected) or self._after.resolve(to, reference) == (meant, True):
            return None
        return links.spelled(to, reference, meant)
