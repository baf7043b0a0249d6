"""Telling, from a token alone, whether it may be part of a statement of fact."""

import functools
import re

from agents.facts.wording import WORD, Wording
from chatsite.lib.offload import checkpoint

# What a token may be, as bits.
VALUE, PHRASE, NUMBER, DAY, CAPITAL, STOP, PAUSE = (1 << bit for bit in range(7))
CUE = VALUE | PHRASE | NUMBER | DAY | CAPITAL

SHORT_NUMBER = re.compile(r"[(*_]*\d{1,2}[.,:;!?)*_]*\s?")

_ENDS_SENTENCE = re.compile(r"""(?:[.!?]["'”)*_`]*\s|[\n。！？])\Z""")
_ENDS_CLAUSE = re.compile(r"(?:(?<!\d)[,;—–]\s|[、，])\Z")
_NOT_A_VALUE = re.compile(r"[A-Za-z][a-z]+[_-]?\d{1,3}\W*|[a-wyz]\d{1,3}\W*")
_UNSPACED = re.compile(r"[\u3000-\u9fff\uac00-\ud7af]*")
_PLAIN_WORD = re.compile(r"([A-Z]?[a-z]+|I)(?:['’][a-z]*)?[.,!?:;]*|[.,!?:;]+")


class Cues:
    """Classifies tokens by the bits above. A cue is a token that may be part of a fact, and so is held back."""

    def __init__(self, wording: Wording) -> None:
        self._wording = wording
        self._values = {*wording.names, *wording.months, *wording.currencies}
        self._days = {*wording.weekdays, *wording.relative_days}
        # These words state something by themselves, so even their beginnings are held back.
        whole = [cue for cue, phrases in wording.phrases.items() if any(not (p.before or p.after) for p in phrases)]
        self._beginnings = {word[:length] for word in (*whole, *self._values) for length in range(4, len(word))}
        self.kind = functools.lru_cache(maxsize=8192)(self._kind)

    def _kind(self, token: str) -> int:
        checkpoint()
        wording, lower = self._wording, token.lower()
        kind = STOP if _ENDS_SENTENCE.search(token) else PAUSE if _ENDS_CLAUSE.search(token) else 0
        if SHORT_NUMBER.fullmatch(token):
            return kind | NUMBER
        if any(map(str.isdigit, token)) and not _NOT_A_VALUE.fullmatch(token) or lower.strip() in wording.currencies:
            kind |= VALUE
        if token.lstrip("*_")[:1].isupper() and not wording.grammar["not_a_name"].match(lower.lstrip("*_")):
            kind |= CAPITAL
        for word in WORD.findall(lower):
            # "May", "An Post" and "US Mail" begin with words that are common in lower case.
            is_common = word in token and (len(word) <= 2 or wording.grammar["not_a_month"].fullmatch(word))
            kind |= VALUE * (word in self._values and not is_common) | PHRASE * bool(wording.phrases_at(word))
            kind |= NUMBER * (word in wording.numbers) | DAY * (word in self._days)
        return kind & ~PAUSE if kind & DAY else kind  # "Monday," goes on.

    def plain_length(self, fragment: str) -> int:
        """How much of an unfinished token is ordinary text that cannot grow into a value or a cue."""
        if plain := _PLAIN_WORD.fullmatch(fragment):
            return 0 if (plain[1] or "").lower() in self._beginnings else len(fragment)
        return _UNSPACED.match(fragment).end()  # type: ignore[union-attr]


cues_of = functools.cache(Cues)
