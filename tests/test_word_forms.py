"""Search finds other forms of a word in languages other than English."""

import subprocess
import sys

import pytest

from memctl.index import forms
from memctl.index.languages import languages_of

# A language, a note, and a form of one of its words that is not part of the note's text.
NOTES = [
    ("arabic", "نحفظ الملفات في الخادم", "بالملفات"),
    ("armenian", "Մենք աշխատում ենք այստեղ", "աշխատել"),
    ("catalan", "Cal revisar els servidors abans de cada entrega.", "revisat"),
    ("czech", "Před nasazením se spouští záloha.", "zálohy"),
    ("danish", "Vi tester altid serveren før frokost.", "serverne"),
    ("dutch", "De boeken staan op het schap.", "schappen"),
    ("finnish", "Varmuuskopio on aina talossa.", "talosta"),
    ("french", "Les journaux sont dans le dossier.", "journal"),
    ("german", "Die Bücher stehen im Haus.", "Häuser"),
    ("greek", "Οι εφαρμογές τρέχουν το βράδυ.", "εφαρμογή"),
    ("hindi", "लड़कों की किताबें यहाँ हैं", "किताबों"),
    ("hungarian", "A mentés mindig a házban van.", "házak"),
    ("indonesian", "Kami harus membaca catatan ini.", "dibaca"),
    ("italian", "Le migrazioni partono prima del rilascio.", "migrazione"),
    ("lithuanian", "Prieš diegimą reikia patikrinti serverius.", "serveriai"),
    ("norwegian", "Vi tester alltid serveren etter lunsj.", "testene"),
    ("polish", "Przed wdrożeniem trzeba zrobić migrację.", "migracji"),
    ("portuguese", "As migrações são executadas antes.", "executar"),
    ("romanian", "Serverele sunt oprite după prânz.", "oprită"),
    ("russian", "Перед выкладкой запускаем миграции базы.", "выкладка"),
    ("serbian", "Миграције се покрећу пре објаве.", "миграцијама"),
    ("spanish", "Ejecutamos las pruebas antes del despliegue.", "ejecutar"),
    ("swedish", "Vi testar alltid servrarna före lunch.", "servrarnas"),
    ("tamil", "புத்தகங்கள் இங்கே உள்ளன", "புத்தகங்களை"),
    ("turkish", "Dosyalar için önce yedek alınır.", "dosyaları"),
    ("ukrainian", "Перед релізом запускаємо міграції бази.", "міграція"),
]
ENGLISH = [
    "José likes tea.",
    "Timezone EST",
    "Run ls -la, then os.path on example.com",
    "Workers die when the café API is slow.",
    "Set λ to 0.5",
    "Maria met her son.",
    "One per line, as in ps aux",
]


def paths(store, query):
    return [hit.path for hit in store.search(query)]


@pytest.fixture
def notes(store):
    for language, text, _ in NOTES:
        store.append(language, text)
    return store


def test_each_language_finds_another_form_in_a_store_of_many(notes):
    missed = [name for name, _, query in NOTES if f"{name}.md" not in paths(notes, query)]
    assert missed == []


@pytest.mark.parametrize("language", forms.LANGUAGES)
def test_each_language_has_a_stemmer(language):
    assert forms._stemmer_class(language) is not None


@pytest.mark.parametrize("text", ENGLISH)
def test_english_is_not_taken_for_another_language(text):
    assert languages_of(text) == []


@pytest.mark.parametrize("start", ["миграц", "мигр", "запуск"])
def test_the_start_of_a_word_matches_beside_a_whole_word(store, start):
    store.append("a", "Перед выкладкой запускаем миграции базы.")
    store.append("b", "Перед отпуском закрыть задачи.")
    assert sorted(paths(store, f"{start} задачи")) == ["a.md", "b.md"]


def test_a_word_counts_once(store):
    store.append("a", "Die Bücher stehen im Haus.")
    (hit,) = store.search("Haus", explain=True)
    assert list(hit.explain["terms"]) == ["haus"]


def test_a_topic_is_found_in_another_form(store):
    store.remember("Run make db first.", when=["topic:миграции базы"])
    assert len(paths(store, "миграция")) == 1


@pytest.mark.parametrize(
    ("text", "loaded"), [("The books are here.", []), ("Это наши книги.", ["russian_stemmer"])]
)
def test_only_the_stemmers_of_the_stores_languages_are_loaded(store, text, loaded):
    store.append("a", text)
    program = """import sys, memctl
memctl.Store().search("books книга")
print(*[name.split(".")[-1] for name in sys.modules if name.endswith("_stemmer")])"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert result.stdout.decode().split() == loaded
