"""What the agent sees: the briefing, and what a prompt or a tool call would bring back."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from starlette.responses import HTMLResponse, Response

from memctl import harnesses
from memctl.api import Context, Delivery
from memctl.harnesses.base import FIRST_WIRING
from memctl.model.errors import MemctlError
from memctl.setup.install import Installer
from memctl.setup.wiring import wishes_in
from memctl.web.views.navigation import page_of
from memctl.web.visit import Routes, Visit

_PAGE = 20


class _Hooks(NamedTuple):
    """What the project's hook commands say about the text that they give."""

    is_first_wiring: bool = False
    with_notes: bool = True
    budget: int | None = None


def agent(visit: Visit) -> Response:
    hooks = _hooks_in(Path(visit.owner.briefing.project))
    deliveries = _deliveries(visit, hooks)
    if visit.field("alone"):  # a search as one types needs neither the briefing nor the frame
        template = visit.site.templates.get_template("briefing_deliveries.html")
        text = template.render(visit=visit, url=visit.url, deliveries=deliveries)
        return HTMLResponse(text.encode(errors="backslashreplace"))
    given = _briefing(visit, hooks)

    def fetch(skip: int, most: int) -> tuple[object, int]:
        found = visit.owner.briefing.left_out(given, skip, most)
        return found, found.total

    page, left_out, _ = page_of(visit, _PAGE, fetch)
    return visit.page(
        "briefing.html",
        given=given,
        used=len(given.encode(errors="replace")),
        left_out=left_out,
        page=page,
        page_size=_PAGE,
        is_first_wiring=hooks.is_first_wiring,
        deliveries=deliveries,
    )


def _briefing(visit: Visit, hooks: _Hooks) -> Context:
    briefing, name = visit.owner.briefing, visit.field("agent")
    if hooks.is_first_wiring:
        return briefing.at_start_of_first_wiring(name, hooks.budget)
    return briefing.at_start(name, hooks.budget, with_notes=hooks.with_notes)


def _deliveries(visit: Visit, hooks: _Hooks) -> list[tuple[str, Delivery]]:
    """A prompt is one event. A file, a command and an error together are another."""
    briefing, name, found = visit.owner.briefing, visit.field("agent"), []
    if prompt := visit.field("prompt").strip():
        delivery = briefing.for_prompt(prompt, name, with_notes=hooks.with_notes)
        found.append(("With this prompt", delivery))
    file, command, error = (visit.field(field).strip() for field in ("file", "command", "error"))
    if file or command or error:
        delivery = briefing.for_tool(file, command, error, name, with_notes=hooks.with_notes)
        found.append(("After this step", delivery))
    return found


def _hooks_in(project: Path) -> _Hooks:
    """The first agent tool that is wired counts. Without one, it is as `init` would wire it."""
    for name in harnesses.NAMES:
        with suppress(MemctlError, OSError):
            if commands := Installer(project, harnesses.load(name)).commands():
                wishes = wishes_in(commands)
                return _Hooks(wishes.wiring == FIRST_WIRING, wishes.learn, _budget_in(commands))
    return _Hooks()


def _budget_in(commands: list[str]) -> int | None:
    for command in commands:
        if found := re.search(r"session[-_]start.* --budget[ =](\d{1,9})\b", command):
            return int(found[1])
    return None


ROUTES: Routes = [("GET", "agent", agent)]
