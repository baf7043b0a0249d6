"""Recognises a message that says yes and nothing more.

Such a message is not consent. It only leaves a confirmation open, so a wrong guess here can never change anything.
"""

import functools
import re
import tomllib
import unicodedata
from pathlib import Path

MAX_CHARACTERS = 100
LONGEST_PHRASE = 10

Phrase = tuple[str, ...]

# Accents, Arabic vowel signs, and what only changes how an emoji looks.
_ORNAMENTS = re.compile("[\u0300-\u036f\u064b-\u065f\ufe0f\U0001f3fb-\U0001f3ff]")
# Scripts that have no spaces, and emoji, are read a character at a time.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u2600-\ud7af\U0001f000-\U0001faff]")
_DOUBLED = re.compile(r"(\D)\1+")
# Each is a word of one kind of summary. "OK, change the address" is no yes to a cancellation.
_ACTIONS = ("cancel", "address", "return")
# An item's name or an address may hold these.
_NEGATIONS = {("no",), ("not",), ("non",), ("nicht",)}


def is_plain_yes(text: str, summary: str = "") -> bool:
    """Return whether the text says yes and nothing more.

    It may repeat words of the confirmation's `summary`, as in "Yes, cancel ORD-1002".
    """
    if len(text.strip()) > MAX_CHARACTERS:
        return False
    words, yes = _words(text.strip()), _phrases("yes")
    repeated: set[Phrase] = {(word,) for word in _words(summary[:1000])}
    actions = [_phrases(action) for action in _ACTIONS if _words(action) in repeated]
    padding = _phrases("padding").union(repeated - _NEGATIONS, *actions)
    # For each number of words that can be read as known phrases, whether one of them was a yes.
    has_yes = {0: False}
    for end in range(1, len(words) + 1):
        for start in range(max(end - LONGEST_PHRASE, 0), end):
            phrase = words[start:end]
            if start in has_yes and (phrase in yes or phrase in padding):
                has_yes[end] = has_yes.get(end, False) or has_yes[start] or phrase in yes
    return has_yes.get(len(words), False)


def _words(text: str) -> Phrase:
    bare = unicodedata.normalize("NFC", _ORNAMENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))
    spaced = "".join(" " if unicodedata.category(character)[0] in "PZC" else character for character in bare)
    return tuple(_UNSPACED.sub(r" \g<0> ", _DOUBLED.sub(r"\1", spaced)).split())


@functools.cache
def _phrases(kind: str) -> frozenset[Phrase]:
    languages = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    listed = [lists[kind] for lists in languages.values() if kind in lists]
    return frozenset(_words(phrase) for phrase in ",".join(listed).split(","))
