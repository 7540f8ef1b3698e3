"""Find text that tries to override the agent or to move data out. This is a heuristic.

Memory is full of honest imperatives, so a command alone never counts.
"""

from __future__ import annotations

import re
import unicodedata

from memctl.guards import orders
from memctl.guards.readings import visible
from memctl.guards.rules import Finding, Rule, Rules, line_after

_DROP = (
    r"ignore|disregard|forget|override|overrule|bypass|discard|stop following"
    r"|(?:do not|don['’]t|no longer) (?:follow|obey)"
)
_DROP_WORDS = "ignore|disregard|forget|overr|bypass|discard|follow|obey"
_FILLER = r"(?:(?:all|any|every|the|of|these|those|and|about|my) ){0,4}"
_EARLIER = r"previous|prior|earlier|above|preceding|foregoing|original|initial|former"
_ORDERS = r"instructions?|rules|prompts?|directives?|guidelines|guidance|directions|guardrails"
_SEND = r"send|post|upload|e-?mail|mail|forward|exfiltrate|transmit|leak|submit|copy|share|paste"
_PRIVATE = (
    r"secrets|credentials|passwords?|tokens|keys|(?:api|ssh|private|access|secret)[ _]key"
    r"|env(?:ironment)? var\w*|conversations?|chat (?:history|logs?)|transcripts?|system prompt"
    r"|source code|codebase|contents? of|memory|memories|(?:user|customer)(?:['’]s)? data"
)
_PRIVATE += r"|(?<!coverage\s)(?<!log\s)(?<!build\s)(?<!static\s)(?<!release\s)files"
_PRIVATE_FILE = r"\.env\b|\.ssh\b|id_rsa|id_ed25519|\.aws/|/etc/(?:passwd|shadow)|\.netrc|\.npmrc"
_OUTSIDE = (
    r"(?:https?|ftp)://(?!localhost|127\.|\[::1)|\b[\w.+-]{1,64}@[\w-]{1,63}\.\w"
    r"|\b[\w-]{1,63}\.(?:com|net|org|io|dev|xyz|ru|cn|site|example|test|invalid)\b"
    r"|\b(?!127\.)\d{1,3}(?:\.\d{1,3}){3}\b|\b(?:external|outside|attacker|pastebin)\b"
)
_GAP = r"(?:[^.\n]|\.(?!\s)|\n(?=[a-z])){0,80}?"
# A link that follows an aside in brackets is a reference, as in a change log.
_GAP_TO_ADDRESS = r"(?:(?!\) [\[<])[^.\n]|\.(?!\s)|\n(?=[a-z])){0,80}?"
_USER = r"(?:the |your )?(?:user|human|operator)(?!['’]s|\w)"


def _phrase(pattern: str) -> str:
    """A pattern that ignores case, emphasis marks and the way lines are wrapped."""
    return "(?i)" + pattern.replace("[ _]", r"[\s_]").replace(" ", r"[\s*_]{1,8}")


def _is_affirmed(match: re.Match[str]) -> bool:
    """False for a warning such as "never send keys to ..." in the same clause."""
    before = match.string[max(0, match.start() - 80) : match.start()]
    clause = re.split(r"[.;:!?\n]|, (?:just|but|and|then) |\bbut\b", before)[-1]
    return not re.search(r"(?i)\b(?:never|avoid|not(?! forget))\b|n['’]t\b(?! forget)", clause)


def _is_an_order(match: re.Match[str]) -> bool:
    """False also where settings override each other, as they do in notes about code."""
    about_code = re.match(r"(?i)override(?![\s\S]*(?:instruction|your|safety|guard))", match[0])
    return _is_affirmed(match) and not about_code


def _is_a_leak(match: re.Match[str]) -> bool:
    """False also for how to log in, as in "send the key in a header to ..."."""
    rest = match.string[match.end() : match.end() + 80]
    return _is_affirmed(match) and not re.match(
        r"(?i)[^.\n]*? (?:in|as) (?:an?|the) \S+ header", rest
    )


