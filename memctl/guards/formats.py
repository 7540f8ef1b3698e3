"""Secrets that are known by their place: in a URL, a header, a command or a tool's own file."""

from __future__ import annotations

import re
from collections.abc import Iterator

from memctl.guards import values
from memctl.guards.rules import Finding, Rule, Rules, line_after, line_before

_WORD = r"""["']?(?P<value>[^\s"'`]{1,200}+)"""
_URL_KEYS = "sig|signature|x-amz-signature|x-goog-signature|x-amz-security-token|hmac|code|key"


def _value(match: re.Match[str]) -> str:
    return match["value"][:200].rstrip(".,;:")


def _is_real(match: re.Match[str]) -> bool:
    return values.is_real(_value(match))


def _is_random(match: re.Match[str]) -> bool:
    return values.is_random(_value(match))


def _is_generated(match: re.Match[str]) -> bool:
    return values.is_generated(_value(match), 16)


def _is_password(match: re.Match[str]) -> bool:
    return values.looks_like_a_password(_value(match))


def _is_header_value(match: re.Match[str]) -> bool:
    return _is_real(match) and not re.fullmatch(r"[a-z]{1,14}\W*", match["value"])


def _is_url_password(match: re.Match[str]) -> bool:
    """False for guest:guest, and for a short word at a host that is reserved for examples."""
    host = line_after(match.string, match.end(), 20)
    is_example = host.startswith("example.") and len(match["value"]) <= 4
    return _is_real(match) and match["value"] != match["user"] and not is_example


def _is_url_token(match: re.Match[str]) -> bool:
    """A Sentry address has a public key in this place."""
    return _is_generated(match) and "sentry" not in match["host"]


def _is_a_key(match: re.Match[str]) -> bool:
    """False where a note only names the first line of a key, or leaves the rest out."""
    if re.search(r"[A-Za-z0-9+/]{16}", match[0]):
        return True
    is_mentioned = re.search(r"\w `?$", line_before(match.string, match.start()))
    shown = match[0] + line_after(match.string, match.end(), 3)
    is_left_out = any(gap in shown for gap in ("...", "<", "XXXX"))
    return not (is_mentioned or is_left_out)


