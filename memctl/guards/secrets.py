"""Find credentials, card numbers and social security numbers in text."""

from __future__ import annotations

import re

from memctl.guards.rules import Finding, Rule, scan

_START = r"(?<![A-Za-z0-9])"
_WORD = r"(?<![\w-])"
_PASSWORD = r"pass(?:wor[dt]|wd|phrase|code)|(?<![a-z])(?:pass|pw)|pwd"
_KEY = (
    r"secret|token|credentials?|(?:api|access|private|secret|auth|account|signing|encryption"
    r"|master|license|app|client)[_ -]?key(?:_base)?"
)
_NAMED = "pass|pwd|secret|token|credential|key"
_VALUE = r"""(?P<quote>["'`])?(?P<value>(?(quote)[^\n"'`]{1,2000}+|[^\s"'`]{1,2000}+))"""
_PLACEHOLDER = (
    r"(?i)^(?:\$[{(]|\$[a-z_]+$|(?-i:\$[A-Z_][A-Z0-9_]*$)|[<{\[(]|%\(|%\w+%|%s$|[*.•…_-]+$|(.)\1+$)"
    r"|^(?:env|op|vault|arn|file|ssm|secretsmanager|keychain):|\*\*\*|\.\.\.|…|xxxx|redacted"
    r"|^your|placeholder|example|change[_-]?(?:me|it|this)|replace[_-]?me|[_-]here$|^dummy"
)
_ORDINARY = (
    r"(?i)(?:pass|password|passwd|passphrase|pwd|secret|token|key|true|false|null|none|nil"
    r"|undefined|required|optional|string|str|secretstr|text|varchar|boolean|number|hidden|masked"
    r"|unknown|unset|empty|blank|default|disabled|enabled|prompt|expired|rotated|encrypted|hashed"
    r"|bcrypt|scrypt|argon2\w*|pbkdf2\w*|sha-?\d+|md5|base(?:32|64)|aes-?\d*|utf-?8|oauth2?|[hr]s256"
    r"|1password|bitwarden|keepass\w*|lastpass|keychain|vault|postgres"
    r"|unchanged|missing|invalid|incorrect)"
)


def _is_stand_in(value: str) -> bool:
    """Whether `value` points to a secret, or leaves room for one, instead of being one."""
    code = (
        r"[A-Za-z_][\w.]*(?:[(\[].*[)\]]|\(|\[)|[A-Za-z_]\w*(?:\.[A-Za-z_]+)+|[A-Z]+(?:_[A-Z0-9]+)+"
    )
    location = r"(?:[a-z]+://|~/|\.\.?/|/[a-z]+/|id=|\$[A-Z][A-Z0-9_]*[@/:]).*"
    name = r"(?i:[a-z_-]*(?:password|passwd|secret|token|key)[a-z_-]*)"
    return bool(
        re.search(_PLACEHOLDER, value)
        or re.fullmatch(_ORDINARY, value)
        or re.fullmatch(f"{code}|{location}", value)
        or (re.fullmatch(name, value) and re.search("[_-]|^[a-z]+(?:Password|Token|Key)$", value))
        or re.fullmatch(r"[A-Z][a-z]+[0-9]*(?:[A-Z][a-z]+)*(?:Key|Token)", value)
    )


def _is_words(value: str) -> bool:
    """Whether `value` is a name made of words, such as prod-db-v2 or refreshToken."""
    word = r"[A-Za-z]?[a-z]{0,13}(?:[A-Z][a-z]{2,13}){0,4}|[A-Z]{1,8}|[a-z]?\d{1,4}[a-z]?"
    return all(
        re.fullmatch(word, part) or re.fullmatch(_ORDINARY, part)
        for part in re.split(r"[-_./ ]", value)
    )


def _bare(match: re.Match[str]) -> str:
    value = match["value"]
    return value if match.groupdict().get("quote") else value.rstrip(".,;:")


def _is_real(match: re.Match[str]) -> bool:
    return len(_bare(match)) >= 3 and not _is_stand_in(_bare(match))


def _is_random(match: re.Match[str]) -> bool:
    value = _bare(match)
    shaped = len(value) >= 7 and value.isascii() and " " not in value and not value.isdigit()
    return shaped and _is_real(match) and not _is_words(value.strip("*()!?"))


def _is_key(match: re.Match[str]) -> bool:
    own_version = match["name"].lower() == "token" and re.fullmatch(
        r"[0-9a-f]{16}\W*", match["value"]
    )
    before = match.string[max(0, match.start() - 120) : match.start()]
    return not own_version and not re.search(r"arn:\S*$", before) and _is_random(match)


