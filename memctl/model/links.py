"""Links between the records of a scope: finding, resolving and retargeting them."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from memctl.model.markdown import fenced_lines
from memctl.model.names import fold

MARKDOWN, TYPED = "markdown", "typed"  # the third style is wiki
_ATTACHMENTS = (
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".bmp", ".heic", ".tiff"),
    *(".mp3", ".wav", ".m4a", ".ogg", ".flac", ".mp4", ".mov", ".webm", ".mkv"),
    *(".pdf", ".canvas", ".base", ".excalidraw", ".drawio", ".csv", ".xlsx", ".docx", ".zip"),
)
_LINK = (
    r"`[^`]*+`"  # code, in which nothing is a link
    r"|\[\[(?![-\d., ]{1,240},)(?P<wiki>[^\s\[\]|#$][^\[\]|#]{0,240}+)(?<!\s)"
    r"(?:[|#][^\[\]]{0,240}+)?\]\]"
    r"|(?:\]\(|^ {0,3}\[[^\[\]]{1,240}\]: {0,4})"  # inline, or a reference's definition
    r"(?P<markdown><[^<>#:]{1,240}\.md(?=[>#])|[^\s()<>#:]{1,720}\.md(?=[\s)#]|$))"
)


class Reference(NamedTuple):
    style: str
    target: str  # as written
    type: str  # the relation of a typed link, or else the style
    bound: str | None = None  # the path that the record's `links` give it; empty for a file


def binding_key(reference: Reference) -> str:
    """Return the key under `links` that says where a link in the body leads."""
    if reference.style == MARKDOWN:
        return f"[]({reference.target})"
    return f"[[{reference.target}]]"


def with_binding(reference: Reference, typed: Mapping[str, Sequence[str]]) -> Reference:
    paths = typed.get(binding_key(reference))
    if paths is None:
        return reference
    return reference._replace(bound=next(iter(paths), ""))


def references(body: str, typed: Mapping[str, Sequence[str]]) -> list[Reference]:
    found = [
        Reference(TYPED, path, relation)
        for relation, paths in typed.items()
        if not relation.startswith(("[[", "[]("))
        for path in paths
    ]
    if "[[" in body or "](" in body or "]:" in body:
        retargeted(body, lambda reference: found.append(with_binding(reference, typed)))
    return list(dict.fromkeys(found))


def retargeted(body: str, change: Callable[[Reference], str | None]) -> str:
    """`body` with a new target in each link for which `change` gives one."""

    def replace(match: re.Match[str]) -> str:
        if not (style := match.lastgroup):
            return match[0]
        start, end = (at - match.start() for at in match.span(style))
        start += match[style].startswith("<")
        target = change(Reference(style, match[0][start:end], style))
        return match[0] if target is None else match[0][:start] + target + match[0][end:]

    lines = fenced_lines(body)
    return "\n".join(line if code else re.sub(_LINK, replace, line) for line, code in lines)


class Resolver:
    def __init__(self, paths: Iterable[str]) -> None:
        self.paths: dict[str, str] = {}
        self.names: dict[str, str] = {}
        for path in sorted(paths, key=lambda path: (path.count("/"), path), reverse=True):
            self.paths[fold(path)] = self.names[name_of(path)] = path

    def resolve(self, source: str, reference: Reference) -> tuple[str, bool] | None:
        """The path that a link means, and whether it exists. None if it means no record."""
        if reference.bound:
            return self.resolve(source, Reference(TYPED, reference.bound, reference.type))
        target = _file_named_by(reference)
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
        rooted = posixpath.normpath(target.lstrip("/"))
        places = [beside, rooted] if reference.style == MARKDOWN else [rooted, beside]
        found = next(filter(None, (self.paths.get(fold(place)) for place in places)), None)
        if not found and reference.style != MARKDOWN and "/" not in target:
            found = self.names.get(name_of(target))
        if found:
            return found, True
        if places[0].startswith(("../", "/")) or _means_a_file(reference):
            return None
        return places[0], False


def _means_a_file(reference: Reference) -> bool:
    """Tell whether a link that leads to no record is to a picture or another attachment."""
    if reference.bound == "":
        return True
    return reference.style != TYPED and reference.target.lower().endswith(_ATTACHMENTS)


def spelled(source: str, reference: Reference, target: str) -> str:
    """How a link of this style in `source` names `target`."""
    if reference.style == MARKDOWN:
        relative = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(source)}")
        return re.sub(
            r"[%\s()<>#]", lambda m: "".join(f"%{b:02X}" for b in m[0].encode()), relative
        )
    if reference.style == TYPED or reference.target.endswith(".md"):
        return target
    return target[: -len(".md")]


def name_of(path: str) -> str:
    """What `[[Build Notes]]` and topics/build-notes.md have in common."""
    return fold(path).rpartition("/")[2].replace(" ", "-").replace("_", "-")


def name_meant_by(reference: Reference) -> str:
    """Any path that the link can mean has this as its `name_of`."""
    return name_of(_file_named_by(reference))


def _file_named_by(reference: Reference) -> str:
    target = reference.bound or reference.target
    if reference.style == MARKDOWN and not reference.bound:
        from urllib.parse import unquote

        target = unquote(target)
    if target.lower().endswith(".md"):
        return target
    return f"{target}.md"
