"""Turn YAML text into typed values, forgiving case and spacing. Each raises ValueError."""

from __future__ import annotations

import re
from collections.abc import Callable

from memctl.model import times
from memctl.model.yamltext import Value, YamlEntry

TRIGGER_KINDS = ("file", "command", "error", "topic")
_TRIGGER_CHARS = 500
PURGED = "[purged]"  # stands where `purge --text` has erased a passage


def is_unset(item: YamlEntry) -> bool:
    return item.plain and item.value in ("", "~", "null", "Null", "NULL")


def text(value: Value) -> str:
    if not isinstance(value, str):
        raise ValueError("expected text; put the value in quotes")
    return value


def texts(value: Value) -> list[str]:
    return [text(entry) for entry in (value if isinstance(value, list) else [value])]


def pairs(value: Value) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError("expected key: value pairs")
    return {key: text(entry) for key, entry in value.items()}


def cites(value: Value) -> dict[str, str]:
    """Files with their hashes. A bare list has none yet, so it is stale until confirmed."""
    return pairs(value) if isinstance(value, dict) else dict.fromkeys(texts(value), "")


def labels(value: Value) -> dict[str, str]:
    """A mapping, or a list of `key=value` and bare tags."""
    if isinstance(value, dict):
        return {key: ", ".join(texts(entry)) for key, entry in value.items()}
    parts = (entry.partition("=") for entry in texts(value))
    return {key.strip(): entry.strip() for key, _, entry in parts}


def comma_list(written: str) -> list[str]:
    """Read `a, b` or `["a", "b"]`. A comma between braces, as in `*.{ts,js}`, does not count."""
    written = written.strip()
    if re.fullmatch(r"(?s)\[[^\]]*\]|\[\s*[\"'*].*\]", written):
        written = written[1:-1]
    entries = [""]
    depth = 0
    for char in written:
        depth += (char == "{") - (char == "}")
        if char in ",\n" and depth <= 0:
            entries.append("")
        else:
            entries[-1] += char
    return list(filter(None, (entry.strip().strip("\"'") for entry in entries)))


def links(value: Value) -> dict[str, list[str]]:
    if not isinstance(value, dict):
        return {"link": texts(value)}
    return {relation: texts(targets) for relation, targets in value.items()}


def triggers(value: Value) -> list[str] | None:
    """Read a list of KIND:TEXT. Text without a colon is a person's own use of the key `when`."""
    return list(dict.fromkeys(map(trigger, _written_triggers(value)))) or None


def triggers_with_slips(value: Value) -> list[str] | None:
    """Read a list in which some entries are wrong. Those stay as written, and never fire."""
    found, has_sound_one = [], False
    for written in _written_triggers(value):
        try:
            found.append(trigger(written))
            has_sound_one = True
        except ValueError:
            found.append(written)
    if not has_sound_one:
        return None
    return found


def _written_triggers(value: Value) -> list[str]:
    if isinstance(value, dict):
        value = [{kind: entry} for kind, entries in value.items() for entry in texts(entries)]
    entries = value if isinstance(value, list) else [value]
    written = [text for entry in entries for text in _trigger_texts(entry)]
    return [text for text in written if ":" in text and PURGED not in text]


def _trigger_texts(entry: Value) -> list[str]:
    """YAML reads `- file: a.py`, with a space after the colon, as a mapping."""
    if isinstance(entry, dict):
        return [f"{kind}:{given}" for kind, given in pairs(entry).items()]
    return [text(entry)]


def trigger(written: str) -> str:
    kind, _, what = written.partition(":")
    kind, what = kind.strip().lower(), " ".join(what.split())
    if kind not in TRIGGER_KINDS or not 0 < len(what) <= _TRIGGER_CHARS:
        forms = "file:GLOB, command:TEXT, error:TEXT or topic:PHRASE"
        raise ValueError(f"expected {forms}, of up to {_TRIGGER_CHARS} characters")
    return f"{kind}:{what}"


def slug(value: Value) -> str:
    word = "-".join(text(value).lower().split())
    if not re.fullmatch(r"[^\s=:,'\"\\/<>]{1,64}", word) or not word.isprintable():
        raise ValueError("expected one short word, such as fact or how-to")
    return word


def one_of(*choices: str) -> Callable[[Value], str]:
    def read(value: Value) -> str:
        if (word := text(value).strip().lower()) not in choices:
            raise ValueError(f"expected {', '.join(choices[:-1])} or {choices[-1]}")
        return word

    return read


def flag(value: Value) -> bool:
    word = text(value).strip().lower()
    if word not in ("true", "yes", "y", "on", "1", "false", "no", "n", "off", "0"):
        raise ValueError("expected true or false")
    return word in ("true", "yes", "y", "on", "1")


def whole(value: Value) -> int:
    if not re.fullmatch(r"[0-9]{1,15}", digits := text(value).strip().replace("_", "")):
        raise ValueError("expected a whole number, zero or more")
    return int(digits)


def amount(value: Value, most: int = 100_000) -> float:
    try:
        number = float(text(value).replace(",", "."))
    except ValueError:
        number = -1
    if not 0 <= number <= most:
        raise ValueError(f"expected a number from 0 to {most}")
    return number


def fraction(value: Value) -> float:
    return amount(value, 1)


def time(value: Value) -> str:
    return times.iso(times.parse_time(text(value)))


def ttl(value: Value) -> str:
    times.parse_ttl(text(value))
    return text(value).lower().replace(" ", "")
