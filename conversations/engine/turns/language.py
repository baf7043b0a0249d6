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
_NOT_PROSE = re.compile(r"""(?<!\S)\S*[\d@/]\S*|["“„«][^"“”„«»]*["”“»]""")


def language_after(message: str, stored: str, asked: str) -> str:
    """Return a conversation's language once the customer has sent this message, or nothing if it is still unknown.

    `stored` is the conversation's so far, and `asked` the request's. Either may be empty.
    """
    present = stored or asked
    # A browser that asks for English says little, so one word can outweigh it at the start.
    least = 2 if stored or present not in ("", ENGLISH) else 1
    sample = _NOT_PROSE.sub(" ", unicodedata.normalize("NFC", message[:SAMPLE_CHARACTERS]))
    written = _written_in(sample, _base(present or ENGLISH), least)
    if not written:
        return present
    return asked if _base(asked) == written else written


def _base(language: str) -> str:
    return language.partition("-")[0]


def _written_in(sample: str, present: str, least: int) -> str:
    """The language that the sample is clearly in, if that has texts and is not the present one."""
    words = set(_WORD.findall(sample.lower()))
    found = {language: words & _words_in(texts.get("language.words", "")) for language, texts in catalogues().items()}
    own = set().union(*(matched for language, matched in found.items() if _base(language) == present))
    best = max(found, key=lambda language: len(found[language]))
    rivals = [matched for language, matched in found.items() if _base(language) != _base(best)]
    is_clear = all(len(matched) < len(found[best]) for matched in rivals)
    if is_clear and len(found[best] - own) >= max(least, 2 * len(own - found[best]) + 1):
        # Portuguese, say, has enough words in common with Spanish to pass for it.
        by_all = languages.language_of(sample)
        return best if not by_all or by_all in map(_base, found) else ""
    if own or len(words) < least and sample.isascii():  # Some scripts have no spaces between words.
        return ""
    # The general detector also counts the articles that names have. So it is asked only at the start, of a whole
    # sentence, and about a language that a shop has added without listing its words.
    is_opening_sentence = least == 1 and len(words) > 3
    candidates = [name for name, texts in catalogues().items() if is_opening_sentence or "language.words" not in texts]
    by_all = languages.language_of(sample) if candidates else ""
    return next((language for language in candidates if _base(language) == by_all != present), "")


@functools.cache
def _words_in(listed: str) -> frozenset[str]:
    """Accents are often not typed. A short word without its accent is another word."""
    words = listed.lower().split()
    return frozenset([*words, *(without_accents(word) for word in words if len(word) > 3)])
