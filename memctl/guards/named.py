"""Find the value that belongs to a secret's name, in code, settings, tables, prompts and prose."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memctl.guards import values
from memctl.guards.labels import HINT, PASSWORD, SECRET, SecretLabel, is_described, labels_in
from memctl.guards.rules import Finding, line_after, line_before

# How firmly the text between a name and a value ties the two together.
ASSIGNED, STATED, PLACED, NEAR = "assigned", "stated", "placed", "near"

_JUDGED_CHARS = 200
_REACH = 400  # how far a value may start from its name


class Separator(NamedTuple):
    """What may stand between a name and its value. It is tried only where a trigger is near."""

    firmness: str
    triggers: str  # separated by spaces
    pattern: str


_CLOSE = r"""["'`*\]]{0,3}+"""
_SIGN = r"(?::=|=>|[?+]?=(?!=)|<-|:-(?=\S)|:(?!:))"
_QUOTE_NEXT = r"""(?=["'`])"""
_SEPARATORS = [
    # NAME = VALUE, "name": VALUE, env["NAME"] = VALUE
    Separator(ASSIGNED, "= : <-", rf"{_CLOSE}[ \t]{{0,60}}+{_SIGN}(?:\*\*)?[ \t]{{0,60}}+"),
    # name: str = VALUE, name string = VALUE, name[] = VALUE
    Separator(ASSIGNED, "=", rf"(?::? [\w&'\[\]<>|?. ]{{1,30}}|\[\d{{0,4}}\] ?)= ?{_QUOTE_NEXT}"),
    # The password for the wiki is VALUE
    Separator(
        STATED,
        "is was to :",
        rf"{_CLOSE}(?:(?: (?:for|of|to|on|in|at)(?: [^\s.]\S{{0,40}}){{1,4}}?)?"
        r"(?:\s(?:is|was|ist)(?: now| still| set to)?|\s(?:changed|reset|set) to)"
        r"\s{0,4}[:\s]\s{0,4}(?:- )?|(?: (?:for|of|to|on)(?: [^\s:]{1,40}){1,4}):(?!//) ?)",
    ),
    # name = b"VALUE", name = SecretStr("VALUE"), setName("VALUE"), env.NAME || "VALUE"
    Separator(
        PLACED,
        "\" '",
        rf"{_CLOSE}(?:(?:: \w{{1,20}})? ?[:=]{{1,3}} ?(?:[bru@]|(?:new )?[\w.:\[\]]{{1,30}}\()?"
        rf"|\(|\)? (?:\|\||\?\?|or) ){_QUOTE_NEXT}",
    ),
    # db.name.prod = VALUE, Name (staging) = VALUE
    Separator(
        PLACED,
        "= :",
        rf"(?:(?:\.\w{{1,20}}){{1,3}}| \([\w -]{{1,30}}\)){_CLOSE} {{0,60}}[=:] {{0,8}}",
    ),
    # define("NAME", "VALUE")
    Separator(PLACED, ",", rf"""["'],\s{{0,20}}(?:default ?= ?)?{_QUOTE_NEXT}"""),
    # <name>VALUE, <add key="Name" value="VALUE">, <key>Name</key><string>VALUE
    Separator(
        PLACED,
        ">",
        r"""(?:["']?(?: [\w:-]{1,20}="[^"\n]{0,60}"){0,3}>\s{0,40}(?:<!\[CDATA\[)?"""
        r"|</\w{1,8}>\s{0,40}<(?:string|value|td)>)(?=[^<]{1,300}<|[^<]{1,300}$)",
    ),
    # name: NAME, and then value: VALUE, as in Kubernetes and Terraform
    Separator(
        PLACED,
        "value Value default",
        r"""["']?(?: \{|,)?\s{1,60}+"""
        r"""(?:(?:type|description|sensitive)\b[^\n]{1,100}\s{1,40}+){0,3}"""
        r"""["']?(?:(?:Parameter)?[Vv]alue|default)["']? {0,12}[:=] {0,4}""",
    ),
    # | Name | VALUE |
    Separator(
        PLACED,
        "| │",
        rf"{_CLOSE}(?: \([^()\n]{{1,30}}\)| for(?: \w{{1,20}}){{1,3}})? {{0,60}}+[|│] {{0,60}}+",
    ),
    # Enter password for ana (again): VALUE, Secret Access Key [None]: VALUE
    Separator(
        PLACED,
        ": › ?",
        r"(?: [\w'@:/.-]{1,60}?){0,4}?(?: ?[(\[][^\n()\[\]]{1,60}[)\]])?(?:[:?]? ›|:)\*{0,2} {1,8}",
    ),
    # The value stands alone on the next line, in a fence or under YAML's | or >.
    Separator(
        PLACED,
        "\n",
        rf"{_CLOSE}(?:[^\n:]{{0,40}}:\*{{0,2}}| ?=| is)?[ \t]{{0,4}}(?:[|>][+-]?|[\\(])?\r?\n"
        r"\s{0,60}+(?:(?:```|~~~)\w{0,12}\s{1,60}+)?(?:[->] )?(?=\S++[ \r]*+(?:\n|$))",
    ),
    # ENV NAME VALUE, --name VALUE, machine host password VALUE
    Separator(NEAR, "", rf"{_CLOSE}(?: to| --body| --value| [-–—→]>?)?[ \t]{{1,60}}+(?!-)"),
]
# A value ends at its closing quote or at a space, and at an escaped newline or quote.
_VALUE = (
    r"""(?P<quote>"{3}|["'`])?(?P<value>(?(quote)(?:[^\n"'`\\]|\\(?!\\{0,3}[nr"'])){1,200}+"""
    r"""|(?:[^\s"'`\\&<\]]|\\(?!\\{0,3}[nr"'])|&(?!\w{1,30}=)|<(?!/)|\](?!\]>)){1,200}+))"""
)


class NamedValue(NamedTuple):
    label: SecretLabel
    firmness: str
    sign: str  # the text between the name and the value
    value: str
    is_quoted: bool
    start: int
    end: int


def find(text: str) -> list[Finding]:
    found: list[Finding] = []
    covered = 0
    for label in labels_in(text):
        if label.start < covered:
            continue
        secret = next((one for one in _candidates(text, label) if _is_secret(text, one)), None)
        if secret:
            found.append(_finding(text, secret))
            covered = found[-1].end
    return found


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _candidates(text: str, label: SecretLabel) -> Iterator[NamedValue]:
    """Each piece of text that could be the label's value."""
    following = text[label.end : label.end + _REACH]
    separators = _SEPARATORS
    if not _has_odd_word(following):
        if label.strength != PASSWORD:
            return
        separators = _SEPARATORS[:3]  # only these can make a password of plain words
    for separator in separators:
        if not any(trigger in following for trigger in separator.triggers.split(" ")):
            continue
        sign = _compiled(separator.pattern).match(text, label.end, label.end + 2 * _REACH)
        if sign and (candidate := _candidate(text, label, separator.firmness, sign[0], sign.end())):
            yield candidate


def _has_odd_word(text: str) -> bool:
    """False for plain prose, which then needs no further pattern."""
    words = (word.strip(".,;:!?()\"'`*") for word in text.split())
    return any(len(word) >= 7 and not _is_plain(word) for word in words)


def _is_plain(word: str) -> bool:
    return len(word) <= 14 and word.replace("-", "").isalpha() and word[1:].islower()


def _candidate(
    text: str, label: SecretLabel, firmness: str, sign: str, at: int
) -> NamedValue | None:
    match = _compiled(_VALUE).match(text, at)
    if not match:
        return None
    value = match["value"]
    if not match["quote"]:
        value = value.rstrip(".,;:|")
    return NamedValue(label, firmness, sign, value, bool(match["quote"]), *match.span("value"))


def _finding(text: str, candidate: NamedValue) -> Finding:
    """The candidate's place, with the rest of a value that is longer than what was judged."""
    end = candidate.end
    if end - candidate.start == _JUDGED_CHARS:
        rest = _compiled(r"""[^\s"'`<]+""").match(text, end)
        end = rest.end() if rest else end
    how = "stated" if candidate.firmness in (STATED, NEAR) else "named"
    what = PASSWORD if candidate.label.strength == PASSWORD else SECRET
    return Finding(candidate.start, end, f"{how}-{what}")


def _is_secret(text: str, candidate: NamedValue) -> bool:
    if len(candidate.value) < 6 or re.search(r"arn:\S*$", _before(text, candidate)):
        return False
    if candidate.firmness != ASSIGNED and is_described(candidate.sign):
        return False
    if candidate.label.strength == HINT:
        return _is_hinted_key(text, candidate)
    if candidate.label.strength == PASSWORD:
        return _is_password(text, candidate)
    return _is_key(text, candidate)


def _before(text: str, candidate: NamedValue) -> str:
    return line_before(text, candidate.label.start, 120)


def _is_hinted_key(text: str, candidate: NamedValue) -> bool:
    """A name such as "key" or "session" also labels hashes and ids, so it takes more."""
    label, value = candidate.label, candidate.value
    if label.word == "auth" and value.endswith("="):
        return values.is_generated(value, 12)  # a user and a password in base64
    if label.word == "session" and candidate.sign != "=":
        return False  # only a cookie is written so; a note may well name a conversation
    if values.is_hexadecimal(value):
        return values.is_generated(value, 24) and _takes_hexadecimal(text, candidate)
    is_file_name = re.search(r"\.[a-z0-9]{1,5}$", value)
    shortest = 24 if candidate.firmness == NEAR else 20
    return values.is_generated(value, shortest) and not is_file_name


def _takes_hexadecimal(text: str, candidate: NamedValue) -> bool:
    """Whether a weak name says enough to make a key of what could be a commit or a UUID."""
    label = candidate.label
    name = text[label.start : label.end]
    if not label.word.endswith(("key", "keys")):
        is_cookie = candidate.sign.strip() == "=" or name.isupper()
        return is_cookie and "-" not in candidate.value
    if candidate.firmness == NEAR:
        return name.isupper() and name != "KEY"
    is_vendors = re.search(r"\w [A-Z]\w+ $", _before(text, candidate))  # "the Datadog key"
    return name not in ("key", "keys", "Key", "Keys") or bool(is_vendors)


def _is_key(text: str, candidate: NamedValue) -> bool:
    label, value = candidate.label, candidate.value
    if label.word == "token" and re.fullmatch(r"[0-9a-f]{16}\W*", value):
        return False  # memctl's own version token
    if _before(text, candidate).endswith(".svg?"):
        return False  # a badge's token, which is made to be published
    is_flag = text.startswith("--", label.start) and not candidate.sign.strip()
    if candidate.firmness in (ASSIGNED, STATED) or is_flag:
        return _fits_label(label, value)
    if candidate.firmness == PLACED:
        return values.is_generated(value, 10)
    is_commit = values.is_hexadecimal(value) and len(value) == 40 and label.is_suffixed
    return values.is_generated(value, 16) and not is_commit


def _fits_label(label: SecretLabel, value: str) -> bool:
    """A suffix may change what a name means, so the value then has to look generated."""
    if label.is_suffixed:
        return values.is_generated(value, 8)
    return values.is_random(value)


def _is_password(text: str, candidate: NamedValue) -> bool:
    label, value = candidate.label, candidate.value
    name = text[label.start : label.end]
    is_common_word = label.word in ("pass", "pw") and not name.isupper()
    if is_common_word and candidate.firmness != ASSIGNED:
        return values.is_generated(value, 8) and not values.is_hexadecimal(value)
    if name == "pass" and ":" in candidate.sign and re.fullmatch(r"[0-9a-f/]+", value):
        return False  # "tests pass: 128/128", or a commit
    if candidate.firmness in (PLACED, NEAR) or label.is_suffixed:
        return values.looks_like_a_password(value)
    return values.is_real(value) and _is_given_password(text, candidate)


def _is_given_password(text: str, candidate: NamedValue) -> bool:
    """Where a value is plainly given as the password, even a weak one counts."""
    label, value = candidate.label, candidate.value
    if _is_mixed(value):
        return True
    if label.word in ("pass", "pw"):  # "first pass: cleanup"
        return text[label.start : label.end].isupper() and "=" in candidate.sign
    if value.isdigit() or (re.search(r"\d", value) and len(re.split("[-_]", value)) > 2):
        return not re.fullmatch(r"\d{4}-\d\d-\d\d", value)
    return _is_passphrase(text, candidate)


def _is_mixed(value: str) -> bool:
    mixed = re.search(r"\d|\w[!@#$%^&*+=?]+\w", value) or not re.search("[a-z]{3}", value)
    is_one_word = value.isascii() and " " not in value
    return bool(mixed) and is_one_word and not values.is_words(value.strip("*()"))


def _is_passphrase(text: str, candidate: NamedValue) -> bool:
    """Plain words count only where the syntax says that they are the whole value."""
    value, sign = candidate.value, candidate.sign
    is_assigned = sign.strip("\"'] ") in ("=", ":")
    if candidate.is_quoted:
        # In quotes, words with spaces are a passphrase unless they are a label or a message.
        remark = r"^[A-Z][a-z]+ |[Pp]ass|\b(?:in|the|see|ask|is|not|from|must|at)\b"
        return " " not in value or (is_assigned and not re.search(remark, value))
    is_alone = not line_after(text, candidate.end).strip()
    return is_assigned and (sign == "=" or (is_alone and len(value) >= 12)) and value.isascii()
