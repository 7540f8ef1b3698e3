"""Accept or discard items as they are."""

from collections import Counter

from starlette.responses import RedirectResponse, Response

from memctl.api import InboxItem
from memctl.model.errors import InvalidArgument
from memctl.model.lines import count
from memctl.web.views.inbox.choices import choice_against_other, choices_for
from memctl.web.views.inbox.listing import as_shown, url_after
from memctl.web.visit import Visit

_NO_ACTION = "that button is not one of this page"


def decide_one(visit: Visit) -> Response:
    settle = visit.owner.inbox.settle
    item = as_shown(visit, visit.field("item"))
    choices = choices_for(item)
    actions = {
        "accept": (settle.accept, choices.accept.done),
        "discard": (settle.discard, choices.discard.done),
        "archive": (settle.archive, "Archived."),
    }
    if against := choice_against_other(visit.owner.inbox.rest_of_other(item)):
        other = visit.owner.inbox.counterpart(item)
        actions["overrule"] = (lambda item: settle.overrule(item, other), against.done)
    if visit.field("action") not in actions:
        raise InvalidArgument(_NO_ACTION)
    action, done = actions[visit.field("action")]
    then = url_after(visit, [item])
    action(item)
    return visit.done(f"{done} {item.name}".strip(), then)


def decide_several(visit: Visit) -> Response:
    """All are compared with what was shown before any is settled, as one may change another."""
    refs = list(dict.fromkeys(visit.form.getlist("items")))
    if visit.field("action") == "merge":
        return RedirectResponse(visit.url("inbox/merge", items=refs), 303)
    settle = visit.owner.inbox.settle
    actions = {
        "accept": (settle.accept_among_others, "Made {}."),
        "discard": (settle.discard, "Discarded {}."),
    }
    if visit.field("action") not in actions:
        raise InvalidArgument(_NO_ACTION)
    action, done = actions[visit.field("action")]
    items: list[InboxItem] = []
    _, problems = visit.each(refs, lambda ref: items.append(as_shown(visit, ref)))
    then = url_after(visit, items)
    settled, refusals = visit.each(reversed(items), action)  # the oldest goes first
    left = Counter(problems + refusals)
    details = [f"{count(number, 'item')} left: {why}" for why, number in left.items()]
    if not settled:
        return visit.refused("Nothing was changed.", visit.back(), details)
    return visit.done(done.format(count(settled, "change")), then, details)
