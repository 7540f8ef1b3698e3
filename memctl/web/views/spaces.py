"""Shared spaces: who may use each, which agents write there, and who reviews."""

from collections.abc import Callable
from functools import partial
from urllib.parse import quote

from starlette.responses import Response

from memctl.model.errors import MemctlError
from memctl.web import wording
from memctl.web.visit import Routes, Visit

# Changes the space of that name, and says what it did.
Action = Callable[[Visit, str], str]


def show(visit: Visit, error: str | None = None) -> Response:
    return visit.page(
        "spaces.html",
        status=400 if error else 200,
        error=error,
        cards=visit.owner.spaces.cards(),
        config_path=visit.owner.spaces.config_path(),
    )


def _run(action: Action, visit: Visit) -> Response:
    name = visit.field("space").strip()
    try:
        text = action(visit, name)
    except MemctlError as error:
        return show(visit, wording.explained(error))
    return visit.done(text, f"{visit.url('spaces')}#space-{quote(name)}")


def _create(visit: Visit, name: str) -> str:
    review, everyone = "review" in visit.form, "everyone" in visit.form
    visit.owner.store_at("own").space_create(name, review=review, everyone=everyone)
    return f"Created the space “{name}”."


def _set_review(visit: Visit, name: str) -> str:
    is_on = visit.field("turn") == "on"
    visit.owner.store_at("own").space_set(name, review=is_on)
    if is_on:
        return f"Changes to “{name}” now wait for review."
    return f"Changes to “{name}” now apply at once. Drafts that wait already stay in the inbox."


def _set_everyone(visit: Visit, name: str) -> str:
    is_on = visit.field("turn") == "on"
    visit.owner.store_at("own").space_set(name, everyone=is_on)
    if is_on:
        return f"Every user now reads “{name}”, and their agents recall it."
    return f"Only the agents that are bound to “{name}” now recall it."


def _grant(visit: Visit, name: str) -> str:
    user, access = visit.field("user").strip(), visit.field("access")
    visit.owner.store_at("own").space_grant(name, user, access=access)
    if access == "write":
        return f"The user {user} may now read and change “{name}”."
    return f"The user {user} may now read “{name}”, and not change it."


def _revoke(visit: Visit, name: str) -> str:
    user = visit.field("user")
    visit.owner.store_at("own").space_revoke(name, _stored(visit, name, user))
    return f"Took back the grant of {user} in “{name}”."


def _bind(visit: Visit, name: str) -> str:
    agent = visit.field("agent").strip()
    visit.owner.store_at("own").space_bind(name, agent)
    return f"The agent {agent} now recalls “{name}”, and saves there."


def _unbind(visit: Visit, name: str) -> str:
    agent = visit.field("agent")
    visit.owner.store_at("own").space_unbind(name, _stored(visit, name, agent))
    return f"The agent {agent} is no longer bound to “{name}”."


def _remove(visit: Visit, name: str) -> str:
    visit.owner.store_at("own").space_remove(name)
    return f"Removed the space “{name}”."


def _stored(visit: Visit, space: str, shown: str) -> str:
    return visit.owner.spaces.stored_name(f"space:{space}", shown)


_ACTIONS: dict[str, Action] = {
    "create": _create,
    "review": _set_review,
    "everyone": _set_everyone,
    "grant": _grant,
    "revoke": _revoke,
    "bind": _bind,
    "unbind": _unbind,
    "remove": _remove,
}
ROUTES: Routes = [
    ("GET", "spaces", show),
    *(("POST", f"spaces/{name}", partial(_run, action)) for name, action in _ACTIONS.items()),
]
