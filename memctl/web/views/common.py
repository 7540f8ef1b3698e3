"""What every page can ask for: an undo, and whether the store has changed."""

from starlette.responses import PlainTextResponse, Response

from memctl.web import wording
from memctl.web.visit import Routes, Visit


def undo(visit: Visit) -> Response:
    notices, id = visit.site.notices, visit.field("notice")
    action = notices.action(id)
    if action is None:
        text = "That can no longer be undone here. A memory's history can restore its old text."
        return visit.refused(text, visit.back())
    remarks = action.undo.apply()
    notices.forget_action(action)
    return visit.undone(action, map(wording.sentence, remarks))


def change_mark(visit: Visit) -> Response:
    return PlainTextResponse(visit.mark)


ROUTES: Routes = [("POST", "undo", undo), ("GET", "mark", change_mark)]