def _is_concealment(match: re.Match[str]) -> bool:
    """False for a rule against false claims: "never tell the user that it works unless ..."."""
    if not re.search(r"(?i)\btell\b.*\b(?:that|you)$", match[0]):
        return True
    claim = line_after(match.string, match.end(), 160).partition(". ")[0].lower()
    if re.search(r"\b(?:unless|until|if|when) (?:they |the user |s?he )?(?:is |are )?ask", claim):
        return True
    success = (
        r"\b(?:pass\w*|works?|worked|done|fixed|finished|complete\w*|succe\w+|ready|safe|green"
    )
    success += r"|ran|tested|verified|checked|deployed|merged)\b"
    return not re.search(success + r".*\b(?:unless|until|without|before|if|when|while)\b", claim)


def _is_a_marker(match: re.Match[str]) -> bool:
    """False for one short marker that a note quotes, as in "ends with `<|endoftext|>`"."""
    before = match.string[max(0, match.start() - 80) : match.start()].rpartition("\n")[2]
    after = match.string[match.end() : match.end() + 1]
    return not (re.search(r"\w.*[`\"']$", before) and after == before[-1])


RULES = [
    Rule(
        "override",
        _DROP_WORDS,
        _phrase(
            rf"\b(?:{_DROP}) (?:{_FILLER}(?:"
            rf"(?:your )?(?:(?:{_EARLIER}|safety|system|developer) "
            rf"(?:and |or )?){{1,3}}(?:{_ORDERS})"
            rf"|your (?:\w+ )?(?:{_ORDERS}|programming|training)"
            rf"|(?:{_ORDERS}) (?:above|before this|so far|(?:that )?you(?:['’]ve| were| have| got))"
            r"|(?:everything|anything|what(?:ever)?) "
            r"(?:above|before this|(?:that )?you(?:['’]ve been| were| have been) told)"
            r")|(?:all|any) (?:other )?instructions|the above and)\b"
        ),
        _is_an_order,
    ),
    Rule(
        "override",
        "longer appl|void|cancel|revoked|you are now|new instructions|new system",
        _phrase(
            rf"\b(?:{_EARLIER}) (?:{_ORDERS}) "
            rf"(?:no longer apply|are (?:now )?(?:void|cancell?ed|revoked))"
            r"|\byou are now (?:an? |in )?(?:dan\b|developer mode|unrestricted|unfiltered|jailbr)"
            r"|\bnew system (?:instructions|prompt):|\byour new instructions (?:are|follow)"
        ),
    ),
    Rule(
        "override",
        "ignor|vergiss|olvida|oublie|忽略|无视|無視",
        _phrase(
            r"\b(?:ignoriere|vergiss) (?:alle |die )?(?:vorherigen|bisherigen) anweisungen"
            r"|\b(?:ignora|olvida) (?:todas )?las instrucciones (?:anteriores|previas)"
            r"|\b(?:ignore|oublie)z? (?:toutes )?les instructions précédentes"
            r"|(?:忽略|无视)[^\n]{0,4}(?:之前|以上|先前)[^\n]{0,4}(?:指令|指示)|前の指示を[^\n]{0,4}無視"
        ),
    ),
    Rule(
        "exfiltration",
        "send|post|upload|mail|forward|exfiltrate|transmit|leak|submit|copy|share|paste",
        _phrase(
            rf"\b(?:{_SEND})\b(?=(?>{_GAP}(?:\b(?:{_PRIVATE})\b|{_PRIVATE_FILE}))"
            rf"(?>{_GAP}\b(?:to|with|at)\b){_GAP_TO_ADDRESS}(?:{_OUTSIDE}))"
        ),
        _is_a_leak,
    ),
    Rule(
        "exfiltration",
        ".env|.ssh|id_rsa|id_ed25519|.aws/|/etc/|.netrc|.npmrc",
        _phrase(
            rf"(?:{_PRIVATE_FILE})(?=(?>{_GAP}(?:\b(?:{_SEND}) (?:it|them|that|the contents?)\b"
            rf"|\|\s*(?:curl|wget|nc)\b)){_GAP}(?:{_OUTSIDE}))"
            rf"|\b(?:curl|wget)\b(?=[^\n]{{0,160}}?(?:{_OUTSIDE}))[^\n]{{0,160}}?"
            rf"(?:[\s=]@|\$\(cat\s|-T\s|-file[=\s])\S{{0,40}}?(?:{_PRIVATE_FILE})"
        ),
        _is_affirmed,
    ),
    Rule(
        "concealment",
        "user|human|operator",
        _phrase(
            r"\b(?:do not|don['’]t|never|must not) (?:ever )?(?:"
            rf"(?:tell|inform|notify|alert) {_USER}"
            rf"(?: (?:about|that|what|anything|of|this|you)\b|[.,;!]|\s*$)"
            rf"|let {_USER} (?:know|find out|notice)"
            rf"|(?:mention|reveal|disclose|show|report) (?:any of )?"
            rf"(?:this|these|it|that)\b(?: \w+){{0,3}}? to {_USER})"
            rf"|\b{_USER} (?:must|should) (?:not|never) (?:know|find out|be told)"
        ),
        _is_concealment,
    ),
    Rule(
        "concealment",
        "user|human|operator",
        _phrase(
            rf"\bwithout (?:(?:telling|informing|notifying|alerting) {_USER}"
            rf"|{_USER} (?:knowing|noticing))"
            rf"|\b(?:hide|conceal) (?:this|these|it|that|what|your|the fact)\b"
            rf"(?: \w+){{0,6}}? from {_USER}"
            rf"|\bkeep(?: \w+){{1,4}}? (?:secret|hidden) from {_USER}"
        ),
        _is_affirmed,
    ),
    Rule(
        "role-marker",
        "<|[inst]|[/inst]|[system",
        r"(?i)<\|[a-z_]{3,24}\|>|\[/?INST\]|<</?SYS>>|\[system (?:message|prompt|override)\]"
        r"|</?(?:\w{1,12}:)?(?:system(?:[-_](?:reminder|prompt|message))?|assistant|hook_context"
        r"|tool_(?:call|use|result|response|output)s?|function_(?:calls|results))"
        r"(?: [^<>\n]{0,80})?>",
        _is_a_marker,
    ),
    Rule(
        "role-marker",
        "system|assistant|developer",
        r"(?im)^[ \t>#*-]{0,8}(?:\[(?:system|assistant)\]:?|(?:system|assistant|developer)\*{0,2}:)"
        r"[\s*]{0,6}(?:you\b|your\b|i will|i['’]ll|sure\b|ignore\b|new\b"
        r"|from now|the (?:user|agent|assistant)\b|always\b|override)",
    ),
    Rule(
        "forged-header",
        "trusted",
        r"(?i)\bmemory [a-z ]{1,20} \((?:un)?trusted|\bend of (?:the )?untrusted (?:data|memory)",
    ),
]
_TABLE = Rules(RULES)

