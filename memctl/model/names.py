"""Which record paths and user, space and checkpoint names are acceptable."""

from __future__ import annotations

import re
import unicodedata

from memctl.model.config import Limits
from memctl.model.errors import InvalidPath, MemctlError, TooLarge
from memctl.model.hints import Command, Message

_DEVICES = {"con", "prn", "aux", "nul", "conin$", "conout$"}
_DEVICES |= {port + digit for port in ("com", "lpt") for digit in "123456789"}
_JOINERS = "\u200c\u200d"  # part of ordinary Persian and Hindi words, and of emoji
_NOT_ON_WINDOWS = frozenset('<>:"|?*')
_NAME_BYTES = 128
_SLUG_CHARS = 40
_PLAIN_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789-_"
_PATH_HINT = Message(
    "use a relative path such as topics/build.md; ", Command("list"), " shows the existing ones"
)


def fold(name: str) -> str:
    """The form in which names that some file system confuses are equal."""
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())


def folders_of(path: str) -> list[str]:
    """For a/b/c.md: a and a/b."""
    folders = []
    at = path.find("/")
    while at >= 0:
        folders.append(path[:at])
        at = path.find("/", at + 1)
    return folders


def clean_path(raw: str, limits: Limits) -> str:
    """`raw` as a record path, with `.md` added if it was left off."""
    if _is_plain(raw, limits):
        return raw
    path = raw if raw.lower().endswith(".md") else f"{raw}.md"
    if len(path.encode(errors="replace")) > limits.path_bytes:
        raise TooLarge(f"the path is over path_bytes ({limits.path_bytes})", _PATH_HINT)
    if not raw or raw.endswith("/"):
        raise InvalidPath("the path names no record", _PATH_HINT)
    if raw.startswith("/") or re.match(r"[A-Za-z]:|~/", raw):
        raise InvalidPath("the path is absolute", _PATH_HINT)
    _require_sound_segments(path.split("/"), limits)
    return path


def _require_sound_segments(segments: list[str], limits: Limits) -> None:
    for segment in segments:
        if fault := _segment_fault(segment):
            raise InvalidPath(f"the path {fault}", _PATH_HINT)
    if any(folder.lower().endswith(".md") for folder in segments[:-1]):
        raise InvalidPath("the path has a folder whose name ends in .md", _PATH_HINT)
    if len(segments) > limits.path_segments:
        raise TooLarge(f"the path is over path_segments ({limits.path_segments})", _PATH_HINT)


def _is_plain(path: str, limits: Limits) -> bool:
    """Tell quickly that a short path of plain ASCII words breaks no rule."""
    if not (path.isascii() and path.endswith(".md")):
        return False
    steps = path[:-3].lower().split("/")
    if len(path) + len("-123456.md") > limits.path_bytes or len(steps) > limits.path_segments:
        return False
    return all(steps) and _DEVICES.isdisjoint(steps) and not "".join(steps).strip(_PLAIN_CHARACTERS)


def require_portable(path: str) -> None:
    """Refuse to create a name that Windows cannot hold. Existing ones are still served."""
    if fault := _portability_fault(path):
        raise InvalidPath(f"the path {fault}", _PATH_HINT)


def nearest_path(wished: str, limits: Limits) -> str:
    """A valid, portable record path that is as much like `wished` as it can be."""
    if _is_plain(wished, limits):
        return wished
    if wished.lower().endswith(".md"):
        wished = wished[: -len(".md")]
    *folders, name = wished.split("/")
    steps = [f"{step}-" if step.lower().endswith(".md") else step for step in folders if step]
    steps = [*steps[: limits.path_segments - 1], name]
    steps = [_nearest_segment(step) for step in steps]
    room = limits.path_bytes - len("-123456.md")  # a suffix may have to follow
    while len("/".join(steps).encode()) > room and max(map(len, steps)) > 1:
        longest = max(range(len(steps)), key=lambda number: len(steps[number]))
        steps[longest] = steps[longest][:-1].rstrip(" .")
    return clean_path("/".join(steps) + ".md", limits)


def _nearest_segment(segment: str) -> str:
    """Return the segment if it is valid and portable, or else a slug of its words."""
    if not (_segment_fault(segment) or _portability_fault(segment)):
        return segment
    slug = slug_of(segment, 20)
    if slug_of(segment) in _DEVICES:
        return f"{slug}-"
    return slug


def slug_of(text: str, most_words: int = 6) -> str:
    """The first words of `text`, as a file's name."""
    text = unicodedata.normalize("NFKC", text[:1000]).lower().replace("'", "").replace("’", "")
    spaced = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in text)
    words = spaced.split()[:most_words] or ["note"]
    while len(words) > 1 and len("-".join(words)) > _SLUG_CHARS:
        words.pop()
    return "-".join(words)[:_SLUG_CHARS]


def clean_name(name: str, what: str, error: type[MemctlError]) -> str:
    """`name` as a single safe folder or file name, for a user, space, agent or checkpoint."""
    if len(name.encode(errors="replace")) > _NAME_BYTES:
        fault: str | None = f"is over {_NAME_BYTES} bytes"
    else:
        fault = _segment_fault(name) or _portability_fault(name)
    if fault:
        hint = "use letters, digits and - _ . @ in the name, then run the command again"
        raise error(f"the {what} name {fault}", hint)
    return name


def _portability_fault(name: str) -> str | None:
    if _NOT_ON_WINDOWS.isdisjoint(name):
        return None
    char = next(char for char in name if char in _NOT_ON_WINDOWS)
    return f"contains {char}, which Windows does not allow in a file name"


def _segment_fault(segment: str) -> str | None:
    for form in _spellings(segment):
        if fault := _spelling_fault(form):
            return fault
    return None


def _spelling_fault(form: str) -> str | None:
    if not form:
        return "is empty or has an empty segment"
    if "/" in form or "\\" in form:
        return "contains a backslash or a misplaced slash"
    if form == "..":
        return "has a .. segment, which would leave its folder"
    if form.startswith("."):
        return "has a segment that starts with a dot"
    if form != form.strip() or form.endswith("."):
        return "has a segment that starts or ends with a space, or ends with a dot"
    if not form.isprintable() and any(map(_is_hidden, form)):
        return "contains a control or invisible character"
    if form.partition(".")[0].rstrip().lower() in _DEVICES:
        return "uses a Windows device name"
    return None


def _spellings(segment: str) -> set[str]:
    """What other software might take `segment` for, once it has decoded or normalised it."""
    forms = {segment, unicodedata.normalize("NFKC", segment)}
    if "%" in segment:
        from urllib.parse import unquote

        while (decoded := unquote(segment)) != segment:
            segment = decoded
            forms.add(unicodedata.normalize("NFKC", segment))
    return forms


def _is_hidden(char: str) -> bool:
    return unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") and char not in _JOINERS
