"""Find the text that a symbol names: a definition in code, or a section in Markdown.

No language is parsed. A definition is known by the words around its name, and it lasts while
brackets are open or lines are indented below it.
"""

from __future__ import annotations

import re
from itertools import accumulate, chain

from memctl.model.markdown import fenced_lines

_MARKDOWN = ("md", "markdown", "mdx")
_HASH_COMMENTS = "py pyi rb sh bash zsh pl r ex exs jl nim ps1 yaml yml toml ini cfg mk makefile"
_KEYWORDS = (
    "def defp defmodule defmacro class function function* func fn fun sub proc struct enum union "
    "interface trait impl protocol extension object record module mod namespace type typealias "
    "message service #define macro_rules! table view"
)
_STATEMENTS = "return if elif else for while switch case match await new throw yield import with"
_MOST_DEFINITIONS = 20
_MOST_MENTIONS = 2000
_MOST_NAMES = 8
_LINE_CHARS = 400  # of a line, in which a definition is looked for
_SIGNATURE_LINES = 30

# Every closing mark is optional, so that no text makes these patterns go back.
_LONG_STRINGS = r'"""[\s\S]*?(?:"""|\Z)|' + r"'''[\s\S]*?(?:'''|\Z)"
_DOUBLE_QUOTED = r'"(?:\\.|[^"\\\n])*"?'
_SINGLE_QUOTED = r"'(?:\\.|[^'\\\n])*'?"
_CHARACTER = r"'(?:\\.|[^'\\\n])'"
_BACKTICKS = r"`[^`]*`?"
_HASH_COMMENT = r"(?<!\S)#.*"
_SLASH_COMMENT = r"(?<![:\\])//.*|/\*[\s\S]*?(?:\*/|\Z)"
_NO_BRACKETS = str.maketrans("()[]{}", "      ")

_DECLARED, _CALLABLE, _ASSIGNED = range(3)  # the kinds of definition, the surest first


def texts_of(symbol: str, file: str, lines: list[str]) -> list[list[str]]:
    """Return the lines of each definition of a symbol. There are several for overloads."""
    suffix = re.split(r"[./]", file)[-1].lower()
    if suffix in _MARKDOWN:
        spans = _sections(symbol, lines)
    else:
        spans = _Code(lines, suffix).spans_of(symbol)
    return [lines[span.start : span.stop] for span in spans]


def spelling(symbol: str) -> str:
    """Spell a symbol without the signs by which a citation's key is taken apart."""
    symbol = symbol.replace("::", ".").strip("# ").removesuffix("()")
    return re.sub(r"[#/:]", "-", symbol)


def _sections(heading: str, lines: list[str]) -> list[range]:
    """A section ends at the next heading of its level or a higher one."""
    wanted = _letters(heading)
    found = []
    start, open_level = 0, 0
    for number, level, title in _headings(lines):
        if level <= open_level:
            found.append(range(start, number))
            open_level = 0
        if not open_level and wanted and _letters(title) == wanted:
            start, open_level = number, level
    if open_level:
        found.append(range(start, len(lines)))
    return found


def _headings(lines: list[str]) -> list[tuple[int, int, str]]:
    """Return the line, the level and the title of each heading."""
    found = []
    previous = ""
    for number, (line, is_code) in enumerate(fenced_lines("\n".join(lines))):
        if is_code:
            line = ""
        if marks := re.match(r"#{1,6}(?= )", line):
            found.append((number, len(marks[0]), line))
            line = ""
        elif previous and re.fullmatch(r"===+|---+", line.rstrip()):
            found.append((number - 1, "=-".index(line[0]) + 1, previous))
        previous = line.strip()
    return found


def _letters(title: str) -> str:
    """A heading may be named as it is written, or as a link to it spells it."""
    return "".join(filter(str.isalnum, title.casefold()))


