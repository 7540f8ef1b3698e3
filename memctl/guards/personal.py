"""Numbers that identify a person or an account: cards, IBANs, passports and social security."""

from __future__ import annotations

import re

from memctl.guards.rules import Finding, Rule, Rules

_IBAN_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL",
    19: "MK SI",
    20: "AT BA EE KZ LT LU XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "PT",
    26: "IS TR",
    27: "FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HU LB PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU",
    31: "MT SC",
    32: "LC",
}
_IBAN = r"(?<![A-Za-z0-9])(?=([A-Za-z]{2}[0-9]{2}(?:[ -]?[A-Za-z0-9]){11,30}))"


def _is_card(match: re.Match[str]) -> bool:
    digits = re.sub(r"\D", "", match[0])
    issuers = r"(?:4\d|5[1-5]|2[2-7]|35|6[245])\d{14}|6011\d{12}|3[47]\d{13}|3[068]\d{12}"
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return bool(re.fullmatch(issuers, digits)) and sum(n // 10 + n % 10 for n in doubled) % 10 == 0


def _is_passport(match: re.Match[str]) -> bool:
    """Where "number" is not said, only a value that is mostly digits counts."""
    if match["label"]:
        return sum(map(str.isdigit, match["value"])) >= 2
    return sum(map(str.isdigit, match["value"])) >= 6


_NUMBER_RULES = [
    Rule(
        "card-number",
        "2|3|4|5|6",
        r"(?<![\w-])(?<!\d\.)[2-6]\d{3}(?:([ -]?)\d{4}\1\d{4}\1\d{4}|([ -]?)\d{6}\2\d{4,5})"
        r"(?![\w-])",
        _is_card,
    ),
    Rule("ssn", "-", r"(?<![\w-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w-])"),
    Rule(
        "ssn",
        "ssn|social security",
        r"(?i)\b(?:ssn|social security)\b[^\d\n]{0,20}(?P<value>\d{3} ?\d\d ?\d{4})\b",
    ),
]
_PASSPORT_RULES = [
    Rule(
        "passport-number",
        "passport|reisepass|passeport|pasaporte",
        r"(?i:passport|reisepass|passeport|pasaporte)"
        r"(?P<label>(?i:[ _-]?(?:number|nummer|num|no|nr|id)| ?#))?"
        r"""(?: (?:of|for) [^\s:]{1,30})?(?: is| was)?[\s.:=#|*"'`]{1,12}"""
        r"(?P<value>[A-Z]{1,2} \d{6,8}|[A-Za-z0-9]{6,10})(?![\w-]|\.\d)",
        _is_passport,
    ),
]
_NUMBERS, _PASSPORTS = Rules(_NUMBER_RULES), Rules(_PASSPORT_RULES)
# Every card or social security number has such digits, and every IBAN such a start. A pattern
# that begins with a digit is sought much faster than the rules' own, which look behind first.
_MANY_DIGITS = r"\d\d\d(?:\d[ -]?\d{4}|[ -]?\d\d[ -]?\d{4})"
_IBAN_START = r"[0-9][0-9](?<=[A-Za-z]{2}[0-9]{2})"


def find(text: str) -> list[Finding]:
    """Each of these numbers has two digits in a row, which much text lacks."""
    pair = re.search(r"\d\d", text)
    if not pair:
        return []
    from_first_pair = text[max(0, pair.start() - 2) :]
    found = []
    if re.search(_MANY_DIGITS, from_first_pair):
        found += _NUMBERS.scan(text)
    found += _PASSPORTS.scan(text)
    if re.search(_IBAN_START, from_first_pair):
        found += _ibans(text)
    return found


def _ibans(text: str) -> list[Finding]:
    found = []
    for match in re.finditer(_IBAN, text):
        country = match[1][:2].upper()
        length = next((n for n, codes in _IBAN_COUNTRIES.items() if country in codes), None)
        places = [at for at in range(*match.span(1)) if text[at].isalnum()][:length]
        if len(places) != length or text[places[-1] + 1 : places[-1] + 2].isalnum():
            continue
        if _has_iban_checksum("".join(text[at] for at in places)):
            found.append(Finding(places[0], places[-1] + 1, "iban"))
    return found


def _has_iban_checksum(iban: str) -> bool:
    return int("".join(str(int(char, 36)) for char in iban[4:] + iban[:4])) % 97 == 1
