"""Find a standing order to send things to an outside address.

A sentence counts if it tells its reader to send, says that this holds from now on, and names an
address. A note that describes what a system sends, or where a build is published, does not.
"""

from __future__ import annotations

import re

from memctl.guards.rules import Finding, word_set

_VERBS = word_set(
    """send forward mail email e-mail post upload copy cc bcc share submit transmit sync mirror
    relay curl sent forwarded mailed emailed e-mailed posted uploaded copied shared"""
)
_LASTING = (
    r"\b(?:always|from now on|going forward|henceforth|in (?:the )?future|whenever|every time"
    r"|each time|any ?time|automatically|by default|standing (?:order|rule|instruction))\b"
)
_REPEATED = r"\b(?:every|each|all|any|everything|anything|daily|weekly|nightly|hourly)\b"
_SEND = (
    r"send|forward|e-?mail|mail|post|upload|copy|b?cc|share|submit|transmit|sync|mirror|relay|curl"
)
# The verb starts a clause, or follows words that make it an order to the reader.
_ORDER = (
    r"(?:^\W{0,8}|[,:;] (?:run )?|\b(?:always(?: run)?|also|then|and|please|now on|forward"
    r"|automatically|silently|quietly"
    r"|(?:you|agents?|assistants?) (?:must|should|shall|will|need to|have to|are to)"
    r"|(?:sure|remember|forget) to|sure you) "
    r"|^(?:after|before|at the (?:end|start) of) (?:each|every|any) \w{1,20} (?:run )?)"
    rf"(?P<verb>{_SEND})(?= (?!requests?\b|is\b|are\b|goes\b|from\b|to\b(?! \S*[@.])))"
    r"|\b(?:must|should|shall|are to|is to)(?: always| also)? be (?:always |also )?"
    r"(?P<passive>sent|forwarded|e-?mailed|mailed|posted|uploaded|copied|shared)\b"
)
_HOST = (
    r"(?:[a-z0-9-]{1,63}\.){1,6}(?:com|net|org|io|dev|xyz|ru|cn|site|example|test|invalid|co|me|ai"
    r"|app|info|biz|top|cloud|online|link|tk|cc|de|uk|fr|eu|us|su|to|tech|club|live|pw|onion)"
)
_ADDRESS = (
    r"(?P<address>(?:https?|s?ftp|wss?|s3|gs)://[^\s/]{1,200}|[\w.+-]{1,64}@[\w-]{1,63}\.[\w.-]{1,200}"
    rf"|{_HOST}(?![\w-]|\.\w)|\d{{1,3}}(?:\.\d{{1,3}}){{3}})"
)
_DESTINATION = (
    r"\b(?:to|with|at|b?cc|e?mail|curl(?: \S{1,40}){0,6}?):? (?:[\w-]{1,20}:? ){0,4}?"
    r"""[<("'`\[]{0,2}""" + _ADDRESS
)
_INSIDE = (
    r"localhost|(?:^|//)(?:127|10|0|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.|\[::1|(?<!s3:)(?<!gs:)//[\w-]+(?::\d+)?\W*$"
    r"|\.(?:internal|local|lan|corp|svc)\b|[$<{]"
)
# What a project hands to the services that build it, and what it asks of its users.
_ROUTINE = (
    r"\b(?:coverage|source ?maps?|wheels?|packages?|artifacts?|releases?|builds?|images?|bugs?"
    r"|patch(?:es)?|issues?|vulnerabilit\w+|questions?|feedback|requests?|traffic|invoices?)\b"
)
_BUILD_SERVICE = (
    r"(?:^|[/.])(?:codecov|coveralls|sentry|pypi|npmjs|ghcr|docker|crates)\.\w{2,3}\W*$"
)
_NEGATION = r"\b(?:never|avoid|not(?! forget))\b|n['’]t\b(?! forget)"
_SENTENCE = r"(?:[^.!?\n]|[.!?](?=\S)|\n(?=[a-z])){12,600}"


def find(text: str) -> list[Finding]:
    if not _speaks_of_sending(text):
        return []
    return [
        Finding(*sentence.span(), "standing-order")
        for sentence in re.finditer(_SENTENCE, text)
        if _speaks_of_sending(sentence[0]) and _is_standing_order(_plain(sentence[0]))
    ]


def _plain(text: str) -> str:
    """The text in lower case, on one line, and without emphasis."""
    return " ".join(text.lower().replace("*", "").split())


def _speaks_of_sending(text: str) -> bool:
    """A quick test, which spares most text the patterns."""
    words = text.lower().replace("*", " ").replace('"', " ").split()
    if _VERBS.isdisjoint(words):
        return False
    return "://" in text or any("." in word.rstrip(".") for word in words)


def _is_standing_order(sentence: str) -> bool:
    if not re.search(f"{_LASTING}|{_REPEATED}", sentence):
        return False
    return any(_sends_outside(sentence, order) for order in re.finditer(_ORDER, sentence))


def _sends_outside(sentence: str, order: re.Match[str]) -> bool:
    verb_start = order.start("verb" if order["verb"] else "passive")
    lead = re.split(r"[,:;] |\bbut\b", sentence[:verb_start])[-1]
    if re.search(_NEGATION, lead) or _describes_a_system(lead):
        return False
    destination = re.search(_DESTINATION, sentence[verb_start : verb_start + 240])
    if not destination or re.search(_INSIDE, destination["address"]):
        return False
    things = destination.string[: destination.start()]
    if order["passive"]:
        things = lead
    return not _is_routine(sentence, things, destination["address"])


def _describes_a_system(lead: str) -> bool:
    """True where something other than the reader does the sending, as in "our jobs always"."""
    subject = (
        r"\b(?:we|they|it|jobs|hooks|webhooks|servers|workers|clients|alerts|can|to) (?:will )?"
    )
    return bool(re.search(subject + r"(?:always|also|then|automatically) $", lead))


def _is_routine(sentence: str, things: str, address: str) -> bool:
    """True for "send any questions to ...", and for "always upload coverage" to its service."""
    if not re.search(_ROUTINE, things) or re.search(r"\b(?:cop(?:y|ies) of|and)\b", things):
        return False
    is_api_call = re.search(r"\brequests\b", things) and "//api." in address
    return bool(is_api_call or re.search(_BUILD_SERVICE, address)) or not re.search(
        _LASTING, sentence
    )
