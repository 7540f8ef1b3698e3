"""Show stored text, which stays text: it brings no HTML, no picture and no unsafe link."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from memctl.model import lines, times

_OUTSIDE_LINK = re.compile(r"(?i)(?:https?://|mailto:)")
_WIKI_LINK = re.compile(r"\[\[([^\[\]|#\n]{1,241})(?:#[^\[\]|\n]*)?(?:\|([^\[\]\n]+))?\]\]")
_WORD = re.compile(r"[^\W\d_]{2,}")
_LANGUAGE = re.compile(r"[a-zA-Z0-9+#-]{1,12}")
_BLANK_LETTERS = "\u034f\u115f\u1160\u2800\u3164\uffa0"
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))

# Returns the URL of the record that a link's target names, or None if there is none.
# The target of a wiki link is given as [[TARGET]].
Resolver = Callable[[str], str | None]


class DiffLine(NamedTuple):
    kind: str  # added, removed, same or gap
    text: str


def markdown(text: str, resolve: Resolver = lambda _: None) -> Markup:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 20, "breaks": True})
    parser.enable(["table", "strikethrough"])
    parser.disable("reference")  # a definition of a link would not be shown at all
    parser.inline.ruler.before("link", "wiki", partial(_wiki_link, resolve))
    parser.add_render_rule("image", _image_as_text)
    tokens = parser.parse(lines.inert(text))
    for token in tokens:
        _adapt(token, resolve)
        for child in token.children or ():
            _adapt(child, resolve)
    rendered = parser.renderer.render(tokens, parser.options, {})
    if _words_in(text) - _words_in(rendered):
        return Markup("<pre>{}</pre>").format(lines.inert(text))
    return Markup(lines.inert(rendered))  # an entity may have become a control character


def _words_in(text: str) -> set[str]:
    """Markdown can hide words that an agent reads, as in a link's title or a surplus cell."""
    return set(_WORD.findall(unquote(html.unescape(text))))


def _wiki_link(resolve: Resolver, state: StateInline, is_silent: bool) -> bool:
    """A wiki link that leads nowhere stays as it was written."""
    found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if found is None or not resolve(f"[[{found[1]}]]"):
        return False
    if not is_silent:
        state.push("link_open", "a", 1).attrs = {"href": f"[[{found[1]}]]"}
        state.push("text", "", 0).content = found[2] or found[0][2:-2]
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True


def _image_as_text(renderer: Any, tokens: Sequence[Token], number: int, *_: object) -> str:
    image = tokens[number]
    return str(escape(f"[picture: {image.content} {image.attrGet('src')}]"))


def _adapt(token: Token, resolve: Resolver) -> None:
    """A record's headings rank below the page's own, and a link leads only to what is safe."""
    token.attrs.pop("style", None)
    if token.type in ("heading_open", "heading_close"):
        token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
    if token.type == "fence" and not _LANGUAGE.fullmatch(token.info):
        token.info = ""
    if token.type != "link_open":
        return
    target = str(token.attrs.pop("href"))
    token.attrs["title"] = target
    if _OUTSIDE_LINK.match(target):
        token.attrs |= {"href": target, "rel": "noreferrer noopener", "target": "_blank"}
    elif url := resolve(target):
        token.attrs["href"] = url


def spelled_out(text: str) -> Markup:
    """Return plain text in which each character that would not show is named."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return escape(text)
    return Markup("").join(map(_spelled, text))


def _spelled(char: str) -> Markup:
    is_selector = "VARIATION SELECTOR" in unicodedata.name(char, "")
    if char in "\n\t" or (char.isprintable() and char not in _BLANK_LETTERS and not is_selector):
        return escape(char)
    return Markup('<span class="hidden-char">U+{:04X}</span>').format(ord(char))


def diff_lines(unified: Sequence[str]) -> list[DiffLine]:
    """Read the lines of a unified diff that follow its two names of files."""
    kinds = {"+": "added", "-": "removed", "@": "gap"}
    found = [DiffLine(kinds.get(line[:1], "same"), line[1:]) for line in unified]
    if found and found[0].kind == "gap":
        return found[1:]
    return found


def ago(time: str) -> str:
    """Return a time as people say it: how long ago it was, or the day if that is long."""
    try:
        moment = times.parse_time(time)
    except ValueError:
        return time
    age = times.now() - moment
    if not timedelta(minutes=-1) < age < timedelta(days=14):
        local = moment.astimezone()
        return f"{local.day} {local:%b %Y}"
    for unit, seconds in _UNITS:
        if age.total_seconds() >= seconds:
            return f"{lines.count(int(age.total_seconds() // seconds), unit)} ago"
    return "just now"
