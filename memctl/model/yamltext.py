"""Read a YAML mapping with every scalar as text, and change it one entry at a time.

Loading and dumping would retype values (`no`, `3.10`) and drop comments. So each entry
remembers its lines, and a change rewrites those lines alone. PyYAML takes longer to import
than a whole write takes, so simple shapes, such as memctl itself writes, are read without it.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast

Value = str | list["Value"] | dict[str, "Value"]

_SIMPLE = re.compile(
    r"(  )?([A-Za-z_][\w./-]{0,99}):(?: '((?:[^']++|'')*+)'| (\w(?:[\w ./@+-]*[\w./@+-])?))?"
)
_PLAIN = r"(?![0-9a-f]{12,}$)[^\W\d](?:[\w ./@+-]*\w)?"
_RETYPED = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_DEPTH_OF_LISTS = 3  # a list under an indented key


class YamlError(ValueError):
    """`line` counts from 1; `over_limit` tells a refused size from a syntax error."""

    def __init__(self, message: str, line: int, *, over_limit: bool = False) -> None:
        super().__init__(message)
        self.line = line
        self.over_limit = over_limit


class NotAMapping(YamlError):
    """The text is valid YAML, but not lines of keys and values."""


class MergeMarkers(YamlError):
    """Git left a conflict in the text."""


class YamlEntry(NamedTuple):
    """One `key: value` entry, on lines `start` up to `end`."""

    key: str
    value: Value
    start: int
    end: int
    indent: int = 0
    comment: str = ""  # what follows the value on its last line
    plain: bool = False  # an unquoted scalar
    children: tuple["YamlEntry", ...] = ()  # the entries of a block mapping


def parse(text: str, depth: int = 10) -> tuple[YamlEntry, ...]:
    lines = text.split("\n")
    items = parse_simple(lines, depth)
    return parse_full(lines, depth) if items is None else items


def load(text: str, depth: int = 10) -> dict[str, Value]:
    return {item.key: item.value for item in parse(text, depth)}


def parse_simple(lines: list[str], depth: int = 10) -> tuple[YamlEntry, ...] | None:
    """Read scalars and lists of them, nested at most once. None if the text is anything more."""
    reader = _SimpleReader(depth)
    for number, line in enumerate(lines):
        if not line.isprintable():
            return None
        if line and line[0] != "#" and not reader.take(line, number):
            return None
    return tuple(reader.items.values())


class _SimpleReader:
    """Takes one line after the other. Each method returns False for a line that does not fit."""

    def __init__(self, depth: int) -> None:
        self.items: dict[str, YamlEntry] = {}
        self._depth = depth
        self._last: YamlEntry | None = None  # the last entry that is not indented
        self._bullet_indent: int | None = None  # set while that entry is a list of bullets

    def take(self, line: str, number: int) -> bool:
        match = _SIMPLE.fullmatch(line)
        if match is None:
            return self._depth >= _DEPTH_OF_LISTS and self._take_rarer(line, number)
        _, key, quoted, plain = match.groups()
        value = plain or ""
        if quoted is not None:
            value = quoted.replace("''", "'")
        indent = match.start(2)
        return self._add(YamlEntry(key, value, number, number + 1, indent, "", quoted is None))

    def _take_rarer(self, line: str, number: int) -> bool:
        from memctl.model import yaml_lines  # its patterns take time to compile

        if entry := yaml_lines.entry(line):
            indent, key, written, is_plain = entry
            value = cast(Value, written)
            return self._add(YamlEntry(key, value, number, number + 1, indent, "", is_plain))
        if bullet := yaml_lines.bullet(line):
            return self._add_bullet(*bullet, number)
        return False

    def _add(self, item: YamlEntry) -> bool:
        if item.indent:
            return self._add_child(item)
        if item.key in self.items:
            return False
        self._bullet_indent = None
        self._last = self.items[item.key] = item
        return True

    def _add_child(self, child: YamlEntry) -> bool:
        parent = self._last
        if parent is None or not (parent.children or _has_no_value(parent)):
            return False
        if parent.children and child.key in parent.value:
            return False
        self._last = self.items[parent.key] = _with_child(parent, child)
        return True

    def _add_bullet(self, indent: int, text: str, number: int) -> bool:
        parent = self._last
        if parent is None or not (indent == self._bullet_indent or _has_no_value(parent)):
            return False
        self._bullet_indent = indent
        entry = YamlEntry(parent.key, [*parent.value, text], parent.start, number + 1)
        self._last = self.items[parent.key] = entry
        return True


def _has_no_value(item: YamlEntry) -> bool:
    return item.plain and item.value == ""


def _with_child(parent: YamlEntry, child: YamlEntry) -> YamlEntry:
    children = (*parent.children, child)
    mapping = {entry.key: entry.value for entry in children}
    return YamlEntry(parent.key, mapping, parent.start, child.end, children=children)


def parse_full(lines: list[str], depth: int) -> tuple[YamlEntry, ...]:
    """Read any YAML mapping, with PyYAML."""
    import yaml

    _refuse_control_characters(lines)
    # The pure loader reads lazily, so the depth limit ends the work early.
    events = yaml.parse("\n".join(lines), yaml.BaseLoader)
    try:
        nodes = (event for event in events if isinstance(event, yaml.NodeEvent))
        if (first := next(nodes, None)) is None:
            return ()
        if not isinstance(first, yaml.MappingStartEvent):
            raise NotAMapping(_unseen(lines[0]) or "expected lines of the form key: value", 1)
        items, _ = _Reader(events, lines, depth).mapping(1)
        if next(nodes, None) is not None:
            raise YamlError("expected a single YAML document", len(lines))
    except yaml.YAMLError as error:
        raise _located(error, lines) from None
    except (OverflowError, UnicodeError) as error:
        raise YamlError("an escape sequence names no character", 1) from error
    return items


def _refuse_control_characters(lines: list[str]) -> None:
    for number, line in enumerate(lines, 1):
        if re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff]", line):
            raise YamlError("a control character is not allowed here", number)


def _located(error: Exception, lines: list[str]) -> YamlError:
    """Return one of PyYAML's errors with its line and its likeliest cause."""
    number = 1
    if mark := getattr(error, "problem_mark", None):
        number = min(mark.line + 1, len(lines))
    problem = getattr(error, "problem", None) or "invalid YAML"
    return YamlError(_unseen(lines[number - 1]) or problem, number)


