"""Guess which languages other than English a text is in, by its script and its small words.

The names are Snowball's. A wrong guess costs little, since a word is always found as written.
"""

import re
from collections import Counter
from functools import cache

_MOST_TIED = 3  # a short text may fit several related languages equally well

# For each script: its letters, and its languages. The first is taken if nothing tells them apart.
_SCRIPTS = {
    "\u0400-\u04ff": ("russian", "ukrainian", "serbian"),
    "\u0370-\u03ff\u1f00-\u1fff": ("greek",),
    "\u0531-\u0587": ("armenian",),
    "\u05d0-\u05f2": ("yiddish",),
    "\u0620-\u06d3": ("arabic", "persian"),
    "\u0900-\u097f": ("hindi", "nepali"),
    "\u0b80-\u0bff": ("tamil",),
}
_ONLY_IN_OWN_SCRIPT = {name for names in _SCRIPTS.values() for name in names} - {"serbian"}

# Common words. Those that English notes also have, such as "die", "to" and "in", are left out.
SMALL_WORDS = {
    "english": """the and with that this from are not be it should must when which you use uses
        of have what how or but if our your they can""",
    "basque": "eta da dira ez du dute baino behar dago daude ere edo aurretik egin ditu",
    "catalan": "el els les la de del dels amb que una és són abans cada aquest sempre als es",
    "czech": "se na je jsou že pro před při nebo není jako po ve ze vždy musí každý jen od",
    "danish": "og er det den en et ikke til på af med som skal før efter fra har altid hver",
    "dutch": "de het een en van niet voor op zijn wordt worden naar bij te altijd moet elke",
    "esperanto": "la kaj estas de en ne por kun al antaŭ ĉiam ni devas ĉiu",
    "estonian": "ja ei ole enne pärast kui või ning et alati tuleb peab iga oma kõik",
    "finnish": "ja ei ovat ennen jälkeen kun tai että aina täytyy pitää joka kanssa ole vain",
    "french": """le la les de des du un une et est sont pas pour dans sur avec avant après que qui
        au ne en nous toujours chaque il""",
    "german": """der das den dem des ein eine einen und ist sind nicht mit von vor nach für auf im
        zu zum bei wir wird werden immer nur muss müssen aus jedem vom beim""",
    "hungarian": "az és egy nem hogy van kell előtt után mindig minden vagy csak",
    "indonesian": "yang dan di ke dari untuk dengan tidak ini itu sebelum harus kami adalah setiap",
    "irish": "agus na ar tá níl le ag roimh gach sa leis ní bhfuil",
    "italian": """il lo la gli le di del della dei delle che è sono non con una un prima dopo
        sempre ogni nel si da alla""",
    "lithuanian": "ir yra su prieš po kad iš į visada reikia turi nėra arba tik",
    "norwegian": "og er det den en et ikke til på av med som skal før etter fra har alltid hver",
    "polish": "się na nie jest są że przed po dla oraz lub od przez zawsze w z trzeba tylko",
    "portuguese": """de da dos das em na um uma não é são para por com que antes depois sempre
        cada ao""",
    "romanian": "și şi în de la cu pe nu este sunt pentru din înainte după să un se trebuie",
    "serbian": "je su se na za da od pre posle nije ili sa uvek treba svaki u",
    "sesotho": "ho le ka ea tsa ba hore bakeng pele kamora empa",
    "spanish": """el la los las de del en un una es para por con que se y antes después siempre
        cada al está""",
    "swedish": "och är det den en ett inte till på av med som ska före efter från har alltid",
    "turkish": "ve bir bu için ile değil önce sonra olarak daha veya zaman gerekir yok",
    "russian": "и не на что это перед после для с по из как",
    "ukrainian": "не на що це перед після для з по та як",
    "arabic": "في من على إلى أن هذا قبل بعد",
    "persian": "در از به را است این با برای",
    "hindi": "है हैं के की में से और नहीं को पहले",
    "nepali": "छ छन् र मा पनि हो गर्न लागि अघि पर्छ",
}
_LETTERS = {
    "catalan": "àèòïçéíóú",
    "czech": "ěřůčšžýňťďáíé",
    "danish": "æøå",
    "esperanto": "ĉĝĥĵŝŭ",
    "estonian": "õäöü",
    "finnish": "äö",
    "french": "éèêàâçîôûùœ",
    "german": "äöüß",
    "hungarian": "őűöüáéíóú",
    "irish": "áéíóú",
    "italian": "àèìòù",
    "lithuanian": "ąčęėįšųūž",
    "norwegian": "æøå",
    "polish": "ąćęłńśźżó",
    "portuguese": "ãõçâêôáéíóú",
    "romanian": "ăâîșțşţ",
    "serbian": "čćđšžђјљњћџ",
    "spanish": "ñáéíóú",
    "swedish": "åäö",
    "turkish": "ğışçöü",
    "russian": "ыэъё",
    "ukrainian": "іїєґ",
    "arabic": "ةيك",
    "persian": "پچژگکی",
}


def languages_of(text: str) -> list[str]:
    """Return the likeliest languages for each script of a text. English text has none."""
    evidence = _evidence_in(text)
    in_latin = [name for name in evidence if name not in _ONLY_IN_OWN_SCRIPT]
    found = _likeliest(in_latin, evidence)
    if "english" in found:
        found = []
    found = found[:_MOST_TIED]
    if text.isascii():
        return found
    for letters, names in _SCRIPTS.items():
        if re.search(f"[{letters}]{{3}}", text):  # fewer are symbols, as in a formula
            found.append(_likeliest(list(names), evidence)[0])
    return list(dict.fromkeys(found))


def _likeliest(names: list[str], evidence: Counter[str]) -> list[str]:
    most = max((evidence[name] for name in names), default=0)
    return [name for name in names if evidence[name] == most]


def _evidence_in(text: str) -> Counter[str]:
    """Count each language's small words and letters, each one once.

    Words are cut at spaces only, so that `os.path` and `example.com` are not Portuguese.
    The letters of a word with a capital do not count, since it may be a name.
    """
    words = set(text.split())
    evidence: Counter[str] = Counter()
    by_word = _languages_by_word()
    for word in sorted(words & by_word.keys()):
        evidence.update(by_word[word])
    if not text.isascii():
        letters = set("".join(word for word in words if not word[0].isupper()))
        for name, own in _LETTERS.items():
            evidence[name] += len(letters.intersection(own))
    return +evidence


@cache
def _languages_by_word() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {"Die": ["german"]}
    for name, words in SMALL_WORDS.items():
        for word in words.split():
            for spelling in {word, word.capitalize()}:
                found.setdefault(spelling, []).append(name)
    return found
