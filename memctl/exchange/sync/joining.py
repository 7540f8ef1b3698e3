"""Make one record of each that was moved apart, and lead the links to its one path."""

from __future__ import annotations

from collections.abc import Mapping

from memctl.core.state import State
from memctl.exchange.sync.merging import Merged, Merger
from memctl.exchange.sync.moves import Pair, Split
from memctl.exchange.sync.relinking import Relinker
from memctl.exchange.sync.sides import SyncSide
from memctl.model.document import Document
from memctl.model.links import Resolver


def joined(
    merger: Merger,
    sides: tuple[SyncSide, SyncSide],
    splits: list[Split],
    pairs: Mapping[str, Pair],
    results: Mapping[str, Merged],
) -> dict[str, Merged]:
    """Return new results for the paths of the splits, and for the records that link to them."""
    merger = merger._replace(mended=_Links(sides, splits, results).mended)
    new: dict[str, Merged] = {}
    for split in splits:
        staying, leaving = split.staying, split.leaving
        new[leaving.place] = merger.departure(leaving.own, leaving.opposite, staying.own.path)
        new[staying.place] = merger.join(staying.own, staying.opposite, leaving.own, split.base)
    for place, (ours, theirs) in pairs.items():
        if place not in new and results[place].text and ours.text != theirs.text:
            new[place] = merger.relinked(ours, theirs)
    return new


class _Links:
    """A link is read among the paths of the side that wrote it."""

    def __init__(
        self, sides: tuple[SyncSide, SyncSide], splits: list[Split], results: Mapping[str, Merged]
    ) -> None:
        left = {split.leaving.own.path for split in splits}
        live = {*sides[0].other_paths, *(one.path for one in results.values() if one.text)} - left
        live |= {split.staying.own.path for split in splits}
        renamed = {path: split.staying.own.path for split in splits for path in split.paths - live}
        after = Resolver(live)
        self._of_sides = {side.scope: Relinker(side.all_paths, after, renamed) for side in sides}
        self._of_base = Relinker({*live, *renamed}, after, renamed)

    def mended(self, state: State, to: str, is_base: bool) -> Document | None:
        if state.document is None:
            return None
        relinker = self._of_base if is_base else self._of_sides[state.scope]
        return relinker.mended(state.document, state.path, to)
