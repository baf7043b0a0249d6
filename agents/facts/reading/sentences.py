"""Cuts text into sentences, and a sentence into words, clauses and the entries of the word lists."""

import functools
import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from django.utils.functional import cached_property
from text_to_num import alpha2digit

from agents.facts.reading.lexicon import Lexicon, lexicon_for, lexicons
from chatsite.lib.offload import checkpoint

LONGEST_SENTENCE = 600
LINK = "\ue000"
"""Stands for a link or an e-mail address among a sentence's words."""

_SPELLED_NUMBERS = ("da", "de", "en", "es", "fr", "it", "nl", "pt")
_END = re.compile(r"""[.!?…]["'”»)*_`]*[ \t]|[\n。！？]""")
_LAST_WORD, _NEXT_WORD = re.compile(r"\w{1,12}$"), re.compile(r"\W*(\w+)\W")
_IN_ADDRESS = r"""[^\s<>"`\])、。，！？（）「」]"""
_DOMAINS = "com|net|org|info|io|co|shop|store|eu|uk|de|fr|es|it|nl|be|ch|ca|au"
# A browser reads 。 in a host as a dot.
_AFTER_HOST = re.compile(r"//[a-zA-Z\d.-]+(?:。[^\s、/]*)?$")
_ADDRESS = re.compile(
    r"https?://[\w.-]+。[^\s、/]*?[.。][a-z]{2,}|"
    rf"(?<=\]\()[^\s)]+|(?:(?<=\]: )|(?<=\]:))[^\s/]*/\S*|(?:https?://|www\.){_IN_ADDRESS}+"
    r"|(?<![\wÀ-ž.+-])[\wÀ-ž.+-]+@[\wÀ-ž-]+(?:\.[\wÀ-ž-]+)+"
    rf"|(?<![\w.-])(?:[a-z\d-]{{2,}}\.)+(?:[a-z]{{2,}}/{_IN_ADDRESS}*|(?-i:{_DOMAINS})\b)",
    re.IGNORECASE | re.ASCII,
)
_NOT_LAST = ".,;:!?*_'"
_MAY_HOLD_ADDRESS = re.compile(r"\.\w|\][(:]|://")
_MORE_THAN_A_NAME = re.compile(r"[\d/]|\.\w|: ")
"""In a table's first row: a figure, an address, or a label with its value."""
_LETTERS = re.compile(r"[^\W\d]+")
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
    r"|\d+(?:[.,:/']\d+)*(?:(?:st|nd|rd|th|er|ème|ste|de|e)\b|º)?"  # Other numbers, and ordinals.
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
            text = alpha2digit(text, self.lexicon.language, 1.5)  # The word for 1 is also an article.
        self.written: list[str] = _TOKEN.findall(text)
        self.words = list(map(str.lower, self.written))
        self.with_digits = [at for at, word in enumerate(self.words) if not word.isalpha() and _DIGIT.search(word)]
        self.is_question = "?" in self.words
        self.marks, found = self.lexicon.find(self.words)
        """For each word, its keys under [grammar]."""
        self._all_marks = set[str]().union(*self.marks)
        self.hits: dict[str, list[Hit]] = {}
        """The other entries that were found, by their table."""
        for table, hit in dict.fromkeys((table, Hit(key, at, at + len(words))) for (table, key, words), at in found):
            self.hits.setdefault(table, []).append(hit)
        breaks = [
            at
            for at, word in enumerate(self.words)
            if at and (not word.isalnum() and self._is_a_break(at) or "joiner" in self.marks[at])
        ]
        self._starts = [0, *breaks, len(self.words)]

    def _set_aside(self, found: re.Match[str]) -> str:
        address = found[0].rstrip(_NOT_LAST)
        self.addresses.append(address)
        return f" {LINK} {found[0][len(address) :]}"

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
        while start and self.words[start] not in _STRONG_BREAKS and "contrary" not in self.marks[start]:
            start -= 1
        if self.has("condition", within=start):  # "If it is not found," ends there.
            start = max(start, min(self.clause(position).start, self.clause(start).stop))
        return range(start, self.clause(position).stop)

    def word(self, position: int) -> str:
        return self.words[position] if 0 <= position < len(self.words) else ""

    def has(self, *kinds: str, within: range | int | None = None) -> bool:
        """Whether a word of any of these kinds under [grammar] is at the position, in the range, or else anywhere."""
        if self._all_marks.isdisjoint(kinds) or within is None:
            return not self._all_marks.isdisjoint(kinds)
        start, stop = (within, within + 1) if isinstance(within, int) else (within.start, within.stop)
        return not all(marks.isdisjoint(kinds) for marks in self.marks[max(start, 0) : max(stop, 0)])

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
        hits = [hit for hits in self.hits.values() for hit in hits] if found else []
        listed = {at for hit in hits for at in range(hit.start, hit.end)} | {
            hit.start - 1 for hit in self.hits.get("currencies", ())
        }
        return [at for at in found if at not in listed and self.words[at].islower()]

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
        return is_contrasted or self.has("negation", "exclusion", within=range(after_answer, stretch.stop))


