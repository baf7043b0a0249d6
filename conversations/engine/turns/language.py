"""Notices that a customer writes another language than the one they were thought to."""

import functools
import re
import unicodedata

from chatsite.lib import languages
from chatsite.lib.text import without_accents
from chatsite.lib.texts import ENGLISH, catalogues

SAMPLE_CHARACTERS = 500

_WORD = re.compile(r"[^\W\d_]+|[¿¡]")
# Links, addresses, order numbers and what stands in quotation marks are not the customer's own words.
_NOT_PROSE = re.compile(r"""(?<!\S)\S*[\d@/]\S*|["“„«][^"“”„«»]*["”“»]|(?<!\w)['‘].{8,}?['’](?!\w)""")
_WORD_WITHIN_A_SENTENCE = re.compile(r"(?<=[\w,]) +([^\W\d_]{2,})")


def language_after(message: str, stored: str, asked: str, *, is_first: bool = True) -> str:
    """Return a conversation's language once the customer has sent this message, or nothing if it is still unknown.

    `stored` is the conversation's so far, and `asked` the request's. Either may be empty.
    """
    present = stored or asked
    # A browser that asks for English says little, so one word can outweigh it at the start.
    least = 1 if is_first and not stored and present in ("", ENGLISH) else 2
    base = _base(present or ENGLISH)
    written = _written_in(_own_words(message, base), base, least)
    if not written:
        return present
    return asked if _base(asked) == written else written


def _base(language: str) -> str:
    return language.partition("-")[0]


def _own_words(message: str, present: str) -> str:
    """The start of the message, without what the customer only names or quotes."""
    sample = _NOT_PROSE.sub(" ", unicodedata.normalize("NFC", message[:SAMPLE_CHARACTERS]))
    # Words of the present language before a colon introduce a quotation or an address.
    introduction = sample.partition(":")[0]
    if _listed(present).intersection(_WORD.findall(introduction.lower())):
        sample = introduction
    return _WORD_WITHIN_A_SENTENCE.sub(lambda found: "" if _is_a_name(found[1]) else found[0], sample)


def _is_a_name(word: str) -> bool:
    """A capital within a sentence marks a name, unless a language lists the word so, as German does its nouns."""
    return word.istitle() and not any(word in _listed(language) for language in catalogues())


def _written_in(sample: str, present: str, least: int) -> str:
    """The language that the sample is clearly in, if that has texts and is not the present one."""
    words = set(_WORD.findall(sample.lower()))
    found = {language: words & _listed(language) for language in catalogues()}
    own = set().union(*(matched for language, matched in found.items() if _base(language) == present))
    best = max(found, key=lambda language: len(found[language]))
    rivals = [matched for language, matched in found.items() if _base(language) != _base(best)]
    is_clear = all(len(matched) < len(found[best]) for matched in rivals)
    telling, lookalikes = found[best] - own, _listed(ENGLISH, "lookalikes")
    is_enough = len(telling) >= max(least, 2 * len(own - found[best]) + 1)
    if is_clear and is_enough and telling - lookalikes:
        # Portuguese, say, has enough words in common with Spanish to pass for it.
        by_all = languages.language_of(sample)
        return best if not by_all or by_all in map(_base, found) else ""
    if own or len(words) < least and sample.isascii():  # Some scripts have no spaces between words.
        return ""
    # The general detector also counts the articles that names have. So it is asked only at the start, of a whole
    # sentence, and about a language that a shop has added without listing its words.
    is_opening_sentence = least == 1 and len(words) > 3
    candidates = [name for name, texts in catalogues().items() if is_opening_sentence or "language.words" not in texts]
    if not candidates:
        return ""
    by_all = languages.language_of(_WORD.sub(lambda word: "" if word[0].lower() in lookalikes else word[0], sample))
    return next((language for language in candidates if _base(language) == by_all != present), "")


def _listed(language: str, name: str = "words") -> frozenset[str]:
    return _words_in(catalogues().get(language, {}).get(f"language.{name}", ""))


@functools.cache
def _words_in(listed: str) -> frozenset[str]:
    """Capitals and accents are often not typed. A short word without its accent is another word."""
    words = [*listed.split(), *listed.lower().split()]
    return frozenset([*words, *(without_accents(word) for word in words if len(word) > 3)])