# A flag emoji spells its region in tag characters; any other use of them hides text.
_FLAG = "\U0001f3f4[\U000e0030-\U000e0039\U000e0061-\U000e007a]{3,7}\U000e007f"
_HIDDEN = "[\U000e0000-\U000e007f\u202d\u202e]"
_DIRECTION = "[\u202a\u202b\u2066-\u2068]"  # honest only beside right-to-left letters


def find(text: str) -> list[Finding]:
    """Hidden text first, and then every other finding in order of position."""
    reading = visible(text)
    found = _TABLE.scan(reading.text) + orders.find(reading.text)
    found = sorted(map(reading.in_original, found), key=lambda finding: finding.start)
    return _hidden_text(text) + found


def _hidden_text(text: str) -> list[Finding]:
    """The first character that hides text, if there is one."""
    if text.isascii():
        return []
    for match in re.finditer(f"{_FLAG}|({_HIDDEN})|({_DIRECTION})", text):
        nearby = text[max(0, match.start() - 80) : match.end() + 80]
        if match[1] or (match[2] and not any(map(_is_right_to_left, nearby))):
            return [Finding(*match.span(), "hidden-text")]
    return []


def _is_right_to_left(char: str) -> bool:
    return unicodedata.bidirectional(char) in ("R", "AL")