def addresses_in(text: str) -> Iterator[str]:
    """The links and e-mail addresses in a text of any length."""
    for word in text.split():
        checkpoint()
        if "." in word or "/" in word:
            yield from (found[0].rstrip(_NOT_LAST) for found in _ADDRESS.finditer(word[: 5 * LONGEST_SENTENCE]))


@functools.cache
def _known(table_or_key: str) -> frozenset[str]:
    entries = (entry for lexicon in lexicons().values() for entry in lexicon.entries)
    return frozenset(entry.words[0] for entry in entries if table_or_key in (entry.table, entry.key))


def sentence_end(text: str, start: int, searched: int = 0) -> int | None:
    """Where the sentence that begins at `start` ends, or `None` if more text is needed to tell.

    No end lies before `searched`.
    """
    limit = start + LONGEST_SENTENCE
    for found in _END.finditer(text, max(start, searched), limit):
        if found[0][0] in ".!?…" and text[start : start + 4].lstrip().startswith("|"):
            continue  # A table's row is read whole.
        if found[0] == "。" and _AFTER_HOST.search(text, start, found.start()):
            continue
        last = _LAST_WORD.search(text, max(start, found.start() - 12), found.start()) if found[0] == ". " else None
        if not last or not (last[0].lower() in _known("abbreviation") or last[0].isdecimal() and len(last[0]) < 3):
            return found.end()
        if not (following := _NEXT_WORD.match(text, found.end(), found.end() + 60)):
            continue
        # "24. Februar", "approx. 3 days" and a list's "1. Wash" go on.
        is_new = following[1].istitle() and following[1].isalpha() and following[1].lower() not in _known("months")
        if is_new and text[start : last.start()].strip():
            return found.end()
    if len(text) < limit:
        return None
    # An address is not cut, unless it is longer than any real one.
    space = re.compile(r"\s").search(text, limit, limit + 4 * LONGEST_SENTENCE)
    return space.end() if space else limit if len(text) >= limit + 4 * LONGEST_SENTENCE else None


def sentences_in(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = sentence_end(text, start) or len(text)
        yield text[start:end]
        start = end


class Tables:
    """Turns the rows of Markdown tables into sentences, in which each cell follows its column's name."""

    def __init__(self, header: list[str] | None = None) -> None:
        self.header = header

    def read(self, line: str) -> str:
        if not line.lstrip().startswith("|") and line.count("|") < 2:
            self.header = None
            return line
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if self.header is None:
            self.header = cells
            return "; ".join(cell for cell in cells if _MORE_THAN_A_NAME.search(cell))
        if len(cells) <= 2 and not cells[-1].isdecimal():
            return ": ".join(cells)
        names = self.header + [""] * len(cells)
        return "; ".join(f"{name}: {cell}" for name, cell in zip(names, cells, strict=False) if cell.strip("-–—: "))
