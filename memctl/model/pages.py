"""The numbers of the pages of a long list."""


def page_within(number: int, size: int, total: int) -> int:
    """Return the number of a page that exists. An action may have emptied the last one."""
    return max(min(number, (total + size - 1) // size), 1)
