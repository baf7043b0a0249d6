"""Cuts a sentence into words and clauses, and looks them up in the word lists and the dictionary."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from django.utils.functional import cached_property
from text_to_num import alpha2digit

from agents.facts.reading.dictionary import Meaning, Terms, meaning_of
from agents.facts.reading.lexicon import Lexicon, lexicon_for
from chatsite.lib.offload import checkpoint

LONGEST_SENTENCE = 600
LINK = "\ue000"
"""Stands for a link or an e-mail address among a sentence's words."""

CONCEPTS = frozenset(
    {"subjects", "conditions", "offers", "limits", "countries", "regions", "members", "amounts", "brands", "specifics"}
)
"""The tables whose keys tell, in any language, what a statement is about."""

_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NOTHING = Meaning()
_SPELLED_NUMBERS = ("da", "de", "en", "es", "fr", "it", "nl", "pt")
_IN_ADDRESS = r"""[^\s<>"`\])、。，！？（）「」]"""
_DOMAINS = "com|net|org|info|io|co|shop|store|eu|uk|de|fr|es|it|nl|be|ch|ca|au"
_ADDRESS = re.compile(
    r"https?://[\w.-]+。[^\s、/]*?[.。][a-z]{2,}|"
    rf"(?<=\]\()[^\s)]+|(?:(?<=\]: )|(?<=\]:))[^\s/]*/\S*|(?:https?://|www\.){_IN_ADDRESS}+"
    r"|(?<![\wÀ-ž.+-])[\wÀ-ž.+-]+@[\wÀ-ž-]+(?:\.[\wÀ-ž-]+)+"
    rf"|(?<![\w.-])(?:[a-z\d-]{{2,}}\.)+(?:[a-z]{{2,}}/{_IN_ADDRESS}*|(?-i:{_DOMAINS})\b)",
    re.IGNORECASE | re.ASCII,
)
_NOT_LAST = ".,;:!?*_'"
_MAY_HOLD_ADDRESS = re.compile(r"\.\w|\][(:]|://")
_LETTERS = re.compile(r"[^\W\d]+")
_BEFORE_A_UNIT = re.compile(r"(?<=[a-z])-(?=(?:hour|day|week|month|year)\b)")
_DIGIT = re.compile(r"\d")
_BULLET = re.compile(r"\s*(?:(?:[-+*•>]|#+|\d{1,2}[.)])\s+|[\u2300-\u2bff\U0001f000-\U0001faff\ufe0f]+\s*)+")
_PLAIN = str.maketrans(
    {**dict.fromkeys("*`~\ufe0f\u200b"), **dict.fromkeys("[]_\u00a0\u202f", " "), "’": "'", "‑": "-", "İ": "I"}
    | {chr(ord(zero) + digit): str(digit) for zero in "０٠۰०০๐" for digit in range(10)}
    | {"٫": ".", "٬": ","}
)
_NOT_PLAIN = re.compile(f"[{re.escape(''.join(map(chr, _PLAIN)))}]")
_TOKEN = re.compile(
    r"[A-Za-z][a-z]*+(?=[ ,.])"  # Most words, found quickly.
    r"|\d{4}-\d\d-\d\d|\d\d?-\d\d?-\d{4}|(?:\d{4}[年년] ?)?\d\d?[月월] ?\d\d?[日일]"  # Dates.
    r"|\d\d? ?[hu] ?[0-5]\d\b"  # Times, such as 8 h 30.
    r"|(?!R\d{1,4}\b)[A-Z]+[-/]?\d[A-Z\d]*(?:[-/][A-Z\d]+)*(?![a-z\d]|[.,]\d)"  # Codes, but not a sum in rand.
    r"|\d+[A-Z][A-Z\d]{4,}|[A-Za-z]{4,}-?\d+"  # Other codes.
    r"|\d{1,3}(?: \d{3})+(?:[.,]\d\d)?(?![\d ]*\d)"  # Numbers with spaces between thousands.
    r"|1°(?= [a-z]{3})|\d+(?:[.,:/']\d+)*(?:(?:st|nd|rd|th|er|ème|ste|de|e)\b|º)?"  # Other numbers, and ordinals.
    r"|[^\W\d_\u3000-\u9fff\uac00-\ud7af]+"  # Words, but for those of scripts without spaces.
    r"|(?<!\w)[-']|[-'](?!\w)|(?<=\d)-(?=\d)|[^\s'-]"  # Any other character, unless it joins two words.
)
_BREAKS = frozenset(",;:()—–-.、，|")
_EMOJI = "\u2300"
"""Symbols from here on stand between clauses."""
_STRONG_BREAKS = frozenset(";:—.")


