"""Put the views behind the gate, and turn each failure into a page."""

import os
import traceback
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from memctl.api import Store
from memctl.model import lines
from memctl.model.errors import MemctlError, NotFound
from memctl.render import history_words
from memctl.render.wording import as_memctl_error
from memctl.web import text, wording
from memctl.web.gate import Gate, Keys, is_same
from memctl.web.notices import Notices
from memctl.web.views import (
    activity,
    briefing,
    common,
    conversations,
    home,
    inbox,
    labels,
    memories,
    record,
    spaces,
)
from memctl.web.visit import Fields, View, Visit, WebContext

VIEWS = (common, home, inbox, memories, record, briefing, conversations, spaces, labels, activity)
_FORM_BYTES = 16 * 1024 * 1024
_HIDDEN_FIELDS = ("token", "back", "shown", "version", "place", "id", "item", "mark")
_BUG = "memctl has a bug here. The terminal in which it runs shows where."
_STATUS_PAGES = {
    403: "This form is not from this run of memctl. Load its page again.",
    404: "There is no such page.",
    405: "This address does not serve that kind of request.",
    413: "That is too much text to send at once. Go back, and shorten it.",
}


def build_app(store: Store, keys: Keys) -> ASGIApp:
    site = WebContext(store, keys, Notices(), _templates())
    static = StaticFiles(directory=os.path.join(os.path.dirname(__file__), "static"))
    routes: list[Route | Mount] = [Mount(f"{keys.prefix}/static", static)]
    for module in VIEWS:
        for method, path, view in module.ROUTES:
            endpoint = _endpoint(site, path, view)
            routes.append(Route(f"{keys.prefix}/{path}", endpoint, methods=[method]))

    def status_page(request: Request, error: Exception) -> Response:
        status = getattr(error, "status_code", 500)
        return _problem_page(site, _STATUS_PAGES.get(status, _BUG), status)

    return Gate(Starlette(routes=routes, exception_handlers={HTTPException: status_page}), keys)


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("memctl.web"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals["words"] = history_words
    templates.filters |= {
        "markdown": text.markdown,
        "spelled_out": text.spelled_out,
        "ago": text.ago,
        "sentence": wording.sentence,
        "counted": lines.count,
    }
    return templates


def _inert(value: object) -> object:
    """Spell out control characters, such as those that reverse the text after them."""
    if value is None:
        return ""
    if isinstance(value, str) and not isinstance(value, Markup):
        return lines.inert(value)
    return value


def _endpoint(site: WebContext, path: str, view: View) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        form = Fields()
        if request.method == "POST":
            form = await _form_of(request, site.keys)
        query = Fields(request.query_params.multi_items())
        if "idle" not in query:  # a page that keeps itself up to date is not in use for that
            site.keys.note_use()
        return await run_in_threadpool(_run_view, site, path, view, query, form)

    return answer


async def _form_of(request: Request, keys: Keys) -> Fields:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > _FORM_BYTES:
            raise HTTPException(413)
    form = Fields(parse_qsl(data.decode(errors="replace"), keep_blank_values=True))
    if not is_same(form.get("token", ""), keys.form_token):
        raise HTTPException(403)
    return form


def _run_view(site: WebContext, path: str, view: View, query: Fields, form: Fields) -> Response:
    """Whatever goes wrong, the page has the text that the person typed."""
    try:
        visit = Visit(site, path, query, form)
        try:
            return _answer_or_refusal(visit, view)
        finally:
            visit.owner.close()
    except NotFound as error:
        return _problem_page(site, wording.explained(error), 404, form)
    except (MemctlError, OSError) as failure:
        problem = as_memctl_error(failure)
        status = 400 if problem.exit_code == 2 else 503
        return _problem_page(site, wording.explained(problem), status, form)
    except Exception:
        traceback.print_exc()
        return _problem_page(site, _BUG, 500, form)


def _answer_or_refusal(visit: Visit, view: View) -> Response:
    """A form of buttons alone goes back to its page when it is refused."""
    try:
        return view(visit)
    except MemctlError as error:
        if not visit.form or _typed_in(visit.form):
            raise
        return visit.refused(wording.explained(error), visit.back())


def _typed_in(form: Fields) -> list[tuple[str, str]]:
    """Return the fields of a form in which a long text was typed, which has one of two names."""
    if not form.get("body") and not form.get("text"):
        return []
    return [(name, text) for name, text in form.items() if text and name not in _HIDDEN_FIELDS]


def _problem_page(
    site: WebContext, problem: str, status: int, form: Fields | None = None
) -> Response:
    """This page needs nothing from the store, which may be what has failed."""
    typed = _typed_in(form or Fields())
    template = site.templates.get_template("problem.html")
    page = template.render(home=f"{site.keys.prefix}/", problem=problem, typed=typed)
    return HTMLResponse(page.encode(errors="backslashreplace"), status)