def _unseen(line: str) -> str | None:
    """A cause that is easy to overlook in an editor."""
    if re.match(r" *\t", line):
        return "it is indented with a tab; use spaces"
    if re.fullmatch(r" *\w+:[^\s:/]+", line):
        return "a space is missing after the colon"
    return "it has a no-break space; use a plain one" if "\xa0" in line else None


class _Reader:
    """Builds values from PyYAML's events, which unlike its nodes never expand an alias."""

    def __init__(self, events: Iterator[Any], lines: list[str], depth: int) -> None:
        self.events, self.lines, self.depth = events, lines, depth

    def until(self, closing: str) -> Iterator[Any]:
        for event in self.events:
            self.last = event
            if type(event).__name__ == closing:
                return
            yield event

    def mapping(self, level: int) -> tuple[tuple[YamlEntry, ...], Any]:
        items: dict[str, YamlEntry] = {}
        end = None
        for event in self.until("MappingEndEvent"):
            start = event.start_mark
            key, _, _ = self.node(event, level)
            if not isinstance(key, str) or key in items:
                raise YamlError("a key is repeated or is not text", start.line + 1)
            value, children, end = self.node(opening := next(self.events), level)
            rest = self.lines[end.line][end.column :] if end.column else ""
            items[key] = YamlEntry(
                key,
                value,
                start.line,
                end.line + (end.column > 0),
                start.column,
                comment=rest if rest.lstrip().startswith("#") else "",
                plain=isinstance(value, str) and not opening.style,
                children=children,
            )
        return tuple(items.values()), end

    def node(self, event: Any, level: int) -> tuple[Value, tuple[YamlEntry, ...], Any]:
        """The value that `event` opens, its block entries, and the mark where it ends."""
        kind, line = type(event).__name__, event.start_mark.line + 1
        if kind == "ScalarEvent":
            event.value.encode()  # a lone surrogate could be neither stored nor printed
            return event.value, (), event.end_mark
        if kind == "AliasEvent":
            raise YamlError("YAML aliases are not expanded", line, over_limit=True)
        if level >= self.depth:
            raise YamlError(f"nested beyond header_depth ({self.depth})", line, over_limit=True)
        value: Value
        children: tuple[YamlEntry, ...] = ()
        if kind == "MappingStartEvent":
            children, end = self.mapping(level + 1)
            value = {item.key: item.value for item in children}
        else:
            value, end = self.sequence(level + 1)
        if event.flow_style:
            return value, (), self.last.end_mark
        return value, children, end

    def sequence(self, level: int) -> tuple[list[Value], Any]:
        """Return the values of a list, and the mark where the last one ends."""
        values = []
        end = None
        for event in self.until("SequenceEndEvent"):
            value, _, end = self.node(event, level)
            values.append(value)
        return values, end