def _is_password(match: re.Match[str]) -> bool:
    value = _bare(match)
    if len(value) < 6 or not _is_real(match):
        return False
    mixed = re.search(r"\d|\w[!@#$%^&*+=?]+\w", value) or not re.search("[a-z]{3}", value)
    if mixed and value.isascii() and " " not in value and not _is_words(value.strip("*()")):
        return True
    if match["name"].lower() in ("pass", "pw"):  # "first pass: cleanup"
        return match["name"].isupper() and "=" in match["sign"]
    if value.isdigit() or (re.search(r"\d", value) and len(re.split("[-_]", value)) > 2):
        return not re.fullmatch(r"\d{4}-\d\d-\d\d", value)
    # Plain words count only where the syntax says that they are the whole value.
    alone = not match.string[match.end() : match.end() + 80].partition("\n")[0].strip()
    assigned = match["sign"].strip("\"' ") in ("=", ":", "")
    if match["quote"]:
        # In quotes, words with spaces are a passphrase unless they are a label or a message.
        remark = re.search(
            r"^[A-Z][a-z]+ |[Pp]ass|\b(?:in|the|see|ask|is|not|from|must|at)\b", value
        )
        return " " not in value or (assigned and not remark)
    return assigned and (match["sign"] == "=" or (alone and len(value) >= 12)) and value.isascii()


def _is_url_password(match: re.Match[str]) -> bool:
    return _is_real(match) and match["value"] != match["user"]  # as in guest:guest


def _is_long_random(match: re.Match[str]) -> bool:
    value = _bare(match)
    cases = all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
    return len(value) >= 24 and cases and _is_key(match) and "PUB" not in match["name"]


