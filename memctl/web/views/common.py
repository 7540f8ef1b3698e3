"""What every page can ask for: an undo, and whether the store has changed."""

from starlette.responses import PlainTextResponse, Response

from memctl.web.visit import Routes, Visit


def undo(visit: Visit) -> Response:
    notice = visit.site.notices.take(visit.field("notice"))
    if notice is None or notice.undo is None:
        text = "That can no longer be undone here. A memory's history can restore its old text."
        return visit.refused(text, visit.back())
    notice.undo.apply()
    return visit.done(f"Undone: {notice.text}", notice.origin or visit.back())


def change_mark(visit: Visit) -> Response:
    return PlainTextResponse(visit.mark)


ROUTES: Routes = [("POST", "undo", undo), ("GET", "mark", change_mark)]