def as_text(value: Any) -> Value:
    """What `value` reads back as."""
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {str(key): as_text(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [as_text(entry) for entry in value]
    return _inline(value)


def new_entry(key: str, value: Any, start: int, depth: int) -> tuple[str, YamlEntry] | None:
    """Return the text of an entry with a one-word key, and the entry as it reads at line `start`.

    None if `parse_simple` could not read it back.
    """
    if isinstance(value, str) and value.isprintable():
        written = _scalar(value)
        return f"{key}: {written}\n", YamlEntry(
            key, value, start, start + 1, 0, "", written == value
        )
    lines = _lines(key, value, 0)
    items = parse_simple([""] * start + lines, depth)
    if not items or items[0].value != as_text(value):
        return None
    return "\n".join(lines) + "\n", items[0]


def update(text: str, changes: Mapping[str, Any], depth: int = 10) -> str:
    """`text` with top-level entries set, or removed where the new value is None."""
    items = parse(text, depth)
    merged = {item.key: item.value for item in items} | dict(changes)
    wanted = {key: value for key, value in merged.items() if value is not None}
    lines = text.removesuffix("\n").split("\n") if text else []
    _rewrite(lines, items, wanted, len(lines))
    result = "".join(f"{line}\n" for line in lines)
    try:
        if load(result, depth) == as_text(wanted):
            return result
    except YamlError:
        pass
    # A layout that cannot be changed by lines, such as a whole header between braces.
    return "".join(f"{line}\n" for key, value in wanted.items() for line in _lines(key, value, 0))


def _rewrite(
    lines: list[str], items: tuple[YamlEntry, ...], wanted: Mapping[str, Any], end: int
) -> None:
    """Change the lines of `items` in place until they say `wanted`. New keys go in at `end`."""
    indent = items[0].indent if items else 0
    lines[end:end] = _lines_of_new_keys(items, wanted, indent)
    for item in reversed(items):  # bottom up, so that line numbers stay true
        value = wanted.get(item.key)
        if value is None:
            del lines[item.start : item.end]
        elif as_text(value) == item.value:
            continue
        elif item.children and value and isinstance(value, Mapping):
            _rewrite(lines, item.children, value, item.end)
        else:
            first, *rest = _lines(item.key, value, indent)
            lines[item.start : item.end] = [first + item.comment, *rest]


def _lines_of_new_keys(
    items: tuple[YamlEntry, ...], wanted: Mapping[str, Any], indent: int
) -> list[str]:
    present = {item.key for item in items}
    lines = []
    for key, value in wanted.items():
        if key not in present:
            lines += _lines(key, value, indent)
    return lines


def _lines(key: str, value: Any, indent: int) -> list[str]:
    head = f"{' ' * indent}{_inline(key)}:"
    if value and isinstance(value, Mapping):
        return [head, *(line for entry in value.items() for line in _lines(*entry, indent + 2))]
    return [f"{head} {_inline(value)}"]


def _inline(value: Any) -> str:
    if isinstance(value, str):
        return _scalar(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_inline(k)}: {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return str(value).lower()


def _scalar(value: str) -> str:
    # Hex is quoted whatever it starts with, so that every version looks the same.
    if re.fullmatch(_PLAIN, value) and value.lower() not in _RETYPED:
        return value
    if value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return '"' + "".join(map(_escaped, value)) + '"'


def _escaped(char: str) -> str:
    if char in '"\\':
        return "\\" + char
    return char if char.isprintable() else char.encode("unicode_escape").decode()
