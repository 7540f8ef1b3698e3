"""One request, with what a view needs in order to answer it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar
from urllib.parse import parse_qsl, urlencode

from jinja2 import Environment
from starlette.datastructures import ImmutableMultiDict
from starlette.responses import HTMLResponse, RedirectResponse, Response

from memctl.api import Store
from memctl.model.errors import MemctlError
from memctl.model.record import Record
from memctl.render.wording import as_memctl_error
from memctl.web import wording
from memctl.web.gate import Keys
from memctl.web.notices import Action, Notices, PageNotice

T = TypeVar("T")
Fields = ImmutableMultiDict[str, str]


class WebContext(NamedTuple):
    """What all requests share."""

    store: Store
    keys: Keys
    notices: Notices
    templates: Environment


class Visit:
    def __init__(self, site: WebContext, path: str, query: Fields, form: Fields) -> None:
        self.site = site
        self.path = path  # without the secret prefix
        self.query = query
        self.form = form
        self.warnings: list[str] = []  # the store's, which the next notice shows
        self.store = site.store.for_adapters.reopen(self.warnings.append)
        self.owner = self.store.for_owner
        self.mark = self.owner.places.change_mark()  # before any look, so no change is missed

    # What was asked

    def field(self, name: str) -> str:
        """Return a value of the form, or else of the query, or else nothing."""
        return self.form.get(name, self.query.get(name, "")).replace("\r\n", "\n")

    def number(self, name: str, default: int = 1) -> int:
        given = self.field(name)
        if given.isascii() and given.isdigit() and len(given) < 10:
            return int(given)
        return default

    # URLs

    def url(self, view: str = "", /, **query: object) -> str:
        """Return the URL of a view. Values that are empty are left out."""
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return f"{self.site.keys.prefix}/{view}?{urlencode(given, doseq=True)}".removesuffix("?")

    def here(self, **changes: object) -> str:
        """Return this page's URL, with some values of its query changed."""
        return self.url(self.path, **{**self.query, "notice": None, "idle": None, **changes})

    def this_page(self) -> str:
        """Return the URL to come back to. The answer to a form has none, so that form's counts."""
        if self.form:
            return self.back()
        return self.here()

    def record_url(self, record: Record) -> str:
        return self.url("record", place=self.owner.places.key_of(record), path=record.path)

    def back(self, default: str = "") -> str:
        """Return the page that the form names in its field `back`, if that is one of ours."""
        given = self.field("back")
        if given.startswith(self.url()) and given.isascii() and given.isprintable():
            return given
        return default or self.url()

    # Answers

    def page(self, template: str, /, status: int = 200, **values: object) -> Response:
        """Render a page. With `error`, which is a sentence, that stands above its content."""
        common = {
            "visit": self,
            "url": self.url,
            "error": None,
            "notice": self.site.notices.get(self.query.get("notice", "")),
            "waiting": self.owner.places.count_waiting(),
        }
        text = self.site.templates.get_template(template).render(common | values)
        return HTMLResponse(text.encode(errors="backslashreplace"), status)

    def done(self, text: str, then: str, details: Iterable[str] = ()) -> Response:
        """End an action: go to the URL `then`, which says what was done and offers to undo it."""
        details = [*details, *map(wording.sentence, dict.fromkeys(self.warnings))]
        return self._redirect(PageNotice(text, details, self._action(text, then)), then)

    def undone(self, action: Action, details: Iterable[str]) -> Response:
        """End an undo, and offer to take back the action before it too."""
        notice = PageNotice(
            f"Undone: {action.text}", list(details), self.site.notices.last_action()
        )
        return self._redirect(notice, action.origin)

    def erased(self, text: str, then: str, details: Iterable[str] = ()) -> Response:
        """End an erasure. Neither it nor any action before it can be undone."""
        self.site.notices.clear()
        return self._redirect(PageNotice(text, list(details)), then)

    def refused(self, text: str, then: str, details: Iterable[str] = ()) -> Response:
        """End an action that failed. A form with typed text is shown again with `page` instead."""
        notice = PageNotice(text, list(details), self._action(text, then), is_error=True)
        return self._redirect(notice, then)

    def each(self, items: Iterable[T], action: Callable[[T], object]) -> tuple[int, list[str]]:
        """Run an action on each item. Return how many it worked for, and why the others failed."""
        count, problems = 0, []
        for item in items:
            try:
                action(item)
                count += 1
            except (MemctlError, OSError) as error:
                problems.append(wording.explained(as_memctl_error(error)))
        return count, problems

    def _action(self, text: str, then: str) -> Action | None:
        if not self.owner.undo:
            return None
        return Action(text, self.owner.undo, self.back(then))

    def _redirect(self, notice: PageNotice, then: str) -> Response:
        address, _, anchor = then.partition("#")
        path, _, query = address.partition("?")
        pairs = [pair for pair in parse_qsl(query) if pair[0] != "notice"]
        pairs.append(("notice", self.site.notices.add(notice)))
        return RedirectResponse(f"{path}?{urlencode(pairs)}#{anchor}".removesuffix("#"), 303)


View = Callable[[Visit], Response]
Routes = list[tuple[str, str, View]]