class _Code:
    """A file's lines without comments and long strings, and the brackets open before each."""

    def __init__(self, lines: list[str], suffix: str) -> None:
        self._lines = re.sub(_noise(suffix), _masked, "\n".join(lines)).split("\n")
        self._depths = list(accumulate(map(_opened, self._lines), initial=0))

    def spans_of(self, symbol: str) -> list[range]:
        """Return the lines of each definition of a symbol.

        Each name of a dotted symbol is looked for inside the one before it.
        """
        whole = [range(len(self._lines))]
        names = symbol.split(".")
        if len(names) > _MOST_NAMES or not all(names):
            return []
        spans = self._definitions(names[0], whole)
        for name in names[1:]:
            spans = self._definitions(name, [span[1:] for span in spans])
        if spans or len(names) == 1:
            return spans
        # Go and C++ define a method outside its type, and TOML has dots in a table's name.
        return self._definitions(symbol, whole) or self._definitions(names[-1], whole, names[-2])

    def _definitions(self, name: str, within: list[range], owner: str = "") -> list[range]:
        """Return the outermost definitions, and of those the surest kind."""
        found: dict[tuple[int, int], list[int]] = {}
        for indent, number, before, after in self._mentions(name, within)[:_MOST_MENTIONS]:
            kind = self._kind(number, before, after)
            if kind is not None and _names_owner(before, owner):
                found.setdefault((indent, kind), []).append(number)
        if not found:
            return []
        spans: list[range] = []
        for number in found[min(found)][:_MOST_DEFINITIONS]:
            if not spans or number not in spans[-1]:
                spans.append(range(self._start(number), self._end(number)))
        return spans

    def _mentions(self, name: str, within: list[range]) -> list[tuple[int, int, str, str]]:
        """Return each line's indent, number, and text around the name, outermost first."""
        word = re.compile(rf"(?<![\w$-]){re.escape(name)}(?![\w$-])")
        found = []
        for number in chain.from_iterable(within):
            line = self._lines[number][:_LINE_CHARS]
            if name in line and (match := word.search(line)):
                before, after = line[: match.start()], line[match.end() :]
                found.append((_indent(line), number, before.strip(), after.strip()))
        return sorted(found)

    def _kind(self, number: int, before: str, after: str) -> int | None:
        """Tell how a line defines the name that stands between `before` and `after`, if it does."""
        if _is_declaration(before, after):
            return _DECLARED
        words = before.split() or [""]
        if words[0] in _STATEMENTS.split() or not re.fullmatch(r"[\w\s$*&<>\[\],:?@\"']*", before):
            return None
        if re.match(r"(<[^()]*>)?\(", after) and self._has_body(number):
            return _CALLABLE
        if re.match(r"[\"'?]?(\[\w*\])?\s*([?+]?=(?![=>])|:(?!:))", after):
            return _ASSIGNED
        return None

    def _has_body(self, number: int) -> bool:
        """Whether a block follows the parameters, which tells a function from a call of it."""
        text = " ".join(
            line[:_LINE_CHARS] for line in self._lines[number : number + _SIGNATURE_LINES]
        )
        depth = 0
        for bracket in re.finditer(r"[()]", text):
            depth += _opened(bracket[0])
            if depth == 0:
                rest = text[bracket.end() :][:_LINE_CHARS]
                return (
                    re.match(r"\s*(\{|=>|:|->|(const|throws|noexcept|async)\b)", rest) is not None
                )
        return False

    def _start(self, number: int) -> int:
        """Decorators and attributes above a definition belong to it."""
        start = number
        for above in reversed(range(number)):
            if self._depths[above] > self._depths[number]:
                continue  # inside the brackets of a statement that starts further up
            if not self._lines[above].lstrip().startswith(("@", "#[")):
                break
            start = above
        return start

    def _end(self, number: int) -> int:
        head = self._lines[number].rstrip()
        if head.startswith("["):
            return self._end_of_table(number)
        end = number + 1
        for below in range(number + 1, len(self._lines)):
            line = self._lines[below]
            if not line.strip():
                continue
            is_open = self._depths[below] > self._depths[number]
            if not (is_open or _continues(head, line)):
                break
            end = below + 1
        return end

    def _end_of_table(self, number: int) -> int:
        """A table of a TOML or INI file lasts until the next."""
        end = number + 1
        for below in range(number + 1, len(self._lines)):
            if self._lines[below].startswith("["):
                break
            if self._lines[below].strip():
                end = below + 1
        return end


def _is_declaration(before: str, after: str) -> bool:
    """Whether a keyword such as `def` introduces the name, or the name heads a table."""
    if before in ("[", "[[") and after in ("]", "]]"):
        return True
    before = re.sub(r"^func\s*\([^()]*\)$", "func", before)  # the receiver of a Go method
    before = re.sub(r"^impl\b.*\bfor$|^impl<.*>$", "impl", before)
    before = re.sub(r"\s\w+[.:]$|^pub\(\w+\)", "", before)  # as in `def self.name`
    words = before.lower().split()
    if not words or words[-1] not in _KEYWORDS.split() or words[0] == "import":
        return False
    if words[-1] in ("struct", "enum", "union") and re.match(r"\*|(?!where)\w", after):
        return False  # in C, this uses the type
    return all(word.isidentifier() for word in words[:-1])


def _names_owner(before: str, owner: str) -> bool:
    return not owner or owner in re.findall(r"\w+", before)


def _continues(head: str, line: str) -> bool:
    """Whether a line outside all brackets is still part of the definition that `head` starts."""
    if _indent(line) != _indent(head):
        return _indent(line) > _indent(head)
    if head.endswith(":") and line.lstrip().startswith("- "):  # a list in YAML
        return True
    return re.match(r"\s*(\{|(end|where|rescue|ensure)\b(?!\s*[=:(]))", line) is not None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _opened(line: str) -> int:
    return sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))


def _noise(suffix: str) -> str:
    """Return the pattern of the strings and comments in a kind of file."""
    if suffix in _HASH_COMMENTS.split():
        return "|".join([_LONG_STRINGS, _DOUBLE_QUOTED, _SINGLE_QUOTED, _HASH_COMMENT])
    if suffix == "rs":  # a lone apostrophe starts a lifetime
        return "|".join([_DOUBLE_QUOTED, _CHARACTER, _SLASH_COMMENT])
    return "|".join([_LONG_STRINGS, _DOUBLE_QUOTED, _SINGLE_QUOTED, _BACKTICKS, _SLASH_COMMENT])


def _masked(match: re.Match[str]) -> str:
    """A comment goes. A string of several lines becomes a pair of brackets around as many."""
    text = match[0]
    line_ends = "\n" * text.count("\n")
    if text[0] in "#/":
        return line_ends
    if line_ends:
        return f"({line_ends})"
    return text.translate(_NO_BRACKETS)