class Hit(NamedTuple):
    """An entry of a word list, found at the words from `start` to before `end`."""

    key: str
    start: int
    end: int

    def covers(self, other: "Hit") -> bool:
        return self.start <= other.start and other.end <= self.end and self[1:] != other[1:]


class Sentence:
    """A position is an index into `words`, which are in lower case, or `written`. Punctuation marks count as words."""

    def __init__(self, text: str, expected_language: str) -> None:
        bullet = _BULLET.match(text)
        self.is_list_item = bullet is not None and bullet[0].lstrip()[0] in "-+*•123456789"
        self.addresses: list[str] = []
        text = text[bullet.end() if bullet else 0 :].replace(LINK, " ")
        text = _ADDRESS.sub(self._set_aside, text) if _MAY_HOLD_ADDRESS.search(text) else text
        text = text.translate(_PLAIN) if _NOT_PLAIN.search(text) else text
        self.text = text
        self.lexicon: Lexicon = lexicon_for(_LETTERS.findall(text.lower()), expected_language)
        if self.lexicon.language in _SPELLED_NUMBERS:
            # The word for 1 is also an article, so it stays.
            text = alpha2digit(_BEFORE_A_UNIT.sub(" ", text), self.lexicon.language, 1.5)
        self.written: list[str] = _TOKEN.findall(text)
        if text != self.text:  # "Two 250 ml bottles" are not 2 250.
            self.written = [part for word in self.written for part in ([word] if word in self.text else word.split())]
        self.words = list(map(str.lower, self.written))
        self.with_digits = [at for at, word in enumerate(self.words) if not word.isalpha() and _DIGIT.search(word)]
        self.is_question = "?" in self.words
        self.marks, found = self.lexicon.find(self.words)
        """For each word, its keys under [grammar]."""
        if any("reassurance" in each for each in self.marks):
            self.marks = [each - {"negation"} if "reassurance" in each else each for each in self.marks]
        self._all_marks = set[str]().union(*self.marks)
        self.hits: dict[str, list[Hit]] = {}
        """The other entries that were found, by their table."""
        for table, hit in dict.fromkeys((table, Hit(key, at, at + len(words))) for (table, key, words), at in found):
            self.hits.setdefault(table, []).append(hit)
        breaks = [
            at
            for at, word in enumerate(self.words)
            if at and (not word.isalnum() and self._is_a_break(at) or self._joins(at))
        ]
        self._starts = [0, *breaks, len(self.words)]

    def _set_aside(self, found: re.Match[str]) -> str:
        address = found[0].rstrip(_NOT_LAST)
        self.addresses.append(address)
        return f" {LINK} {found[0][len(address) :]}"

    def _joins(self, position: int) -> bool:
        """In ", nicht aber Stürze", the clause has begun already."""
        return "joiner" in self.marks[position] and not self._follows_a_bare_negation(position)

    def _follows_a_bare_negation(self, position: int) -> bool:
        return self.word(position - 2) == "," and "negation" in self.marks[position - 1]

    def _is_a_break(self, position: int) -> bool:
        word = self.words[position]
        is_in_a_number = word in "–-." and self.words[position - 1][-1].isdigit()
        return word in _BREAKS and not is_in_a_number or word >= _EMOJI and word != LINK

    def clause(self, position: int) -> range:
        index = bisect_right(self._starts, position, hi=len(self._starts) - 1)
        return range(self._starts[index - 1], self._starts[index])

    def stretch(self, position: int) -> range:
        """From the last semicolon, colon or dash to the end of the position's clause. A negation reaches that far."""
        start = position
        while start and not self._begins_afresh(start):
            start -= 1
        if self.has("condition", within=start):  # "If it is not found," ends there.
            start = max(start, min(self.clause(position).start, self.clause(start).stop))
        return range(start, self.clause(position).stop)

    def _begins_afresh(self, position: int) -> bool:
        """As after "No problem," and at ", and"."""
        if self.words[position] == ",":
            return position < 4 and position == self._starts[1] or self.has("joiner", within=position + 1)
        is_contrary = "contrary" in self.marks[position] and not self._follows_a_bare_negation(position)
        return is_contrary or self.words[position] in _STRONG_BREAKS

    def word(self, position: int) -> str:
        return self.words[position] if 0 <= position < len(self.words) else ""

    def has(self, *kinds: str, within: range | int | None = None, unless: str = "") -> bool:
        """Whether a word of any of these kinds under [grammar] is at the position, in the range, or else anywhere.

        A word that is also of the kind `unless` does not count.
        """
        if self._all_marks.isdisjoint(kinds):
            return False
        if isinstance(within, int):
            within = range(within, within + 1)
        marks = self.marks if within is None else self.marks[max(within.start, 0) : max(within.stop, 0)]
        return any(not each.isdisjoint(kinds) and unless not in each for each in marks)

    def keys(self, table: str, within: range | int | None = None) -> set[str]:
        """The keys of a table's hits that begin at the position, in the range, or else anywhere."""
        if table not in self.hits:
            return set()
        where = range(within, within + 1) if isinstance(within, int) else within
        return {hit.key for hit in self.hits.get(table, ()) if where is None or hit.start in where}

    @cached_property
    def capitalised(self) -> list[int]:
        """The positions of the words with a capital that no word list has."""
        found = [
            at for at, word in enumerate(self.written) if not (word.islower() or word.isupper()) and word.isalpha()
        ]
        found = [at for at in found if len(self.words[at]) > 2 and not self.marks[at] - {"street"}]
        before_a_sign = {hit.start - 1 for hit in self.hits.get("currencies", ())}
        return [at for at in found if at not in self.listed and at not in before_a_sign and self.words[at].islower()]

    @cached_property
    def listed(self) -> set[int]:
        """The positions of the words that are in a table."""
        return {at for hits in self.hits.values() for hit in hits for at in range(hit.start, hit.end)}

    @cached_property
    def meanings(self) -> list[Meaning]:
        language = self.lexicon.language
        return [
            meaning_of(word, language) if "common" not in marks and word.isalpha() else _NOTHING
            for word, marks in zip(self.words, self.marks, strict=True)
        ]

    def positions_of(self, *kinds: str) -> list[int]:
        """Where the words from these sections of the dictionary are."""
        return [at for at, meaning in enumerate(self.meanings) if not meaning.kinds.isdisjoint(kinds)]

    @cached_property
    def terms(self) -> list[Terms]:
        """What each word is about: its meanings, and its concepts and codes, such as `countries:DE`."""
        terms = [meaning.every for meaning in self.meanings]
        for table in self.hits.keys() & CONCEPTS:
            for hit in self.longest_hits(table):
                terms[hit.start] |= {f"{'countries' if table == 'regions' else table}:{hit.key}"}
        for at, word in enumerate(self.written):
            if may_be_a_code(word):
                terms[at] = frozenset({f"codes:{word}"})
        for first, last in pairwise(self.hits.get("weekdays", ())):
            is_a_list = self.has("joiner", within=first.end) or self.word(first.end) in (",", "/", "or")
            if last.start - first.end < 4 and not is_a_list:
                length = (int(last.key) - int(first.key)) % 7 + 1
                terms[first.start] = frozenset((_WEEK * 2)[int(first.key) :][:length])
        return terms

    def terms_in(self, where: range | None = None) -> set[str]:
        return set[str]().union(*(self.terms if where is None else self.terms[where.start : where.stop]))

    def longest_hits(self, table: str) -> list[Hit]:
        """A table's hits, without those that are part of a longer one."""
        hits = self.hits.get(table, [])
        return [hit for hit in hits if not any(other.covers(hit) for other in hits)] if hits[1:] else hits

    @property
    def opens_a_denial(self) -> bool:
        """Whether it introduces a list of what is not so."""
        last_clause = range(self._starts[-3:][0], len(self.words))
        return self.words[-1:] == [":"] and self.has("negation", "exclusion", within=last_clause)

    def is_denied(self, position: int) -> bool:
        """Whether what stands here is negated, excepted or set against something else."""
        stretch = self.stretch(position)
        is_contrasted = self.has("contrast", within=range(stretch.start, position))
        after_answer = max(stretch.start, self.word(1) == ",")  # "No," negates nothing that follows it.
        is_lacked = self.has("without", within=range(max(after_answer, position - 6), position + 1))
        is_negated = self.has("negation", "exclusion", within=range(after_answer, stretch.stop), unless="without")
        # German and Dutch may put the negation last: "Das geht also nicht."
        is_negated |= (
            len(self.words) - stretch.stop <= 3
            and self.has("negation", within=len(self.words) - 2)
            and self.word(stretch.stop) != ","
        )
        return is_contrasted or is_lacked or is_negated


def may_be_a_code(word: str) -> bool:
    """Whether it looks like a discount code, such as TRAIL10, VIP5 or FRESHSTART."""
    return word.isupper() and word.isalnum() and (len(word) > 4 or word[:3].isalpha() and word[3:].isdecimal())


def addresses_in(text: str) -> Iterator[str]:
    """The links and e-mail addresses in a text of any length."""
    for word in text.split():
        checkpoint()
        if "." in word or "/" in word:
            yield from (found[0].rstrip(_NOT_LAST) for found in _ADDRESS.finditer(word[: 5 * LONGEST_SENTENCE]))
