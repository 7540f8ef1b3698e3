"""Archive, delete, restore or move the ticked memories. One that has changed is left alone."""

from starlette.responses import Response

from memctl.model.errors import InvalidArgument
from memctl.model.record import HELD, Record
from memctl.web.views.memories import listing
from memctl.web.views.memories.listing import TickedMemory
from memctl.web.visit import Visit

_DONE = {"archive": "Archived", "delete": "Deleted", "restore": "Brought back", "move": "Moved"}


def change(visit: Visit) -> Response:
    action = visit.field("action")
    items = list(dict.fromkeys(map(TickedMemory.parse, visit.form.getlist("item"))))
    if action not in _DONE or not items:
        return listing.show(visit, "Tick the memories first, and then press a button.")
    if action == "move" and not (visit.field("to") or visit.field("folder").strip()):
        return listing.show(visit, "Say where to move them: name a folder, or choose a space.")
    ready: list[TickedMemory] = []
    _, left_out = visit.each(items, lambda item: ready.append(_checked(visit, action, item)))
    results, failed = _apply_to_all(visit, action, ready)
    problems = list(dict.fromkeys(left_out + failed))
    if not results:
        return listing.show(visit, "Nothing was changed.", problems)
    return visit.done(_report(action, results, len(items)), visit.here(), problems)


def _checked(visit: Visit, action: str, item: TickedMemory) -> TickedMemory:
    """The write checks the version again. This look is for a plainer message."""
    now = visit.owner.memories.present(item.place, item.path)
    if listing.token_of(now) != item.version:
        raise InvalidArgument(f"{item.path} has changed since the list showed it", "")
    if (action, now.status) in (("archive", "archived"), ("restore", "active")):
        raise InvalidArgument(f"{item.path} is {now.status} already", "")
    return item


def _apply_to_all(
    visit: Visit, action: str, items: list[TickedMemory]
) -> tuple[list[Record], list[str]]:
    if action == "move" and visit.field("to"):
        return _move_to_space(visit, items, visit.field("folder").strip())
    if action == "move":
        return _move_to_folder(visit, items, visit.field("folder").strip())
    results: list[Record] = []
    _, failed = visit.each(items, lambda item: results.append(_apply(visit, action, item)))
    return results, failed


def _apply(visit: Visit, action: str, item: TickedMemory) -> Record:
    store = visit.owner.store_at(item.place)
    if action == "archive":
        return store.archive(item.path, if_version=item.version)
    if action == "delete":
        return store.delete(item.path, if_version=item.version)
    return store.restore(item.path, if_version=item.version)


def _move_to_space(
    visit: Visit, items: list[TickedMemory], folder: str
) -> tuple[list[Record], list[str]]:
    """The result of a move that is not complete is the half of it that waits."""
    results: list[Record] = []
    remarks: list[str] = []

    def move(item: TickedMemory) -> None:
        to = None
        if folder:
            to = visit.owner.memories.path_in(folder, item.path)
        moved = visit.owner.record.move(item.place, item.path, item.version, visit.field("to"), to)
        results.append(moved.waiting or moved.copy)
        if moved.removal is None:
            remarks.append("The originals stay. Delete them once their copies are accepted.")
        elif moved.waiting:
            remarks.append(
                "The copies are made. The originals stay until their removal is accepted."
            )

    _, failed = visit.each(items, move)
    return results, failed + remarks


def _move_to_folder(
    visit: Visit, items: list[TickedMemory], folder: str
) -> tuple[list[Record], list[str]]:
    places = dict.fromkeys(item.place for item in items)
    moves = {place: visit.owner.memories.refiling(place, folder) for place in places}
    _, refused = visit.each(items, lambda item: moves[item.place].add(item.path, item.version))
    results: list[Record] = []
    _, failed = visit.each(moves.values(), lambda move: results.extend(move.finish()))
    return results, refused + failed


def _report(action: str, results: list[Record], chosen: int) -> str:
    held = sum(record.status in HELD for record in results)
    sentences = []
    if done := len(results) - held:
        sentences.append(f"{_DONE[action]} {_memories(done)}.")
    if held:
        sentences.append(f"The change to {_memories(held)} waits for review in the inbox.")
    if left := chosen - len(results):
        sentences.append(f"Left {_memories(left)} alone:")
    return " ".join(sentences)


def _memories(number: int) -> str:
    if number == 1:
        return "1 memory"
    return f"{number} memories"