def _is_card(match: re.Match[str]) -> bool:
    digits = re.sub(r"\D", "", match[0])
    issuers = r"(?:4\d|5[1-5]|2[2-7]|35|6[245])\d{14}|6011\d{12}|3[47]\d{13}|3[068]\d{12}"
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return bool(re.fullmatch(issuers, digits)) and sum(n // 10 + n % 10 for n in doubled) % 10 == 0


def _is_mixed(match: re.Match[str]) -> bool:
    return not _is_words(match[0])


_ASSIGNED = r"""(?P<sign>["'*]{0,2}[ \t]{0,8}(?::=|=>|=(?!=)|:(?!:))(?:\*\*)?[ \t]{0,8})"""
_STATED = (
    r"(?P<sign>(?: (?:for|of|to|on|in|at)(?: [^\s.]\S{0,40}){1,4}?)?"
    r"(?:\s(?:is|was|ist)(?: now| still| set to)?|\s(?:changed|reset|set) to)"
    r"\s{0,4}[:\s]\s{0,4}(?:- )?"
    r"|(?: (?:for|of|to|on)(?: [^\s:]{1,40}){1,4}): ?)"
)
_DIGITS = "1|2|3|4|5|6"

RULES = [
    Rule("aws-key", "akia|asia|abia|acca", _START + r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b"),
    Rule("github-token", "ghp_|gho_|ghu_|ghs_|ghr_", r"gh[pousr]_[A-Za-z0-9]{30,}"),
    Rule("github-token", "github_pat_", r"github_pat_\w{30,}"),
    Rule("gitlab-token", "glpat-|gldt-|glrt-|glptt-", _START + r"gl(?:pat|dt|rt|ptt)-[\w.-]{20,}"),
    Rule("slack-token", "xox|xapp-", r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{9,}"),
    Rule("slack-token", "xox", r"xox[abeoprs]-[A-Za-z0-9-]{20,}", _is_mixed),
    Rule("slack-webhook", "hooks.slack.com", r"hooks\.slack\.com/[a-z]{1,12}/[A-Za-z0-9/]{24,}"),
    Rule("stripe-key", "k_live_|k_test_|whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    Rule("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{20,}", _is_mixed),
    Rule("openai-key", "sk-", _START + r"sk-(?:proj|svcacct|admin)-[\w-]{20,}", _is_mixed),
    Rule("openai-key", "sk-", _START + r"sk-(?:or-v1-)?[A-Za-z0-9]{20,}"),
    Rule("google-key", "aiza|gocspx-|ya29.", r"AIza[\w-]{30,}|(?:GOCSPX-|ya29\.)[\w-]{24,}"),
    Rule("hugging-face-token", "hf_", _START + r"hf_[A-Za-z0-9]{30,}"),
    Rule("npm-token", "npm_", _START + r"npm_[A-Za-z0-9]{30,}"),
    Rule("pypi-token", "pypi-", r"pypi-[\w-]{40,}", _is_mixed),
    Rule("sendgrid-key", "sg.", _WORD + r"SG\.[\w-]{16,64}\.[\w-]{16,}"),
    Rule("docker-token", "dckr_pat_", r"dckr_pat_[\w-]{20,}"),
    Rule("vault-token", "hvs.", _WORD + r"hvs\.[\w-]{24,}", _is_mixed),
    Rule("age-key", "age-secret-key-1", r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
    Rule("discord-webhook", "/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{30,}"),
    Rule("bob-key", "bob-apikey_", r"(?:bob_[a-z]{1,12}_)?bob-apikey_[\w-]{8,}"),
    Rule(
        "private-key",
        "private key",
        r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
        r"(?:(?:(?!-{4}).|\n){0,20000}+-{4,5} ?END [A-Z0-9 ]{0,50}-{4,5}|(?:\s*+[\w+/=]{16,}+)*+)",
    ),
    Rule("jwt", "eyj", _WORD + r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
    Rule(
        "authorization-header",
        "authorization",
        r"""(?i)authorization["']?[ \t]{0,4}[:=][ \t]{0,4}["']?(?:bearer|basic|token) {1,4}"""
        + _VALUE,
        lambda match: _is_real(match) and not re.fullmatch(r"[a-z]{1,14}\W*", match["value"]),
    ),
    Rule("authorization-header", "bearer ", r"(?i)\bbearer (?P<value>[\w.+/=~-]{20,})", _is_random),
    Rule(
        "url-password",
        "://",
        r"://(?P<user>[^\s:/@]{0,200}+):(?P<value>[^\s/]{1,200})@",
        _is_url_password,
    ),
    Rule(
        "url-password",
        "curl",
        r"""\s(?:-u|--user)[ =]["']?[^\s:]{1,100}+:(?P<value>[^\s"']{1,200})""",
        _is_real,
    ),
    Rule(
        "named-password", "pass|pw", rf"(?i)(?P<name>{_PASSWORD}){_ASSIGNED}{_VALUE}", _is_password
    ),
    Rule("named-secret", _NAMED, rf"(?i)(?P<name>{_KEY}){_ASSIGNED}{_VALUE}", _is_key),
    Rule(
        "named-secret",
        "--",
        rf"(?i)--[a-z-]{{0,30}}?(?P<name>{_PASSWORD}|{_KEY}) {{1,4}}(?!-){_VALUE}",
        _is_key,
    ),
    Rule(
        "stated-password",
        "pass",
        rf"(?i)\b(?P<name>pass(?:wor[dt]|phrase|code)){_STATED}{_VALUE}",
        _is_password,
    ),
    # Where no sign marks it as the value, a word has to look random by itself.
    Rule(
        "stated-password",
        "password|identified by",
        r"(?i)(?:\bpassword(?: to)? |<password>|\bpassword \| |\bidentified by "
        r"""|password["']?\n[ ]{0,20}value: )["'`]?(?P<value>[^\s"'`<|]{1,200}+)""",
        _is_random,
    ),
    Rule(
        "named-password",
        "mysql|mariadb|sshpass|docker login|redis-cli",
        r"\b(?:(?:mysql\w{0,6}|mariadb|sshpass|docker login)\b[^\n]{0,100}? -p ?"
        r"""|redis-cli\b[^\n]{0,100}? -a )["']?(?P<value>[^\s"'`]{1,200}+)""",
        _is_random,
    ),
    Rule(
        "named-secret",
        "_key",
        rf"\b(?P<name>[A-Z][A-Z0-9_]{{0,40}}_KEY){_ASSIGNED}{_VALUE}",
        _is_long_random,
    ),
    Rule("stated-secret", _NAMED, rf"(?i)\b(?P<name>{_KEY}){_STATED}{_VALUE}", _is_key),
    Rule(
        "card-number",
        _DIGITS,
        r"(?<![\w-])(?<!\d\.)[2-6]\d{3}(?:([ -]?)\d{4}\1\d{4}\1\d{4}|([ -]?)\d{6}\2\d{4,5})"
        r"(?![\w-])",
        _is_card,
    ),
    Rule("ssn", "-", _WORD + r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w-])"),
    Rule(
        "ssn",
        "ssn|social security",
        r"(?i)\b(?:ssn|social security)\b[^\d\n]{0,20}(?P<value>\d{3} ?\d\d ?\d{4})\b",
    ),
]


def find(text: str) -> list[Finding]:
    return scan(text, RULES)


def redact(text: str) -> str:
    """`text` with a marker in place of each secret."""
    pieces, position = [], 0
    for start, end, rule in find(text):
        if start >= position:
            pieces += [text[position:start], f"[REDACTED:{rule}]"]
        position = max(position, end)
    return "".join([*pieces, text[position:]])
