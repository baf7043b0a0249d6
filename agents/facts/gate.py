"""Lets a reply through as it streams, and holds each sentence from where it may begin to claim something."""

import functools
import re
from collections.abc import Callable

from agents.facts.evidence.records import Fault
from agents.facts.reading.claims import is_telling
from agents.facts.reading.lexicon import Lexicon, lexicons
from agents.facts.reading.sentences import LONGEST_SENTENCE
from agents.facts.reading.splitting import sentence_end

OPENING_WORDS = 6
"""With no result to speak of, a clause that opens as claims do streams once it has so many plain words."""
LOOKED_BACK = 24
"""Whether a full stop ends the sentence shows within so many more characters."""

_TOKEN = re.compile(r"[^\s、，]*+[\s、，]")
_WORD = re.compile(r"[^\W\d_]+")
_MAY_END = re.compile(r"[.!?…](?!\w)|[\n。！？]")
_PLAIN = re.compile(r"""[*_("'“¡¿-]*(?:[^\W\d_]+(?:['’-][^\W\d_]+)*|[a-z]+\d{1,3})?[*_)"'”.,:;!?、，]*\s*""")
_PLAIN_SO_FAR = re.compile(r"(\w{0,60}+)(?:['’][a-z]*)?[.,!?:;]*")
_NEVER_CLAIMS = (
    "grammar",
    "kinds",
    "counts",
    "subjects",
    "conditions",
    "amounts",
    "dates",
    "members",
    "thirds",
    "units",
    "numbers",
)


class _Cues:
    """The words of all languages that may be part of a claim."""

    def __init__(self) -> None:
        entries = {entry for lexicon in lexicons().values() for entry in lexicon.entries}
        common = self.common = {entry.words[0] for entry in entries if entry.key == "common"}
        cues = {e for e in entries if e.table not in _NEVER_CLAIMS and not (len(e.words) == 1 and e.words[0] in common)}
        self.lexicon = Lexicon("all", cues)
        self.subjects = {entry.words[0] for entry in entries if entry.key in ("subject", "speaker", "assent")}
        courtesies = [entry.words for entry in entries if entry.key == "courtesy"]
        self.courtesies = {first for first, *rest in courtesies if not (rest and first in common | self.subjects)}
        self.assents = {" ".join(entry.words) for entry in entries if entry.key == "assent"}
        openings = self.subjects | {entry.words[0] for entry in cues if entry.table == "topics"}
        self.beginnings = self.subjects | {word[:length] for word in openings for length in range(1, len(word))}


cues = functools.cache(_Cues)


class Gate:
    """Filters one message. Call `add` with each piece, `check` when that returns true, and then `release`."""

    def __init__(self, check: Callable[[str], Fault | None], *, has_results: bool, holds_all: bool = False) -> None:
        self._check, self._cues = check, cues()
        self._has_results, self._holds_all = has_results, holds_all
        self.fault: Fault | None = None
        self.withheld = ""
        """The sentence that has the fault. Nothing is released after it."""
        self._text = ""
        self._start = self._sent = self._safe = 0
        self._begin_sentence()

    def _begin_sentence(self) -> None:
        self._scanned, self._end = self._start, sentence_end(self._text, self._start)
        self._undecided = LOOKED_BACK if _MAY_END.search(self._text, self._start) else 0
        self._is_held, self._waiting = self._holds_all or self._safe < self._start, 0
        self._words: list[str] = []
        self._opens_clause, self._has_subject = True, self._has_results

    def add(self, text: str) -> bool:
        """Take the next piece of text, and return whether a sentence is whole."""
        if self.fault:
            return False
        self._text += text
        self._undecided = LOOKED_BACK if _MAY_END.search(text) else self._undecided - len(text)
        if self._undecided > -len(text) or len(self._text) - self._start >= LONGEST_SENTENCE:
            self._end = sentence_end(self._text, self._start)
        return self._end is not None

    def check(self, is_last: bool = False) -> None:
        """Check each whole sentence. If it is abandoned as too slow, another call goes on from there."""
        while not self.fault and self._start < len(self._text) and (end := self._end or is_last * len(self._text)):
            sentence = self._text[self._start : end]
            if fault := self._check(sentence):
                self.fault, self.withheld = fault, sentence.strip()
                return
            # "Done!" waits for the sentence that says what was done.
            words = " ".join(_WORD.findall(sentence[:40].lower()))
            if words not in self._cues.assents and (sentence.strip() or self._safe >= self._start):
                self._safe = max(self._safe, end)
            self._start = end
            self._begin_sentence()
        if is_last and not self.fault:
            self._safe = len(self._text)

    def release(self) -> str:
        """Return the text that has become safe to show."""
        if not (self._is_held or self.fault):
            self._scan()
        if self._safe <= self._sent:
            return ""
        released, done = self._text[self._sent : self._safe], min(self._start, self._safe)
        self._text, self._start, self._scanned = self._text[done:], self._start - done, self._scanned - done
        self._sent = self._safe = self._safe - done
        self._end = self._end and self._end - done
        return released

    def _scan(self) -> None:
        while token := _TOKEN.match(self._text, self._scanned):
            if self._may_claim(token[0]):
                self._is_held = True
                return
            self._scanned = token.end()
            if self._words and not self._waiting:  # A bullet waits for its words.
                self._safe = max(self._safe, self._scanned)
        fragment = _PLAIN_SO_FAR.fullmatch(self._text, self._scanned)
        if fragment and not self._waiting and self._is_plain_so_far(fragment[1]):
            self._safe = len(self._text)

    def _may_claim(self, token: str) -> bool:
        if not _PLAIN.fullmatch(token) and (token.isascii() and len(token) > 2 or any(map(str.isalnum, token))):
            return True
        if not (words := _WORD.findall(token.lower())):
            return False
        if token.isupper() and len(words[0]) > 5:  # As in "the code FRESHSTART".
            return True
        if self._has_results and self._words and token.lstrip("*_(")[0].isupper() and words[0] != "i":
            return True
        if self._opens_clause and self._may_lead_to_claim(words[0]) and not token.rstrip()[-1].isdigit():
            if self._has_results:
                return True
            self._waiting = 0 if words == ["i", "m"] else OPENING_WORDS + 1  # "I'm" mostly opens a courtesy.
        self._waiting, self._opens_clause = max(self._waiting - 1, 0), token.rstrip()[-1] in ",:;"
        self._words = [*self._words[-2:], *words]
        self._has_subject |= words[0] in self._cues.subjects
        return bool(self._cues_in(self._words))

    def _cues_in(self, words: list[str]) -> set[str]:
        """The tables that have a cue among the words. One such as "half" is none until it is said of something."""
        return {
            table
            for (table, key, own), at in self._cues.lexicon.find(words)[1]
            if table != "topics" or self._has_subject or is_telling(key, " ".join(words[at : at + len(own)]))
        }

    def _may_lead_to_claim(self, word: str) -> bool:
        if word in self._cues.courtesies:
            return False
        return word in self._cues.subjects or self._has_results

    def _is_plain_so_far(self, beginning: str) -> bool:
        word = beginning.lower()
        if not word.isalpha() or "topics" in self._cues_in([word]):
            return False
        if word.endswith(("http", "https", "www")) or beginning.isupper() and (self._words or word[1:]):
            return False  # It may go on as a link or a code.
        if self._opens_clause:
            return word in self._cues.courtesies or not (self._may_lead_to_claim(word) or word in self._cues.beginnings)
        return len(word) < 4 or word in self._cues.common or word not in self._cues.beginnings
