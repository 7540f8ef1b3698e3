"""Make the words of a conversation fit to be kept: one line, with no secret and no injection."""

import re

from memctl import guards
from memctl.guards import injections, secrets
from memctl.model import lines
from memctl.model.events import without_colours

CUT = " ..."  # ends a text of which only the start is kept
_USER_CHARS, _ANSWER_CHARS, _SHORT_CHARS = 3000, 300, 200
# A paragraph that is longer than this was pasted, and so was a block of code. Its start is kept.
_TYPED_CHARS, _TYPED_LINES, _PASTE_CHARS = 1500, 20, 300
# This much is read beyond a cut, so that a secret which the cut would halve is still found.
_MARGIN = 2000
_OUTPUT_CHARS = 3000  # at each end of a command's output, in which its error line is looked for

_PRIVATE_TAG = re.compile(r"<(/?)\s*private(?:\s[^<>]{0,100})?>", re.IGNORECASE)
_STATUS_LINE = re.compile(
    r"(?i)\W*(?:command |process )?exit(?:ed with)?(?: exit)? (?:code|status)\b"
)
# The first pattern that any line has decides. The first one is how most programs state an error.
_ERROR_SIGNS = (
    re.compile(
        r"\w(?:Error|Exception):|(?i:\b(?:error|fatal|panic)(?:\[\w+\]| \w+\d)?:)|\bERR[_!]"
    ),
    re.compile(r"(?i)not found|no such|no module|denied|cannot|can't|could not|unable|unknown"),
    re.compile(r"(?i)error|fail|invalid|refused"),
)


def user_words(text: str) -> str:
    """Return what the user typed, with only the start of what was pasted."""
    kept: list[str] = []
    room = _USER_CHARS
    for passage in _passages(_without_deliveries(without_private(text))):
        if room <= 0:
            break
        if _is_pasted(passage):
            kept.append(_start_of(passage, min(room, _PASTE_CHARS)))
        else:
            kept.append(_start_of(passage, room))
        room -= max(len(kept[-1]), 1)
    return _unless_flagged(" ".join(filter(None, kept)))


def start_of_answer(text: str) -> str:
    return _start_of(_without_deliveries(without_private(text)), _ANSWER_CHARS)


def short_text(text: str) -> str:
    """Return a command, a path or a name."""
    return _start_of(without_private(text), _SHORT_CHARS)


def command_line(script: str) -> str:
    """Return a command without its here-document, which is the content of a file."""
    command, mark, rest = script.partition("<<")
    return short_text(command + mark + rest.partition("\n")[0])


def error_line(output: str) -> str:
    """Return the one line of a failed command's output that says what went wrong."""
    output = without_colours(without_private(output))
    if len(output) > 2 * _OUTPUT_CHARS:
        end = output[-_OUTPUT_CHARS:].partition("\n")[2]  # its first line may be half a secret
        output = output[:_OUTPUT_CHARS].rpartition("\n")[0] + "\n" + end
    printed = [line for line in secrets.redact(output).splitlines() if line.strip()]
    printed = [line for line in printed if not _STATUS_LINE.match(line)]
    for sign in _ERROR_SIGNS:
        if line := next(filter(sign.search, printed), None):
            return short_text(line)
    return short_text("".join(printed[-1:]))


def without_private(text: str) -> str:
    return " ".join(_split_at_private(text)[::2])


def private_parts(text: str) -> list[str]:
    return [part.strip() for part in _split_at_private(text)[1::2]]


def _split_at_private(text: str) -> list[str]:
    """Return what is outside and inside `<private>` tags, by turns.

    Tags may be nested, and one that is never closed hides all the rest.
    """
    parts = []
    depth = start = 0
    for tag in _PRIVATE_TAG.finditer(text):
        was_private = depth > 0
        if tag[1]:
            depth = max(depth - 1, 0)
        else:
            depth += 1
        if was_private != (depth > 0):
            parts.append(text[start : tag.start()])
            start = tag.end()
    return [*parts, text[start:]]


def _without_deliveries(text: str) -> str:
    """Leave out what memctl has printed: from a header with its notice to the next empty line."""
    if lines.NOTICE not in text:
        return text
    kept = []
    is_delivery = False
    for line in text.split("\n"):
        is_delivery = lines.NOTICE in line or (is_delivery and bool(line.strip()))
        if not is_delivery:
            kept.append(line)
    return "\n".join(kept)


def _passages(text: str) -> list[str]:
    """Split a text into the parts that are each either typed or pasted."""
    passages = []
    for block in _blocks(text):
        if block:
            passages += _with_closing_line_apart(block)
    return passages


def _blocks(text: str) -> list[str]:
    """Split a text into its paragraphs and its fenced blocks of code. Some may be empty."""
    blocks: list[list[str]] = [[]]
    is_fenced = False
    for line in text.splitlines():
        is_fence = line.lstrip().startswith(("```", "~~~"))
        if not is_fenced and (is_fence or not line.strip()):
            blocks.append([])
        blocks[-1].append(line)
        if is_fence and is_fenced:
            blocks.append([])
        if is_fence:
            is_fenced = not is_fenced
    return ["\n".join(block).strip() for block in blocks]


def _with_closing_line_apart(passage: str) -> list[str]:
    """A user often goes on typing right below a paste. An order or a question there is theirs."""
    paste, _, last = passage.rpartition("\n")
    if not paste or not _is_pasted(passage) or len(last) > _PASTE_CHARS:
        return [passage]
    from memctl.model import deciding  # most prompts have no paste

    if deciding.is_worth_saving(last) or (last[:1].isalpha() and last.endswith("?")):
        return [paste, last]
    return [passage]


def _is_pasted(passage: str) -> bool:
    if passage.startswith(("```", "~~~")):
        return True
    if all(line.startswith(("- ", "* ")) for line in passage.split("\n")[1:] or [""]):
        return False  # a list of rules can be long
    return len(passage) > _TYPED_CHARS or passage.count("\n") >= _TYPED_LINES


def _start_of(text: str, most: int) -> str:
    """Return the start of a text as one redacted line, or nothing if it reads like an injection."""
    text = text.strip()[: most + _MARGIN].encode(errors="replace").decode()
    if injections.find(text):
        return ""
    line = lines.one_line(" ".join(secrets.redact(text).split()))
    if len(line) > most:
        line = line[:most].rsplit(" ", 1)[0] + CUT
    return _unless_flagged(line)


def _unless_flagged(line: str) -> str:
    """Joining lines and cutting them can make a text that the guards would withhold later."""
    if guards.judge(("text", line)) is None:
        return line
    redacted = secrets.redact(line)
    if guards.judge(("text", redacted)) is None:
        return redacted
    return ""
