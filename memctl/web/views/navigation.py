"""Find the page of a list that was asked for, and the way to a held item."""

from collections.abc import Callable
from typing import TypeVar

from memctl.model.pages import page_within
from memctl.web.visit import Visit

T = TypeVar("T")


def page_of(
    visit: Visit, size: int, fetch: Callable[[int, int], tuple[T, int]]
) -> tuple[int, T, int]:
    """Return the number of a page that exists, its items, and how many there are in all.

    `fetch` takes how many items to skip and to return. It returns them and the total.
    """
    asked = max(visit.number("page"), 1)
    items, total = fetch((asked - 1) * size, size)
    number = page_within(asked, size, total)
    if number != asked:
        items, total = fetch((number - 1) * size, size)
    return number, items, total


def item_url(visit: Visit, id: str | None, **query: object) -> str:
    """Return the URL of a held item, on whichever page of the inbox it is."""
    return f"{visit.url('inbox', item=id, **query)}#item-{id}"