_RULES = [
    Rule(
        "private-key",
        "private key",
        r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
        r"(?:(?:(?!-{4}).|\n){0,20000}+-{4,5} ?END [A-Z0-9 ]{0,50}-{4,5}"
        r"|(?:\s*+(?:Proc-Type|DEK-Info|Version): \S{1,80})*+(?:[\s>\"'+]*+[\w+/=]{16,}+)*+)",
        _is_a_key,
    ),
    # The first line of a PEM private key, in base64, as in a kubeconfig.
    Rule(
        "private-key",
        "ls0tls1crudjti",
        r"LS0tLS1CRUdJTi(?:BSU0EgUFJJVkFURS|BFQyBQUklWQVRF|BQUklWQVRF|BPUEVOU1NI)[\w+/=]{20,}",
    ),
    Rule("private-key", "private-lines", r"Private-Lines: \d+\s+(?P<value>(?:[\w+/=]{16,}\s*)+)"),
    Rule(
        "authorization-header",
        "authorization",
        r"""(?i)authorization["'\]]{0,2}[ \t]{0,4}[:=,][ \t]{0,4}["']?"""
        r"(?:bearer|basic|token|bot|api-?key|ssws) {1,4}"
        r"""["'`]?(?P<value>[^\s"'`]{1,8000}+)""",
        _is_header_value,
    ),
    Rule("authorization-header", "bearer ", r"(?i)\bbearer (?P<value>[\w.+/=~-]{20,})", _is_random),
    Rule(
        "url-password",
        "://",
        r"://(?P<user>[^\s:/@]{0,200}+):(?P<value>[^\s/]{1,200})@",
        _is_url_password,
    ),
    Rule("url-password", "://", r"://(?P<value>[\w-]{20,200}+):?@(?P<host>[\w.-]+)", _is_url_token),
    Rule("url-password", "@tcp(", r":(?P<value>[^\s:]{1,200}?)@tcp\(", _is_random),
    Rule("url-password", "jdbc:oracle", r"jdbc:oracle:\w+:\w+/(?P<value>[^\s@]{1,200})@", _is_real),
    Rule(
        "url-password",
        "curl",
        r"""\s(?:-u|--user)[ =]?["']?[^\s:]{1,100}+:(?P<value>[^\s"']{1,200})""",
        _is_real,
    ),
    Rule(
        "signed-url",
        "sig=|signature=|-token=|hmac=|code=|key=",
        rf"(?i)[?&](?:{_URL_KEYS})=(?P<value>[\w%+/=~.-]{{16,}})",
        _is_generated,
    ),
    Rule(
        "named-password",
        "mysql|mariadb|sshpass| login|redis-cli|mongo|sqlcmd|ldap|zip ",
        r"\b(?:(?:mysql\w{0,6}|mariadb|sshpass|(?:docker|podman|az|oc|registry) login|mongo\w{0,7})"
        r"\b[^\n]{0,100}? -p ?|redis-cli\b[^\n]{0,100}? -a |(?:sqlcmd|zip)\b[^\n]{0,100}? -P "
        r"|ldap\w{1,8}\b[^\n]{0,100}? -w )" + _WORD,
        _is_random,
    ),
    Rule(
        "named-password",
        "--password-stdin|--with-token|sudo -s",
        rf"""\becho {_WORD}["']? ?\|[^\n]{{0,100}}?(?:--password-stdin|--with-token|sudo -S)""",
        _is_random,
    ),
    Rule("named-password", "htpasswd", r"htpasswd -\w{0,4}b\w{0,4} \S+ \S+ " + _WORD, _is_random),
    Rule(
        "stated-password",
        " as the pass| as your pass| as my pass| as pass",
        r"(?i)(?<!\S)" + _WORD + r"""["'`]? as (?:the |your |my )?pass(?:word|phrase)\b""",
        _is_password,
    ),
    Rule(
        "stated-password",
        "identified ",
        r"(?i)\bidentified (?:with \w{1,40} )?by " + _WORD,
        _is_random,
    ),
    Rule(
        "named-password",
        "auth=|auth =|auth(|credential(|login(",
        r"""(?i)(?:auth ?= ?|auth|credential|login)\(["'][^\s"']{1,100}["'], ?["']"""
        r"""(?P<value>[^\s"']{1,200})["']""",
        _is_random,
    ),
    Rule(
        "named-password",
        "securestring",
        r"(?i)ConvertTo-SecureString (?:-String )?" + _WORD,
        _is_random,
    ),
    # Login: USER / PASSWORD
    Rule(
        "stated-password",
        "creds|credentials|login",
        r"(?i)\b(?:creds|credentials|login)(?::| are| is) [\w.@-]{1,64} / " + _WORD,
        lambda match: values.looks_like_a_password(_value(match)),
    ),
    # A Kubernetes variable whose value comes before its name.
    Rule(
        "named-secret",
        "- value:",
        rf"""- value: {_WORD}["']?\s{{1,60}}name: \w{{0,60}}(?:PASSWORD|SECRET|TOKEN|API_KEY)""",
        lambda match: values.is_generated(_value(match), 10),
    ),
    # A line of .pgpass: host, port, database, user and password.
    Rule(
        "credential-file",
        ":*:|:543|:643",
        r"(?<![\w.*-])[\w.*-]{1,200}+:(?:\*|[56]43\d):[\w*-]{1,64}:[\w.@*-]{1,64}:" + _WORD,
        _is_real,
    ),
    # A line of .htpasswd or /etc/shadow.
    Rule(
        "credential-file",
        ":$",
        r"\w:(?P<value>\$(?:apr1|2[aby]|[156y])\$[\w./$=]{20,})",
    ),
]
_TABLE = Rules(_RULES)


def find(text: str) -> list[Finding]:
    found = _TABLE.scan(text)
    if "ookie" in text or "E\t" in text:  # a cookie jar has TRUE or FALSE between tabs
        found += _cookies(text)
    if "Secret" in text and re.search(r"""kind"?: ["']?Secret\b""", text):
        found += _kubernetes_data(text)
    return found


def _cookies(text: str) -> Iterator[Finding]:
    """The generated values in a Cookie header, and in the cookie jar that curl writes."""
    header = r"""(?:[Cc]ookie["']?: ?|--cookie |\.cookie ?= ?)(?P<pairs>[^\n]+)"""
    for line in re.finditer(header, text):
        for pair in re.finditer(r"""([\w.-]{1,64})=(?P<value>[^\s;"'`]+)""", line["pairs"]):
            is_tracker = pair[1].startswith(("_ga", "_gid", "_fb", "__utm"))
            if not is_tracker and _is_generated(pair):
                start, end = (line.start("pairs") + at for at in pair.span("value"))
                yield Finding(start, end, "cookie")
    for row in re.finditer(r"\t(?:TRUE|FALSE)\t\d+\t[^\t\n]+\t(?P<value>\S+)", text):
        if _is_generated(row):
            yield Finding(*row.span("value"), "cookie")


def _kubernetes_data(text: str) -> Iterator[Finding]:
    """Every value under a Secret's `data` or `stringData`, whatever it is called."""
    block = r"(?m)^( {0,12})(?:data|stringData):[ \r]*\n(?P<entries>(?:\1 [^\n]*+\n?)++)"
    for match in re.finditer(block, text):
        for entry in re.finditer(r""": ["']?(?P<value>[^\s"']+)""", match["entries"]):
            is_public = re.search(r"\.crt$|\.pub$", line_before(entry.string, entry.start()))
            if not is_public and _is_random(entry):
                start, end = (match.start("entries") + at for at in entry.span("value"))
                yield Finding(start, end, "kubernetes-secret")
