"""Turns a text into the terms that are indexed and searched, by the rules of its language."""

import functools
import re
from bisect import bisect_left
from collections.abc import Collection, Container

from bm25s import stopwords

from agents.knowledge.search.affixes import with_plain_letters, without_particles
from agents.knowledge.search.language import STOP_WORDS, accented_words_of, words_of
from chatsite.lib.languages import NAMES
from chatsite.lib.stems import stems_of
from chatsite.lib.text import without_accents

MOST_COMPOUNDS = 30

_STEMMED = {"da", "de", "el", "es", "fi", "fr", "it", "nl", "no", "pl", "pt", "ru", "sv", "tr"}
_SHORTEST_PART = {"da": 5, "de": 5, "fi": 5, "nl": 5, "no": 5, "sv": 5, "ko": 2}
"""For each language that joins words into one, the fewest letters that count as a part."""
_LONGEST_COMPOUND = 60
_SHOP_WORDS = {"waren", "estado", "estados", "stato", "stati", "été"}
"""The lists of stop words have these as forms of "to be". In a shop they are goods, status, states and summer."""
_ASKING_WORDS = {
    "en": "get got see take put make go like need one could may might must also still really ever even much many "
    "something anything someone anyone thing way ok okay",
    "de": "bitte hallo danke möchte wann warum wieviel gibt bekomme bekommen darf lange viel geht brauche habt könnt",
    "fr": "bonjour merci svp comment combien quand quel quelle quels quelles puis peux peut voudrais veux faire faut "
    "dois où pourquoi quoi si ça",
    "es": "hola gracias favor cuánto cuánta cuántos puedo quiero quisiera cómo cuándo dónde cuál puede hacer hago",
    "it": "ciao grazie favore quando posso vorrei voglio qual quali cosa fare devo può",
    "nl": "hallo bedankt graag hoeveel wanneer waar welke jullie we wij lang krijg mag hebben",
    "ko": "얼마 얼마나 어떻게 언제 어디 무엇 뭐 왜 수 및 좀 싶어요 있나요 있습니다 하나요 되나요 알려주세요 안녕하세요",
    "he": "של את על עם אני אתם אנחנו מה כמה איך מתי איפה האם יש זה הוא היא לא או אם כל לי אפשר רוצה שלום תודה",
    "ar": "في من على إلى عن مع هل ما ماذا كم كيف متى أين هو هي هذا هذه أن أو لا أنا يمكن يمكنني أريد مرحبا شكرا",
}
_GENERAL_WORDS = {
    "en": "number address price cost time policy information info details options instructions available",
    "de": "Nummer Adresse Preis Kosten kostet Dauer Information Infos Möglichkeiten Anleitung möglich",
    "fr": "numéro adresse prix coût délai politique informations détails options possible",
    "es": "número dirección precio coste cuesta plazo política información detalles opciones posible",
    "it": "numero indirizzo prezzo costo tempi politica informazioni dettagli opzioni possibile",
    "nl": "nummer adres prijs kosten tijd beleid informatie details opties mogelijk",
}
_OTHER_ENGLISH_FORM = re.compile(r"(?<=\be)-(?=mail)|\btele(?=phon)", re.IGNORECASE)
"""Without it, "e-mail" is "email" and "telephone" is "phone"."""


class Stemmed:
    """A text's words and their stems."""

    def __init__(self, text: str, language: str) -> None:
        self.language = language
        if language == "en":
            text = _OTHER_ENGLISH_FORM.sub("", text)
        if text.isascii():
            self._words = words_of(text)
            self._stems = _stems(self._words, language)
            return
        accented = list(map(without_particles, accented_words_of(with_plain_letters(text))))
        self._words = list(map(without_accents, accented))
        # A stemmer knows endings by their accents, so those go only afterwards.
        self._stems = list(map(without_accents, _stems(accented if language in _STEMMED else self._words, language)))

    def without(self, words: Container[str]) -> list[str]:
        return [stem for word, stem in zip(self._words, self._stems, strict=True) if word not in words]

    def terms(self, also_stopping: str = "") -> list[str]:
        """The stems, without the stop words of the text's language or of the language `also_stopping`."""
        stopped = _stop_words(self.language)
        return self.without(stopped | _stop_words(also_stopping) if also_stopping else stopped)


@functools.cache
def general_terms(language: str) -> frozenset[str]:
    """Terms that say what is wanted of a subject, as in "phone number". An answer often does without them."""
    return frozenset(Stemmed(_GENERAL_WORDS.get(language, ""), language).terms())


def _stems(words: list[str], language: str) -> list[str]:
    """In a language without a stemmer, the words in Latin letters are most likely English."""
    return stems_of(words, language if language in _STEMMED else "en")


@functools.cache
def _stop_words(language: str) -> frozenset[str]:
    listed = getattr(stopwords, f"STOPWORDS_{NAMES[language].upper()}", ()) if language in _STEMMED else STOP_WORDS
    words = [*listed, *_ASKING_WORDS.get(language, "").split()]
    plain = (with_plain_letters(word.casefold()) for word in words if word not in _SHOP_WORDS)
    return frozenset(without_particles(without_accents(word)) for word in plain)


def has_compounds(language: str) -> bool:
    return language in _SHORTEST_PART


def parts_of(term: str, language: str, known: Container[str]) -> set[str]:
    """The known terms that a compound begins or ends with, in the languages that have compounds."""
    if not has_compounds(language) or len(term) > _LONGEST_COMPOUND:
        return set()
    sizes = range(_SHORTEST_PART[language], len(term))
    return {part for size in sizes for part in (term[:size], term[-size:]) if part in known}


class Compounds:
    """Relates a compound to its parts, as "Versandkosten" to "Versand"."""

    def __init__(self, known: Collection[str], language: str) -> None:
        self._known, self._language = known, language
        self._forwards = sorted(filter(str.isalpha, known)) if has_compounds(language) else []
        self._backwards = sorted(term[::-1] for term in self._forwards)

    def related(self, term: str) -> set[str]:
        """The known terms that begin or end with this one, and those that it begins or ends with."""
        if not self._forwards or len(term) < _SHORTEST_PART[self._language] or not term.isalpha():
            return set()
        endings = (found[::-1] for found in _beginning_with(term[::-1], self._backwards))
        return {*_beginning_with(term, self._forwards), *endings, *parts_of(term, self._language, self._known)} - {term}


def _beginning_with(beginning: str, ordered: list[str]) -> list[str]:
    start = bisect_left(ordered, beginning)
    return [term for term in ordered[start : start + MOST_COMPOUNDS] if term.startswith(beginning)]
